"""YAML to policies; topics and context to verdicts."""

"""YAML to policies; topics and circumstances to verdicts."""

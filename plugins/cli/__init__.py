"""The `rubricator` command."""

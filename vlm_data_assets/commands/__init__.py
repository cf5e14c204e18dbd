"""One module for each `vlm-data` command."""

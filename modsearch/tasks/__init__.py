"""Tasks and their file formats."""

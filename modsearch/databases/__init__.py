"""Module databases and their file formats."""

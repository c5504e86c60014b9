"""Stored runs; see docs/runs.md."""

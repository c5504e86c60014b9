"""The report: a search as one HTML file that works offline."""

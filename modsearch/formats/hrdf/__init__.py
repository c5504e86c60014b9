"""HRDF, HEBI's robot description."""

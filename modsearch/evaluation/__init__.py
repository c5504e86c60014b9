"""Judging arms: `batch` screens many, `exact_checks` decides the close calls, `confirmation` checks those listed."""

"""Running a search: its workers, its progress, and the ways to stop it."""

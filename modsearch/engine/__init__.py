"""The search: its strategies, workers, results and stored runs."""

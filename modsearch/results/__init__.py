"""What a search or an evaluation returns, and its text."""

"""Which arms are evaluated and when, and the account of what became of each."""

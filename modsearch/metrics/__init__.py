"""What arms are compared by: the registry of built-in metrics, users' own, and rankings."""

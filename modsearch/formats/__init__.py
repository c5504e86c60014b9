"""Files that describe modules, arms and tasks. Each format has its readers and writers side by side."""

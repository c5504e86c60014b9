"""modsearch's own databases and tasks, in YAML or JSON."""

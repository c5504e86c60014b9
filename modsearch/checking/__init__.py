"""What `modsearch check` finds wrong or suspicious in a database, and its drawings."""

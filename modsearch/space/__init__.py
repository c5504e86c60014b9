"""The set of assemblies that a database and some rules allow."""

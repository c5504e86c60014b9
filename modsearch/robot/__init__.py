"""Modules, databases and assemblies, with their chains and Pinocchio models."""

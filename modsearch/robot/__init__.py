"""Assemblies, their chains, Pinocchio models and collision scenes."""

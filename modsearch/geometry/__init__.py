"""Poses, shapes and meshes."""

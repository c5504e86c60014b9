"""Compiled code: the vector type, inverse kinematics, the screens and the walk through a space."""

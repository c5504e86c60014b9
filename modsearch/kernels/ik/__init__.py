"""Inverse kinematics: the pose error, damped least squares, and multistart."""

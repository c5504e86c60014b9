"""The slow twin of the compiled screen, on Pinocchio in float64."""

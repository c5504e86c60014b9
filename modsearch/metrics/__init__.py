"""What a candidate is scored by, measured on its Pinocchio model in float64."""

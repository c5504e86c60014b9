"""The compiled parts of motion planning: clearance along a path, and timing."""

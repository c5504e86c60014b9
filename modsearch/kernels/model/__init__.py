"""Arms and tasks as records that compiled code reads, and forward kinematics."""

"""What a task left out: the tests that a feasible arm is put to before an engineer orders it."""

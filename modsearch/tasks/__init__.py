"""What an arm must do: goals, tolerances, paths and obstacles."""

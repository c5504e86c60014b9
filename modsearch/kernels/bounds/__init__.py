"""Sound bounds on reach and torque, and the walk of branch and bound."""

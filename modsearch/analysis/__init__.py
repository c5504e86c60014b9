"""One arm in depth: force, stiffness, kinematics and loads at each goal, and drawings of them."""

"""An arm together with its postures, its cell and its motion, for simulators and controllers."""

"""The search for postures: at one goal, and for whole arms."""

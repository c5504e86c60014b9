"""Files that describe one assembly to other programs, and to whoever orders its parts."""

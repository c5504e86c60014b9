"""How a walking person takes a push, after Schemschat, Clever, Felis and Mombaur (2016)."""

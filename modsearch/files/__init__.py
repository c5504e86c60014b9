"""Reading and writing files as people save them."""

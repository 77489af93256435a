"""Tables and map files, as people publish them."""

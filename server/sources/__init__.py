"""One package for each kind of source."""

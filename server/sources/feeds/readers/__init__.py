"""One module for each format. They turn text into a `Document`, and touch neither network nor database."""

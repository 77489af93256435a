"""Input past each limit, and the cost of ten times the input below it."""

"""Which node covers which cells, and whatever else nodes publish by topic."""

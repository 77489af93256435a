"""Parse, retrieve, match, rank."""

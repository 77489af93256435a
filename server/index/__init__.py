"""Finds candidates for a search. It can be deleted and rebuilt from the catalogue."""

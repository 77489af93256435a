"""Searching other nodes, and answering their searches."""

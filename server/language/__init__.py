"""Folding, tokens and the ontology of kinds of place."""

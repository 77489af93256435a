"""Turns pages into places and events."""

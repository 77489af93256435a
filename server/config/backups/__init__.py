"""Backups: one zip file with all that cannot be made again."""

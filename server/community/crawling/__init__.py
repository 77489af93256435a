"""Nodes download pages for each other's crawls of shared sites."""

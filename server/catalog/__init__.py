"""The truth: sources, resources, their one write path and the queue of changes."""

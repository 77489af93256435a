"""Copies of other nodes' shared sources: the events that subscriptions here follow, and mirrored cells."""

"""Subscriptions, deciding what they catch, the inbox and delivery."""

"""The one address policy, and the HTTP client that enforces it."""

"""Django's admin, in which operators manage sources."""

"""The rows of a SQLite or PostgreSQL database, which is only ever read."""

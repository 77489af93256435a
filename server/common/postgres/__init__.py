"""Django's PostgreSQL backend, made to take what SQLite takes and to outlast a restart of the server."""

"""Settings, URLs, the ASGI application and the commands."""

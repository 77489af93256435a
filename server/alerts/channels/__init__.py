"""One module for each way that an alert leaves the server."""

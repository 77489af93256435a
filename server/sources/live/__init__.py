"""Live status: what sensors and people report, and the lists that are polled for it."""

"""What processes note for the operator. `api.health` and `api.metrics` report it."""

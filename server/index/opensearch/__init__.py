"""The index in an OpenSearch cluster. It is imported only when one is set."""

class Refusal(Exception):
    """Something that was asked for cannot be done. The message is a plain sentence for whoever asked."""

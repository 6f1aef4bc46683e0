"""What Python's own constructs do to abstract values."""

"""Find data leakage in machine-learning scripts and notebooks."""

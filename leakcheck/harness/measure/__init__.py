"""Run the user's own program, to measure what its leaks do to its scores."""

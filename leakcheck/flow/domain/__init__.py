"""Abstract values and their joins."""

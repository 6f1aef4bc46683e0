"""What library calls do. Each module registers the effects of some roles; `rules/libraries/` gives the names."""

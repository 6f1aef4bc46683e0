"""Everything between a list of paths and a result: configuration, discovery, cache, workers and filters."""

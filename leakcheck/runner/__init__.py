"""Get the outcome of many programs: scheduling, workers, cached outcomes and fixes."""

"""Pipeline frameworks, each lowered to plain calls or to a graph of stages."""

"""How the tests of the algebra are run and marked."""

from hypothesis import settings

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)

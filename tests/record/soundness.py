"""How the tests of the algebra are run and marked."""

import pytest
from hypothesis import settings

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def unsound(reason):
    return pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)

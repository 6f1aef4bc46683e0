"""The oracle's generated programs, once fixed, still run, and what was fixed no longer happens."""

from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from program_generator import generate
from runtime_verdict import observe

from leakcheck import Options
from leakcheck.runner.run import Run


def fixed(source, folder):
    """The new code, and the rules of the findings that it is rid of."""
    run = Run.of_buffer(source, folder / "program.py", Options(isolated=True, cache=False, jobs=0))
    fixes = run.fixes(run.check().findings)
    return (fixes[0].texts[0], [each.code for each in fixes[0].findings]) if fixes else (source, [])


@pytest.fixture(scope="module")
def empty_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fixed")


@settings(
    max_examples=100,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.too_slow],
)
@given(source=st.randoms(use_true_random=False).map(generate))
def test_a_fixed_program_runs_and_has_only_the_leaks_that_are_still_reported(empty_folder, source):
    after, gone = fixed(source, empty_folder)
    if gone:
        left = Run.of_buffer(after, empty_folder / "program.py", Options(isolated=True, cache=False, jobs=0)).check()
        reported = frozenset((each.location.line, each.code) for each in left.findings)
        leaks, _ = observe(after, reported)
        assert not Counter(code for _, code in leaks) - Counter(code for _, code in reported), after

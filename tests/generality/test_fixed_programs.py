"""The oracle's generated programs, once fixed, still run, and what was fixed no longer happens."""

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from program_generator import generate
from runtime_verdict import judge_fix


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
    verdict, _, _ = judge_fix(source, empty_folder)
    assert not verdict or not verdict.unreported, verdict.source

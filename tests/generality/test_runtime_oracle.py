import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from program_generator import generate
from row_identity import LostIdentityError
from runtime_verdict import judge, observe

START = """\
import numpy as np
from imblearn.over_sampling import RandomOverSampler
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
X, y = np.load("X.npy"), np.load("y.npy")
"""
SPLIT = "a, b, ya, yb = train_test_split(X, y, random_state=0)"
SCORE = "GaussianNB().fit(a, ya).score(b, yb)"


def leaks_in(*lines):
    leaks, _ = observe(START + "\n".join(lines))
    return {(line - START.count("\n"), code) for line, code in leaks}


@pytest.mark.parametrize(
    ("step", "code"),
    [
        ("X = SelectKBest(k=2).fit_transform(X, y)", "LC101"),
        ("X = StandardScaler().fit_transform(X)", "LC103"),
        ("X = X - X.mean(axis=0)", "LC104"),
        ("X, y = RandomOverSampler(random_state=0).fit_resample(X, y)", "LC201"),
    ],
)
def test_a_run_shows_a_leak_only_where_the_step_came_first(step, code):
    assert leaks_in(step, SPLIT, SCORE) == {(1, code)}
    assert leaks_in(step, "cross_val_score(GaussianNB(), X, y)") == {(1, code)}
    assert leaks_in(SPLIT, step, SCORE) == set()


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["X = Normalizer().fit_transform(X)", SPLIT, SCORE], set()),
        (["X = X - X.mean(axis=1, keepdims=True)", SPLIT, SCORE], set()),
        (["cross_val_score(make_pipeline(SelectKBest(k=2), GaussianNB()), X, y)"], set()),
        ([SPLIT, "a = a / a.max()", "b = b / b.max()", SCORE], {(3, "LC105")}),
        ([SPLIT, "model = GaussianNB().fit(X, y)", "model.score(b, yb)"], {(2, "LC202")}),
        (["model = GaussianNB().fit(X, y)", "model.score(X, y)"], {(2, "LC203")}),
        (["GaussianNB().fit(X[:30], y[:30]).score(X[30:], y[30:])"], set()),
        (["GaussianNB().fit(X[:31], y[:31]).score(X[30:], y[30:])"], {(1, "LC202")}),
    ],
)
def test_a_run_follows_each_row(lines, expected):
    assert leaks_in(*lines) == expected


def test_a_computation_that_the_recorder_cannot_follow_gets_no_verdict():
    with pytest.raises(LostIdentityError):
        leaks_in("X = np.cumsum(X, axis=0)", SPLIT, SCORE)


@pytest.fixture(scope="module")
def empty_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("oracle")


@settings(
    max_examples=300,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate, Phase.shrink],
    suppress_health_check=[HealthCheck.too_slow],
)
@given(source=st.randoms(use_true_random=False).map(generate))
def test_findings_are_the_leaks_that_happen_when_the_program_runs(empty_folder, source):
    verdict = judge(source, empty_folder)
    assert not verdict.missed | verdict.false, verdict.annotated()

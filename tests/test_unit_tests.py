"""A score that only a unit test asserts on is no result."""

import pytest

import leakcheck

SOURCE = """
import numpy as np
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC


def test_model():
    X, y = load_iris(return_X_y=True)
    score = cross_val_score(SVC(), scale(X), y).mean()
    {use}
"""


@pytest.mark.parametrize(
    ("name", "use", "codes"),
    [
        ("test_model.py", "assert score > 0.9", []),
        ("model_test.py", "np.testing.assert_allclose(score, 0.9)", []),
        ("test_model.py", "print(score)", ["LC103"]),
        ("model.py", "assert score > 0.9", ["LC103"]),
    ],
)
def test_only_a_reported_score_counts(tmp_path, name, use, codes):
    (tmp_path / name).write_text(SOURCE.format(use=use))
    result = leakcheck.check_paths([tmp_path], leakcheck.Options(cache=False, extend_select=("LC003",)))
    assert [finding.code for finding in result.findings if finding.code != "LC003" or not codes] == codes

import json
import shutil
import sysconfig

import pytest


@pytest.fixture(autouse=True)
def _no_cache(monkeypatch):
    monkeypatch.setenv("LEAKCHECK_NO_CACHE", "1")


@pytest.fixture
def executable():
    return shutil.which("leakcheck", path=sysconfig.get_path("scripts"))


@pytest.fixture
def cells():
    """Set-up, a selection on all rows, and the scoring that makes it a leak."""
    return [
        "from sklearn.datasets import load_iris\n"
        "from sklearn.feature_selection import SelectKBest\n"
        "from sklearn.model_selection import cross_val_score\n"
        "from sklearn.naive_bayes import GaussianNB\n"
        "X, y = load_iris(return_X_y=True)\n",
        "top = SelectKBest(k=2).fit_transform(X, y)\n",
        "scores = cross_val_score(GaussianNB(), top, y)\n",
    ]


@pytest.fixture
def script(cells):
    """Leaks at line 6, column 7."""
    return "".join(cells)


@pytest.fixture
def notebook_json(cells):
    content = [{"cell_type": "code", "metadata": {}, "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": content, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)

import inspect
import json
import os
import subprocess
import sys
from functools import partialmethod
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import leakcheck

if "mix_stderr" in inspect.signature(CliRunner).parameters:  # click 8.1
    CliRunner.__init__ = partialmethod(CliRunner.__init__, mix_stderr=False)

_IMPORTS = """\
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
"""
_LOAD = 'X = pd.read_csv("data.csv")\ny = X.pop("label")\n'
_SELECT = "X = SelectKBest(k=5).fit_transform(X, y)\n"
_SCALE = "X = StandardScaler().fit_transform(X)\n"
_SCORE = "print(cross_val_score(LogisticRegression(), X, y))\n"


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEAKCHECK_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("LEAKCHECK_NO_CACHE", raising=False)
        yield


@pytest.fixture(scope="session")
def programs():
    """Small programs and their parts. In the whole ones, the step under test is on line 8, or a helper's line 7."""
    start = _IMPORTS + _LOAD
    save = 'import numpy as np\nnp.save("data/X.npy", X)\nnp.save("data/y.npy", y)\n'
    load = 'import numpy as np\nX = np.load("data/X.npy")\ny = np.load("data/y.npy")\n'
    return SimpleNamespace(
        start=start,
        select=_SELECT,
        scale=_SCALE,
        score=_SCORE,
        clean=start + _SCORE,
        error=start + _SELECT + _SCORE,
        warning=start + _SCALE + _SCORE,
        caller=start + "from helper import prepare\nX = prepare(X, y)\n" + _SCORE,
        clean_helper=_IMPORTS + "def prepare(X, y):\n    return X\n",
        leaky_helper=_IMPORTS + f"def prepare(X, y):\n    {_SELECT}    return X\n",
        writer=start + _SELECT + save,
        reader=_IMPORTS + load + _SCORE,
    )


class UserProject:
    """A folder of user code, which is also the working folder."""

    def __init__(self, root):
        self.root = root

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    @staticmethod
    def notebook(*sources, tags=None):
        cells = [
            {"cell_type": "code", "metadata": {"tags": (tags or {}).get(number, [])}, "source": source.splitlines(True)}
            for number, source in enumerate(sources, 1)
        ]
        return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)

    def brief(self, result):
        return [
            f"{Path(os.path.relpath(each.location.path, self.root)).as_posix()}:{each.location.line} {each.code}"
            for each in result.findings
        ]

    def check(self, *paths, changed=False, **options):
        return leakcheck.check_paths(paths or ["."], leakcheck.Options(**{"jobs": 0} | options), changed=changed)

    def found(self, *paths, **options):
        return self.brief(self.check(*paths, **options))

    def run(self, *arguments, **keywords):
        command = [sys.executable, "-m", "leakcheck", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **keywords)

    def git(self, *arguments, check=True):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.run(
            ["git", *identity, *arguments], cwd=self.root, capture_output=True, text=True, check=check
        )

    def commit(self, files):
        self.write(files)
        self.git("init")
        self.git("add", "--all")
        return self.git("commit", "-m", "Change", check=False)


@pytest.fixture
def user_project(tmp_path, monkeypatch):
    root = tmp_path.resolve() / "project"
    root.mkdir()
    monkeypatch.chdir(root)
    monkeypatch.setenv("LEAKCHECK_CACHE_DIR", str(tmp_path / "cache"))
    return UserProject(root)

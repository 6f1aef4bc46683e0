import hashlib
import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from leakcheck.cli.measure import command

# The analyser takes these for scikit-learn's. Programs that import them start in a moment, and need no library.
STAND_IN_LIBRARY = {
    "sklearn/__init__.py": "",
    "sklearn/dummy.py": (
        "class DummyClassifier:\n"
        "    def fit(self, X, y):\n        self.seen = dict(zip(X, y))\n        return self\n"
        "    def predict(self, X):\n        return [self.seen[row] for row in X]\n"
        "    def score(self, X, y):\n        return sum(a == b for a, b in zip(self.predict(X), y)) / len(y)\n"
    ),
}
STAND_IN_PROGRAM = """\
from sklearn.dummy import DummyClassifier
X = list(range(40))
y = [0, 1] * 20
model = DummyClassifier().fit(X, y)
print(model.score(X, y))
"""


@pytest.fixture(scope="session")
def bare_python(tmp_path_factory):
    """An environment without leakcheck, LibCST or NumPy."""
    folder = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    packages = next(folder.rglob("site-packages"))
    for name, text in STAND_IN_LIBRARY.items():
        (packages / name).parent.mkdir(exist_ok=True)
        (packages / name).write_text(text)
    return folder


class Measurer:
    def __init__(self, project, bare_python):
        self.project, self.bare_python, self.start = project, bare_python, STAND_IN_PROGRAM

    def snapshot(self):
        found = {}
        for path in self.project.root.parent.rglob("*"):
            status = path.lstat()
            content = hashlib.sha256(path.read_bytes()).digest() if path.is_file() else None
            found[path] = content, status.st_mode, status.st_mtime_ns
        return found

    def run(self, files, *options):
        """Measures the first file, and checks that nothing on the disk changed."""
        self.project.write(files)
        before = self.snapshot()
        result = CliRunner().invoke(command, [next(iter(files)), *map(str, options)], catch_exceptions=False)
        assert self.snapshot() == before or "--allow-writes" in options
        return result

    def scores(self, files, *options):
        result = self.run(files, "--format", "json", *options)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)["scores"]

    def bare(self, code, *options, files=None):
        """Runs `code` from line 6 of a program that needs no library."""
        files = {"train.py": self.start + code} | (files or {})
        return self.run(files, "--python", self.bare_python, "--all-scores", "--repeats", 1, *options)


# Each makes the interpreter behave as on a system whose kernel helps less.
_DENY_CALLS = """\
import errno, _leakcheck_child.kernel as kernel
call = kernel._call
def limited(*arguments):
    if arguments[0] == "unshare":
        raise OSError(errno.EPERM, "")
    return min({landlock}, call(*arguments)) if arguments[1:] == (444, 0, 0, 1) else call(*arguments)
kernel._call = limited
if not {landlock}:
    kernel._landlock = lambda *_: 0
"""
SYSTEMS = {
    "this one": "",
    "no namespaces": _DENY_CALLS.format(landlock=99),
    "Landlock for TCP only": _DENY_CALLS.format(landlock=4),
    "seccomp only": _DENY_CALLS.format(landlock=0),
    "not Linux": "import sys\nsys.platform = 'freebsd14'\n",
}


@pytest.fixture
def on_system(monkeypatch, tmp_path_factory):
    def pretend(name):
        if sys.platform != "linux" and name not in ("this one", "not Linux"):
            pytest.skip("needs Linux")
        folder = tmp_path_factory.mktemp("system")
        (folder / "sitecustomize.py").write_text(SYSTEMS[name])
        monkeypatch.setenv("PYTHONPATH", str(folder))

    return pretend


@pytest.fixture
def measurer(user_project, bare_python, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setitem(os.environ, "OMP_NUM_THREADS", "1")
    return Measurer(user_project, bare_python)

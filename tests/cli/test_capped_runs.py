"""Whole runs on input past each limit, with the operating system capping memory and processor time."""

import json
import sys

import pytest

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")

MEGABYTE = 1_000_000
EVALUATES = "model.fit(X, y)\n"


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (400 * MEGABYTE,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def refusal(user_project, programs, name):
    """The one message about the file. The leak beside it must still be reported."""
    user_project.write({"good.py": programs.error})
    done = user_project.run("--format", "json", preexec_fn=cap)
    assert (done.returncode, done.stderr) == (1, "")
    findings = json.loads(done.stdout)["findings"]
    assert [(each["path"], each["code"]) for each in findings] == [(name, "LC001"), ("good.py", "LC101")]
    return findings[0]["message"]


def calls(depth, width):
    functions = (f"def f{n}(m):\n" + f"    f{n + 1}(m)\n" * width for n in range(depth))
    return "".join(functions) + f"def f{depth}(m):\n    m.fit(X, y)\nf0(model)\n"


PAST_A_LIMIT = {
    "brackets": (lambda: "x = " + "(" * 100_000 + ")" * 100_000, "limit of 200"),
    "operators": (lambda: "x = 1" + " + 1" * 100_000, "limit of 1,000"),
    "branches": (lambda: "if a: pass\n" + "elif a: pass\n" * 20_000, "limit of 1,000"),
    "tokens": (lambda: "x = [" + "1," * 1_000_000 + "]", "limit of 500,000"),
    "magics": (lambda: "%time " * 5_000 + "x = 1", "nested too deeply"),
    "call depth": (lambda: calls(1_000, 1), "200"),
    "steps": (lambda: "def f(m):\n    m.fit(X, y)\n" + "    a = 1\n" * 3_000 + "f(model)\n" * 200, "400,000 steps"),
}


@pytest.mark.parametrize("shape", PAST_A_LIMIT)
def test_code_past_a_limit_is_refused(user_project, programs, shape):
    build, cause = PAST_A_LIMIT[shape]
    start = "from sklearn.linear_model import Ridge\nmodel = Ridge()\n" + EVALUATES
    user_project.write({"bad.py": start + build() + "\n"})
    assert cause in refusal(user_project, programs, "bad.py")


@pytest.mark.parametrize(("name", "limit"), [("bad.py", "10 MB"), ("bad.ipynb", "500 MB")])
def test_a_file_larger_than_the_memory_is_refused(user_project, programs, name, limit):
    with open(name, "wb") as sparse:
        sparse.truncate(2_000 * MEGABYTE)
    assert limit in refusal(user_project, programs, name)


def test_a_file_within_the_limit_that_does_not_fit_in_memory_costs_only_itself(user_project, programs):
    with open("bad.ipynb", "wb") as sparse:
        sparse.truncate(450 * MEGABYTE)
    assert "memory" in refusal(user_project, programs, "bad.ipynb")

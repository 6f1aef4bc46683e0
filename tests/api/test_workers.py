import multiprocessing
import os
import signal
import sys

import pytest

from leakcheck import analysis
from leakcheck.runner import workers

needs_fork = pytest.mark.skipif(workers.START_METHOD != "fork", reason="the fault is passed on by forking")


class Panic(BaseException):
    pass


def panic():
    raise Panic("native")


def recurse():
    recurse()


@pytest.fixture
def fail_on_bad(monkeypatch):
    analyse = analysis.analyse

    def install(fault):
        def faulty(entry, *arguments):
            if entry.path.name.startswith("bad"):
                fault()
            return analyse(entry, *arguments)

        monkeypatch.setattr(analysis, "analyse", faulty)

    return install


@needs_fork
@pytest.mark.parametrize("others", [0, 9])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "Killed"),
        (lambda: os._exit(3), "exit status 3"),
        (lambda: 1 / 0, "ZeroDivisionError"),
        (panic, "Panic: native"),
        (recurse, "nested too deeply"),
    ],
)
def test_a_fault_costs_one_file(user_project, programs, fail_on_bad, fault, cause, others):
    user_project.write({"bad.py": programs.error + "\n"} | {f"s{n}.py": programs.error for n in range(others)})
    fail_on_bad(fault)
    result = user_project.check(jobs=2)
    assert user_project.brief(result) == ["bad.py:1 LC001"] + [f"s{n}.py:8 LC101" for n in range(others)]
    assert cause in result.findings[0].message
    assert multiprocessing.active_children() == []


@needs_fork
def test_a_failure_is_not_remembered(user_project, programs, fail_on_bad):
    user_project.write({"bad.py": programs.error})
    faults = [lambda: 1 / 0]
    fail_on_bad(lambda: faults and faults.pop()())
    assert user_project.found() == ["bad.py:1 LC001"]
    assert user_project.found() == ["bad.py:8 LC101"]


@pytest.mark.parametrize("method", sorted({workers.START_METHOD, "spawn"}))
def test_workers_agree_with_one_process(user_project, programs, monkeypatch, method):
    monkeypatch.setattr(workers, "START_METHOD", method)
    user_project.write({f"s{n}.py": programs.caller for n in range(8)} | {"helper.py": programs.leaky_helper})
    user_project.write({"n.ipynb": user_project.notebook(programs.warning), "leakcheck.toml": 'exclude = ["old"]'})
    result = user_project.check(jobs=2, cache=False)
    assert len(result.findings) == 2
    assert result == user_project.check(cache=False)


def test_the_callers_interpreter_is_left_as_it_was(user_project, programs):
    user_project.write({"a.py": programs.error})
    limit = sys.getrecursionlimit()
    user_project.check()
    assert sys.getrecursionlimit() == limit

"""What shows only from outside the process: signals, pipes, terminals and imports."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

pty = pytest.importorskip("pty")
COMMAND = [sys.executable, "-m", "leakcheck"]
SLOWED = """
import os, pathlib, sys, time
from leakcheck import analysis, cli
analyse = analysis.analyse
def slowly(*arguments):
    pathlib.Path(f"{os.getpid()}.pid").touch()
    time.sleep(float(os.environ["DELAY"]))
    return analyse(*arguments)
analysis.analyse = slowly
cli.main()
"""
needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="the delay is passed on by forking")


def start_slowly(delay, **keywords):
    environment = os.environ | {"DELAY": str(delay), "TERM": "xterm"} | keywords.pop("env", {})
    return subprocess.Popen([sys.executable, "-c", SLOWED, "-j2"], env=environment, start_new_session=True, **keywords)


def start_two_busy_workers(user_project, programs, delay):
    user_project.write({f"s{n}.py": programs.error for n in range(8)})
    process = start_slowly(delay, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    while len(list(Path().glob("*.pid"))) < 2:
        assert process.poll() is None
        time.sleep(0.02)
    return process


@needs_fork
def test_ctrl_c_leaves_no_traceback_and_no_workers(user_project, programs):
    process = start_two_busy_workers(user_project, programs, 60)
    os.killpg(process.pid, signal.SIGINT)
    output, errors = process.communicate(timeout=30)
    assert (process.returncode, output, errors.strip()) == (130, b"", b"")
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


@needs_fork
def test_workers_end_quietly_when_the_parent_is_killed(user_project, programs):
    process = start_two_busy_workers(user_project, programs, 0.5)
    process.kill()
    # The pipes close only when the workers, which hold them too, have gone.
    assert process.communicate(timeout=30) == (b"", b"")


@needs_fork
@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_progress_and_colour(user_project, programs, no_colour):
    user_project.write({"a.py": programs.error})
    screen, terminal = pty.openpty()
    process = start_slowly(0.8, stdout=terminal, stderr=terminal, env={"NO_COLOR": no_colour})
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert process.wait() == 1
    assert b"Analysed 1 of 1 files" in shown
    assert (b"\x1b[" in shown) == (not no_colour)


def redirected(arguments, redirection, **keywords):
    script = f'exec "$@" {arguments} {redirection}'
    return subprocess.run(["sh", "-c", script, "sh", *COMMAND], stderr=subprocess.PIPE, text=True, **keywords)


STATUSES = {"check": 1, "--diff -o out": 1, "missing.py": 2, "explain": 0, "completion bash": 0, "--help": 0}
needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


@pytest.mark.parametrize("arguments", STATUSES)
def test_closed_streams_and_pipes_keep_the_status(user_project, programs, arguments):
    user_project.write({"a.py": programs.error})
    reading, writing = os.pipe()
    os.close(reading)
    for redirection in ("", "2>&1", ">&-", "<&- >&- 2>&-"):
        done = redirected(arguments, redirection, stdout=writing)
        assert done.returncode == STATUSES[arguments], redirection
        assert "Traceback" not in done.stderr
        assert "Broken" not in done.stderr
    os.close(writing)


@needs_full_device
@pytest.mark.parametrize("arguments", ["check", "explain", "completion bash", "--help"])
def test_a_report_that_does_not_fit_is_an_error(user_project, programs, arguments):
    user_project.write({"a.py": programs.error})
    done = redirected(arguments, ">/dev/full")
    assert (done.returncode, done.stderr) == (2, "Error: standard output: No space left on device\n")


@needs_full_device
def test_a_full_file_is_named_and_a_full_log_changes_nothing(user_project):
    user_project.write({"a.py": ""})
    assert redirected("-o /dev/full", "").stderr == "Error: /dev/full: No space left on device\n"
    assert redirected("--write-baseline known.json", "2>/dev/full").returncode == 0


def test_closed_input_is_not_an_empty_program(user_project):
    done = redirected("-", "<&-")
    assert (done.returncode, done.stderr) == (2, "Error: standard input: Bad file descriptor\n")


def test_concurrent_runs_share_a_cache(user_project, programs):
    user_project.write({f"s{n}.py": programs.error for n in range(8)})
    processes = [subprocess.Popen([*COMMAND, "--statistics"], stdout=subprocess.PIPE) for _ in range(3)]
    assert {process.communicate()[0] for process in processes} == {b"8  LC101  selection-outside-fold\n"}


def test_heavy_modules_load_only_when_needed(user_project, programs):
    def imported(*arguments):
        errors = user_project.run(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        return {line.rpartition("|")[2].strip() for line in errors.splitlines()}

    user_project.commit({"a.py": programs.error, "web.py": "import os\n", ".gitignore": "*.py[cod]\nbuild/\n"})
    cold = imported()
    assert "leakcheck.syntax" in cold
    assert not cold & {"numpy", "sklearn", "scipy"}
    user_project.write({"web.py": "import sys\n"})
    warm = imported("--force-exclude", "--changed", "a.py", "web.py")
    assert "click" in warm
    assert not warm & {"libcst", "leakcheck.syntax", "leakcheck.analysis", "leakcheck.knowledge", "multiprocessing"}

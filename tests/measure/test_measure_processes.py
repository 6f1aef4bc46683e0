"""No process outlives its run. Each holds a pipe open, which ends when the last of them does."""

import os
import select
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

LINGERING = """\
import ctypes, os, time
pipe = os.open("../alive", os.O_WRONLY)
ready, tell = os.pipe()
if not os.fork():
    {detach}
    if not os.fork():
        os.write(tell, b"x")
        time.sleep(60)
    os._exit(0)
os.read(ready, 1)
os.write(pipe, b"x")
"""
BUSY = "ctypes.PyDLL(None).sleep(60)  # Holds the interpreter's lock.\n"
SYSTEMS = [("this one", "os.setsid()"), ("not Linux", "pass")]


@pytest.fixture
def next_byte(tmp_path):
    os.mkfifo(tmp_path / "alive")
    pipe = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda: os.read(pipe, 1) if select.select([pipe], [], [], 30)[0] else None
    os.close(pipe)


@pytest.mark.parametrize(("system", "detach"), SYSTEMS)
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_killing_leakcheck_ends_everything(measurer, on_system, next_byte, system, detach, number):
    on_system(system)
    code = LINGERING.format(detach=detach) + BUSY
    measurer.project.write({"train.py": measurer.start + code})
    options = "--python", measurer.bare_python, "--all-scores", "--allow-writes"
    command = [sys.executable, "-E", "-m", "leakcheck", "measure", "train.py", *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        started = next_byte()
        process.send_signal(number)
    assert (started, next_byte()) == (b"x", b"")


@pytest.mark.parametrize(("system", "detach"), SYSTEMS)
def test_a_timeout_ends_everything(measurer, on_system, next_byte, system, detach):
    on_system(system)
    result = measurer.bare(LINGERING.format(detach=detach) + BUSY, "--timeout", 2, "--allow-writes")
    assert result.exit_code == 2 and "--timeout" in result.stderr
    assert (next_byte(), next_byte()) == (b"x", b"")


@pytest.mark.parametrize(("system", "detach"), SYSTEMS)
def test_what_one_run_leaves_behind_is_gone_before_the_next(measurer, on_system, next_byte, system, detach):
    on_system(system)
    lock = "import fcntl\nheld = open('train.py')\nfcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)\n"
    result = measurer.bare(lock + LINGERING.format(detach=detach), "--allow-writes")
    assert (result.exit_code, "failed" in result.output) == (0, False), result.output
    assert [next_byte() for _ in range(4)] == [b"x", b"x", b"x", b""]

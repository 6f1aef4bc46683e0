"""Run the program once for each line on standard input, and answer with its exit status.

On Linux each run is a fork, so that the libraries are imported once. Elsewhere the process serves one run.
"""

from __future__ import annotations

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module

from . import backstop, job, program


def serve() -> None:
    requests, answers = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    backstop.confine()
    sys.path[:] = [os.path.dirname(job.settings["entry"]), *filter(None, sys.path)]
    if sys.platform == "linux":
        _preload()
        if not _fork_on_request(requests, answers):
            return
        job.load()
    program.run()


def _preload() -> None:
    for name in job.settings["preload"]:
        with suppress(Exception):  # The program's own import will fail at its own line.
            import_module(name)
    gc.freeze()


def _fork_on_request(requests: int, answers: int) -> bool:
    """True in a fork."""
    while os.read(requests, 1):
        process = os.fork()
        if not process:
            os.close(requests)
            os.close(answers)
            return True
        status = os.waitpid(process, 0)[1]
        code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        os.write(answers, b"leakcheck status %d\n" % code)
    return False

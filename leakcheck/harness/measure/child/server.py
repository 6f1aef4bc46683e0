"""Run the program once for each line on standard input, and answer with its exit status.

On Linux each run is a fork, so that the libraries are imported once. Elsewhere the process serves one run.
"""

from __future__ import annotations

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module

from . import job, program, working_folder

if sys.platform == "linux":
    from . import kernel


def serve() -> None:
    requests, answers = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    sys.path[:] = [os.path.dirname(job.settings["entry"]), *filter(None, sys.path)]
    are_writes_denied = False
    if sys.platform == "linux":
        are_writes_denied = kernel.confine()
        kernel.end_with_parent()
        _preload()
        if not _fork_on_request(requests, answers):
            return
        kernel.end_with_parent()
        job.load()
    # Or a process that the program leaves behind would hold them open.
    os.close(requests)
    os.close(answers)
    guards = {
        "writes": are_writes_denied,
        "shadow": not are_writes_denied and not job.settings["allow_writes"],
        "network": not job.settings["allow_network"],
    }
    job.log("guards", names=[name for name in guards if guards[name]])
    if guards["shadow"]:
        working_folder.leave_the_real_one()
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
            return True
        status = os.waitpid(process, 0)[1]
        code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        os.write(answers, b"leakcheck status %d\n" % code)
    return False

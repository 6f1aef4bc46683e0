"""Run the program as `__main__`, and say how it ended."""

from __future__ import annotations

import builtins
import os
import sys
import traceback
from types import ModuleType
from typing import Any

from . import job, splits, watching


def run() -> None:
    path = job.settings["entry"]
    main = sys.modules["__main__"] = ModuleType("__main__")
    if job.settings["is_notebook"]:
        vars(builtins).setdefault("display", lambda *_, **__: None)
    if not path.lower().endswith(".ipynb"):
        main.__file__ = path
    sys.argv = [path, *job.settings["arguments"]]
    splits.seed_generators()
    with watching.whole_program():
        _run_to_its_end(path)


def _run_to_its_end(path: str) -> None:
    try:
        _run_file(path)
    except SystemExit as error:
        if error.code not in (None, 0):
            _fail(error)
    except BaseException as error:
        _fail(error)


def _run_file(path: str) -> None:
    for cell in job.cells_of(path):
        exec(compile(cell["code"], cell["name"], "exec", dont_inherit=True), vars(sys.modules["__main__"]))


def _fail(error: BaseException) -> None:
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    message = "".join(traceback.format_exception_only(type(error), error))
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        frames.append((error.filename, error.lineno))
        message = f"{type(error).__name__}: {error.msg}"
    stack = [(os.path.realpath(name), line) for name, line in frames if job.is_users(name)]
    job.log("failed", stack=stack, error=message.strip(), exited=isinstance(error, SystemExit))
    sys.exit(1)


def magic(name: str, argument: str) -> Any:
    """The IPython magics that the rest of a notebook depends on."""
    if name == "run":
        _run_file(argument)
    elif name == "cd":
        os.chdir(os.path.expanduser(argument))
    else:
        variable, _, value = argument.partition("=" if "=" in argument else " ")
        if value:
            os.environ[variable.strip()] = value.strip()

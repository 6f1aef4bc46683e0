"""Where in the project a path that the program spells may lead."""

from __future__ import annotations

import os
import re
from pathlib import Path

from leakcheck.flow.domain.values import HOLE
from leakcheck.flow.language.interpreter import Interpreter

_HOLE = re.compile(f"{HOLE}[^{HOLE}]*{HOLE}")


def places(run: Interpreter, written: str) -> list[Path]:
    """Likeliest first, since the working folder is not known. `*` stands for what is not known of the last name."""
    folder, _, name = _HOLE.sub("*", written.replace("\\", "/")).replace(HOLE, "*").rpartition("/")
    if "*" in folder:
        folder = folder.rpartition("*")[2].partition("/")[2]
    elif written.startswith("/"):
        folder = folder or "/"
    starts = [run.script.parent, *run.project.import_roots(run.script), run.scope.module.path.parent]
    return list(dict.fromkeys(Path(os.path.normpath(start / folder / name)) for start in starts))


def project_root(run: Interpreter) -> Path:
    above = (root for root in run.project.import_roots(run.script) if root in run.script.parents)
    return min(above, key=lambda root: len(root.parts), default=run.script.parent)

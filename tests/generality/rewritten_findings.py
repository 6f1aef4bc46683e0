"""Check a program before and after a rewrite, with each finding traced to the statement that it came from."""

import ast
import json
import tempfile
import warnings
from pathlib import Path

from program_names import nodes
from rewrites import NOTEBOOK, REWRITES, SCRIPT

import leakcheck

Findings = set[tuple[int, str, str]]
"""The first line of the original statement, the rule and the severity."""

# Rewrites drop comments, and with them the suppressions. Where a trail ends depends on how the code is arranged.
_OPTIONS = leakcheck.Options(select=["ALL"], ignore=["LC002", "LC003"], isolated=True, cache=False, jobs=0)


class Program:
    """Files by name, and for each place in them (file, cell, line) the original line."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.origins: dict[tuple[str, int | None, int], int] = {}

    @classmethod
    def original(cls, source: str) -> "Program":
        program = cls()
        program.files[SCRIPT] = source
        program._trace(SCRIPT, None, source, _parse(source))
        return program

    @classmethod
    def rewritten(cls, source: str, rewrite: str) -> "Program":
        program = cls()
        for name, tree in REWRITES[rewrite](_parse(source)).items():
            ast.fix_missing_locations(tree)
            if name == NOTEBOOK:
                cells = [program._unparse(name, cell, ast.Module([node], [])) for cell, node in enumerate(tree.body, 1)]
                listed = [{"cell_type": "code", "metadata": {}, "source": cell} for cell in cells]
                program.files[name] = json.dumps({"cells": listed, "metadata": {}, "nbformat": 4}, indent=1)
            else:
                program.files[name] = program._unparse(name, None, tree)
        return program

    def _unparse(self, name: str, cell: int | None, tree: ast.Module) -> str:
        text = ast.unparse(tree) + "\n"
        self._trace(name, cell, text, tree)
        return text

    def _trace(self, name: str, cell: int | None, text: str, tree: ast.Module) -> None:
        # Outer statements come first, so the innermost one has the last word on each line.
        for new, old in zip(nodes(_parse(text), ast.stmt), nodes(tree, ast.stmt), strict=True):
            self.origins |= {(name, cell, line): old.lineno for line in range(new.lineno, new.end_lineno + 1)}

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.files.items():
            (folder / name).write_text(text, encoding="utf-8")

    def findings(self) -> Findings:
        with tempfile.TemporaryDirectory() as folder:
            self.write(Path(folder))
            found = leakcheck.check_paths(folder, _OPTIONS).findings
        places = [(each.location.path.name, each.location.cell, each.location.line) for each in found]
        return {(self.origins.get(at, 0), each.code, each.severity) for at, each in zip(places, found, strict=True)}


def _parse(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)

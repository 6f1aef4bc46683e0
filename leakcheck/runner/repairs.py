"""Plan one file's fixes, in a form that can cross processes and be cached, and put them on the disk."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from leakcheck.findings import Finding
from leakcheck.project.cache import digest
from leakcheck.project.files import Files, Overlay
from leakcheck.project.recording import RecordingProject
from leakcheck.project.workspace import Workspace
from leakcheck.runner.outcome import Answers


class Repair(NamedTuple):
    fixed: list[int]
    """Which of the findings that were asked for are gone."""
    texts: list[str]
    """Of the file's Python cells."""
    reasons: list[str]
    """For each finding that was asked for, why it has no fix. Empty where that is not known."""


class FileFix(NamedTuple):
    path: Path
    findings: list[Finding]
    """Those that it removes."""
    cells: list[tuple[int | None, str, str]]
    """Each changed cell's number, with its text before and after. A script is one cell with no number."""
    texts: list[str]
    digest: str | None
    """Of the file that was analysed."""

    @staticmethod
    def of(files: Files, path: Path, wanted: Sequence[Finding], repair: Repair) -> "FileFix":
        content = files.content(path)
        pairs = zip(content.document.cells, repair.texts, strict=True)
        cells = [(cell.number, cell.text, text) for cell, text in pairs if cell.text != text]
        return FileFix(path, [wanted[index] for index in repair.fixed], cells, repair.texts, content.digest)

    def overlay(self, files: Files) -> Overlay:
        cells = files.content(self.path).document.cells
        texts = {cell.number or 0: text for cell, text in zip(cells, self.texts, strict=True)}
        return texts[0] if 0 in texts else [texts.get(number) for number in range(1, max(texts) + 1)]

    def write(self) -> str | None:
        """Why the file was left alone, if it was."""
        from leakcheck.fixes.edits import UnsafeError
        from leakcheck.fixes.saving import saved
        from leakcheck.project.writing import rewrite
        from leakcheck.sources import document_from_bytes

        try:
            data = self.path.read_bytes()
            if digest(data) != self.digest:
                return "it changed while it was being checked"
            if not os.access(self.path, os.W_OK) or not self.path.stat().st_mode & 0o222:
                return "it is read-only"
            rewrite(self.path, saved(data, document_from_bytes(self.path, data), self.texts))
        except UnsafeError as error:
            return str(error)
        except OSError as error:
            return f"it cannot be written ({error.strerror})"
        return None


def plan_repair(wanted: Mapping[Path, list[Finding]], workspace: Workspace, entry: Path) -> tuple[Repair, Answers]:
    from leakcheck.fixes import fix_module
    from leakcheck.fixes.leaks import Key

    project = RecordingProject(workspace, entry)
    fixed = fix_module(project.entry_module(), project, workspace.configurations.of(entry).settings, wanted[entry])
    gone = set(map(Key.of, fixed.findings))
    indices = [index for index, finding in enumerate(wanted[entry]) if Key.of(finding) in gone]
    texts = [cell.text for cell in fixed.document.cells] if indices else []
    reasons = [fixed.refusals.get(Key.of(finding), "") for finding in wanted[entry]]
    return Repair(indices, texts, reasons), list(project.answers.items())

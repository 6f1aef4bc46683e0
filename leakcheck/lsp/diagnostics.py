"""Findings in the protocol's terms."""

import re
from collections.abc import Mapping
from pathlib import Path

from lsprotocol import types
from pygls.workspace import Workspace

from leakcheck import Finding, Location
from leakcheck.lsp.buffers import Buffer
from leakcheck.report.text import advice, printable

SOURCE = "leakcheck"

_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
_SUPPRESSED_CODES = re.compile(r"#\s*leakcheck:\s*ignore\[[^\]]+(?=\])")


class Translator:
    """Translates the findings of one state of the open buffers."""

    def __init__(self, workspace: Workspace, buffers: Mapping[Path, Buffer]) -> None:
        self._workspace = workspace
        self._buffers = buffers

    def locate(self, location: Location) -> types.Location:
        buffer = self._buffers.get(location.path)
        uri = buffer.uri if buffer else location.path.as_uri()
        if buffer and buffer.cell_uris:
            uri = buffer.cell_uris[(location.cell or 1) - 1]
        elif location.cell is not None:  # The editor knows only the notebook's JSON.
            start, end = types.Position(location.file_line - 1, 0), types.Position(location.file_end_line, 0)
            return types.Location(uri, types.Range(start, end))
        first, last = (location.lines[0], location.lines[-1]) if location.lines else ("", "")
        start = self._position(location.line, first[: location.column - 1])
        end = self._position(location.end_line, last[: location.end_column - 1])
        return types.Location(uri, types.Range(start, end))

    def diagnostic(self, finding: Finding) -> types.Diagnostic:
        return types.Diagnostic(
            range=self.locate(finding.location).range,
            message="\n".join([printable(finding.message), *advice(finding)]),
            severity=_SEVERITIES[finding.severity],
            code=finding.code,
            source=SOURCE,
            related_information=[
                types.DiagnosticRelatedInformation(self.locate(step.location), printable(step.label))
                for step in finding.trace
            ],
        )

    def suppression(self, finding: Finding) -> types.CodeAction | None:
        """The comment goes on the statement's last line, the only one that cannot end in a string or a backslash."""
        buffer = self._buffers.get(finding.location.path)
        if not buffer or finding.code.startswith("LC0") or (finding.location.cell and not buffer.cell_uris):
            return None
        uri = self.locate(finding.location).uri
        number = finding.location.statement_lines[1]
        line = self._workspace.get_text_document(uri).lines[number - 1].rstrip("\r\n")
        if existing := _SUPPRESSED_CODES.search(line):
            position, text = self._position(number, line[: existing.end()]), f", {finding.code}"
        else:
            position, text = self._position(number, line), f"  # leakcheck: ignore[{finding.code}]"
        return types.CodeAction(
            title=f"Suppress {finding.code} ({finding.name}) for this statement",
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[self.diagnostic(finding)],
            edit=types.WorkspaceEdit(changes={uri: [types.TextEdit(types.Range(position, position), text)]}),
        )

    def _position(self, line: int, before: str) -> types.Position:
        return types.Position(line - 1, self._workspace.position_codec.client_num_units(before))


def failure(error: Exception) -> types.Diagnostic:
    """Stands at the top of a file that could not be checked, so that the file does not look clean."""
    top = types.Position(0, 0)
    message = f"this file was not checked: {printable(str(error))}"
    return types.Diagnostic(types.Range(top, top), message, types.DiagnosticSeverity.Error, source=SOURCE)

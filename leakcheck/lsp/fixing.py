"""A finding's fix as a code action. It is planned only when the editor asks for actions."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from lsprotocol import types
from pygls.workspace import TextDocument, Workspace

from leakcheck import Finding, Options
from leakcheck.catalogue import FIXABLE_RULES
from leakcheck.fixes.saving import with_old_line_ends
from leakcheck.lsp.buffers import open_buffers, texts
from leakcheck.lsp.diagnostics import Translator
from leakcheck.runner.run import Run


def fix_action(workspace: Workspace, finding: Finding) -> types.CodeAction | None:
    buffers = open_buffers(workspace)
    buffer = buffers.get(finding.location.path)
    if not buffer or finding.code not in FIXABLE_RULES or (finding.location.cell and not buffer.cell_uris):
        return None
    run = Run.of_buffer(buffer.text, buffer.path, Options(force_exclude=True, jobs=0), texts(buffers))
    findings = run.check().findings
    # One step can join a pipeline only after the steps that follow it have.
    fixes = run.fixes([finding]) or [fix for fix in run.fixes(findings) if finding in fix.findings]
    if not fixes:
        return None
    changes = {}
    for number, _, text in fixes[0].cells:
        uri = buffer.cell_uris[number - 1] if buffer.cell_uris and number else buffer.uri
        changes[uri] = list(_edits(workspace, workspace.get_text_document(uri), text))
    others = " and the other leaks that can be fixed" if len(fixes[0].findings) > 1 else ""
    return types.CodeAction(
        title=f"Fix {finding.code} ({finding.name}){others}",
        kind=types.CodeActionKind.QuickFix,
        diagnostics=[Translator(workspace, buffers).diagnostic(finding)],
        edit=types.WorkspaceEdit(changes=changes),
    )


def _edits(workspace: Workspace, document: TextDocument, text: str) -> Iterator[types.TextEdit]:
    old = [line for line in document.lines if line]
    new = with_old_line_ends(document.source, text)

    def start_of(line: int) -> types.Position:
        if line < len(old) or old[-1].endswith(("\n", "\r")):
            return types.Position(line, 0)
        return types.Position(line - 1, workspace.position_codec.client_num_units(old[-1]))

    for kind, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield types.TextEdit(types.Range(start_of(start), start_of(end)), "".join(new[first:last]))

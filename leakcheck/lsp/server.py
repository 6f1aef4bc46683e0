"""Check open scripts and notebooks after each edit, and publish what changed."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from leakcheck import Finding, Options, UsageError, __version__, check_source
from leakcheck.lsp.buffers import Buffer, open_buffers, protocol_lines, texts
from leakcheck.lsp.diagnostics import Translator, failure
from leakcheck.lsp.fixing import fix_action
from leakcheck.runner.run import Run
from leakcheck.settings import NOTATIONS

# Seconds. The first lets a burst of edits arrive; the second keeps other files from delaying the one being typed in.
_EDITED_DELAY = 0.005
_OTHERS_DELAY = 0.4
_MOST_CALLERS = 20
_OPTIONS = Options(force_exclude=True, jobs=0)

_EVENTS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_SAVE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.NOTEBOOK_DOCUMENT_DID_OPEN,
    types.NOTEBOOK_DOCUMENT_DID_CHANGE,
    types.NOTEBOOK_DOCUMENT_DID_SAVE,
    types.NOTEBOOK_DOCUMENT_DID_CLOSE,
)
_PYTHON_CELLS = types.NotebookDocumentFilterWithCells(cells=[types.NotebookCellLanguage("python")])


class _Problem(NamedTuple):
    uri: str
    diagnostic: types.Diagnostic
    action: types.CodeAction | None = None
    finding: Finding | None = None


class _Server(LanguageServer):
    def __init__(self) -> None:
        notebooks = types.NotebookDocumentSyncOptions([_PYTHON_CELLS], save=True)
        super().__init__("leakcheck", __version__, notebook_document_sync=notebooks)
        self._problems: dict[str, list[_Problem]] = {}
        """By the script or notebook whose check found them. They may stand in a module that it imports."""
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._from_callers: dict[Path, list[_Problem]] = {}
        """What stands in an open module, by the closed program whose check found it."""
        self._callers_task: asyncio.Task[None] | None = None

    def changed(self, uri: str) -> None:
        """Any open file may import the changed one, so all are checked again."""
        loop = asyncio.get_running_loop()
        for each in {uri, *self._problems}:
            if timer := self._timers.get(each):
                if each != uri and timer.when() <= loop.time() + _EDITED_DELAY:
                    continue
                timer.cancel()
            self._timers[each] = loop.call_later(_EDITED_DELAY if each == uri else _OTHERS_DELAY, self._check, each)
        if self._callers_task:
            self._callers_task.cancel()
        self._callers_task = loop.create_task(self._check_callers())

    def actions(self, uri: str, wanted: types.Range) -> list[types.CodeAction]:
        # An edit made from stale positions would land on the wrong line.
        for each in list(self._timers):
            if any(problem.uri == uri for problem in self._problems.get(each, ())):
                self._check(each)
        if self._callers_task and not self._callers_task.done():
            for caller, problems in list(self._from_callers.items()):
                if any(problem.uri == uri for problem in problems):
                    self._check_caller(caller)
        near = [
            problem
            for problem in self._by_document().get(uri, ())
            if problem.diagnostic.range.start.line <= wanted.end.line
            and wanted.start.line <= problem.diagnostic.range.end.line
        ]
        fixes = [fix_action(self.workspace, problem.finding) for problem in near if problem.finding]
        return [action for action in (*fixes, *(problem.action for problem in near)) if action]

    def _check(self, uri: str) -> None:
        self._timers.pop(uri).cancel()
        buffers = open_buffers(self.workspace)
        buffer = next((each for each in buffers.values() if each.uri == uri), None)
        if buffer is None or buffer.path.suffix.lower() in NOTATIONS:
            self._problems.pop(uri, None)
            self._publish()
            return
        top = buffer.cell_uris[0] if buffer.cell_uris else uri
        try:
            result = check_source(buffer.text, buffer.path, _OPTIONS, overlays=texts(buffers))
            self._problems[uri] = self._translated(result.findings, buffers)
        except Exception as error:  # Or the event loop would log it where nobody looks.
            self._problems[uri] = [_Problem(top, failure(error))]
        self._publish(always=top)

    async def _check_callers(self) -> None:
        """A helper leaks only in a program that calls it. Closed ones are checked in a pause, which an edit ends."""
        await asyncio.sleep(_OTHERS_DELAY)
        buffers = open_buffers(self.workspace)
        modules = [path for path, each in buffers.items() if each.cell_uris is None and path.suffix not in NOTATIONS]
        callers: list[Path] = []
        with suppress(UsageError):  # The open file's own check shows it.
            run = Run(modules, _OPTIONS, texts(buffers), None)
            callers = [each for each in run.models_using(run.files) if each not in buffers][:_MOST_CALLERS]
            run.workspace.files.save()
        self._from_callers = {each: found for each, found in self._from_callers.items() if each in callers}
        self._publish()
        for caller in callers:
            await asyncio.sleep(_EDITED_DELAY)
            self._check_caller(caller)

    def _check_caller(self, caller: Path) -> None:
        buffers = open_buffers(self.workspace)
        self._from_callers.pop(caller, None)
        with suppress(UsageError):  # A caller's own configuration is no fault of the open file.
            findings = Run([caller], _OPTIONS, texts(buffers), None).check().findings
            self._from_callers[caller] = self._translated((f for f in findings if f.location.path in buffers), buffers)
        self._publish()

    def _translated(self, findings: Iterable[Finding], buffers: Mapping[Path, Buffer]) -> list[_Problem]:
        translator = Translator(self.workspace, buffers)
        return [
            _Problem(translator.locate(f.location).uri, translator.diagnostic(f), translator.suppression(f), f)
            for f in findings
        ]

    def _by_document(self) -> dict[str, list[_Problem]]:
        """A leak in a helper is shown once, however many open scripts reach it."""
        distinct: dict[str, dict[object, _Problem]] = defaultdict(dict)
        for problems in (*self._problems.values(), *self._from_callers.values()):
            for problem in problems:
                distinct[problem.uri].setdefault(
                    (problem.diagnostic.range.start.line, problem.diagnostic.code), problem
                )
        return {uri: list(problems.values()) for uri, problems in distinct.items()}

    def _publish(self, always: str | None = None) -> None:
        """`always` comes last, and is sent even if unchanged, so a client can tell that its edit was checked."""
        current = {uri: [each.diagnostic for each in problems] for uri, problems in self._by_document().items()}
        changed = [
            uri for uri in self._published | current if uri != always and current.get(uri) != self._published.get(uri)
        ]
        for uri in [*changed, always] if always else changed:
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, current.get(uri, [])))
        self._published = current


def serve() -> None:
    # pygls also breaks lines at form feeds and the like, and would then apply edits to the wrong line.
    TextDocument.lines = property(protocol_lines)  # type: ignore[method-assign, assignment]
    server = _Server()

    def listener() -> Callable[[Any], None]:  # pygls marks each handler with its event, so they cannot be shared.
        def on_event(params: Any) -> None:
            server.changed((getattr(params, "notebook_document", None) or params.text_document).uri)

        return on_event

    for event in _EVENTS:
        server.feature(event)(listener())

    @server.feature(types.INITIALIZED)
    def watch_configuration(_: types.InitializedParams) -> None:
        wishes = server.client_capabilities.workspace
        if wishes and wishes.did_change_watched_files and wishes.did_change_watched_files.dynamic_registration:
            watchers = [types.FileSystemWatcher(f"**/*{suffix}") for suffix in NOTATIONS]
            options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
            registration = types.Registration("configuration", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([registration]))

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def on_watched_files(params: types.DidChangeWatchedFilesParams) -> None:
        for change in params.changes[:1]:
            server.changed(change.uri)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
    def on_code_action(params: types.CodeActionParams) -> list[types.CodeAction]:
        return server.actions(params.text_document.uri, params.range)

    server.start_io()

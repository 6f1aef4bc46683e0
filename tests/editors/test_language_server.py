"""`leakcheck lsp` as a process, driven by pygls's client over standard input and output."""

import asyncio
from collections import defaultdict

import pytest
from lsprotocol import types
from pygls.lsp.client import LanguageClient

HELPER = """\
from sklearn.feature_selection import SelectKBest
def shortlist(X, y):
    return SelectKBest(k=2).fit_transform(X, y)
"""


class Editor:
    def __init__(self, runner, executable, folder):
        self.run = lambda awaitable: runner.run(asyncio.wait_for(awaitable, 30))
        self.folder = folder
        self.published = defaultdict(asyncio.Queue)
        self.client = LanguageClient("editor", "1")

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def receive(params):
            self.published[params.uri].put_nowait(list(params.diagnostics))

        self.run(self.client.start_io(executable, "lsp"))

    def ask(self, request, params):
        async def ask():
            return await request(params)

        return self.run(ask())

    def start(self, encoding="utf-16"):
        capabilities = types.ClientCapabilities(general=types.GeneralClientCapabilities(position_encodings=[encoding]))
        self.ask(self.client.initialize_async, types.InitializeParams(capabilities, root_uri=self.folder.as_uri()))
        return self

    def stop(self):
        self.ask(self.client.shutdown_async, None)
        self.client.exit(None)
        self.run(self.client.stop())

    def diagnostics(self, uri):
        return self.run(self.published[uri].get())

    def open(self, name, text, language="python"):
        uri = name if name.startswith("untitled:") else (self.folder / name).as_uri()
        item = types.TextDocumentItem(uri, language, 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return uri

    def edit(self, uri, where, text):
        change = types.TextDocumentContentChangePartial(range=where, text=text)
        document = types.VersionedTextDocumentIdentifier(version=2, uri=uri)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def actions(self, uri, line):
        context = types.CodeActionContext([])
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri), span(line, 0, line, 0), context)
        return list(self.ask(self.client.text_document_code_action_async, params))

    def open_notebook(self, cells):
        self.notebook = (self.folder / "book.ipynb").as_uri()
        items = [types.TextDocumentItem(f"cell:{index}", "python", 1, text) for index, text in enumerate(cells)]
        notebook = types.NotebookDocument(self.notebook, "jupyter-notebook", 1, [code_cell(each.uri) for each in items])
        self.client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, items))

    def edit_notebook(self, **changes):
        event = types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(**changes))
        notebook = types.VersionedNotebookDocumentIdentifier(2, self.notebook)
        self.client.notebook_document_did_change(types.DidChangeNotebookDocumentParams(notebook, event))


def span(line, character, end_line, end_character):
    return types.Range(types.Position(line, character), types.Position(end_line, end_character))


def code_cell(uri, metadata=None):
    return types.NotebookCell(types.NotebookCellKind.Code, uri, metadata)


@pytest.fixture
def unstarted(executable, tmp_path):
    with asyncio.Runner() as runner:
        editor = Editor(runner, executable, tmp_path)
        yield editor
        editor.stop()


@pytest.fixture
def editor(unstarted):
    return unstarted.start()


def test_diagnostics_follow_the_typing(editor, script):
    # A form feed and U+2028 end a line for Python's `splitlines`, but not for an editor.
    uri = editor.open("my train.py", f"# \f \u2028\n{script}")
    (diagnostic,) = editor.diagnostics(uri)
    assert (diagnostic.code, diagnostic.severity, diagnostic.range) == ("LC101", 1, span(6, 6, 6, 42))
    assert {step.location.range.start.line for step in diagnostic.related_information} == {6, 7}
    editor.edit(uri, span(6, 6, 6, 42), "X")
    assert editor.diagnostics(uri) == []
    editor.edit(uri, span(8, 0, 8, 0), "if (")
    assert [each.code for each in editor.diagnostics(uri)] == ["LC001"]
    editor.client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))
    assert editor.diagnostics(uri) == []


@pytest.mark.parametrize(("encoding", "units"), [("utf-8", 4), ("utf-16", 2), ("utf-32", 1)])
def test_columns_are_in_the_agreed_units(unstarted, script, encoding, units):
    editor = unstarted.start(encoding)
    (diagnostic,) = editor.diagnostics(editor.open("untitled:Untitled-1", script.replace("top =", "'😀'; top =")))
    assert diagnostic.range.start.character == len("''; top = ") + units


@pytest.mark.parametrize(
    ("ending", "added"),
    [
        ("X, y)", "  # leakcheck: ignore[LC101]"),
        ("X, \\\r\n  y)  # noqa", "  # leakcheck: ignore[LC101]"),
        ("X, y)  # leakcheck: ignore[LC502] small", ", LC101"),
    ],
)
def test_the_suppress_action_silences_the_finding(editor, script, ending, added):
    uri = editor.open("train.py", script.replace("transform(X, y)", f"transform({ending}"))
    assert "LC101" in [each.code for each in editor.diagnostics(uri)]
    assert editor.actions(uri, 0) == []
    action = editor.actions(uri, 5)[-1]
    (edit,) = action.edit.changes[uri]
    assert edit.new_text == added
    editor.edit(uri, edit.range, edit.new_text)
    assert {each.code for each in editor.diagnostics(uri)} <= {"LC002"}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_fix_action_removes_the_leak(editor, script, line_end):
    uri = editor.open("train.py", script.rstrip().replace("\n", line_end))
    editor.diagnostics(uri)
    fix, _ = editor.actions(uri, 5)
    assert fix.title == "Fix LC101 (selection-outside-fold)"
    for change in reversed(fix.edit.changes[uri]):
        editor.edit(uri, change.range, change.new_text)
    editor.diagnostics(uri)
    assert editor.actions(uri, 5) == []
    assert "make_pipeline(" in fix.edit.changes[uri][-1].new_text


def test_notebook_cells_are_one_program(editor, cells):
    editor.open_notebook([cells[0], f"%matplotlib inline\n{cells[1]}", cells[2]])
    (diagnostic,) = editor.diagnostics("cell:1")
    assert diagnostic.range == span(1, 6, 1, 42)
    assert {step.location.uri for step in diagnostic.related_information} == {"cell:1", "cell:2"}
    assert list(editor.actions("cell:1", 1)[-1].edit.changes) == ["cell:1"]

    editor.edit_notebook(data=[code_cell("cell:1", {"metadata": {"tags": ["leakcheck-ignore"]}})])
    assert editor.diagnostics("cell:1") == []
    editor.edit_notebook(data=[code_cell("cell:1")])
    assert len(editor.diagnostics("cell:1")) == 1

    removal = types.NotebookCellArrayChange(2, 1), None, [types.TextDocumentIdentifier("cell:2")]
    editor.edit_notebook(structure=types.NotebookDocumentCellChangeStructure(*removal))
    assert editor.diagnostics("cell:1") == []


def test_an_unsaved_helper_counts(editor, cells, tmp_path):
    (tmp_path / "helper.py").write_text(HELPER)
    editor.open("train.py", f"{cells[0]}from helper import shortlist\ntop = shortlist(X, y)\n{cells[2]}")
    helper = (tmp_path / "helper.py").as_uri()
    assert [each.range.start.line for each in editor.diagnostics(helper)] == [2]
    editor.open("helper.py", HELPER.replace("SelectKBest(k=2).fit_transform(X, y)", "X"))
    while editor.diagnostics(helper):  # The helper is checked first, and then the script that imports it.
        pass


def test_a_notebook_opened_as_json_is_marked_on_the_files_line(editor, notebook_json):
    uri = editor.open("book.ipynb", notebook_json, "json")
    (diagnostic,) = editor.diagnostics(uri)
    assert "top = " in notebook_json.splitlines()[diagnostic.range.start.line]
    assert editor.actions(uri, diagnostic.range.start.line) == []


def test_the_configuration_applies_and_a_bad_one_is_shown(editor, script, tmp_path):
    (tmp_path / "leakcheck.toml").write_text('exclude = ["old.py"]\n')
    assert editor.diagnostics(editor.open("old.py", script)) == []
    (tmp_path / "leakcheck.toml").write_text('selct = ["LC1"]\n')
    (diagnostic,) = editor.diagnostics(editor.open("train.py", script))
    assert "not checked" in diagnostic.message
    assert "selct" in diagnostic.message


def test_a_leak_typed_into_a_helper_is_shown_with_no_caller_open(editor, programs):
    (editor.folder / "pyproject.toml").touch()
    (editor.folder / "train.py").write_text(programs.caller + programs.scale + programs.score)
    (editor.folder / "helper.py").write_text(programs.clean_helper)
    uri = editor.open("helper.py", programs.clean_helper)
    assert editor.diagnostics(uri) == []
    editor.edit(uri, span(6, 0, 6, 0), f"    {programs.select}")
    assert editor.diagnostics(uri) == []
    assert [(each.code, each.range.start.line) for each in editor.diagnostics(uri)] == [("LC101", 6)]
    assert list(editor.published) == [uri]
    editor.edit(uri, span(6, 0, 6, 0), "    pass\n")
    [[edit]] = editor.actions(uri, 7)[-1].edit.changes.values()
    assert edit.range.start.line == 7
    editor.client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))
    while editor.diagnostics(uri):
        pass


def test_an_edited_configuration_file_is_noticed(editor, cells):
    settings = editor.folder / "a.yaml"
    settings.write_text("select: false")
    switch = "import yaml\ntop = X\nif yaml.safe_load(open('a.yaml'))['select']:\n    "
    uri = editor.open("train.py", cells[0] + switch + "".join(cells[1:]))
    assert editor.diagnostics(uri) == []
    settings.write_text("select: true")
    event = types.FileEvent(settings.as_uri(), types.FileChangeType.Changed)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    assert [each.code for each in editor.diagnostics(uri)] == ["LC101"]

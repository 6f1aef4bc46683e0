import codecs
import json
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leakcheck.sources import (
    document_from_bytes,
    document_from_cells,
    document_from_text,
    read_document,
    reading,
)

NOTEBOOK = Path("a.ipynb")
SCRIPT = Path("a.py")


def code(source, **fields):
    return {"cell_type": "code", "metadata": {}, "outputs": [], "source": source, **fields}


def notebook(*cells, indent=1, ensure_ascii=False, **fields):
    content = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5, **fields}
    return json.dumps(content, indent=indent, ensure_ascii=ensure_ascii).encode()


def texts(data, path=NOTEBOOK):
    document = document_from_bytes(path, data)
    assert document.problems == ()
    return [cell.text for cell in document.cells]


def problem(data, path=NOTEBOOK):
    document = document_from_bytes(path, data)
    assert document.cells == ()
    (only,) = document.problems
    return only


def test_cells_keep_their_numbers_and_tags():
    markdown = {"cell_type": "markdown", "source": "# Title"}
    data = notebook(markdown, code(["a = 1\n", "b = 2"], metadata={"tags": ["x", 3]}), markdown, code("c"))
    document = document_from_bytes(NOTEBOOK, data)
    assert [(cell.number, cell.text, cell.tags) for cell in document.cells] == [
        (2, "a = 1\nb = 2", ("x",)),
        (4, "c", ()),
    ]
    assert document.path == NOTEBOOK.absolute()


@pytest.mark.parametrize(
    "data",
    [
        notebook(code(["é = '😀'\n", "b"])),
        notebook(code("é = '😀'\nb")),
        notebook(code(["é = ", "'😀'\r", "\nb"])),
        notebook(code("é = '😀'\rb"), ensure_ascii=True),
        notebook(code("é = '😀'\nb"), indent=None),
        notebook(code("é = '😀'\nb"), nbformat=5),
        notebook(code("é = '😀'\nb"), metadata=None),
        notebook(code("é = '😀'\nb")).replace(b"\n", b"\r\n"),
        codecs.BOM_UTF8 + notebook(code("é = '😀'\nb")),
        json.dumps(
            {"nbformat": 3, "worksheets": [{"cells": [{"cell_type": "code", "input": "é = '😀'\nb"}]}]}
        ).encode(),
    ],
)
def test_every_way_to_save_a_notebook_reads_alike(data):
    assert texts(data) == texts(data, Path("A.IPYNB")) == ["é = '😀'\nb"]


@pytest.mark.parametrize(
    "data",
    [
        "é = 1\nb\n\tc\n".encode(),
        "é = 1\r\nb\r\tc\n".encode(),
        codecs.BOM_UTF8 + "é = 1\r\nb\r\n\tc\r\n".encode(),
    ],
)
def test_every_way_to_save_a_script_reads_alike(data):
    assert texts(data, SCRIPT) == texts(data, Path("A.PY")) == ["é = 1\nb\n\tc\n"]
    assert document_from_text(SCRIPT, data.decode()).cells[0].text == "é = 1\nb\n\tc\n"


def test_a_coding_line_is_honoured():
    assert texts("# coding: latin-1\né".encode("latin-1"), SCRIPT) == ["# coding: latin-1\né"]


def test_a_lone_surrogate_keeps_its_column():
    assert texts(notebook(code("'\ud83d' + a"), ensure_ascii=True)) == ["'\ufffd' + a"]


def test_an_empty_file_has_no_code_and_no_problem():
    assert texts(b"") == []
    assert texts(b"", SCRIPT) == [""]


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ({"kernelspec": {"language": "C#", "name": ".net-csharp"}}, []),
        ({"language_info": {"name": "R"}}, []),
        ({"kernelspec": {"language": "python"}, "language_info": {"name": ""}}, ["a"]),
        ({"language_info": {"name": "pyspark"}}, ["a"]),
        ({"kernelspec": {"name": "anything"}}, ["a"]),
    ],
)
def test_other_kernels_are_skipped(metadata, expected):
    assert texts(notebook(code("a"), metadata=metadata)) == expected


def test_a_cell_can_name_its_own_language():
    cells = [code(name, metadata={"vscode": {"languageId": name}}) for name in ("sql", "python")]
    assert texts(notebook(*cells)) == texts(notebook(*cells, metadata={"language_info": {"name": "R"}})) == ["python"]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.lists(st.text('ab"\\\n\ré', max_size=5), max_size=4), max_size=3), st.sampled_from([None, 1]))
def test_each_line_of_a_cell_leads_to_the_json_line_where_it_starts(sources, indent):
    marked = [[part.replace("a", f"<{c}.{p}>") for p, part in enumerate(parts)] for c, parts in enumerate(sources)]
    data = notebook(*map(code, marked), indent=indent)
    json_lines = data.decode().split("\n")
    cells = document_from_bytes(NOTEBOOK, data).cells
    assert [cell.text for cell in cells] == ["".join(p).replace("\r\n", "\n").replace("\r", "\n") for p in marked]
    for cell in cells:
        for number, line in enumerate(cell.lines, 1):
            if line.startswith("<"):
                assert line[:5] in json_lines[cell.file_line(number) - 1]


def test_live_cells_are_numbered_past_other_cells():
    cells = document_from_cells(NOTEBOOK, ["a", None, "b\r\nc"]).cells
    assert [(cell.number, cell.text, cell.file_line(2)) for cell in cells] == [(1, "a", 2), (3, "b\nc", 2)]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("a = 1  # %%\n# %%time\n", "script"),
        ("\ufeff# %%\na", "marked"),
        ("a\n#%% title\n", "marked"),
        ("a\n# In[ ]:\n", "marked"),
        ("# Databricks notebook source\n", "databricks"),
        ("import marimo\napp = marimo.App()\n", "marimo"),
    ],
)
def test_text_notebooks_are_recognised(text, kind):
    assert document_from_bytes(SCRIPT, text.encode()).kind == kind


def test_a_notebook_cut_short_anywhere_is_called_truncated():
    data = notebook(code(["a = 'é'\n", "b"], outputs=[{"x": [1.5, True, None]}]), ensure_ascii=True)
    assert {problem(data[:size]).cause for size in range(1, len(data))} == {"its JSON is truncated"}


CONFLICTED = notebook(code(["a\n", "b"])).replace(b'    "a', b'<<<<<<< HEAD\n    "c",\n=======\n>>>>>>> x\n    "a')
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"


@pytest.mark.parametrize(
    ("path", "data", "cause", "line"),
    [
        (NOTEBOOK, CONFLICTED, "merge-conflict markers", 8),
        (NOTEBOOK, LFS_POINTER, "Git LFS pointer", 1),
        (SCRIPT, LFS_POINTER, "Git LFS pointer", 1),
        (NOTEBOOK, b"\x89PNG\r\n\x1a\n\0\0", "binary", 1),
        (SCRIPT, b"\x89PNG\r\n\x1a\n\0\0", "binary", 1),
        (SCRIPT, "a".encode("utf-16"), "UTF-16", 1),
        (SCRIPT, b"a\nb\n# caf\xe9\n", "byte 0xe9 is not valid in the UTF-8 encoding", 3),
        (SCRIPT, b"# caf\xe9\n", "cannot be decoded", 1),
        (SCRIPT, b"# coding: nothing\n", "unknown encoding", 1),
        (SCRIPT, b"# coding: hex\n", "not a text encoding", 1),
        (NOTEBOOK, notebook(code(["a\n", "é"])).replace("é".encode(), b"\xe9"), "byte 0xe9", 9),
        (NOTEBOOK, b"<html>", "not valid notebook JSON", 1),
        (NOTEBOOK, b"hello", "not valid notebook JSON", 1),
        (NOTEBOOK, b'{"cells": []}\n{}', "Extra data", 2),
        (NOTEBOOK, b'{"cells": [1]}', "not valid notebook JSON", 1),
        (NOTEBOOK, b'{"cells": null}', "no list of cells", 1),
        (NOTEBOOK, notebook(code([1])), "source of cell 1", 7),
        pytest.param(NOTEBOOK, b'{"a":' + b"[" * 100_000, "nested too deeply", 1, id="deep"),
        pytest.param(NOTEBOOK, b'{"a":' + b"1" * 5_000 + b"}", "too long", 1, id="long number"),
    ],
)
def test_bad_content_names_its_cause(path, data, cause, line):
    finding = problem(data, path).finding()
    assert (finding.code, finding.severity, finding.location.file_line) == ("LC001", "warning", line)
    assert cause in finding.message


def test_files_that_cannot_be_opened_name_their_cause(tmp_path, monkeypatch):
    def cause(name):
        return read_document(tmp_path / name).problems[0].cause

    def refuse(_):
        raise PermissionError(13, "Permission denied")

    assert "cannot be read" in cause("missing.py")
    (tmp_path / "locked.py").touch()
    monkeypatch.setattr(Path, "read_bytes", refuse)  # File modes do not stop a superuser.
    assert "Permission denied" in cause("locked.py")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs POSIX files")
def test_pipes_and_link_loops_do_not_hang(tmp_path):
    os.mkfifo(tmp_path / "pipe.py")
    (tmp_path / "loop.py").symlink_to(tmp_path / "loop.py")
    assert "not a regular file" in read_document(tmp_path / "pipe.py").problems[0].cause
    assert "cannot be read" in read_document(tmp_path / "loop.py").problems[0].cause


@pytest.mark.parametrize(("name", "limit"), [("a.py", reading.MAX_CODE_SIZE), ("a.ipynb", reading.MAX_NOTEBOOK_SIZE)])
def test_a_file_over_the_limit_is_refused_unread(tmp_path, name, limit):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limit + 1)
    assert "over the limit" in read_document(tmp_path / name).problems[0].cause


def test_a_notebook_with_too_much_code_is_refused():
    assert "over the limit" in problem(notebook(*[code("#" * (reading.MAX_CODE_SIZE // 2 + 1))] * 2)).cause


@pytest.mark.parametrize(
    "output",
    [
        {"data": {"image/png": "A" * 3_000_000, "text/plain": "😀"}},
        {"text": ['a "]}\\\n'] * 200_000},
        {"data": {"x": [{"y": [0.5, None]}] * 40_000}},
    ],
    ids=["image", "log", "plot"],
)
def test_outputs_cost_no_more_memory_than_their_text(output):
    data = notebook(code("a", outputs=[output]), code("b"))
    tracemalloc.start()
    try:
        cells = document_from_bytes(NOTEBOOK, data).cells
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [cell.text for cell in cells] == ["a", "b"]
    assert data.split(b"\n")[cells[1].file_line(1) - 1].strip() == b'"source": "b"'
    assert peak < 1.5 * len(data)


def test_a_large_notebook_is_still_checked_for_damage():
    deep = json.loads("[" * 30 + "]" * 30)
    data = notebook(code("a", outputs=[{"text": ["line\n"] * 100_000, "deep": deep}]))
    assert texts(data) == ["a"]
    assert "truncated" in problem(data[:-5_000]).cause
    assert "conflict" in problem(data.replace(b'"text": [\n', b'"text": [\n<<<<<<< HEAD\n')).cause


def test_reading_never_imports_the_parser():
    program = (
        "import sys, pathlib, leakcheck.sources as s\n"
        "s.comments(s.document_from_text(pathlib.Path('a.py'), '# a'))\n"
        "print([name for name in sys.modules if name.startswith(('libcst', 'leakcheck.syntax'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lines_of_a_notebook_s_json_count_whatever_ends_them(line_end):
    lines = ['{"cells": [{"cell_type": "code", "source": [', '"a = 1\\n",', '"b = 2"', "]}]}"]
    (cell,) = document_from_bytes(Path("a.ipynb"), line_end.join(lines).encode()).cells
    assert cell.file_line(2) == 3

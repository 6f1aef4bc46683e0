"""What the editor has open, as files that can be checked."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument, Workspace

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")


class Buffer(NamedTuple):
    uri: str
    path: Path
    text: str
    cell_uris: tuple[str, ...] | None = None
    """None unless the editor shows the file as a notebook."""


def protocol_lines(document: TextDocument) -> list[str]:
    """Only CR and LF end a line in the protocol."""
    return _LINE.findall(document.source)


def open_buffers(workspace: Workspace) -> dict[Path, Buffer]:
    buffers = [
        _script(workspace, document)
        for document in workspace.text_documents.values()
        if workspace.get_notebook_document(cell_uri=document.uri) is None
    ]
    buffers += [_notebook(workspace, notebook) for notebook in workspace.notebook_documents.values()]
    return {buffer.path: buffer for buffer in buffers}


def texts(buffers: Mapping[Path, Buffer]) -> dict[Path, str]:
    return {path: each.text for path, each in buffers.items()}


def _script(workspace: Workspace, document: TextDocument) -> Buffer:
    path = _path(workspace, document.uri)
    if path.suffix.lower() == ".ipynb" and document.language_id == "python":  # Jupytext shows a notebook as a script.
        path = path.with_name(f"{path.name}.py")
    return Buffer(document.uri, path, document.source)


def _notebook(workspace: Workspace, notebook: types.NotebookDocument) -> Buffer:
    path = _path(workspace, notebook.uri)
    if path.suffix.lower() != ".ipynb":
        path = path.with_name(f"{path.name}.ipynb")
    # As JSON, not bare sources, so that cell tags suppress findings here as they do in the saved file.
    cells = [_cell(cell, workspace.get_text_document(cell.document)) for cell in notebook.cells]
    text = json.dumps({"nbformat": 4, "metadata": {}, "cells": cells})
    return Buffer(notebook.uri, path, text, tuple(cell.document for cell in notebook.cells))


def _cell(cell: types.NotebookCell, document: TextDocument) -> dict[str, Any]:
    if cell.kind != types.NotebookCellKind.Code or document.language_id != "python":
        return {"cell_type": "raw", "metadata": {}, "source": ""}
    metadata: Any = cell.metadata or {}
    # VS Code nests Jupyter's metadata within its own.
    return {"cell_type": "code", "metadata": metadata.get("metadata", metadata), "source": document.source}


def _path(workspace: Workspace, uri: str) -> Path:
    """A buffer with no file is taken to lie at the top of the workspace, so it gets that configuration."""
    return Path(os.path.abspath(to_fs_path(uri) or Path(workspace.root_path or "", quote(uri, safe=""))))

"""Files, bytes and editors' text to documents. Bad input gives a document with a problem, never an exception."""

import codecs
import re
import stat
from collections.abc import Iterable
from importlib.util import decode_source
from pathlib import Path

from leakcheck.sources.document import Cell, Document, Kind, UnreadableError, undecodable, unreadable_document

MEGABYTE = 1_000_000
MAX_CODE_SIZE = 10 * MEGABYTE
MAX_NOTEBOOK_SIZE = 500 * MEGABYTE

CELL_MARKER = r"#[ \t]*(?:%%(?![^ \t\n])|In ?\[[ \d*]*\]:?[ \t]*$)"


def is_notebook_path(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def read_source(path: Path) -> bytes | Document:
    """The file's bytes, or a document that says why there are none. Never waits on a pipe or a device."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("it is not a regular file")
        _check_size(path, status.st_size)
        return path.read_bytes()
    except OSError as error:
        return unreadable_document(path, f"it cannot be read ({error.strerror})")
    except UnreadableError as error:
        return unreadable_document(path, error.cause)


def read_document(path: Path) -> Document:
    data = read_source(path)
    return data if isinstance(data, Document) else document_from_bytes(path, data)


def document_from_bytes(path: Path, data: bytes) -> Document:
    try:
        _check_size(path, len(data))
        _check_is_text(data)
        if is_notebook_path(path):
            from leakcheck.sources.notebook import read_cells

            return _document(path, "notebook", read_cells(data))
        return _script(path, _decode_script(data))
    except UnreadableError as error:
        return unreadable_document(path, error.cause, error.line)


def document_from_text(path: Path, text: str) -> Document:
    """From a script's text, or a notebook's JSON if the path ends in `.ipynb`."""
    if is_notebook_path(path):
        return document_from_bytes(path, text.encode(errors="replace"))
    return _script(path, text.removeprefix("\ufeff"))


def document_from_cells(path: Path, sources: Iterable[str | None]) -> Document:
    """From a live notebook. None stands for a cell that is not Python, so that the others keep their numbers."""
    cells = [Cell(source, number) for number, source in enumerate(sources, 1) if source is not None]
    return _document(path, "notebook", cells)


def _script(path: Path, text: str) -> Document:
    cell = Cell(text)
    return _document(path, _kind_of_script(cell.text), [cell])


def _document(path: Path, kind: Kind, cells: list[Cell]) -> Document:
    if sum(len(cell.text) for cell in cells) > MAX_CODE_SIZE:
        return unreadable_document(path, f"its code is over the limit of {MAX_CODE_SIZE // MEGABYTE} MB")
    return Document(path.absolute(), kind, tuple(cells))


def _kind_of_script(text: str) -> Kind:
    if text.startswith("# Databricks notebook source"):
        return "databricks"
    if "marimo" in text and re.search(r"(?m)^app = \w+\.App\(", text):
        return "marimo"
    return "marked" if re.search(f"(?m)\n{CELL_MARKER}", "\n" + text) else "script"


def _check_size(path: Path, size: int) -> None:
    limit = MAX_NOTEBOOK_SIZE if is_notebook_path(path) else MAX_CODE_SIZE
    if size > limit:
        raise UnreadableError(f"its size is over the limit of {limit // MEGABYTE} MB")


def _check_is_text(data: bytes) -> None:
    if data.startswith(b"version https://git-lfs.github.com/spec/"):
        raise UnreadableError("it is a Git LFS pointer; `git lfs pull` fetches the content")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UnreadableError("its encoding is UTF-16; save it as UTF-8")
    if b"\0" in data:
        raise UnreadableError("it is binary, not text")


def _decode_script(data: bytes) -> str:
    try:
        return decode_source(data)
    except UnicodeDecodeError as error:
        raise undecodable(error) from None
    except (SyntaxError, LookupError, ValueError) as error:
        raise UnreadableError(f"it cannot be decoded ({error})") from None

"""The cells of notebooks that are saved as scripts."""

import re
from itertools import pairwise

from leakcheck.sources.document import Kind
from leakcheck.sources.excerpt import Excerpt
from leakcheck.sources.magics import RUNNERS
from leakcheck.sources.reading import CELL_MARKER


def sections(text: str, kind: Kind) -> list[Excerpt]:
    """The stretches of a cell's text that must be read apart, because each can start with a cell magic."""
    if kind == "databricks":
        return [_databricks_cell(cell) for cell in _split(text, r"# COMMAND -{10}|# Databricks notebook source")]
    if kind == "marked" and "\n%%" in text:
        return marked_cells(text)
    return [Excerpt.whole(text)]


def marked_cells(text: str) -> list[Excerpt]:
    return _split(text, CELL_MARKER)


def _split(text: str, marker: str) -> list[Excerpt]:
    """Cut after each marker's line, except inside a triple-quoted string."""
    whole = Excerpt.whole(text)
    cuts, quote = [0], ""
    unclosed: list[int] = []
    for match in re.finditer(rf"""(?m)^(?P<marker>{marker})[^\n]*|^[ \t]*#[^\n]*|'''|\"\"\"""", text):
        if match["marker"]:
            (unclosed if quote else cuts).append(match.end())
        elif quote and quote in match[0]:
            quote, unclosed = "", []
        elif not quote and "#" not in match[0]:
            quote = match[0]
    return [whole.cut(start, end) for start, end in pairwise([*cuts, *unclosed, len(text)])]


def _databricks_cell(cell: Excerpt) -> Excerpt:
    magic = re.match(r"\s*+(?:# DBTITLE[^\n]*+\s*+)?(?=(?:# MAGIC\s*+)+%(%?\w+))", cell.text)
    if not magic:
        return cell
    code = cell.cut(magic.end()).replace(r"(?m)^# MAGIC ?")
    if magic[1] == "run":
        # The path may stand on a later line.
        return code.replace(r"\A\s*%run\s+", lambda _: "%run ")
    return code if magic[1] in RUNNERS or magic[1].startswith("%") else cell

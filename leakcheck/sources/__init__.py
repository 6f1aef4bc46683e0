"""Scripts and notebooks as cells of Python text, with positions that lead back to the user's file."""

from leakcheck.sources.comments import Comment, comments
from leakcheck.sources.document import Cell, Document, Problem, unreadable_document
from leakcheck.sources.reading import (
    document_from_bytes,
    document_from_cells,
    document_from_text,
    is_notebook_path,
    read_document,
    read_source,
)

__all__ = [
    "Cell",
    "Comment",
    "Document",
    "Problem",
    "comments",
    "document_from_bytes",
    "document_from_cells",
    "document_from_text",
    "is_notebook_path",
    "read_document",
    "read_source",
    "unreadable_document",
]

"""A document's real comments: not text in strings, shell commands or cells of other languages."""

from contextlib import suppress
from typing import NamedTuple

from leakcheck.findings import Location
from leakcheck.sources.document import Document


class Comment(NamedTuple):
    text: str
    """From its `#` to the end of the line."""
    location: Location


def comments(document: Document, containing: str = "#") -> list[Comment]:
    """The comments that hold `containing`, in order. Cells without that text cost next to nothing."""
    found = []
    for cell in document.cells:
        if containing in cell.text:
            from leakcheck.sources.lines import CommentScanner
            from leakcheck.sources.sections import sections

            scanner = CommentScanner()
            for section in sections(cell.text, document.kind):
                with suppress(RecursionError):
                    scanner.add_cell(section)
            found += [
                Comment(comment.text, cell.locate(document.path, comment.offsets[0], comment.offsets[-1]))
                for comment in scanner.comments
                if containing in comment.text
            ]
    return found

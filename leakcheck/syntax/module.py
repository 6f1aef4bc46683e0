"""A document as one program, with the positions of its nodes on demand."""

import gc
import re
from collections import Counter
from functools import cached_property

from leakcheck.findings import Finding, Location, Place
from leakcheck.sources import Cell, Document, Problem
from leakcheck.sources.lines import Line
from leakcheck.sources.tokens import tokens
from leakcheck.syntax import tree
from leakcheck.syntax.blocks import Block, lower_notebook_cell, lower_script
from leakcheck.syntax.limits import room_to_recurse
from leakcheck.syntax.parsers import is_direct
from leakcheck.syntax.spans import Span, node_spans
from leakcheck.syntax.walking import walk_statements

_LONGEST_QUOTE = 40
_DATA_KEYWORDS = ("X", "x", "a", "data")


class Module:
    """Nodes may be shared with other parses of the same notebook: never change them."""

    def __init__(self, document: Document, blocks: list[tuple[Cell, Block]]) -> None:
        self.document = document
        self.path = document.path
        self.is_notebook = document.is_notebook
        self.is_python2 = any(block.is_python2 for _, block in blocks)
        self._blocks = blocks
        self._spans: dict[Line, list[Span]] = {}
        self.body = [statement for _, block in blocks for statement in block.statements]
        """The statements of all cells, in the order in which they run."""
        problems = list(document.problems)
        faults = [block.fault for _, block in blocks if block.fault]
        problems += [Problem(fault.cause, self.locate(fault.place), fault.scope) for fault in faults]
        if document.kind == "marimo":
            from leakcheck.syntax.marimo import flatten, is_unparsable_cell

            problems += [
                Problem("marimo saved it with invalid syntax", self.locate(statement), "cell")
                for statement in filter(is_unparsable_cell, self.body)
            ]
            self.body = flatten(self.body)
        self.problems: list[Finding] = [problem.finding() for problem in problems]

    def locate(self, node: tree.Node) -> Location:
        """The place of a node, without enclosing parentheses. That of a compound statement is its header."""
        line: Line = node.origin[0]
        start, end = self._span(node)
        offsets = line.source.offsets
        statement = offsets[line.start], offsets[line.end]
        return self._cells[line].locate(self.path, offsets[start], offsets[end], statement)

    def place(self, node: tree.Node) -> Place:
        """That of its location, which for a node of a short statement is found without laying out its line."""
        line: Line = node.origin[0]
        cell, offsets = self._cells[line], line.source.offsets
        first, last = (cell.position(offsets[end])[0] for end in (line.start, line.end))
        return (str(self.path), cell.number or 0, first) if first == last else self.locate(node).place

    def text(self, node: tree.Node) -> str:
        """The user's code for a node, on one line and without comments."""
        start, end = self._span(node)
        code: str = node.origin[0].source.text[start:end]
        return _on_one_line(code) if "\n" in code else code

    def quote(self, node: tree.Node | None) -> str | None:
        """The user's own words, if they are short enough for a message."""
        text = self.text(node) if node else None
        return text if text and len(text) <= _LONGEST_QUOTE else None

    def quote_call(self, call: tree.Node, *methods: str) -> tuple[str | None, list[str | None]]:
        """A call's receiver and positional arguments. With `methods`, only of a method whose name starts so."""
        method = call.function if isinstance(call, tree.Call) and isinstance(call.function, tree.Attribute) else None
        if not isinstance(call, tree.Call) or (methods and not (method and method.name.startswith(methods))):
            return None, []
        return self.quote(method.owner) if method else None, [self.quote(each) for each in call.arguments]

    def quote_target(self, call: tree.Node) -> str | None:
        """A call's second argument."""
        return self.quote(call.arguments[1]) if isinstance(call, tree.Call) and len(call.arguments) > 1 else None

    def quote_subject(self, call: tree.Node, may_be_receiver: bool) -> str | None:
        """What a call works on: its first argument, or the table whose method it is."""
        if not isinstance(call, tree.Call):
            return None
        named = [value for name, value in call.keywords if name in _DATA_KEYWORDS]
        first = next(iter(call.arguments or named), None)
        if first is not None and not isinstance(first, tree.Constant | tree.Function | tree.DictDisplay):
            return self.quote(first)
        return (
            self.quote(call.function.owner) if may_be_receiver and isinstance(call.function, tree.Attribute) else None
        )

    def statement_of(self, node: tree.Node) -> tree.Statement:
        """The innermost statement that holds a node, or the node itself. A lambda's body counts as no statement."""
        line, number = node.origin
        candidates = self._statements[line]
        # A statement is numbered after the expressions of its own line.
        return next((statement for statement in candidates if statement.origin[1] >= number), candidates[-1])

    def _span(self, node: tree.Node) -> Span:
        """Offsets into the source of the node's line."""
        line, number = node.origin
        spans = self._spans.get(line)
        if spans is None:
            with room_to_recurse():
                spans = self._spans[line] = node_spans(line)
        start, end = spans[number if number < len(spans) else 0]
        return line.start + start, line.start + end

    @cached_property
    def _cells(self) -> dict[Line, Cell]:
        return {line: cell for cell, block in self._blocks for line in block.lines}

    @cached_property
    def _statements(self) -> dict[Line, list[tree.Statement]]:
        found: dict[Line, list[tree.Statement]] = {}
        for _, block in self._blocks:
            for statement in walk_statements(block.statements):
                for node in (statement, *getattr(statement, "decorators", ())):
                    found.setdefault(node.origin[0], []).append(statement)
        return found


def _on_one_line(code: str) -> str:
    kept, at = [], 0
    for token, start in tokens(code):
        if token[0] == "#":
            kept.append(code[at:start])
            at = start + len(token)
    first, *rest = [part.removesuffix("\\").strip() for part in "".join([*kept, code[at:]]).split("\n")]
    pieces = [first]
    for part in filter(None, rest):
        if not pieces[-1].endswith(("(", "[", "{")) and not re.match(r"[)\]}]|\.(?!\d)", part):
            pieces.append(" ")
        pieces.append(part)
    return "".join(pieces)


def parse(document: Document, *, lazily: bool = False) -> Module:
    """Never raises on bad code: see `Module.problems`. `lazily` lets each function's body wait until it is read."""
    # Nothing built here has cycles, and the collector would scan it again and again.
    collecting = gc.isenabled()
    gc.disable()
    try:
        with room_to_recurse():
            return Module(document, _lower_cells(document, lazily and is_direct()))
    finally:
        if collecting:
            gc.enable()


def _lower_cells(document: Document, lazily: bool) -> list[tuple[Cell, Block]]:
    if document.kind != "notebook":
        kind = document.kind
        return [(cell, block) for cell in document.cells for block in lower_script(cell.text, kind, lazily=lazily)]
    copies: Counter[str] = Counter()
    blocks = []
    for cell in document.cells:
        copies[cell.text] += 1
        blocks.append((cell, lower_notebook_cell(cell.text, document.path, copies[cell.text])))
    return blocks

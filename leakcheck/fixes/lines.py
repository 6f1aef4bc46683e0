"""The statements that run before another, with the names that each reads and writes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import takewhile

from leakcheck.fixes.bindings import names_in, targets_of
from leakcheck.fixes.code import Code
from leakcheck.fixes.shapes import receiver
from leakcheck.fixes.tables import may_meet
from leakcheck.record.derivations import Columns
from leakcheck.record.memory import remember_last
from leakcheck.syntax import tree, walk


class Line:
    """A statement with its body, one of the pairs in `a, b = c, d`, or one argument of a split."""

    def __init__(self, code: Code, statement: tree.Statement, *parts: tree.Expression) -> None:
        self._code, self.statement, self.parts = code, statement, parts
        self.value = parts[-1] if parts else getattr(statement, "value", None)
        self.roots: Sequence[tree.Node] = parts or [statement]

    @staticmethod
    def of(code: Code, part: tree.Expression) -> Line:
        return Line(code, code.bindings.statement(part), part)

    def text(self, changes: Mapping[tree.Expression, str], *, remarks: bool = False) -> list[str]:
        """With `remarks`, after the comments above it."""
        if self.parts:
            return [" = ".join(self._code.text(part, changes) for part in self.parts)]
        return [*(self._code.remarks(self.statement) if remarks else ()), *self._code.source(self.statement, changes)]

    def quoted(self) -> str:
        text = self._code.module.quote(self.roots[-1])
        return f"`{text}`" if text else f"line {self._code.module.locate(self.statement).line}"

    def may_be_read_unseen(self) -> bool:
        return any(name.name in self._code.hidden_reads for name in (*self.stores, *self.edits))

    @cached_property
    def nodes(self) -> dict[tree.Node, None]:
        return dict.fromkeys(walk(self.roots))

    @cached_property
    def names(self) -> list[tree.Name]:
        return [each for each in self.nodes if isinstance(each, tree.Name) and not self._code.bindings.binder(each)]

    @cached_property
    def stores(self) -> list[tree.Name]:
        statements = {self.statement, *(each for each in self.nodes if isinstance(each, tree.Statement))}
        bound = {name for each in statements for target in targets_of(each) for name in names_in(target)}
        return [each for each in self.names if each in bound]

    @cached_property
    def reads(self) -> list[tree.Name]:
        """Of what was bound before the line."""
        bindings = self._code.bindings
        loads = (each for each in self.names if each in bindings.loads(each.name))
        is_own = isinstance(self.statement, tree.For | tree.With) and not self.parts
        inner = self.nodes.keys() - (() if is_own else [self.statement])
        return [each for each in loads if not inner.issuperset(bindings.reaching(each.name, each))]

    @cached_property
    def fitted(self) -> list[tree.Name]:
        calls = (each for each in self.nodes if isinstance(each, tree.Call))
        owners = {receiver(call) for call in calls if self._code.libraries.role(call) in ("fit", "fit_transform")}
        return [each for each in self.reads if each in owners]

    @cached_property
    def edits(self) -> dict[tree.Name, Columns]:
        """The objects that it changes in place, with the columns written."""
        found = {name: self._code.tables.written(name, self.statement) for name in self.reads}
        return {name: columns for name, columns in found.items() if columns != frozenset()} | dict.fromkeys(self.fitted)

    @cached_property
    def readers(self) -> list[tree.Name]:
        """The reads elsewhere that may see what it wrote."""
        bindings, columns = self._code.bindings, self._code.tables.columns
        uses = [use for name in self.stores for use in bindings.uses(name.name, bindings.statement(name))]
        for name, written in self.edits.items():
            later = (*bindings.uses_since(name), *self._code.tables.aliases(name))
            uses += [use for use in later if may_meet(written, columns(use))]
        return [
            use
            for use in dict.fromkeys(uses)
            if bindings.statement(use) is not self.statement and use not in self.nodes
        ]


class Lines:
    """Those that are sure to have run, in order, when a statement does."""

    def __init__(self, code: Code, until: tree.Statement) -> None:
        self._code, self._bindings = code, code.bindings
        self._of: dict[tree.Statement, list[Line]] = {}
        for statement in reversed(list(code.bindings.enclosing(until))):
            block = code.bindings.places[statement].block
            self._of |= {each: _known(code)(each) for each in block[: block.index(statement)]}
        self.order = {line: index for index, line in enumerate(line for each in self._of.values() for line in each)}

    def in_order(self, lines: Iterable[Line]) -> list[Line]:
        return sorted(set(lines), key=self.order.__getitem__)

    def at(self, node: tree.Node) -> Line | None:
        lines = next((self._of[each] for each in self._bindings.enclosing(node) if each in self._of), [])
        return next((line for line in lines if node in line.nodes), None)

    def writers(self, read: tree.Name) -> list[Line]:
        bindings = self._bindings
        bound = (
            line
            for each in bindings.reaching(read.name, read)
            for top in bindings.enclosing(each)
            for line in self._of.get(top, ())
        )
        candidates = dict.fromkeys([*bound, *filter(None, map(self.at, bindings.loads(read.name)))])
        return self.in_order(line for line in candidates if _writes(line, read.name) and read in line.readers)

    def figure(self, line: Line) -> list[Line]:
        """A line that plots, with its neighbours that draw the same figure."""
        code, lines = self._code, list(self.order)

        def draws(other: Line) -> bool:
            is_near = code.bindings.place(other.statement).block is code.bindings.place(line.statement).block
            return is_near and code.cell(other.statement) == code.cell(line.statement) and code.draws(other.statement)

        index = self.order[line]
        before, after = (takewhile(draws, each) for each in (reversed(lines[:index]), lines[index + 1 :]))
        return [line, *before, *after] if draws(line) else [line]

    def beside(self, line: Line) -> list[Line]:
        """All those of its statement."""
        return self._of[line.statement]


def stored_by(lines: Iterable[Line]) -> set[str]:
    return {name.name for line in lines for name in line.stores}


def _writes(line: Line, name: str) -> bool:
    return any(each.name == name for each in (*line.stores, *line.edits))


@remember_last(1)  # every finding of a file asks for the same lines
def _known(code: Code) -> Callable[[tree.Statement], list[Line]]:
    return cache(partial(_lines, code))


def _lines(code: Code, statement: tree.Statement) -> list[Line]:
    match statement:
        case tree.Assign(targets=[tree.Display(items=targets)], value=tree.Display(items=values)):
            pairs = [Line(code, statement, *pair) for pair in zip(targets, values, strict=False)]
            is_plain = len(targets) == len(values) and all(isinstance(each, tree.Name) for each in targets)
            crossed = (read.name in stored_by(pairs[:at]) for at, pair in enumerate(pairs) for read in pair.reads)
            if is_plain and not any(crossed):
                return pairs
    return [Line(code, statement)]

"""A module's text, and the edits that rewrites are made of."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from leakcheck.fixes.bindings import Bindings, names_in, targets_of
from leakcheck.fixes.edits import Edit, UnsafeError, offset_of, require, spliced
from leakcheck.fixes.hidden_reads import HiddenReads
from leakcheck.fixes.libraries import Libraries
from leakcheck.fixes.shapes import argument, arguments_of, called, imported_by, mentions, receiver, root
from leakcheck.fixes.tables import Tables
from leakcheck.knowledge import Knowledge
from leakcheck.knowledge.roles import ROLES
from leakcheck.record.events import Record
from leakcheck.record.places import Site
from leakcheck.sources import Cell
from leakcheck.syntax import Module, tree, walk, walk_statements

_AFTER_STATEMENT = re.compile(r"[ \t]*;?(?P<comment>[ \t]*#.*)?[ \t]*$", re.MULTILINE)
_COLLECTING = ("Counter", "sorted", "zip", "enumerate", "list", "dict")
_REMARK = re.compile(r"[ \t]*#(?![ \t]*(?:%%|In\[|!|.*coding[:=]|COMMAND|MAGIC|<codecell>))")


class _Span(NamedTuple):
    cell: Cell
    start: int
    end: int


class Code:
    def __init__(self, module: Module, knowledge: Knowledge, record: Record) -> None:
        assert record.derivations is not None
        self.predictions = record.predictions
        self.model_fits = {fit.at.site.node for fit in record.fits}
        self.module = module
        self.bindings = Bindings(module)
        self.tables = Tables(record.derivations, self.bindings)
        self.libraries = Libraries(knowledge, self.bindings, self.qualified)
        self.hidden_reads = HiddenReads(module, self.bindings)
        self._cells = {cell.number: cell for cell in module.document.cells}
        self._invented: dict[str, object] = {}

    def text(self, node: tree.Node, changes: Mapping[tree.Expression, str] | None = None) -> str:
        """A node's code, with some of its parts replaced."""
        if not changes or changes.keys().isdisjoint(walk([node])):
            return self.module.text(node)
        if isinstance(node, tree.Expression) and node in changes:
            return changes[node]
        cell, start, end = self._span(node)
        text = spliced(cell.text, self.changed(node, changes), start, end)
        _require_no_comment(text)
        return re.sub(r"\s*\\?\n\s*", " ", text)

    def source(self, statement: tree.Statement, changes: Mapping[tree.Expression, str]) -> list[str]:
        """A statement's lines with its body and comments, without its indentation."""
        cell, start, _ = self._span(statement)
        text = spliced(cell.text, self.changed(statement, changes), start, self._rest_of_line(statement).end())
        strings = (each for each in walk([statement]) if isinstance(each, tree.Constant | tree.Formatted))
        require("\n" not in text or not any("\n" in self.text(each) for each in strings), "a string spans lines")
        first, *others = text.split("\n")
        return [first, *(line.removeprefix(self._indent(statement)) for line in others)]

    def remarks(self, statement: tree.Statement) -> list[str]:
        """The comments just above a statement."""
        cell, start, _ = self._span(statement)
        above = reversed(cell.text[:start].split("\n")[:-1])
        return [line.strip() for line in takewhile(_REMARK.match, above)][::-1]

    def qualified(self, node: tree.Expression) -> str:
        """The full name of something imported. Empty for anything else."""
        if isinstance(node, tree.Attribute):
            owner = self.qualified(node.owner)
            return owner and f"{owner}.{node.name}"
        return self._imported(node.name, node) if isinstance(node, tree.Name) else ""

    def is_library_call(self, node: tree.Node, library: str, *names: str) -> bool:
        name = self.qualified(node.function) if isinstance(node, tree.Call) else ""
        return name.startswith(f"{library}.") and name.rpartition(".")[2] in names

    @cached_property
    def calls(self) -> list[tree.Call]:
        """In the order of the text."""
        return [each for calls in self.bindings.calls.values() for each in calls]

    def calls_of(self, *roles: str) -> list[tree.Call]:
        return [each for each in self.calls if self.libraries.role(each) in roles]

    def leading_to(self, site: Site) -> list[tree.Node]:
        """The calls that lead to a site, then the site itself, as far as they are in this file."""
        return [each.node for each in (*site.calls(), site) if each.module is self.module]

    def subject(self, call: tree.Call) -> tree.Expression | None:
        """The `table` of `np.mean(table)` and of `table.mean()`."""
        return argument(call, 0) if self.qualified(call.function) else receiver(call)

    def is_alike(self, first: tree.Expression, other: tree.Expression) -> bool:
        """Whether it is the same code, and has the same value in both places."""
        return self.text(first) == self.text(other) and self.means_the_same(first, self.bindings.statement(other))

    def attributes(self, *names: str) -> list[tree.Attribute]:
        if not any(name in cell.text for name in names for cell in self._cells.values()):
            return []
        return [each for each in self.bindings.parents if isinstance(each, tree.Attribute) and each.name in names]

    def is_bound(self, name: str, at: tree.Node) -> bool:
        bindings = self.bindings.reaching(name, at)
        is_sure = any(self.bindings.precedes(each, at) or each is self.bindings.scope(at) for each in bindings)
        return is_sure and not any(isinstance(each, tree.For | tree.Delete) for each in bindings)

    def is_only_shown(self, use: tree.Name) -> bool:
        return self.only_shows(self.bindings.statement(use))

    def only_shows(self, statement: tree.Statement) -> bool:
        """Whether it does nothing but print or plot."""
        if isinstance(statement, tree.For):
            return all(map(self._only_looks, self.bindings.calls[statement])) and all(
                map(self.only_shows, statement.body)
            )
        is_plain = isinstance(statement, tree.Evaluate) and not statement.origin[0].code.startswith(("assert", "raise"))
        return is_plain and all(map(self._only_looks, self.bindings.calls[statement]))

    def draws(self, statement: tree.Statement) -> bool:
        return any(map(self._draws, self.bindings.calls[statement]))

    def fresh(self, wanted: str, meaning: object) -> str:
        """A name that the file does not use, and that no other proposal has given another meaning."""
        wanted = name = re.sub(r"\W+", "_", wanted)
        count = 1
        while name in self._words or self._invented.setdefault(name, meaning) != meaning:
            count += 1
            name = f"{wanted}_{count}"
        return name

    def imported(self, module: str, name: str, at: tree.Node, edits: list[Edit]) -> str:
        """How to spell a library's name at a node. An import is added to `edits` if one is needed."""
        bindings, full, alias = self.bindings, f"{module}.{name}", f"{module.partition('.')[0]}_{name}"
        for spelling in (name, alias):
            if self._imported(spelling, at) == full and self._is_sure(spelling, at):
                return spelling
        others, scope = bindings.binding(name), bindings.scope(at)
        scopes = {bindings.scope(each) for each in others}
        is_free = all(imported_by(each).get(name) == full for each in others) and (others or name not in self._words)
        # A function's own import hides the module's from the whole of its body, and from the functions within it.
        is_local = is_free and scope in scopes
        is_free = is_local or (is_free and scopes.isdisjoint(bindings.around(at)))
        spelling = name if is_free else self.fresh(alias, module)
        line = f"from {module} import {name}" + ("" if is_free else f" as {spelling}")
        *_, top = bindings.enclosing(at) if is_local else bindings.around(at)
        block = bindings.places[top].block
        earlier = [each for each in block[: block.index(top)] if imported_by(each) and self._stands_alone(each)]
        kin = (
            each
            for each in earlier
            if any(full.startswith(f"{module.partition('.')[0]}.") for full in imported_by(each).values())
        )
        if first_kin := next(kin, None):  # The run of imports where the library is first named.
            earlier = list(takewhile(earlier.__contains__, block[block.index(first_kin) :]))
        wanted = self.after(earlier[-1], line) if earlier else self.before(top, line)
        alike = [each for each in edits if each.text.strip("\n") == wanted.text.strip("\n")]
        first = min([wanted, *alike], key=lambda each: (each.cell or 0, each.start))
        edits[:] = [first, *(each for each in edits if each not in alike)]
        return spelling

    def means_the_same(self, node: tree.Expression, at: tree.Statement) -> bool:
        """Whether an expression would have the same value just before another statement."""
        reaching = self.bindings.reaching
        names = [each for each in mentions(node) if not self.bindings.binder(each)]
        own = self.bindings.statement(node)
        if self.bindings.scope(own) is None and (callers := self.callers(at)):
            return self.is_global(node, at) and all(self.means_the_same(node, each) for each in callers)
        return own is at or (
            self.bindings.scope(own) is self.bindings.scope(at)
            and all(
                reaching(each.name, own) == reaching(each.name, at) or self._is_imported_alike(each, at)
                for each in names
            )
            and self.tables.is_unchanged(node, own, at)
            and not (any(not reaching(each.name, at) for each in names) and self._imports_unseen(at, own))
        )

    def is_global(self, node: tree.Expression, at: tree.Node) -> bool:
        """Whether, at another place, none of its names is a function's own."""
        made = (each for name in mentions(node) for each in self.bindings.reaching(name.name, at))
        return all(each is not self.bindings.scope(at) and not self.bindings.scope(each) for each in made)

    def callers(self, node: tree.Node) -> list[tree.Statement]:
        """The top-level statements that run a function's body, in order. Empty unless nothing else may."""
        bindings = self.bindings
        scope = bindings.scope(node)
        if not isinstance(scope, tree.FunctionDef) or bindings.scope(scope) or scope.function.is_generator:
            return []
        uses = bindings.uses(scope.function.name, scope)
        is_direct = all(getattr(bindings.parents[use], "function", None) is use for use in uses)
        is_seen = (
            is_direct and not any(bindings.scope(use) for use in uses) and scope.function.name not in self.hidden_reads
        )
        return sorted(map(bindings.statement, uses), key=bindings.number) if is_seen and not scope.decorators else []

    def replace(self, node: tree.Node, text: str) -> Edit:
        cell, start, end = self._span(node)
        in_string = any(isinstance(each, tree.Formatted) for each in self.bindings.ancestors(node))
        quotes = set(text) & set("'\"") - set(cell.text[start:end])
        require(not (in_string and quotes), "the quotes might end an f-string")
        _require_no_comment(cell.text[start:end])
        return Edit(cell.number, start, end, text)

    def replace_run(self, nodes: Sequence[tree.Expression], text: str) -> Edit:
        """Neighbours, with the commas between them."""
        (cell, start, _), end = self._span(nodes[0]), self._span(nodes[-1]).end
        require(
            not re.search(
                r"#|\(.*,.*\)", re.sub("|".join(re.escape(self.text(each)) for each in nodes), "", cell.text[start:end])
            ),
            "a comment would be lost",
        )
        return Edit(cell.number, start, end, text)

    def add_parameter(self, definition: tree.FunctionDef, name: str) -> Edit:
        cell, start, _ = self._span(definition)
        start = cell.text.index("(", cell.text.index(f"def {definition.function.name}", start)) + 1
        return Edit(cell.number, start, start, f"{name}, ")

    def cell(self, node: tree.Node) -> int | None:
        return self.module.locate(node).cell

    def prepend(self, node: tree.Node, text: str) -> Edit:
        cell, start, _ = self._span(node)
        require(not any(isinstance(each, tree.Formatted) for each in self.bindings.ancestors(node)), "in an f-string")
        return Edit(cell.number, start, start, text)

    def between(self, edit: Edit) -> str:
        """The text that an edit replaces."""
        return self._cells[edit.cell].text[edit.start : edit.end]

    def append(self, node: tree.Node, text: str) -> Edit:
        cell, _, end = self._span(node)
        return Edit(cell.number, end, end, text)

    def rename_method(self, call: tree.Call, name: str) -> Edit:
        assert isinstance(call.function, tree.Attribute)
        cell, _, end = self._span(call.function)
        return Edit(cell.number, end - len(call.function.name), end, name)

    def set_keyword(self, call: tree.Call, keyword: str, text: str) -> Edit:
        if given := dict(call.keywords).get(keyword):
            return self.replace(given, text)
        cell, _, end = self._span(call)
        last = max(self._span(each).end for each in arguments_of(call))
        require(re.fullmatch(r"\s*,?(?:\s|#.*\n)*\)", cell.text[last:end]), "the last argument is in brackets")
        return Edit(cell.number, last, last, f", {keyword}={text}")

    def remove_argument(self, call: tree.Call, given: tree.Expression) -> Edit:
        """Any but the first."""
        cell, start, end = self._span(given)
        ends = [self._span(each).end for each in arguments_of(call)]
        previous = max((each for each in ends if each <= start), default=start)
        require(re.fullmatch(r"\s*,\s*(?:\w+\s*=\s*)?", cell.text[previous:start]), "a comment would be lost")
        return Edit(cell.number, previous, end, "")

    def before(self, statement: tree.Statement, *lines: str, above_remarks: bool = False) -> Edit:
        cell, start, _ = self._span(statement)
        indent = self._indent(statement)
        is_clause = cell.text.startswith(("elif", "def", "class", "async", "case"), start)
        require(not (is_clause and hasattr(statement, "body")), "no statement can stand there")
        require(not getattr(statement, "decorators", None), "no statement can stand there")
        start = self._above_remarks(statement) if above_remarks else start - len(indent)
        return Edit(cell.number, start, start, "".join(f"{indent}{line}".rstrip() + "\n" for line in lines))

    def after(self, statement: tree.Statement, *lines: str) -> Edit:
        end, indent = self._rest_of_line(statement).end(), self._indent(statement)
        return Edit(
            self._span(statement).cell.number, end, end, "".join("\n" + f"{indent}{line}".rstrip() for line in lines)
        )

    def comment(self, statement: tree.Statement) -> str:
        """With the space before it."""
        return self._rest_of_line(statement)["comment"] or ""

    def remove(self, statement: tree.Statement, *, with_comment: bool = False) -> Edit:
        cell, start, _ = self._span(statement)
        rest, indent = self._rest_of_line(statement), self._indent(statement)
        require(len(self.bindings.places[statement].block) > 1, "its block would be empty")
        if with_comment:
            start = self._above_remarks(statement) + len(indent)
        else:
            _require_no_comment(cell.text[start : rest.start()])
        names = [name for target in targets_of(statement) for name in names_in(target)]
        names += filter(None, map(root, self.bindings.calls[statement]))
        require(not any(name.name in self.hidden_reads for name in names if not self.qualified(name)), "it may be read")
        if rest["comment"] and not with_comment:
            return Edit(cell.number, start, rest.end("comment") - len(rest["comment"].lstrip()), "")
        return Edit(cell.number, start - len(indent), min(rest.end() + 1, len(cell.text)), "")

    def _only_looks(self, call: tree.Call) -> bool:
        is_text = isinstance(receiver(call), tree.Constant) or called(call) in _COLLECTING
        role = ROLES.get(self.libraries.role(call))
        return is_text or self._draws(call) or bool(role and role.looks and not argument(call, None, "inplace"))

    def _draws(self, call: tree.Call) -> bool:
        """As `plt.bar()`, `table.plot.bar()` and a method of the axes that such a call gave."""
        if "ignored" in (self.libraries.role(call), self.libraries.role(receiver(call) or call)):
            return True
        owner = root(call)
        makers = (getattr(each, "value", None) for each in self.bindings.binding(owner.name)) if owner else ()
        is_axes = any(isinstance(each, tree.Call) and self.libraries.role(each) == "ignored" for each in makers)
        return is_axes or self.libraries.knowledge.is_ignored(self.qualified(call.function))

    def changed(self, node: tree.Node, changes: Mapping[tree.Expression, str]) -> list[Edit]:
        """Of parts that lie within one another, the outer is replaced."""
        inner = set(walk([node]))
        outer = (
            each
            for each in changes
            if each in inner and not any(a in changes and a in inner for a in self.bindings.ancestors(each))
        )
        return sorted(self.replace(part, changes[part]) for part in outer)

    def _span(self, node: tree.Node) -> _Span:
        place = self.module.locate(node)
        cell = self._cells[place.cell]
        start, end = offset_of(cell, place.line, place.column), offset_of(cell, place.end_line, place.end_column)
        first = cell.lines[place.statement_lines[0] - 1]
        require("get_ipython()" not in first and "# MAGIC" not in first, "the code is inside a string or a comment")
        return _Span(cell, start, end)

    def _above_remarks(self, statement: tree.Statement) -> int:
        cell, start, _ = self._span(statement)
        for _ in range(1 + len(self.remarks(statement))):
            start = cell.text.rfind("\n", 0, start)
        return start + 1

    def _indent(self, statement: tree.Statement) -> str:
        cell, start, _ = self._span(statement)
        indent = cell.text[cell.text.rfind("\n", 0, start) + 1 : start]
        require(not indent.strip(), "the statement shares its line")
        return indent

    def _rest_of_line(self, statement: tree.Statement) -> re.Match[str]:
        *_, last = walk_statements([statement])
        cell, _, end = self._span(last)
        if not (rest := _AFTER_STATEMENT.match(cell.text, end)):
            raise UnsafeError("the statement shares its line")
        return rest

    def _stands_alone(self, statement: tree.Statement) -> bool:
        try:
            self.after(statement)
        except UnsafeError:
            return False
        return True

    def _is_sure(self, name: str, at: tree.Node) -> bool:
        """Whether a binding has run by then, or before the function around it was defined."""
        bindings = self.bindings
        return any(
            bindings.precedes(each, place) for each in bindings.reaching(name, at) for place in bindings.around(at)
        )

    def _imports_unseen(self, first: tree.Statement, second: tree.Statement) -> bool:
        """Whether a star import or a `%run` lies between two statements."""
        places = self.bindings.places
        between = list(places)[places[first].number : places[second].number]
        return any(isinstance(each, tree.Run) or "*" in imported_by(each) for each in between)

    def _is_imported_alike(self, name: tree.Name, at: tree.Node) -> bool:
        return (
            bool(meaning := self.qualified(name))
            and meaning == self._imported(name.name, at)
            and self._is_sure(name.name, at)
        )

    def _imported(self, name: str, at: tree.Node) -> str:
        if not any(map(imported_by, self.bindings.binding(name))):
            return ""
        meanings = {imported_by(each).get(name, "") for each in self.bindings.reaching(name, at)}
        return meanings.pop() if len(meanings) == 1 else ""

    @cached_property
    def _words(self) -> set[str]:
        return {word for cell in self._cells.values() for word in re.findall(r"\w+", cell.text)}


def _require_no_comment(text: str) -> None:
    require("\n" not in text or "#" not in text, "a comment would be lost")

"""Steps that rewrite some columns, far ahead of a cross-validation, become one transformer of those columns.

The lines in between stay as they are, since they only carry the columns along.
"""

from __future__ import annotations

import re
from collections.abc import Hashable
from contextlib import suppress
from itertools import pairwise, takewhile
from typing import NamedTuple

from leakcheck.fixes.bindings import targets_of
from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.history import histories
from leakcheck.fixes.joining import UNKNOWN_ROWS, Joining, given_to, validations
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.lines import Line
from leakcheck.fixes.recipes import Recipe
from leakcheck.fixes.row_labels import are_found_by_label
from leakcheck.fixes.statistics import quoted
from leakcheck.fixes.steps import Step
from leakcheck.fixes.tables import all_of, may_meet
from leakcheck.fixes.transformers import Transformer, define_transformer, methods
from leakcheck.record.derivations import Derivation
from leakcheck.syntax import tree

_REWORKED = "the column is reworked between the step and the cross-validation"
_CARRYING = ("item", "indexer", "drop", "copy", "encode", "concatenate", "rename", "split")


def rewrite(code: Code, leak: Leak) -> list[Edit]:
    calls, edits = list(validations(code, leak)), list[Edit]()
    steps = [_ColumnStep.of(code, leak, calls, edits)]
    for other in leak.others:
        with suppress(UnsafeError):
            if other.key.code in ("LC103", "LC104") and list(validations(code, other)) == calls:
                imports: list[Edit] = []
                step = _ColumnStep.of(code, other, calls, imports)
                if all(step.can_go_with(each) for each in steps):
                    steps.append(step)
                    edits += [each for each in imports if each.text not in {edit.text for edit in edits}]
    return _Restoring(code, calls, sorted(steps, key=lambda each: each.made.at.serial), edits).edits()


class _ColumnStep(NamedTuple):
    recipe: Recipe
    line: Line
    """It writes the columns."""
    table: tree.Name
    made: Derivation
    """The table after that line."""
    columns: frozenset[Hashable]
    fit: list[str]
    transform: str

    @staticmethod
    def of(code: Code, leak: Leak, calls: list[tree.Call], edits: list[Edit]) -> _ColumnStep:
        data = [given_to(code, call)[0] for call in calls]
        made = next((each for table in code.tables.values(data[0]) for each in _versions(table, leak)), None)
        require(made and made.role == "edit" and made.at.site.module is code.module, "the step writes no columns")
        assert made is not None
        line = Line(code, statement := code.bindings.statement(made.at.site.node))
        table = next((name for name in line.edits if made.inputs[0] in code.tables.values(name)), None)
        if not table or not made.written or not isinstance(line.value, tree.Expression):
            raise UnsafeError("the step writes no columns")
        is_once = len(code.tables.names(statement)) == 1 and not code.bindings.loops(statement)
        require(is_once and all(isinstance(each, str) for each in made.written), "the step runs many times")
        recipe = Recipe(code, leak._replace(stays_in_range=True), [line.value], [table])
        transformer = Transformer(recipe, None, edits)
        fit, (*body, value) = transformer.halves(statement)
        require(not body and code.text(transformer.data) == table.name, "the step writes several tables")
        applied = code.text(statement, {line.value: value}) if isinstance(statement, tree.Assign) else value
        step = _ColumnStep(recipe, line, table, made, made.written, fit, applied)
        step._require_own_columns(calls)
        require(all(step.reaches(each) for each in data), _REWORKED)
        require(are_found_by_label(code, data, table, may_be_beside=True), "the rows' labels change after the step")
        return step

    def reaches(self, table: tree.Expression) -> bool:
        """Whether the columns are in a later table as the step left them."""
        code, leak = self.recipe.code, self.recipe.leak
        past = histories(code).of
        is_numeric = all(step.rescales or step.name in ("mean", "median", "std") for step in leak.steps)
        for value in code.tables.values(table):
            versions = _versions(value, leak)
            origins = leak.origins(value.marks)
            if versions[:1] != [self.made] or not value.has(self.columns) or not all(each.certain for each in origins):
                return False
            for before, after in pairwise(versions):
                # Indicators are made only of what is not a number, unless the columns are listed.
                is_spared = is_numeric and after.role == "encode" and not _lists_columns(after)
                is_written = after.role == "edit" and after.written and may_meet(after.written, self.columns)
                if is_written or not (is_spared or past(after, self.columns) == past(before, self.columns)):
                    return False
        return code.tables.form(table) == "frame"

    def can_go_with(self, other: _ColumnStep) -> bool:
        """Whether one copy, taken before the first of the two, has the columns of both."""
        code, (first, second) = self.recipe.code, sorted((self, other), key=lambda each: each.made.at.serial)
        versions = [each for each in second.made.inputs[0].ancestry() if each.at.serial >= first.made.at.serial]
        edits = [each for each in versions if each.form == "frame" and each.role not in ("item", "indexer")]
        return (
            first.table.name == second.table.name
            and code.bindings.precedes(first.line.statement, second.line.statement)
            and first.made in edits
            and all(each.role == "edit" and not may_meet(each.written, second.columns) for each in edits)
            and _attributes(first).isdisjoint(_attributes(second))
        )

    def fills(self) -> bool:
        return bool(self.line.value and self.recipe.code.libraries.option(self.line.value, "fills"))

    def _require_own_columns(self, calls: list[tree.Call]) -> None:
        code, recipe, statement = self.recipe.code, self.recipe, self.line.statement
        stores = [getattr(target, "owner", None) for target in targets_of(statement)]
        require(all(isinstance(each, tree.Name) for each in stores), "the step writes only some of the rows")
        own = []
        for line in (*recipe.lines, self.line):
            for read in (each for each in line.reads if each not in stores and not recipe.supplier(each)):
                if read.name == self.table.name:
                    own.append(code.tables.columns(read))
                    require(code.means_the_same(read, statement), _REWORKED)
                else:
                    is_same = read in line.fitted and len(code.bindings.binding(read.name)) == 1
                    is_same = is_same or all(code.means_the_same(read, code.bindings.statement(e)) for e in calls)
                    require(is_same, f"`{read.name}` changes before the split")
        require(all_of(own) == self.columns, "the step reads other columns than it writes")


class _Restoring(Joining):
    """The pipeline is given the features with those columns as they were."""

    def __init__(self, code: Code, calls: list[tree.Call], steps: list[_ColumnStep], edits: list[Edit]) -> None:
        self._steps, self._first = steps, steps[0]
        self._fills = all(step.fills() for step in steps)
        self._name = code.fresh("FillGaps" if self._fills else "PrepareColumns", "a step")
        data = [given_to(code, call)[0] for call in calls]
        step = Step(lambda _: f"{self._name}()", "fill" if self._fills else "prepare", data[:1])
        super().__init__(code, calls, step, edits, resamples=False)
        self._restored: list[tree.Expression] = []

    def edits(self) -> list[Edit]:
        code, first, steps = self._code, self._first, self._steps
        table, at = first.table.name, first.line.statement
        top = first.recipe.lines[0].statement if first.recipe.lines else at
        for call in self._calls:
            before = code.callers(call) if code.bindings.scope(call) is not code.bindings.scope(at) else [call]
            require(before and all(code.bindings.precedes(at, each) for each in before), "the step may not have run")
        self._join_all(())
        fit = [text for step in steps for text in step.fit]
        transform = [f"{table} = {table}.copy()", *(step.transform for step in steps), f"return {table}"]
        define_transformer(code, top, self._name, methods(table, "y=None", fit, transform), self._edits)
        if all(map(self._is_dead, steps)):
            lines = [line for step in steps for line in (*step.recipe.lines, step.line)]
            return [*self._edits, *(code.remove(line.statement, with_comment=True) for line in lines)]
        raw = code.fresh("raw_columns", "a step's input")
        columns = [each for step in steps for each in sorted(map(str, step.columns))]
        self._edits.append(code.before(top, f"{raw} = {table}[{quoted(columns)}].copy()", above_remarks=True))
        for rows in self._restored:
            require(isinstance(rows, tree.Name | tree.Subscript | tree.Call), "it would need brackets")
        return [*self._edits, *(code.append(rows, f".assign(**{raw})") for rows in self._restored)]

    def _take_originals(self, call: tree.Call) -> None:
        self._restored.append(given_to(self._code, call)[0])

    def _untransformed(self, rows: tree.Expression) -> None:
        """Filling a second time changes nothing."""
        if not self._fills or self._code.tables.container(rows) != "pandas":
            is_ours = all(step.reaches(rows) for step in self._steps)
            is_found = are_found_by_label(self._code, [rows], self._first.table, may_be_beside=True)
            require(is_ours and is_found, UNKNOWN_ROWS)
            self._restored.append(rows)

    def _repeats(self) -> bool:
        """Other gaps' figures do not change what the model takes."""
        data = (given_to(self._code, call)[0] for call in self._calls)
        is_whole = all(self._code.tables.is_beside(each, [self._first.table]) for each in data)
        return self._fills or (is_whole and all(step.recipe.repeats() for step in self._steps))

    def _is_dead(self, step: _ColumnStep) -> bool:
        """Whether what it wrote is only printed, or carried to the pipeline by lines that do not look at it."""
        code, recipe = self._code, step.recipe
        values = (value for rows in self._restored for value in code.tables.values(rows))
        versions = [each for value in values for each in _versions(value, recipe.leak)]
        if any(map(recipe.outside, recipe.lines)) or not all(e.written or e.role in _CARRYING for e in versions):
            return False
        carrying = {each.at.site.node for each in versions}.union(self._restored)
        for name in (each for each in code.bindings.parents if isinstance(each, tree.Name)):
            is_shaped = any(each.rows and recipe.leak.has_shaped(each) for each in code.tables.values(name))
            if is_shaped and name not in step.line.nodes and may_meet(code.tables.columns(name), step.columns):
                statement = code.bindings.statement(name)
                is_printed = code.only_shows(statement) and not code.draws(statement)
                if name.name in code.hidden_reads or not (is_printed or _is_carried(code, name, carrying)):
                    return False
        return not any(line.may_be_read_unseen() for line in recipe.lines)


def _is_carried(code: Code, node: tree.Node, carrying: set[tree.Node]) -> bool:
    """Whether it is the table that one of those nodes works on, or one that is assigned to."""
    parent = code.bindings.parents[node]
    if node in carrying or node in targets_of(code.bindings.statement(node)):
        return True
    is_subject = getattr(parent, "owner", None) is node or getattr(parent, "function", None) is node
    is_listed = isinstance(parent, tree.Display) or (isinstance(parent, tree.Call) and parent in carrying)
    return (is_subject or is_listed) and _is_carried(code, parent, carrying)


def _versions(table: Derivation, leak: Leak) -> list[Derivation]:
    """Those of a table that the step had a part in, from the first."""
    return [*takewhile(lambda each: each.rows and leak.has_shaped(each), table.versions())][::-1]


def _lists_columns(step: Derivation) -> bool:
    node = step.at.site.node
    return (
        not isinstance(node, tree.Call)
        or len(node.arguments) > 1
        or any(key in ("columns", None) for key, _ in node.keywords)
    )


def _attributes(step: _ColumnStep) -> set[str]:
    return set(re.findall(r"self\.\w+", " ".join(step.fit)))

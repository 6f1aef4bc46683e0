"""One value that stands for several, where the program may have taken any of several paths."""

from __future__ import annotations

from functools import cache
from typing import TypeVar

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.overlay import overlaid
from leakcheck.flow.domain.tables import with_rows
from leakcheck.flow.domain.values import Const, Inert, Items, Labels, Library, Mapping, Number, OneOf, Value, is_absent
from leakcheck.record.amounts import Amount
from leakcheck.record.events import Step
from leakcheck.record.losses import Loss
from leakcheck.record.provenance import NO_MARKS, Mark, Origin, learned
from leakcheck.record.rows import contains, overlaps, without_warm_up

V = TypeVar("V", bound=Value)
_MOST_OPTIONS = 16
_DEEPEST = 4
_OBJECTS = frozenset({Estimator, Instance})


def join(values: list[Value], depth: int = 0) -> Value:
    if len(values) == 1:
        return values[0]
    options = without_cached(_distinct(values))
    if len(options) == 1:
        return options[0]
    if not options:
        return Rowless()
    present = [option for option in options if not is_absent(option) and type(option) is not Inert] or options
    tables = [option for option in present if isinstance(option, Data)]
    if len(tables) == len(present) or (Table in map(type, tables) and _OBJECTS.isdisjoint(map(type, present))):
        joined = _joined_tables(tables)
        joined.optional = any(map(is_absent, options)) or any(table.optional for table in tables)
        return joined
    marks = NO_MARKS.union(*[option.own for option in options])
    if all(isinstance(option, Data | Number) or _is_number(option) for option in present):
        marks = marks.union(*[table.marks() for table in tables])
        return Rowless(marks) if tables else Number(Amount.unknown(), marks)
    if depth < _DEEPEST and len(present) > 1 and (container := _joined_containers(present, depth + 1)):
        container.own |= marks
        return container
    return OneOf(options[:_MOST_OPTIONS])


def _distinct(values: list[Value]) -> list[Value]:
    found: dict[object, Value] = {}
    for value in values:
        for option in value.options if type(value) is OneOf else (value,):
            if type(option) is Const:
                found.setdefault((option.value, option.assumed, option.own), option)
            else:
                found.setdefault(option.name if type(option) is Library else option, option)
    return list(found.values())


def without_cached(values: list[V]) -> list[V]:
    """What the program reads from its own cache is what it otherwise computes."""
    return [each for each in values if not _is_cached(each)] or values


def _is_cached(value: Value) -> bool:
    return type(value) is Table and value.rows.regions[0].source.is_cache and not learned(value.marks())


def _is_number(value: Value) -> bool:
    return type(value) is Const and type(value.value) in (int, float)


def _joined_tables(tables: list[Data]) -> Data:
    """The marks of all, on the rows of one: a union of rows would put training and test rows together."""
    best = tables[0]
    for table in tables[1:]:
        if _says_more(table, best):
            best = table
    alike = [table for table in tables if table is not best and not (type(table) is not Table and best.columns)]
    joined = overlaid(
        [best, *(_carried_over(table, best) if _is_other_division(table, best) else table for table in alike)]
    )
    joined.estimator = next((table.estimator for table in tables if table.estimator), None)
    if best.span and all(table.span == best.span for table in tables):
        joined.span = best.span
    if all(table.condition for table in tables):
        joined.condition = best.condition
    return joined


def _is_other_division(table: Data, best: Data) -> bool:
    """Whether the arms cut the rows at different places, so that one's steps say nothing about the other's rows."""
    if not table.rows or not best.rows or not (ours := table.rows.sides()):
        return False
    theirs = best.rows.sides()
    return any(
        a.cut is b.cut and a.cut.kind == "slice" and not a.moves_with() for a in ours - theirs for b in theirs - ours
    )


def _carried_over(table: Data, best: Data) -> Data:
    """Its steps, as they stand to the rows that will be gone on with."""
    ours, theirs = with_rows(table), with_rows(best)
    cuts = {side.cut for side in ours.sides() - theirs.sides()}
    own = learned(table.marks() - best.marks())

    @cache
    def moved(step: Step) -> Step | Loss | None:
        if cuts.isdisjoint(side.cut for side in step.rows.sides()):
            return step
        if contains(ours, step.rows):
            return Step(**{**vars(step), "rows": theirs})
        is_seen = overlaps(step.rows, without_warm_up(step.rows, ours))
        return Loss(step.at, "bound", "the arms of a condition slice these rows in different ways") if is_seen else None

    def changed(mark: Mark) -> Mark | None:
        if type(mark) is not Origin or mark.step is None or mark not in own:
            return mark
        return mark._replace(step=step) if isinstance(step := moved(mark.step), Step) else step

    return table.mapped(lambda marks: frozenset(filter(None, map(changed, marks)))) if own else table


def _says_more(table: Data, best: Data) -> bool:
    if table.rows is None or best.rows is None:
        return table.rows is not None
    if table.part and best.part and {table.part.purpose, best.part.purpose} == {"validation", "test"}:
        return table.part.purpose == "validation"  # test rows stand in only where there are no others
    if table.rows.regions == best.rows.regions:
        return False
    if contains(best.rows, table.rows):
        return True
    if best.rows.sides():
        return False
    return bool(table.rows.sides()) or len(table.influences()) > len(best.influences())


def _joined_containers(options: list[Value], depth: int) -> Value | None:
    lists = [option for option in options if type(option) is Items]
    if len(lists) == len(options):
        first = lists[0]
        has_only_names = all(type(item) is Const for each in lists for item in each.items) and first.kind != "tuple"
        if not has_only_names and all(each.exact and len(each.items) == len(first.items) for each in lists):
            columns = zip(*(each.items for each in lists), strict=True)
            return Items([join(list(column), depth) for column in columns], first.kind)
        if first.kind == "tuple":
            return None
        return Items(_distinct([item for each in lists for item in each.items]), first.kind, exact=False)
    mappings = [option for option in options if type(option) is Mapping]
    if len(mappings) == len(options):
        keys = dict.fromkeys(key for mapping in mappings for key in mapping.entries)
        joined = Mapping({key: join([m.entries[key] for m in mappings if key in m.entries], depth) for key in keys})
        joined.others = [pair for mapping in mappings for pair in mapping.others][:_MOST_OPTIONS]
        joined.exact = all(mapping.exact and len(mapping.entries) == len(keys) for mapping in mappings)
        return joined
    labels = next((option for option in options if type(option) is Labels), None)
    return labels.without([], certain=False, marks=OneOf(options).marks()) if labels else None

"""A step that did not run, as when its result is loaded from a cache, is not put to the test by shuffled labels."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from leakcheck.findings import Finding, Location
from leakcheck.harness.measure.loops import around
from leakcheck.harness.measure.program import Program
from leakcheck.record.places import Site
from leakcheck.syntax import Module, tree, walk


class Needed(NamedTuple):
    """What must run for a score's figures to mean anything."""

    finding: Finding | None
    """None for the model's fit."""
    calls: list[Site]
    """One of them is enough."""
    callers: list[Site]

    def instead(self) -> Iterator[Location]:
        """The calls that decide whether it runs, or that run in its place."""
        for place in (*self.calls, *self.callers):
            for node in walk(_other_ways(place.module, place.node)):
                if isinstance(node, tree.Call):
                    yield place.module.locate(node)


def needed(program: Program, findings: list[Finding], fits: list[Site]) -> list[Needed]:
    def calls_at(*places: Location) -> list[Site]:
        return [call for place in places for call in _call_at(program.modules.get(place.path), place)]

    steps = [
        Needed(each, calls_at(each.location), calls_at(*(step.location for step in each.trace if step.role == "call")))
        for each in findings
    ]
    if all(fit.is_call() and fit.module.path in program.modules for fit in fits):
        steps.append(Needed(None, list(dict.fromkeys(fits)), [call for fit in fits for call in fit.calls()]))
    return [step for step in steps if step.calls]


@cache
def _call_at(module: Module | None, place: Location) -> list[Site]:
    if not module:
        return []
    for node in walk(module.body):
        if isinstance(node, tree.Call) and (at := module.locate(node)).cell == place.cell:
            starts_within = (at.line, at.column) >= (place.line, place.column)
            if starts_within and (at.end_line, at.end_column) <= (place.end_line, place.end_column):
                return [Site(module, node, None)]
    return []


def _other_ways(module: Module, node: tree.Node) -> Iterator[tree.Node]:
    for outer in around(module, node):
        parts: Sequence[Sequence[tree.Node]] = []
        if isinstance(outer, tree.If):
            parts = [[outer.test], outer.body, outer.otherwise]
        elif isinstance(outer, tree.Try):
            parts = [outer.body, *outer.handlers]
        elif isinstance(outer, tree.Function):
            parts = [[each] for each in outer.body if isinstance(each, tree.If | tree.Try) and _returns(each)]
        yield from (each for part in parts if node not in walk(part) for each in part)


def _returns(statement: tree.Statement) -> bool:
    return any(isinstance(node, tree.Return) for node in walk([statement]))

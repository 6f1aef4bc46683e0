"""A step that is taken inside one of the file's own functions."""

from __future__ import annotations

from typing import NamedTuple

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.shapes import argument, called
from leakcheck.fixes.undivided import Undivided
from leakcheck.syntax import tree, walk_statements


class Helper(NamedTuple):
    """A function that takes the step and gives back a whole table, with its one call."""

    definition: tree.FunctionDef
    call: tree.Call

    def given(self) -> dict[str, tree.Expression | None]:
        parameters = enumerate(self.definition.function.parameters)
        return {each.name: argument(self.call, index, each.name) or each.default for index, each in parameters}


def own_steps(code: Code, leak: Leak, beside: tree.Node) -> list[tree.Node]:
    """The leak's steps as the scope of a split sees them: a step in a function is the call of that function."""
    scope = code.bindings.scope(beside)
    found = []
    for step in leak.steps:
        own = [node for node in code.leading_to(step.at.site) if code.bindings.scope(node) is scope]
        require(own, "the step and the split are in different functions")
        found.append(own[-1])
    return list(dict.fromkeys(found))


def helper_of(code: Code, leak: Leak, whole: Undivided, steps: list[tree.Node]) -> Helper | None:
    """None also for a function that gives back only what it learned, since its call can stand for the step."""
    call, definition = steps[0], code.bindings.scope(leak.nodes[0])
    if call in leak.nodes or not isinstance(call, tree.Call) or not isinstance(definition, tree.FunctionDef):
        return None
    results = (each.value for each in walk_statements(definition.function.body) if isinstance(each, tree.Return))
    if call not in whole and not any(part in whole for each in results for part in getattr(each, "items", ())):
        return None
    is_direct = isinstance(call.function, tree.Name) and definition.function.name == called(call)
    if not is_direct or definition.decorators or not call.arguments:
        raise UnsafeError("the step is in a function that is not handed the table directly")
    require(len(code.bindings.loads(called(call))) == 1, f"`{called(call)}` is called in several places")
    return Helper(definition, call)

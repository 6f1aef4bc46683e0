"""Whether a step's input can be evaluated a second time, and dealt out by row."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import require
from leakcheck.fixes.learners import Learner, constructors_within, fitted_on
from leakcheck.fixes.shapes import argument, called, receiver
from leakcheck.syntax import tree, walk, walk_statements

# Roles of the library tables.
_NOT_REPEATABLE = {"fit", "fit_transform", "resample", "sample", "shuffle", "noise", "next", "pop", "load"}
_LAZY = {"map", "zip", "rows_of", "file", "listing", "same", "group", "folds"}
_MAKING_SEQUENCES = {
    *("sequence", "range", "load", "frame", "layout", "concatenate", "merge", "split"),
    *("shuffle", "sample", "where", "repeat", "transform", "fit_transform"),
}
_DEEPEST = 12


def require_reusable_input(code: Code, step: Learner) -> None:
    for given in filter(None, (step.data, step.target)):
        # A fit's input is not written out a second time, so it may be another step's result.
        inner = fitted_on(code, given) if step.method == "fit" and called(given) == "fit_transform" else [given]
        require(all(is_repeatable(code, each) for each in inner), "its input may come out differently a second time")
    for part in constructors_within(code, step.constructor) if step.constructor else ():
        require(not code.libraries.option(part, "iterates") or _is_sequence(code, step.data), "it may be an iterator")
        require(suits_any_rows(code, argument(part, None, "cv")), "its own folds may list rows")


def suits_any_rows(code: Code, folds: tree.Expression | None) -> bool:
    """Whether a `cv` argument is a count or a splitter, and not the rows' positions."""
    value = folds and code.bindings.value(folds)
    if value is None or isinstance(value, tree.Constant):
        return True
    return code.libraries.role(value) == "splitter" and not code.libraries.option(value, "predefined")


def is_repeatable(code: Code, node: tree.Expression) -> bool:
    """Whether evaluating it changes nothing, and gives the same each time."""
    for each in walk([node]):
        if isinstance(each, tree.Call) and not is_pure(code, each):
            return False
        if isinstance(each, tree.Name) and _is_lazy(code, code.bindings.value(each)):
            return False
        if not all(_is_sequence(code, source) for source in _iterated(code, each)):
            return False
    return True


def is_pure(code: Code, call: tree.Call) -> bool:
    if called(call) in code.bindings.functions:
        return False
    if not (entry := code.libraries.entry(call)):
        # As `text.str.lower()`. A method of a bare name may be that of a reader or of a random generator.
        return isinstance(receiver(call), tree.Attribute | tree.Subscript | tree.Constant) or _is_on_item(code, call)
    draws = entry.library == "sklearn" and entry.role == "association" and not entry.defaults.get("repeatable")
    return entry.role not in _NOT_REPEATABLE and not draws and called(call) != "input"


def _is_on_item(code: Code, call: tree.Call) -> bool:
    owner = receiver(call)
    return isinstance(owner, tree.Name) and bool(code.bindings.binder(owner))


def _iterated(code: Code, node: tree.Node) -> list[tree.Expression]:
    if isinstance(node, tree.Clause):
        return [node.iterable]
    return node.arguments[:1] if isinstance(node, tree.Call) and code.libraries.role(node) == "sequence" else []


def _is_lazy(code: Code, value: tree.Expression) -> bool:
    if isinstance(value, tree.Comprehension):
        # A generator that is a call's only argument has no brackets of its own.
        return code.text(value).startswith(("(", code.text(value.element)))
    return isinstance(value, tree.Call) and code.libraries.role(value) in _LAZY


def _is_sequence(code: Code, node: tree.Expression, depth: int = 0) -> bool:
    """Whether it is sure to be a list, an array or a table."""
    if depth > _DEEPEST or _is_lazy(code, node):
        return False
    match node:
        case tree.Display(kind="list" | "tuple") | tree.Comprehension(key=None):
            return code.text(node)[0] != "{"
        case tree.Call() if _makes_sequence(code, node):
            return True
    sources = list(_sources(code, node))
    return bool(sources) and all(each and _is_sequence(code, each, depth + 1) for each in sources)


def _makes_sequence(code: Code, call: tree.Call) -> bool:
    if called(call) in code.bindings.functions:
        return False
    if entry := code.libraries.entry(call):
        # The standard library's readers and chains are lazy.
        is_standard = code.qualified(call.function).partition(".")[0] in sys.stdlib_module_names
        return entry.role in _MAKING_SEQUENCES and not is_standard
    return bool(receiver(call)) and called(call) in ("split", "splitlines")


def _sources(code: Code, node: tree.Expression) -> Iterator[tree.Expression | None]:
    """The expressions that are sequences if this one is. None stands for one that is not known."""
    bindings = code.bindings
    match node:
        case tree.Binary():
            yield node.left
        case tree.Subscript(owner=owner) | tree.Attribute(owner=owner):
            held = bindings.value(owner)
            if isinstance(held, tree.DictDisplay):
                yield from (value for _, value in held.entries)
            elif isinstance(held, tree.Display) and not isinstance(getattr(node, "index", None), tree.Slice):
                yield from held.items
            else:
                yield owner
        case tree.Call(function=tree.Attribute(owner=owner)) if not code.qualified(owner):
            is_known = code.libraries.role(node) not in ("", "labels") or code.libraries.role(owner) == "same"
            yield owner if is_known else None
        case tree.Call(function=tree.Name() as function) if not code.qualified(function):
            yield from _results(code, node)
        case tree.Name() if not bindings.binder(node):
            for definition in bindings.reaching(node.name, node):
                yield from _given(code, node.name, definition)


def _results(code: Code, node: tree.Expression) -> Iterator[tree.Expression | None]:
    """What one of the file's own functions returns. Anything else is its own result."""
    if not isinstance(node, tree.Call) or not isinstance(node.function, tree.Name) or code.qualified(node.function):
        yield node
        return
    for made in code.bindings.reaching(node.function.name, node):
        if isinstance(made, tree.FunctionDef) and not made.function.is_generator:
            yield from (each.value for each in walk_statements(made.function.body) if isinstance(each, tree.Return))
        else:
            yield None


def _given(code: Code, name: str, definition: tree.Statement) -> Iterator[tree.Expression | None]:
    match definition:
        case tree.Assign(targets=[tree.Name()], value=value) | tree.AugmentedAssign(value=value):
            yield value
        case tree.Assign(targets=[tree.Display(items=targets)], value=value):
            for result in _results(code, value):
                parts = result.items if isinstance(result, tree.Display) else [result] * len(targets)
                yield from (
                    part for each, part in zip(targets, parts, strict=False) if getattr(each, "name", "") == name
                )
        case tree.FunctionDef(function=function) if name != function.name:
            position = [each.name for each in function.parameters].index(name)
            for use in code.bindings.loads(function.name):
                call = code.bindings.parents[use]
                yield argument(call, position, name) if isinstance(call, tree.Call) and call.function is use else None
        case _:
            yield None

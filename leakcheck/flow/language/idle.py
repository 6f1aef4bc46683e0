"""Statements that only look at data, which is much of a notebook. Before any model has run, they can be skipped."""

from __future__ import annotations

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Table
from leakcheck.flow.domain.objects import Instance
from leakcheck.flow.domain.values import INERT, Library, Value
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.knowledge import Entry
from leakcheck.knowledge.roles import ROLES
from leakcheck.syntax import tree

_LONGEST_KEY = 20


def is_idle(run: Interpreter, node: tree.Expression | None) -> bool:
    """Whether evaluating this is certain to change nothing, and to record nothing that can reach a model."""
    kind = type(node)
    if type(node) is tree.Constant:
        return not (
            isinstance(node.value, str)
            and len(node.value) < _LONGEST_KEY
            and assumptions.names_subject(run, node.value)
        )
    if kind is tree.Name or node is None:
        return True
    if type(node) is tree.Call:
        return (
            _is_harmless(run, node.function)
            and all(is_idle(run, argument) for argument in node.arguments)
            and all(name != "inplace" and is_idle(run, value) for name, value in node.keywords)
            and not any(_may_be_method(run, value) for _, value in node.keywords)
        )
    if type(node) is tree.Attribute:
        return is_idle(run, node.owner)
    if type(node) is tree.Subscript:
        return is_idle(run, node.owner) and is_idle(run, node.index)
    if type(node) is tree.Slice:
        return is_idle(run, node.lower) and is_idle(run, node.upper)
    if isinstance(node, tree.Binary | tree.Compare):
        return not run.stages and is_idle(run, node.left) and is_idle(run, node.right)  # `>>` orders stages
    if type(node) is tree.Display:
        return all(is_idle(run, item) for item in node.items)
    if type(node) is tree.Formatted:
        return all(is_idle(run, part) for part in node.parts)
    if type(node) is tree.DictDisplay:
        return all(is_idle(run, value) for _, value in node.entries)
    return type(node) is tree.Unary and is_idle(run, node.operand)


def _may_be_method(run: Interpreter, node: tree.Expression) -> bool:
    owner = node.owner if type(node) is tree.Attribute else None
    return type(owner) is tree.Name and type(_value_of(run, owner.name)) is Instance


def _is_harmless(run: Interpreter, function: tree.Expression) -> bool:
    names, root = [], function
    while type(root) is not tree.Name:
        if type(root) is tree.Attribute:
            names.append(root.name)
            root = root.owner
        elif type(root) is tree.Subscript:
            root = root.owner
        elif type(root) is tree.Call:
            root = root.function
        else:
            return isinstance(root, tree.Constant | tree.Formatted) and is_idle(run, function)
    value = _value_of(run, root.name)
    if value is INERT:
        return is_idle(run, function)
    if type(value) is Library:
        qualified = ".".join([value.name, *reversed(names)])
        owner = run.knowledge.function(qualified.rpartition(".")[0]) if len(names) > 1 else ()
        return _only_look(
            (*run.knowledge.function(qualified), *(each for each in owner if each.attribute))
        ) and _is_path(function)
    if type(value) is Table and not value.estimator and type(function) is tree.Attribute:
        entries = run.knowledge.data_method(value.library, function.name)
        is_harmless = _only_look(entries) and function.name not in run.knowledge.fitting_methods
        return is_harmless and is_idle(run, function.owner)
    return False


def _value_of(run: Interpreter, name: str) -> Value | None:
    found = run.scope.names.get(name) or run.scope.top.names.get(name)
    builtin = None if found or run.scope.top.starred else run.knowledge.implicit(name)
    return Library(builtin) if builtin and "." in builtin else found


def _is_path(node: tree.Expression) -> bool:
    return type(node) is tree.Name or (type(node) is tree.Attribute and _is_path(node.owner))


def _only_look(entries: tuple[Entry, ...]) -> bool:
    return all(ROLES[entry.role].looks and "inplace" not in entry.defaults for entry in entries)

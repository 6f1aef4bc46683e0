"""Held-out rows may lie beyond the training rows' extremes. Nothing that they reach may need them to lie within."""

from __future__ import annotations

import re

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.learners import Learner, constructors_within
from leakcheck.fixes.shapes import argument, called, constant, mentions, receiver
from leakcheck.record.derivations import Derivation
from leakcheck.record.memory import remember_last
from leakcheck.record.rows import contains
from leakcheck.syntax import tree, walk_statements
from leakcheck.syntax.walking import children

# Roles of the library tables.
_FITTING = ("fit", "fit_transform", "cross_validation", "association")
_APPLYING = ("apply", "aggregate", "pipe", "map")
_VAGUE = ("passthrough", "rowwise", "noise")
_VALUELESS = ("length", "dimensions", "labels", "index", "predict", "score", "metric", "cross_validation")


def require_bounds_unneeded(code: Code, learner: Learner, leak: Leak) -> None:
    parts = list(constructors_within(code, learner.constructor)) if learner.constructor else [learner.call]
    if any(code.libraries.option(part, "bounds") for part in parts):
        require_any_range(code, leak)
    elif any(code.libraries.option(part, "shifts") for part in parts):
        require_any_shift(code, leak)


def require_any_range(code: Code, leak: Leak) -> None:
    """Whatever the leak's steps shaped may be out of range."""
    _require_unmet(code, _suspects(code), leak)


def require_any_shift(code: Code, leak: Leak) -> None:
    """A mean promises no range, so only a function that is known to refuse some values counts."""
    _require_unmet(code, _limited_functions(code), leak)


def _require_unmet(code: Code, suspects: list[tree.Node], leak: Leak) -> None:
    for suspect in suspects:
        require(not _is_met(code, leak, suspect), "held-out values may be out of the range that later code needs")


@remember_last(1)  # a file may scale hundreds of columns, one by one
def _suspects(code: Code) -> list[tree.Node]:
    return [node for node in (*code.bindings.places, *code.bindings.parents) if _may_need_range(code, node)]


@remember_last(1)
def _limited_functions(code: Code) -> list[tree.Node]:
    return [call for call in code.calls if code.libraries.option(call, "limited") and called(call).islower()]


def _is_met(code: Code, leak: Leak, suspect: tree.Node) -> bool:
    libraries, around = code.libraries, list(code.bindings.ancestors(suspect))
    if libraries.option(suspect, "limited") == "fit":
        return any(_carries(code, leak, each) for call in code.calls_of(*_FITTING) for each in children(call))
    if applying := next((each for each in around if libraries.role(each) in _APPLYING), None):
        return _carries(code, leak, applying)
    # An object or a function that is made earlier may be used later.
    is_class = called(suspect)[:1].isupper() and libraries.option(suspect, "limited")
    if is_class or isinstance(suspect, tree.Name | tree.Attribute):
        return True
    parts = [suspect.test] if isinstance(suspect, tree.If) else [suspect, *children(suspect)]
    is_stored = any(isinstance(code.bindings.binder(name), tree.Function) for name in mentions(suspect))
    return is_stored or any(_carries(code, leak, each) for each in parts)


def _carries(code: Code, leak: Leak, node: tree.Node) -> bool:
    """Whether one of the steps shaped its values. Code that was not interpreted is judged by its parts."""
    if code.libraries.role(node) in _VALUELESS:
        return False
    values = code.tables.values(node)
    if any(_may_exceed(leak, each) for each in values):
        return True
    is_known = bool(values) and isinstance(node, tree.Subscript | tree.Attribute)
    return not is_known and any(_carries(code, leak, each) for each in children(node))


def _may_exceed(leak: Leak, value: Derivation) -> bool:
    """The training rows themselves stay in range, and a model's output never had one."""
    made = next(each for each in value.versions() if len(each.inputs) != 1 or each.role == "predict")
    is_shaped = made.role != "predict" and leak.has_shaped(value)
    return (
        is_shaped
        and not leak.stays_in_range
        and not (value.rows and all(contains(each.fit.rows, value.rows) for each in leak.evaluations))
    )


def _may_need_range(code: Code, node: tree.Node) -> bool:
    match node:
        case tree.Binary(operator="**", right=exponent) | tree.AugmentedAssign(operator="**", value=exponent):
            return not isinstance(constant(exponent), int)
        case tree.Evaluate():
            return bool(node.origin[0].code.startswith("assert"))
        case tree.If():
            inner = walk_statements([*node.body, *node.otherwise])
            return any(getattr(each, "kind", "") == "raise" or "exit(" in each.origin[0].code for each in inner)
        case tree.Call(arguments=[only]) if called(node) == "sqrt" and _is_of_squares(code, only):
            return False
        case tree.Call():
            return any(test(code, node) for test in (_gives_positions, _is_limited, _applies_limited, _is_opaque))
        case tree.Name() | tree.Attribute() if code.qualified(node) or _unbound_name(code, node):
            parent = code.bindings.parents[node]
            is_kept = getattr(parent, "value", None) is node and not (
                isinstance(parent, tree.Evaluate) or node.name.isupper()
            )
            is_kept = is_kept or (isinstance(parent, tree.Call) and code.libraries.role(parent) == "stateless")
            is_passed = getattr(parent, "function", None) is not node
            return is_passed and (_is_limited(code, node) if is_kept else bool(code.libraries.option(node, "limited")))
    return False


def _is_of_squares(code: Code, node: tree.Expression | None) -> bool:
    """As in a root mean squared error."""
    if isinstance(node, tree.Call) and called(node) in ("mean", "sum"):
        return _is_of_squares(code, code.subject(node))
    return isinstance(node, tree.Binary) and (node.operator, constant(node.right)) == ("**", 2)


def _gives_positions(code: Code, call: tree.Call) -> bool:
    """Whole numbers go on to be counted, or to pick from a list."""
    kind = argument(call, 0 if code.libraries.option(call, "casts") else None, "dtype")
    is_rounded = called(call) == "round" and not any(isinstance(each, tree.Constant) for each in call.arguments)
    return is_rounded or bool(re.fullmatch(r"u?int\d*", called(call)) or (kind and "float" not in code.text(kind)))


def _is_opaque(code: Code, call: tree.Call) -> bool:
    """It runs a string, or belongs to a random generator or to an object that the tables do not describe."""
    owner = receiver(call) or call.function
    bindings = code.bindings.binding(owner.name) if isinstance(owner, tree.Name) else []
    makers = [each.value for each in bindings if isinstance(each, tree.Assign) and isinstance(each.value, tree.Call)]
    is_unknown = any(code.libraries.role(each) == "generator" or _is_limited(code, each) for each in makers)
    return called(call) == "eval" or (is_unknown and not code.libraries.entry(call))


def _applies_limited(code: Code, call: tree.Call) -> bool:
    """A function, the name of one, or a dictionary that may lack the value."""
    given = call.arguments if code.libraries.role(call) in _APPLYING else []
    return any(_is_limited(code, each) or isinstance(code.bindings.value(each), tree.DictDisplay) for each in given)


def _is_limited(code: Code, node: tree.Expression) -> bool:
    """Whether a call or a function refuses some values, or is a library's that the tables do not describe."""
    libraries, function = code.libraries, node.function if isinstance(node, tree.Call) else node
    entry, name = libraries.entry(node), code.qualified(function) or _unbound_name(code, function)
    if not name:
        # NumPy's functions are also methods of tensors, and strings for `apply`.
        word = constant(function) or getattr(function, "name", None)
        entry = next((each for each in libraries.knowledge.function(f"numpy.{word}") if not each.is_wildcard), entry)
    elif not entry or (entry.is_wildcard and entry.role in _VAGUE):
        return not libraries.knowledge.is_ignored(name)
    return bool(entry and entry.defaults.get("limited"))


def _unbound_name(code: Code, node: tree.Expression) -> str:
    """The name of a built-in, or of something from a star import. Empty for anything else."""
    name = node.name if isinstance(node, tree.Name) else ""
    return name if name and not code.bindings.binding(name) and not code.bindings.binder(node) else ""

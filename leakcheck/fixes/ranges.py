"""Held-out rows may lie beyond the training rows' extremes. Nothing that they reach may need them to lie within."""

from __future__ import annotations

import re
from functools import lru_cache

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import require
from leakcheck.fixes.learners import Learner, constructors_within
from leakcheck.fixes.reach import Reach
from leakcheck.fixes.shapes import argument, called, constant, receiver
from leakcheck.syntax import tree, walk_statements

# Roles of the library tables.
_FITTING = ("fit", "fit_transform", "cross_validation", "association")
_APPLYING = ("apply", "aggregate", "pipe", "map")
_VAGUE = ("passthrough", "rowwise", "noise")


def require_bounds_unneeded(code: Code, step: Learner, start: tree.Node, *names: str) -> None:
    """Whatever else the step's object transforms is on the new scale too."""
    parts = list(constructors_within(code, step.constructor)) if step.constructor else []
    names += (step.owner.name,) if isinstance(step.owner, tree.Name) else ()
    if any(code.libraries.option(part, "bounds") for part in parts):
        require_any_range(code, start, *names)
    elif not parts or any(code.libraries.option(part, "shifts") for part in parts):
        require_any_shift(code, start, *names)


def require_any_range(code: Code, start: tree.Node, *names: str) -> None:
    """From `start` on, these names hold values out of range. So does `start` itself, if it is an expression."""
    _require_unmet(code, _suspects(code), start, names)


def require_any_shift(code: Code, start: tree.Node, *names: str) -> None:
    """A mean promises no range, so only a function beside it that is known to refuse some values counts."""
    scope = code.bindings.place(start).scope
    beside = [each for each in _limited_functions(code) if code.bindings.place(each).scope is scope]
    _require_unmet(code, beside, start, names)


def _require_unmet(code: Code, suspects: list[tree.Node], start: tree.Node, names: tuple[str, ...]) -> None:
    if suspects:
        reach = Reach(code, start, names)
        require(not any(_is_met(code, reach, each) for each in suspects), "something may refuse values out of range")


@lru_cache(maxsize=1)  # a file may scale hundreds of columns, one by one
def _suspects(code: Code) -> list[tree.Node]:
    return [node for node in (*code.bindings.places, *code.bindings.parents) if _may_need_range(code, node)]


@lru_cache(maxsize=1)
def _limited_functions(code: Code) -> list[tree.Node]:
    return [call for call in code.calls("") if code.libraries.option(call, "limited") and called(call).islower()]


def _is_met(code: Code, reach: Reach, suspect: tree.Node) -> bool:
    libraries, around = code.libraries, list(code.bindings.ancestors(suspect))
    if libraries.option(suspect, "limited") == "fit":
        fits = (call for call in code.calls("") if libraries.role(call) in _FITTING)
        return any(reach.is_given(call) and not reach.is_past(call) for call in fits)
    if applying := next((each for each in around if libraries.role(each) in _APPLYING), None):
        return not reach.is_past(applying) and reach.carries(applying)
    # An object or a function that is made earlier may be used later.
    is_class = called(suspect)[:1].isupper() and libraries.option(suspect, "limited")
    if is_class or isinstance(suspect, tree.Name | tree.Attribute):
        return True
    is_given = reach.is_given(suspect) if isinstance(suspect, tree.Call) else reach.carries(suspect)
    return is_given and (not reach.is_past(suspect) or any(isinstance(each, tree.Function) for each in around))


def _may_need_range(code: Code, node: tree.Node) -> bool:
    match node:
        case tree.Binary(operator="**", right=exponent) | tree.AugmentedAssign(operator="**", value=exponent):
            return not isinstance(constant(exponent), int)
        case tree.Evaluate():
            return bool(node.origin[0].code.startswith("assert"))
        case tree.If():
            inner = walk_statements([*node.body, *node.otherwise])
            return any(getattr(each, "kind", "") == "raise" or "exit(" in each.origin[0].code for each in inner)
        case tree.Call():
            return any(test(code, node) for test in (_gives_positions, _is_limited, _applies_limited, _is_opaque))
        case tree.Name() | tree.Attribute() if code.qualified(node) or _unbound_name(code, node):
            parent = code.bindings.parents[node]
            is_kept = getattr(parent, "value", None) is node or code.libraries.role(parent) == "stateless"
            is_passed = getattr(parent, "function", None) is not node
            return is_passed and (_is_limited(code, node) if is_kept else bool(code.libraries.option(node, "limited")))
    return False


def _gives_positions(code: Code, call: tree.Call) -> bool:
    """Whole numbers go on to be counted, or to pick from a list."""
    kind = argument(call, 0 if called(call) == "astype" else None, "dtype")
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

"""A learning step as it is written: the object that learns, and the rows that it is given."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.shapes import argument, arguments_of, assigned_name, called, constant, is_spread, receiver
from leakcheck.syntax import tree, walk

# Roles of the library tables.
_FITTING = ("fit", "fit_transform", "resample")
_CHAINS = ("pipeline", "union")
ESTIMATORS = ("model", "search", "transformer", "stateless", "encoder", "selector", "resampler", *_CHAINS)
PREDICTING = ("predict", "predict_proba", "predict_log_proba", "decision_function")
"""Methods that a pipeline and `cross_val_predict` offer too."""
_NAMES = {"selector": "selector", "resampler": "sampler"}


class Learner(NamedTuple):
    call: tree.Call
    owner: tree.Expression | None
    """None for a function, such as `scale`."""
    constructor: tree.Call | None
    data: tree.Expression
    target: tree.Expression | None

    @property
    def method(self) -> str:
        return called(self.call)

    @property
    def transforms(self) -> bool:
        return self.method == "fit_transform" or not self.owner

    def spelled(self, code: Code, edits: list[Edit]) -> str:
        if self.owner:
            return code.text(self.owner)
        module, _, name = str(code.libraries.option(self.call, "as_class")).rpartition(".")
        return code.imported(module, name, self.call, edits) + "()"

    def width_varies(self, code: Code) -> bool:
        return any(code.libraries.option(part, "width_varies") for part in _chained(code, self.constructor))

    def wanted_name(self, code: Code) -> str:
        """Its role, or the last word of its class."""
        word = re.findall(r"[A-Z]*[a-z]+$|[A-Z]+$|$", called(self.constructor) or "Scaler")[0] or "transformer"
        return _NAMES.get(code.libraries.role(self.constructor or self.call), word.lower())


def learner(code: Code, call: tree.Node) -> Learner:
    if not isinstance(call, tree.Call) or is_spread(call) or not (data := argument(call, 0, "X")):
        raise UnsafeError("it is not a plain call")
    target, owner = argument(call, 1, "y"), receiver(call)
    require(len(arguments_of(call)) == 1 + bool(target), "it takes further arguments")
    if code.libraries.option(call, "as_class") and not target:
        require(_is_matrix(code, data), "a scaler takes only two dimensions")
        gives_array = code.is_library_call(call, "sklearn", called(call)) or code.tables.container(data) == "numpy"
        require(gives_array, "the function may give a frame, where a scaler gives an array")
        return Learner(call, None, None, data, None)
    if not owner or not fitted_on(code, call):
        raise UnsafeError("it is not the fit of an object")
    require(isinstance(owner, tree.Name | tree.Call), "the object may be used under another name")
    constructor = constructor_of(code, owner)
    for part in constructors_within(code, constructor):
        _require_applicable(code, part)
    gives_pair = called(call) == "fit_transform" and transforms_target(code, constructor)
    require(not gives_pair, "it gives the target's scores too")
    for each in code.attributes(*code.libraries.knowledge.words("for_each_row")):
        is_same = code.text(each.owner) == code.text(owner) or code.bindings.value(each.owner) is call
        require(not is_same, "the program reads a value for each fitted row")
    return Learner(call, owner, constructor, data, target)


def fitted_on(code: Code, call: tree.Node) -> list[tree.Expression]:
    """The tables that a fit from scratch is given. Empty for anything else."""
    if (
        not isinstance(call, tree.Call)
        or code.libraries.role(call) not in _FITTING
        or code.libraries.option(call, "adds")
    ):
        return []
    return [each for each in (argument(call, 0, "X"), argument(call, 1, "y")) if each]


def transforms_target(code: Code, constructor: tree.Call | None) -> bool:
    """Whether `fit_transform` gives a pair, where `transform` gives one table."""
    return any(code.libraries.option(part, "transforms_target") for part in _chained(code, constructor))


def _chained(code: Code, constructor: tree.Call | None) -> list[tree.Call]:
    """Those that the rows pass through."""
    if constructor and code.libraries.role(constructor) in _CHAINS:
        return list(constructors_within(code, constructor))
    return [constructor] if constructor else []


def fits_alike(code: Code, constructor: tree.Call) -> bool:
    """Whether two fits on the same rows give the same result."""
    libraries = code.libraries
    for part in constructors_within(code, constructor):
        functions = [
            e for e in arguments_of(part) if code.qualified(e) or getattr(e, "name", "") in code.bindings.functions
        ]
        is_seeded = (
            isinstance(constant(argument(part, None, "random_state")), int) and libraries.role(part) != "encoder"
        )
        is_repeatable = all(libraries.option(each, "repeatable") for each in (part, *functions))
        if not (is_seeded or is_repeatable or libraries.role(part) in _CHAINS):
            return False
    return True


def constructor_of(code: Code, node: tree.Expression) -> tree.Call:
    value = code.bindings.value(node)
    if not isinstance(value, tree.Call):
        raise UnsafeError("where the object is made is not known")
    owner = receiver(value)
    return constructor_of(code, owner) if owner and called(value) == "fit" else value


def constructors_within(code: Code, node: tree.Expression) -> Iterator[tree.Call]:
    """An object's own constructor, and those of its parts."""
    for each in walk([node]):
        if isinstance(each, tree.Call) and (each is node or called(each)[:1].isupper()):
            yield each
        elif isinstance(each, tree.Name) and (value := code.bindings.value(each)) is not each:
            is_part = called(value)[:1].isupper() or called(value).startswith("make_")
            if is_part or isinstance(value, tree.Display):
                yield from constructors_within(code, value)


def method_call(code: Code, node: tree.Expression) -> tree.Call | None:
    """The call of which this node is the receiver."""
    call = code.bindings.parents.get(code.bindings.parents[node])
    return call if isinstance(call, tree.Call) and receiver(call) is node else None


def _require_applicable(code: Code, constructor: tree.Call) -> None:
    """To rows that it was not fitted on."""
    libraries = code.libraries
    require(libraries.role(constructor) in ESTIMATORS, "its class is not known")
    require(not libraries.option(constructor, "transductive"), "it has no transform")
    if setting := libraries.option(constructor, "refuses_unseen"):
        is_lifted = constant(argument(constructor, None, str(setting))) not in (None, True, "error")
        require(is_lifted, "an unseen category would raise an error")
    copies = argument(constructor, None, "copy")
    require(not copies or constant(copies) is True, "it overwrites its input")
    require(not argument(constructor, None, "prefit", "warm_start"), "it depends on what came before")
    require(all(constant(value) != "precomputed" for _, value in constructor.keywords), "its columns are rows too")
    require(not is_spread(constructor), "its settings are not known")


def _is_matrix(code: Code, table: tree.Expression) -> bool:
    """A data set's labels are an array too."""
    is_labels = any(
        argument(call, 1, "y") is use for call in code.calls_of("fit", "split") for use in _same(code, table)
    )
    return code.tables.form(table) == "frame" or (code.tables.form(table) == "array" and not is_labels)


def _same(code: Code, node: tree.Expression) -> list[tree.Name]:
    """Every read of the name that an expression is, or that its statement assigns."""
    names = {getattr(node, "name", ""), assigned_name(code.bindings.statement(node)) or ""}
    return [use for name in names for use in code.bindings.loads(name)]


def require_any_width(code: Code, leak: Leak) -> None:
    """The step may give another number of columns."""
    words = code.libraries.knowledge.words("input_widths")
    for call in code.calls if any(each.fit.model.is_network for each in leak.evaluations) else ():
        width = argument(call, 0 if called(call) in words else None, *words)
        require(not width or "shape" in code.text(code.bindings.value(width)), "the network's input width is typed in")

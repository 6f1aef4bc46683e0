"""A function of the file that is handed a model and rows, and only evaluates the one on the other."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from leakcheck.fixes.bindings import names_in, targets_of
from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import UnsafeError, require
from leakcheck.fixes.helpers import Helper
from leakcheck.fixes.learners import PREDICTING, method_call
from leakcheck.fixes.searches import is_shown
from leakcheck.fixes.shapes import argument, called, is_spread, receiver, root
from leakcheck.fixes.undivided import is_counted
from leakcheck.syntax import tree


class Evaluator(NamedTuple):
    """The first three are arguments of its call."""

    data: tree.Expression
    labels: tree.Expression | None
    model: tree.Expression
    runs: list[tree.Call]
    """Where it fits, applies or cross-validates the model."""
    picks_rows: bool
    """It does so in a way that suits only one kind of table."""


def evaluator(code: Code, call: tree.Call) -> Evaluator:
    name = called(call)
    match code.bindings.reaching(name, call):
        case [tree.FunctionDef(decorators=[]) as definition] if definition.function.name == name and not is_spread(
            call
        ):
            given = Helper(definition, call).given()
        case _:
            raise UnsafeError("the step and the split are in different functions")
    reads = {each: list(_followed(code, code.bindings.uses(each, definition))) for each in given}
    runs = {each: [run for use in uses if (run := _run_of(code, use))] for each, uses in reads.items()}
    models = [each for each in given if runs[each]]
    require(len(models) == 1, f"`{name}` is not handed the model that it evaluates")
    own = runs[models[0]]
    require(
        all(_run_of(code, use) or _is_renamed(code, use) or is_shown(code, use) for use in reads[models[0]]),
        f"`{name}` also reads or returns the model",
    )
    features, labels = ([_given_to(code, run, place) for run in own] for place in (0, 1))
    data = next((each for each in given if set(reads[each]).issuperset(features)), None)
    is_only_dealt = data and all(use in features or _is_dealt(code, use) for use in reads[data])
    names = (use for use in (*reads[models[0]], *features) if isinstance(use, tree.Name))
    is_only_dealt = is_only_dealt and all(len(code.bindings.reaching(use.name, use)) == 1 for use in names)
    target = next((given[each] for each in given if set(reads[each]).intersection(labels)), None)
    if not data or not is_only_dealt or not (table := given[data]) or not (model := given[models[0]]):
        raise UnsafeError(f"`{name}` does more with the rows than divide them and give them to the model")
    return Evaluator(table, target, model, own, any(isinstance(use, tree.Subscript) for use in reads[data]))


def require_unread(code: Code, model: tree.Expression, calls: list[tree.Call]) -> None:
    """A model that is fitted behind a step no longer suits rows that other code prepared."""
    bindings = code.bindings
    for made in bindings.reaching(model.name, model) if isinstance(model, tree.Name) else ():
        source = made.iterable if isinstance(made, tree.For) else getattr(made, "value", None)
        holder = root(source) if source and not code.qualified(getattr(source, "function", source)) else None
        is_private = source and (not holder or bindings.loads(holder.name) == [holder])
        uses = bindings.uses(code.text(model), made)
        require(is_private and all(bindings.parents[use] in calls for use in uses), "the fitted model has other uses")
    require(isinstance(model, tree.Name | tree.Call), "the fitted model has other uses")


def _followed(code: Code, reads: Iterable[tree.Expression]) -> Iterator[tree.Expression]:
    """With the rows that are taken of them, the fits that are made of them, and the names that those are given."""
    bindings = code.bindings
    for read in reads:
        yield read
        parent, fit = bindings.parents[read], method_call(code, read)
        if isinstance(parent, tree.Attribute) and code.libraries.role(parent) == "indexer":
            parent = bindings.parents[parent]
        if fit and code.libraries.role(fit) == "fit":
            yield from _followed(code, [fit])
        elif isinstance(parent, tree.Subscript) and _takes_rows(code, parent) and root(parent) is root(read):
            yield from _followed(code, [parent])
        statement = bindings.statement(read)
        for name in _names_for(code, read):
            yield from _followed(
                code,
                [use for use in bindings.uses(name.name, statement) if bindings.number(use) > bindings.number(read)],
            )


def _names_for(code: Code, read: tree.Expression) -> list[tree.Name]:
    """Those that its statement gives to the value itself, or to its two parts."""
    statement, parent = code.bindings.statement(read), code.bindings.parents[read]
    names = [name for target in targets_of(statement) for name in names_in(target)]
    if not isinstance(statement, tree.Assign):
        return []
    if parent is statement.value and isinstance(parent, tree.Display) and len(names) == len(parent.items):
        return [names[parent.items.index(read)]]
    if parent is statement.value and isinstance(parent, tree.Call) and code.libraries.role(parent) == "split":
        pairs = zip(parent.arguments, names[::2], names[1::2], strict=False)
        return [name for table, *parts in pairs if table is read for name in parts]
    return names if statement.value is read and len(names) == 1 else []


def _takes_rows(code: Code, pick: tree.Subscript) -> bool:
    values = code.tables.values(pick)
    return isinstance(pick.index, tree.Name) and bool(values) and not any(each.keeps_rows for each in values)


def _is_dealt(code: Code, use: tree.Expression) -> bool:
    parent = code.bindings.parents[use]
    is_picked = len(list(_followed(code, [use]))) > 1
    return is_picked or bool(_names_for(code, use)) or is_counted(code, use) or called(parent) == "split"


def _is_renamed(code: Code, use: tree.Expression) -> bool:
    return bool(_names_for(code, use)) or isinstance(code.bindings.parents[use], tree.Evaluate)


def _run_of(code: Code, model: tree.Expression) -> tree.Call | None:
    """The call that runs it, if a pipeline could take its place there."""
    call, libraries = method_call(code, model) or code.bindings.parents[model], code.libraries
    if not isinstance(call, tree.Call) or libraries.option(call, "curve") or libraries.option(call, "adds"):
        return None
    if receiver(call) is model:
        return (
            call
            if called(call) in ("fit", "score", *PREDICTING) and len(call.arguments) <= 2 and not call.keywords
            else None
        )
    return call if libraries.role(call) == "cross_validation" and argument(call, 0, "estimator") is model else None


def _given_to(code: Code, run: tree.Call, place: int) -> tree.Expression | None:
    is_method = receiver(run) and not code.qualified(run.function)
    return argument(run, place + (not is_method), "Xy"[place])

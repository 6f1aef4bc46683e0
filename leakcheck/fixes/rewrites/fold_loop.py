"""A step ahead of a hand-written loop over folds moves into the loop, and learns from each fold's training rows."""

from __future__ import annotations

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.learners import RESAMPLING, only_learner, other_uses, output
from leakcheck.fixes.ranges import require_bounds_unneeded
from leakcheck.fixes.reuse import require_reusable_input
from leakcheck.fixes.shapes import called
from leakcheck.fixes.splits import cuts
from leakcheck.syntax import tree


def rewrite(code: Code, leak: Leak) -> list[Edit]:
    step = only_learner(code, leak)
    require(step.method not in RESAMPLING and all(each.kind != "encoder" for each in leak.steps), "rows matter to it")
    require_reusable_input(code, step)
    made = output(code, step)
    require_bounds_unneeded(code, step, leak)
    bindings, result = code.bindings, made.names[0]
    loop, split, training = _loop(code, leak)
    require(bindings.precedes(made.statement, loop), "the step may not have run")
    data = step.data
    uses = bindings.uses(result, made.statement)
    require(not other_uses(code, step, made), "the object has other uses")
    require(not step.owner or code.means_the_same(step.owner, loop.body[0]), "the object changes")
    in_header = [use for use in uses if bindings.parents[use] is split]
    inside = [use for use in uses if loop in bindings.loops(use) and bindings.statement(use) is not loop]
    counts = [use for use in uses if use not in inside and _counts_rows(code, use)]
    shown = [use for use in uses if use not in (*in_header, *inside, *counts)]
    require(all(map(code.is_only_shown, shown)), "the result is used outside the loop")
    for use in uses:
        require(bindings.reaching(result, use) == [made.statement], "another table may be meant")
        require(code.tables.is_intact(use, made.statement), "the table is edited")
    if not isinstance(data, tree.Name):
        raise UnsafeError("the input has no name")
    require(not shown or result != data.name, "the input is overwritten")
    for at in (*uses, loop.body[-1]):
        is_same = bindings.reaching(data.name, at) in (bindings.reaching(data.name, data), [made.statement])
        require(is_same and code.tables.is_unchanged(data, made.statement, bindings.statement(at)), "the input changes")
    edits: list[Edit] = []
    given = [_rows(code, data, training)]
    if step.target:
        require(code.means_the_same(step.target, loop.body[0]), "the labels change")
        given.append(_as_the_loop_does(code, step.target, loop, training))
    name = code.fresh(f"{result}_fold", step.call) if result == data.name or shown else result
    line = f"{name} = {step.spelled(code, edits)}.fit({', '.join(given)}).transform({data.name}){made.suffix}"
    if not shown:
        moved = made.fit or made.statement
        line += code.comment(moved)
        edits += [code.remove(each, with_comment=each is moved) for each in (made.fit, made.statement) if each]
    edits += [code.replace(use, data.name) for use in (*in_header, *counts) if result != data.name]
    edits += [code.before(loop.body[0], line)]
    return [*edits, *(code.replace(use, name) for use in inside if name != result)]


def _loop(code: Code, leak: Leak) -> tuple[tree.For, tree.Call, str]:
    """With its call of `split`, and the name of the training rows' positions."""
    for cut in cuts(code, leak):
        loop = code.bindings.statement(cut.at.site.node)
        if cut.kind == "folds" and isinstance(loop, tree.For):
            split, target = loop.iterable, loop.target
            if isinstance(split, tree.Call) and called(split) == "enumerate" and isinstance(target, tree.Display):
                split, target = split.arguments[0], target.items[-1]
            match split, target:
                case tree.Call() as call, tree.Display(items=[tree.Name(name=name), _]) if called(call) == "split":
                    return loop, call, name
    raise UnsafeError("no loop over folds holds the rows out")


def _counts_rows(code: Code, use: tree.Name) -> bool:
    return called(code.bindings.parents[use]) == "len"


def _rows(code: Code, table: tree.Name, positions: str) -> str:
    if isinstance(code.bindings.value(table), tree.Display | tree.Comprehension):
        position = code.fresh("position", "of a row")
        return f"[{table.name}[{position}] for {position} in {positions}]"
    container = code.tables.container(table)
    require(container, "how to take its rows is not known")
    return f"{table.name}[{positions}]" if container == "numpy" else f"{table.name}.iloc[{positions}]"


def _as_the_loop_does(code: Code, labels: tree.Expression, loop: tree.For, positions: str) -> str:
    spellings = [f"{code.text(labels)}{way}[{positions}]" for way in ("", ".iloc", ".values")]
    for use in code.bindings.uses(positions, loop):
        if (text := code.text(code.bindings.parents[use])) in spellings:
            return text
    raise UnsafeError("how to take the labels' rows is not known")

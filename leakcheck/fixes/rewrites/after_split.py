"""A step whose only purpose is to feed `train_test_split` moves to just after it."""

from __future__ import annotations

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.learners import RESAMPLING, Learner, Output, only_learner, other_uses, output, transforms_target
from leakcheck.fixes.originals import original
from leakcheck.fixes.ranges import require_bounds_unneeded
from leakcheck.fixes.reuse import require_reusable_input
from leakcheck.fixes.shapes import argument, assigned_name
from leakcheck.fixes.splits import next_hold_out
from leakcheck.syntax import tree


def rewrite(code: Code, leak: Leak) -> list[Edit]:
    return _moved(code, leak, may_stay=False)


def repeated(code: Code, leak: Leak) -> list[Edit]:
    """The old line stays too, for the lines that show its result."""
    return _moved(code, leak, may_stay=True)


def _moved(code: Code, leak: Leak, may_stay: bool) -> list[Edit]:
    step = only_learner(code, leak)
    require_reusable_input(code, step)
    made = output(code, step)
    split, _ = next_hold_out(code, leak)
    bindings = code.bindings
    statement = bindings.statement(split)
    require(bindings.place(split).block is bindings.place(step.call).block, "the split may not follow the step")
    parts = _parts(code, split, statement)
    uses = [bindings.uses(name, made.statement) for name in made.names]
    feeds = [[use for use in each if bindings.parents[use] is split] for each in uses]
    for use in (use for each in feeds for use in each):
        require(bindings.reaching(use.name, use) == [made.statement], "another table may be split")
        require(code.tables.is_intact(use, made.statement), "the table is edited before the split")
    require(all(feeds) and feeds[0][0] in split.arguments and len(feeds[0]) == 1, "the result is not what is split")
    stays = feeds != uses
    require(stays == may_stay, "it has other uses")
    if stays:
        others = (use for each in uses for use in each if bindings.parents[use] is not split)
        require(all(code.is_only_shown(use) for use in others), "it has other uses")
    edits: list[Edit] = []
    for given, fed in zip((step.data, step.target), feeds, strict=False):
        assert given is not None
        text = original(code, given, statement, None if stays else made.statement, edits)
        edits += [code.replace(use, text) for use in fed if use.name != text]
    train, test = parts[feeds[0][0]]
    if step.method in RESAMPLING:
        require(len(split.arguments) == 2 and split.arguments[1] in feeds[1], "other tables are split with them")
        require(not isinstance(_size(code, split), int), "the parts' sizes count the copies")
        require(code.means_the_same(step.call.function, statement), "the sampler changes")
        pair = f"{train}, {parts[split.arguments[1]][0]}"
        lines = [f"{pair} = {code.text(step.call.function)}({pair})"]
    else:
        labels = f", {_training_labels(code, step, parts, statement)}" if step.target else ""
        name, lines = _object(code, step, made, statement, edits)
        require_bounds_unneeded(code, step, leak)
        is_apart = transforms_target(code, step.constructor)
        fitted = f"fit({train}{labels}).transform({train})" if is_apart else f"fit_transform({train}{labels})"
        lines += [
            f"{train} = {name}.{fitted}{made.suffix}",
            f"{test} = {name}.transform({test}){made.suffix}",
        ]
    if not stays:
        moved = made.fit or made.statement
        lines[0] += code.comment(moved)
        edits += [code.remove(each, with_comment=each is moved) for each in (made.fit, made.statement) if each]
    return [*edits, code.after(statement, *lines)]


def _parts(code: Code, split: tree.Call, statement: tree.Statement) -> dict[tree.Expression, list[str]]:
    """The names of each table's training and test parts."""
    match statement:
        case tree.Assign(targets=[tree.Display(items=items)], value=value) if value is split:
            names = [each.name for each in items if isinstance(each, tree.Name)]
            if len(set(names)) == len(items) == 2 * len(split.arguments):
                return {table: names[2 * index : 2 * index + 2] for index, table in enumerate(split.arguments)}
    raise UnsafeError("the split's parts have no names")


def _size(code: Code, split: tree.Call) -> object:
    size = argument(split, None, "test_size", "train_size")
    return getattr(size and code.bindings.value(size), "value", None)


def _training_labels(
    code: Code, step: Learner, parts: dict[tree.Expression, list[str]], statement: tree.Statement
) -> str:
    assert step.target is not None
    for table, (train, _) in parts.items():
        if code.text(table) == code.text(step.target) and code.means_the_same(step.target, statement):
            return train
    raise UnsafeError("the step's labels are not split")


def _object(code: Code, step: Learner, made: Output, split: tree.Statement, edits: list[Edit]) -> tuple[str, list[str]]:
    """Its name after the split, and the line that makes it if it has none."""
    bindings = code.bindings
    kept = made.fit and assigned_name(made.fit)
    require(all(bindings.precedes(split, use) for use in other_uses(code, step, made)), "it is used in between")
    require(not step.owner or code.means_the_same(step.owner, split), "the object changes before the split")
    if isinstance(step.owner, tree.Name):
        require(kept in (None, step.owner.name), "the object has two names")
        return step.owner.name, []
    require(not kept or bindings.reaching(kept, split) == [made.fit], "its name is taken by then")
    name = kept or code.fresh(step.wanted_name(), step.call)
    return name, [f"{name} = {step.spelled(code, edits)}"]

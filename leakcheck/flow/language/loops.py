"""Loops and comprehensions. A loop over known items is unrolled; any other body runs once, for every iteration."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import Closure, Scope
from leakcheck.flow.domain.values import Const, Items, Labels, Mapping, Number, Value
from leakcheck.flow.journal import Exit
from leakcheck.flow.language import by_row, collecting, containers, targets
from leakcheck.flow.language.conditions import Condition, decide
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.idle import is_idle
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.iteration import iterate
from leakcheck.flow.language.scalars import amount_of, number_of
from leakcheck.flow.language.scanning import assignments
from leakcheck.record.amounts import ONE, Amount
from leakcheck.record.events import Clue, Figure
from leakcheck.record.places import Loop
from leakcheck.record.provenance import NO_MARKS, Marks, learned
from leakcheck.record.rows import Grain
from leakcheck.syntax import tree, walk

_RECENT = 8


def run_for(run: Interpreter, node: tree.For) -> Exit:
    iterable = run.evaluate(node.iterable)
    with run.loop() as loop:
        leaves = _pass_over(run, node, iterable, loop)
        if loop in run.carrying and not loop.unrolled and not run.second_pass and not leaves:
            # Weights that outlive a fold meet the next fold's rows.
            run.second_pass = True
            try:
                _pass_over(run, node, iterable, loop)
            finally:
                run.second_pass = False
    _keep_last_file(run, loop)
    _show_best_again(run, node, loop)
    if leaves == "break":
        return None
    return leaves or run.execute(node.otherwise)


def _show_best_again(run: Interpreter, node: tree.For, loop: Loop) -> None:
    """What a pass prints ahead of its choice, or in the other arm, is the best of the earlier passes."""
    made = {each for each in run.record.choices[-_RECENT:] if each.kind == "epoch" and each.at.loops[-1:] == (loop,)}
    if not made or any(each.reported for each in made):
        return
    kept = {name: value for name, value in run.scope.names.items() if type(value) is Rowless and made & value.marks()}
    for call in (each.value for each in walk(node.body) if type(each) is tree.Evaluate) if kept else ():
        if _prints(run, call) or _calls_printer(run, call):
            run.show([kept[each.name] for each in walk([call]) if type(each) is tree.Name and each.name in kept])


def _prints(run: Interpreter, node: tree.Expression | None) -> bool:
    return type(node) is tree.Call and getattr(node.function, "name", "") in run.knowledge.words("printing")


def _calls_printer(run: Interpreter, node: tree.Expression) -> bool:
    """Whether it calls a function of the project that does nothing but print."""
    name = node.function.name if type(node) is tree.Call and type(node.function) is tree.Name else ""
    helper = run.scope.top.names.get(name)
    body = helper.function.body if type(helper) is Closure else []
    return bool(body) and all(
        isinstance(each, tree.Evaluate | tree.Return) and _prints(run, each.value) for each in body
    )


def _keep_last_file(run: Interpreter, loop: Loop) -> None:
    """A variable that outlives a search of a folder holds one file, and another in each pass of an outer loop."""
    outer = next((each for each in reversed(run.loops) if not each.unrolled), None)
    if outer and loop.over == "recordings" and outer.over != "folds":
        for name, value in list(run.scope.names.items()):
            if type(value) is Table and value.is_read and any(grain.loop is loop for grain in value.grain):
                run.bind(run.scope.names, name, value.one(Grain("recordings", outer)))


def run_while(run: Interpreter, node: tree.While) -> Exit:
    outer_arms = run.arms
    with run.loop() as loop:
        _forget_constants(run, node.body, loop)
        if decide(run, node.test).verdict is not False:
            _run_pass(run, node.body)
    run.arms = outer_arms
    return run.execute(node.otherwise)


def _pass_over(run: Interpreter, node: tree.For, iterable: Value, loop: Loop) -> Exit:
    run.node = node.iterable
    values = iterate(run, iterable, loop)
    if not loop.unrolled:
        _forget_constants(run, node.body, loop)
    outer_arms = run.arms
    for value in values:
        run.node = node.iterable
        targets.assign(run, node.target, value)
        leaves = _run_pass(run, node.body)
        run.arms = outer_arms
        if leaves not in (None, "continue") and (loop.unrolled or leaves == "break"):
            return leaves
    return None


def _run_pass(run: Interpreter, body: list[tree.Statement]) -> Exit:
    outer, run.jumped = run.jumped, []
    try:
        leaves = run.execute(body)
        for name, value in run.jumped:
            run.bind(run.scope.names, name, join([*filter(None, [run.scope.names.get(name)]), value]))
        return leaves
    finally:
        run.jumped = outer


def _forget_constants(run: Interpreter, body: list[tree.Statement], loop: Loop) -> None:
    """A variable that the body assigns holds its first value in the first iteration only."""
    for target, increment in assignments(body):
        if type(target) is tree.Name and (value := run.scope.names.get(target.name)):
            if increment and (type(value) is Number or number_of(value) is not None):
                run.bind(run.scope.names, target.name, Number(_running_total(run, increment, loop), value.own))
            elif type(value) is Const:
                run.bind(run.scope.names, target.name, value.widened())


def _running_total(run: Interpreter, increment: tree.Expression, loop: Loop) -> Amount:
    """A variable that grows by a fixed step counts the iterations."""
    if loop.stride != ONE or not is_idle(run, increment):
        return Amount.unknown()
    step = run.evaluate(increment)
    return Amount.unknown(loop).times(amount_of(run, step))


def comprehend(run: Interpreter, node: tree.Comprehension) -> Value:
    first = node.clauses[0]
    iterable = run.evaluate(first.iterable)
    outer = run.scope
    run.scope = Scope(outer.module, outer, run.serial)
    try:
        is_target = type(node.element) is tree.Name and node.element.name == getattr(first.target, "name", None)
        keeps_names = is_target and not node.key and len(node.clauses) == 1
        if isinstance(iterable, Data) and iterable.form == "frame" and keeps_names and not iterable.grain:
            iterable = run.attribute(iterable, "columns")
        if type(iterable) is Labels and keeps_names:
            return _filtered_labels(run, iterable, first)
        if keeps_names and (positions := _filtered_positions(run, iterable, first)):
            return positions
        result = Mapping() if node.key else Items([])
        if isinstance(result, Items):
            result.born = run.serial
        _collect(run, node, 0, iterable, result, True)
        return result
    finally:
        run.scope = outer


def _collect(
    run: Interpreter, node: tree.Comprehension, depth: int, iterable: Value, result: Items | Mapping, exact: bool
) -> None:
    clause = node.clauses[depth]
    result.own |= frozenset(m for m in iterable.own if type(m) is Figure or (type(m) is Clue and m.kind == "history"))
    with run.loop() as loop:
        for value in iterate(run, iterable, loop):
            run.spend()
            targets.assign(run, clause.target, value)
            verdict, undecided = _passes(run, clause)
            result.own |= NO_MARKS.union(*[by_row.decisive(run, each.marks) for each in undecided])
            certain = exact and loop.unrolled and verdict is True
            result.exact = result.exact and (certain or (verdict is False and loop.unrolled))
            if verdict is False:
                continue
            if depth + 1 < len(node.clauses):
                _collect(run, node, depth + 1, run.evaluate(node.clauses[depth + 1].iterable), result, certain)
            elif isinstance(result, Items):
                result.items.append(collecting.filtered(run, run.evaluate(node.element), undecided))
                row = None if result.exact else collecting.row_at(run, result.born)
                result.row = row and as_data(run, collecting.filtered(run, row, undecided))
            elif node.key:
                containers.put(run, result, run.evaluate(node.key), run.evaluate(node.element))


def _passes(run: Interpreter, clause: tree.Clause) -> tuple[bool | None, list[Condition]]:
    """Whether the current element passes, and the conditions that could not be decided."""
    undecided = []
    for test in clause.conditions:
        condition = decide(run, test)
        if condition.verdict is False:
            return False, []
        undecided += [condition] if condition.verdict is None else []
    return None if undecided else True, undecided


def _learned_by(conditions: list[Condition]) -> Marks:
    return NO_MARKS.union(*[learned(condition.marks) for condition in conditions])


def _filtered_labels(run: Interpreter, labels: Labels, clause: tree.Clause) -> Labels:
    """`[c for c in table.columns if ...]`: try the test on each name that we know, and on an unknown one."""
    rejected, certain, marks = [], True, NO_MARKS
    for name in labels.names:
        run.spend()
        targets.assign(run, clause.target, Const(name))
        verdict, tested = _passes(run, clause)
        certain, marks = certain and verdict is not None, marks | _learned_by(tested)
        if verdict is False:
            rejected.append(name)
    if labels.is_open:
        targets.assign(run, clause.target, Rowless())
        marks |= _learned_by(_passes(run, clause)[1])
    return labels.without(rejected, certain, marks)


def _filtered_positions(run: Interpreter, positions: Value, clause: tree.Clause) -> Value | None:
    """`[i for i in positions if i % 5 != k]`: arithmetic on one position means the same on all of them at once."""
    if isinstance(positions, Data) and positions.form == "index" and not clause.conditions:
        return positions.derive(is_list=True, span=positions.span)
    test = clause.conditions[0] if len(clause.conditions) == 1 else None
    if not isinstance(positions, Data) or positions.form != "index" or type(test) is not tree.Compare:
        return None
    if not isinstance(test.left.left if type(test.left) is tree.Binary else test.left, tree.Name):
        return None
    if test.operator == "not in":
        others = run.evaluate(test.right)
        is_positions = isinstance(others, Data) and others.form == "index" and others.rows and positions.rows
        return (
            run.libraries.without_rows(run, positions, others).derive(is_list=True)
            if is_positions and type(test.left) is tree.Name
            else None
        )
    targets.assign(run, clause.target, positions)
    mask = run.evaluate(test)
    if not isinstance(mask, Data) or not mask.condition or mask.form != "index" or mask.influences():
        return None
    kept = run.libraries.get_item(run, positions, mask)
    return kept.derive(is_list=True) if isinstance(kept, Data) else None

"""`fit_transform` on held-out rows becomes `transform`, by the object that was fitted on the training rows."""

from __future__ import annotations

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.history import histories
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.learners import Learner, learner, method_call, require_any_width
from leakcheck.fixes.ranges import require_bounds_unneeded
from leakcheck.fixes.shapes import assigned_name, called, root
from leakcheck.fixes.spelling import spelled
from leakcheck.record.events import Step
from leakcheck.record.provenance import Marks, Origin
from leakcheck.syntax import tree

_ONLY_READS = ("transform", "inverse_transform", "get_feature_names", "get_feature_names_out", "get_support")


def rewrite(code: Code, leak: Leak) -> list[Edit]:
    require(len(leak.nodes) == 1, "the line has several steps")
    again = learner(code, leak.nodes[0])
    if again.width_varies(code):
        require_any_width(code, leak)
    beside = _beside(code, again)
    first = learner(code, beside or _training_step(code, leak).at.site.node)
    bindings = code.bindings
    require(beside or bindings.precedes(first.call, again.call), "the training rows may not have been fitted yet")
    require(_settings(code, first) == _settings(code, again), "the two objects differ")
    require(_picked_columns(code, first) == _picked_columns(code, again), "the two tables have different columns")
    require(not _is_narrowed_later(code, first), "the training table has more columns")
    require_bounds_unneeded(code, again, leak)
    edits: list[Edit] = []
    fitted = _fitted_object(code, first, again, edits)
    is_same_object = isinstance(again.owner, tree.Name) and again.owner.name == fitted
    if isinstance(again.owner, tree.Name) and not is_same_object:
        require(not bindings.uses_since(again.owner), "the second object is used later")
    statement = bindings.statement(again.call)
    if again.transforms:
        if is_same_object and not again.target:
            return [code.rename_method(again.call, "transform")]
        return [*edits, code.replace(again.call, f"{fitted}.transform({code.text(again.data)})")]
    is_whole = isinstance(statement, tree.Evaluate | tree.Assign) and statement.value is again.call
    if is_whole and is_same_object and (isinstance(statement, tree.Evaluate) or assigned_name(statement) == fitted):
        return [code.remove(statement)]
    require(again.method == "fit", "it returns nothing")
    if not method_call(code, again.call):
        alias = assigned_name(statement) if is_whole else None
        uses = bindings.uses(alias, statement) if alias else []
        require(uses and all(called(method_call(code, use)) in _ONLY_READS for use in uses), "it may be fitted again")
        for use in uses:
            _require_no_refit(code, first, again, use)
    return [*edits, code.replace(again.call, fitted)]


def _steps(marks: Marks) -> set[Step]:
    return {mark.step for mark in marks if isinstance(mark, Origin) and mark.step}


def _training_step(code: Code, leak: Leak) -> Step:
    """The one step of the same kind that shaped the model's training features."""
    names = {step.name for step in leak.steps}
    found: dict[tree.Node, Step] = {}
    for evaluation in leak.evaluations:
        unmatched = _steps(evaluation.fit.inputs) - _steps(evaluation.prediction.inputs)
        found |= {step.at.site.node: step for step in unmatched if step.name in names}
    own = [step for step in found.values() if step.at.site.module is code.module]
    if len(own) > 1:
        # One for each group of columns.
        wanted = _picked_columns(code, learner(code, leak.nodes[0]))
        own = [step for step in own if wanted and _picked_columns(code, learner(code, step.at.site.node)) == wanted]
    require(len(own) == 1, "no single step prepared the training rows")
    for evaluation in leak.evaluations:
        labels = _steps(evaluation.score.labels) if evaluation.score else set()
        takes_target = own[0] in _steps(evaluation.fit.target)
        require(not takes_target or labels.intersection(leak.steps), "only the training table held the target")
    return own[0]


def _beside(code: Code, again: Learner) -> tree.Node | None:
    """The first half of `train, test = scaler.fit_transform(train), scaler.fit_transform(test)`."""
    match code.bindings.parents[again.call]:
        case tree.Display(items=[tree.Call() as first, second]) if second is again.call:
            ours, theirs = (code.tables.values(each) for each in (learner(code, first).data, again.data))
            is_pair = ours and theirs and histories(code).can_stand_for(ours[0], theirs[0], None)
            return first if is_pair and code.text(first.function) == code.text(again.call.function) else None
    return None


def _settings(code: Code, step: Learner) -> str:
    return spelled(code.module, step.constructor).partition("(")[2] if step.constructor else ""


def _picked_columns(code: Code, step: Learner) -> str:
    """Of a result that is written into part of a table."""
    statement = code.bindings.statement(step.call)
    target = statement.targets[0] if isinstance(statement, tree.Assign) else None
    return spelled(code.module, step.data, root(step.data)) if isinstance(target, tree.Subscript) else ""


def _is_narrowed_later(code: Code, step: Learner) -> bool:
    statement = code.bindings.statement(step.call)
    name = assigned_name(statement)
    for use in code.bindings.uses(name, statement) if name else ():
        parent = code.bindings.parents[use]
        is_stored = isinstance(code.bindings.statement(use), tree.Assign)
        is_cut = isinstance(parent, tree.Subscript) and isinstance(parent.index, tree.Display)
        if is_stored and (is_cut or called(method_call(code, use)) == "drop"):
            return True
    return False


def _fitted_object(code: Code, first: Learner, again: Learner, edits: list[Edit]) -> str:
    """A name that still holds the first fit when the second would have run."""
    bindings = code.bindings
    statement = bindings.statement(first.call)
    if not isinstance(first.owner, tree.Name):
        return _named(code, first, edits)
    name = first.owner.name
    _require_no_refit(code, first, again, again.call)
    holders = bindings.reaching(name, again.call)
    if holders == bindings.reaching(name, first.call) or (first.method == "fit" and holders == [statement]):
        return name
    if statement in holders:
        raise UnsafeError("the name no longer holds the object")
    kept = code.fresh(f"training_{name}", first.call)
    edits.append(code.after(statement, f"{kept} = {name}"))
    return kept


def _require_no_refit(code: Code, first: Learner, again: Learner, until: tree.Node) -> None:
    bindings = code.bindings
    end, scope = bindings.number(until), bindings.scope(first.call)
    loops = [loop for loop in bindings.loops(until) if loop not in bindings.loops(first.call)]
    for use in bindings.uses_since(first.owner) if isinstance(first.owner, tree.Name) else ():
        place = bindings.place(use)
        is_between = place.number <= end or any(loop in loops for loop in bindings.loops(use))
        if use is not again.owner and (is_between or place.scope is not scope):
            is_attribute = isinstance(bindings.parents[use], tree.Attribute)
            require(is_attribute and called(method_call(code, use)) in ("", *_ONLY_READS), "it may be fitted again")


def _named(code: Code, first: Learner, edits: list[Edit]) -> str:
    statement = code.bindings.statement(first.call)
    require(
        not any(isinstance(each, tree.Comprehension | tree.Function) for each in code.bindings.ancestors(first.call)),
        "it runs many times",
    )
    name = code.fresh(first.wanted_name(code), first.call)
    edits.append(code.before(statement, f"{name} = {first.spelled(code, edits)}"))
    if first.owner:
        edits.append(code.replace(first.owner, name))
    else:
        edits.append(code.replace(first.call.function, f"{name}.fit_transform"))
    return name

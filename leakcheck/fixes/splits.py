"""The splits that hold a leak's rows out."""

from __future__ import annotations

from leakcheck.fixes.bindings import Scope
from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import OtherSplitError, UnsafeError
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.shapes import called, is_spread
from leakcheck.record.rows import Cut
from leakcheck.syntax import tree


def step_scopes(code: Code, leak: Leak) -> set[Scope]:
    """Those of the steps, and of the calls that lead to them."""
    return {code.bindings.scope(node) for step in leak.steps for node in code.leading_to(step.at.site)}


def cuts(code: Code, leak: Leak) -> list[Cut]:
    """Those made in the leak's own file and scope, earliest first."""
    found = {side.cut for each in leak.evaluations for side in each.fit.rows.sides() | each.rows.sides()}
    seen = {side.cut for step in leak.steps for side in step.rows.sides()}
    scopes = step_scopes(code, leak)
    own = (cut for cut in found - seen if cut.at.site.module is code.module)
    near = (cut for cut in own if code.bindings.scope(cut.at.site.node) in scopes)
    return sorted(near, key=lambda cut: cut.at.serial)


def hold_outs(code: Code, leak: Leak) -> tuple[list[tree.Call], Cut]:
    """Every `train_test_split` with the settings of the first that holds the rows out, and so may deal them alike."""
    for cut in cuts(code, leak):
        if settings := _settings(code, cut.at.site.node):
            scope = code.bindings.scope(cut.at.site.node)
            alike = [
                call for call in code.calls if called(call) == "train_test_split" and _settings(code, call) == settings
            ]
            return [call for call in alike if code.bindings.scope(call) is scope], cut
    raise OtherSplitError("the rows are not held out by a plain `train_test_split` in the same function")


def next_hold_out(code: Code, leak: Leak) -> tuple[tree.Call, Cut]:
    """The first after the step, of those whose held-out part is used."""
    calls, cut = hold_outs(code, leak)
    scope = code.bindings.scope(cut.at.site.node)
    places = map(code.bindings.place, (leak.nodes[0], cut.at.site.node))
    start = max(place.number for place in places if place.scope is scope)
    for call in calls:
        if code.bindings.number(call) >= start and not _discards_a_part(code, call):
            return call, cut
    raise UnsafeError("the split comes first")


def parts_of(code: Code, split: tree.Call) -> dict[tree.Expression, tuple[str, str]]:
    """The names of each table's training and test parts."""
    match code.bindings.statement(split):
        case tree.Assign(targets=[tree.Display(items=items)], value=value) if value is split:
            names = [each.name for each in items if isinstance(each, tree.Name)]
            if len(set(names)) == len(items) == 2 * len(split.arguments):
                return dict(zip(split.arguments, zip(names[::2], names[1::2], strict=True), strict=True))
    raise UnsafeError("the split's parts have no names")


def _discards_a_part(code: Code, call: tree.Call) -> bool:
    match code.bindings.statement(call):
        case tree.Assign(targets=[tree.Display(items=[_, tree.Name(name=name), *_])]):
            return name in ("_", "held_out") and not code.bindings.loads(name)
    return False


def _settings(code: Code, call: tree.Node) -> set[str | None]:
    """Empty unless it is a plain `train_test_split`. `stratify` may be spelled in many ways."""
    if not isinstance(call, tree.Call) or not code.is_library_call(call, "sklearn", "train_test_split"):
        return set()
    if is_spread(call) or not call.arguments:
        return set()
    return {None, *(key if key == "stratify" else f"{key}={code.text(value)}" for key, value in call.keywords)}

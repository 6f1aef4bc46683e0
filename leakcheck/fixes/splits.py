"""The `train_test_split` that holds a leak's rows out."""

from __future__ import annotations

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import UnsafeError
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.shapes import is_spread
from leakcheck.flow.rows import Cut
from leakcheck.syntax import tree


def cuts(code: Code, leak: Leak) -> list[Cut]:
    """Those made in the leak's own file and scope, earliest first."""
    found = {side.cut for each in leak.evaluations for side in each.fit.rows.sides() | each.rows.sides()}
    seen = {side.cut for step in leak.steps for side in step.rows.sides()}
    scope = code.bindings.place(leak.nodes[0]).scope
    own = (cut for cut in found - seen if cut.at.site.module is code.module)
    return sorted((cut for cut in own if code.bindings.place(cut.at.site.node).scope is scope), key=_serial)


def hold_out(code: Code, leak: Leak) -> tuple[tree.Call, Cut]:
    for cut in cuts(code, leak):
        call = cut.at.site.node
        if isinstance(call, tree.Call) and code.is_library_call(call, "sklearn", "train_test_split"):
            if is_spread(call) or not call.arguments:
                break
            return call, cut
    raise UnsafeError("no plain train_test_split holds the rows out")


def _serial(cut: Cut) -> int:
    return cut.at.serial

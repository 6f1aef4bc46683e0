"""A step stays where it is, and learns from only the rows that the split keeps for training.

Every table keeps its name, rows and type, so this suits a step whose result has many uses.
"""

from __future__ import annotations

from collections.abc import Iterable

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.learners import only_learner
from leakcheck.fixes.ranges import require_bounds_unneeded
from leakcheck.fixes.reuse import is_table, require_reusable_input
from leakcheck.fixes.statistics import statistic
from leakcheck.fixes.training_rows import training_rows
from leakcheck.record.derivations import Columns
from leakcheck.syntax import tree


def of_learner(code: Code, leak: Leak) -> list[Edit]:
    step = only_learner(code, leak)
    is_applied = step.method in ("fit_transform", "scale")
    kinds = {each.kind for each in leak.steps}
    # An encoder's `fit_transform` is not `fit` and then `transform`; a model's fit may be there for its own score.
    require("model" not in kinds or leak.key.code == "LC101", "it is a model")
    require("encoder" not in kinds or not is_applied, "it encodes its own rows differently")
    require_reusable_input(code, step)
    require_bounds_unneeded(code, step, leak)
    edits: list[Edit] = []
    tables = [step.data, *([step.target] if step.target else [])]
    names = training_rows(code, leak, tables, edits)
    if not is_applied:
        return [*edits, *(code.replace(table, name) for table, name in zip(tables, names, strict=True))]
    fitted = f"fit({', '.join(names)}).transform"
    if not step.owner:
        scaler = step.spelled(code, edits)
        return [*edits, code.replace(step.call.function, f"{scaler}.{fitted}")]
    unwanted = [code.remove_argument(step.call, step.target)] if step.target else []
    return [*edits, code.rename_method(step.call, fitted), *unwanted]


def of_statistic(code: Code, leak: Leak) -> list[Edit]:
    found = [statistic(code, leak, node) for node in leak.nodes]
    table = found[0].table
    require(all(each.table.name == table.name for each in found), "the line reads several tables")
    require(not any(each.spell for each in found), "it is more than a summary")
    require(not any(each.cut and each.cut.kind == "folds" for each in leak.evaluations), "each fold needs its own")
    require(is_table(code, table), "it may be a dictionary of tables")
    edits: list[Edit] = []
    [name] = training_rows(code, leak, [table], edits, _union(each.columns_read(code) for each in found))
    return [*edits, *(code.replace(place, name) for each in found for place in each.places)]


def of_z_scores(code: Code, leak: Leak) -> list[Edit]:
    """`table.apply(zscore)`, which only a frame has."""
    match code.bindings.statement(leak.nodes[0]):
        case tree.Assign(
            value=tree.Call(
                function=tree.Attribute(name="apply", owner=tree.Name() as table), arguments=[function], keywords=[]
            ) as call
        ) if code.qualified(function) == "scipy.stats.zscore":
            edits: list[Edit] = []
            [name] = training_rows(code, leak, [table], edits)
            return [*edits, code.replace(call, f"({table.name} - {name}.mean()) / {name}.std(ddof=0)")]
    raise UnsafeError("it is not a frame's z-scores")


def _union(columns: Iterable[Columns]) -> Columns:
    found = list(columns)
    return frozenset().union(*filter(None, found)) if all(found) else None

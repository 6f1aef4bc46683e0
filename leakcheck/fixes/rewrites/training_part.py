"""A step stays where it is, and learns from the training part of a split that deals the rows as the later one does.

Every table keeps its name, shape and columns, so this suits a step whose result has many uses.
"""

from __future__ import annotations

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.learners import only_learner
from leakcheck.fixes.shapes import argument, assigned_name, constant, mentions, root
from leakcheck.fixes.splits import hold_out
from leakcheck.fixes.statistics import Statistic, statistic
from leakcheck.flow.rows import Cut
from leakcheck.syntax import tree

_COMMENT = "# The same settings as the split below, and so the same training rows."


def of_learner(code: Code, leak: Leak) -> list[Edit]:
    step = only_learner(code, leak)
    is_applied = step.method in ("fit_transform", "scale")
    kinds = {each.kind for each in leak.steps}
    # An encoder's `fit_transform` is not `fit` and then `transform`; a model's fit may be there for its own score.
    require("model" not in kinds or leak.key.code == "LC101", "it is a model")
    require("encoder" not in kinds or not is_applied, "it encodes its own rows differently")
    edits: list[Edit] = []
    tables = [step.data, *([step.target] if step.target else [])]
    names = [_name(code, table, step.call) for table in tables]
    if len(set(names)) < len(names):
        names[1] = code.fresh("y_training", step.call)
    call = _same_split(code, leak, step.call, tables, edits)
    edits.append(_taken(code, step.call, names, call))
    if not is_applied:
        return [*edits, *(code.replace(table, name) for table, name in zip(tables, names, strict=True))]
    fitted = f"fit({', '.join(names)}).transform"
    if not step.owner:
        scaler = step.spelled(code, edits)
        return [*edits, code.replace(step.call.function, f"{scaler}.{fitted}")]
    unwanted = [code.remove_argument(step.call, step.target)] if step.target else []
    return [*edits, code.rename_method(step.call, fitted), *unwanted]


def of_statistic(code: Code, leak: Leak) -> list[Edit]:
    found = [statistic(code, node) for node in leak.nodes]
    table = found[0].table
    require(all(each.table.name == table.name for each in found), "the line reads several tables")
    edits: list[Edit] = []
    call = _same_split(code, leak, table, [table], edits)
    name = _already_taken(code, found, call)
    if not name:
        name = _name(code, table, table)
        edits.append(_taken(code, table, [name], call))
    return [*edits, *(code.replace(place, name) for each in found for place in each.places)]


def _name(code: Code, table: tree.Expression, step: tree.Node) -> str:
    whole = table if isinstance(table, tree.Name) else None
    return code.fresh(f"{whole.name}_training" if whole else "training_rows", step)


def _taken(code: Code, step: tree.Node, names: list[str], call: str) -> Edit:
    rest = code.fresh("held_out", "unused") if code.bindings.loads("_") else "_"
    targets = ", ".join(f"{name}, {rest}" for name in names)
    return code.before(code.bindings.statement(step), _COMMENT, f"{targets} = {call}")


def _already_taken(code: Code, found: list[Statistic], call: str) -> str | None:
    """The training part that an earlier line took, if the columns that are read have not changed since."""
    statement = code.bindings.statement(found[0].call)
    for earlier in reversed(code.bindings.places):
        match earlier:
            case tree.Assign(targets=[tree.Display(items=[tree.Name(name=name), _])], value=tree.Call() as value):
                if code.bindings.reaching(name, statement) != [earlier] or code.text(value) != call:
                    continue
                swap = {found[0].table.name: name}
                versions = [
                    (code.lineage.version(part), code.lineage.version(part, swap=swap))
                    for each in found
                    for part in each.selections(code)
                ]
                is_same = code.lineage.version(value.arguments[0]).rows == code.lineage.version(found[0].table).rows
                is_same = is_same and all(a.changes == b.changes and a.origin == b.origin[:-1] for a, b in versions)
                if is_same and code.bindings.precedes(earlier, statement):
                    return name
    return None


def _same_split(code: Code, leak: Leak, step: tree.Node, tables: list[tree.Expression], edits: list[Edit]) -> str:
    split, cut = hold_out(code, leak)
    bindings, lineage = code.bindings, code.lineage
    statement = bindings.statement(step)
    require(isinstance(statement, tree.Assign | tree.AugmentedAssign | tree.Evaluate), "it is in a header")
    require(bindings.place(step).number < bindings.place(split).number, "the split comes first")
    require(not any(bindings.binder(name) for table in tables for name in mentions(table)), "it runs many times")
    rows = {lineage.version(table, time).rows for table in tables for time in lineage.times(step)}
    split_rows = {lineage.version(table).rows for table in split.arguments}
    require(lineage.version(tables[0]).rows in split_rows and rows <= split_rows, "other rows are split")
    require(len(lineage.times(step)) == 1, "it runs on several tables")
    settings = [f"{key}={_earlier(code, value, statement)}" for key, value in split.keywords]
    if not _repeats(code, split):
        require(not argument(split, None, "random_state"), "the seed may not be a number")
        require(_runs_once(code, split, cut), "a seed would make its repeats alike")
        edits.append(code.set_keyword(split, "random_state", "0"))
        settings.append("random_state=0")
    module, _, name = code.qualified(split.function).rpartition(".")
    function = code.text(split.function)
    if not code.means_the_same(split.function, statement):
        function = code.imported(module, name, step, edits)
    return f"{function}({', '.join([*map(code.text, tables), *settings])})"


def _repeats(code: Code, split: tree.Call) -> bool:
    seed = argument(split, None, "random_state")
    is_seeded = seed is not None and isinstance(constant(code.bindings.value(seed)), int)
    return is_seeded or constant(argument(split, None, "shuffle")) is False


def _runs_once(code: Code, split: tree.Call, cut: Cut) -> bool:
    scope = code.bindings.place(split).scope
    is_called_once = isinstance(scope, tree.FunctionDef) and len(code.bindings.loads(scope.function.name)) == 1
    return not cut.at.loops and not code.bindings.loops(split) and (scope is None or is_called_once)


def _earlier(code: Code, node: tree.Expression, statement: tree.Statement) -> str:
    """Code that gives an expression's value at an earlier statement."""
    if code.means_the_same(node, statement):
        return code.text(node)
    name = root(node)
    match code.bindings.reaching(name.name, node) if name else []:
        case [tree.Assign(value=value) as definition] if name and assigned_name(definition):
            is_later = code.bindings.place(definition).number > code.bindings.place(statement).number
            is_pure = not isinstance(value, tree.Call) and code.lineage.is_intact(name, definition)
            if is_later and is_pure and node is name:
                return _earlier(code, value, statement)
    raise UnsafeError("a setting of the split is not known yet")

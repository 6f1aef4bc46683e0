"""A step that learns and applies in one expression, taken apart so that the two can be given different rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.learners import Learner, fitted_on, learner, require_any_width, transforms_target
from leakcheck.fixes.ranges import require_bounds_unneeded
from leakcheck.fixes.reuse import require_reusable_input
from leakcheck.fixes.shapes import constant, mentions, receiver
from leakcheck.fixes.statistics import quoted, statistic
from leakcheck.fixes.target_means import by_class, target_mean
from leakcheck.fixes.undivided import Undivided
from leakcheck.syntax import tree

Writer = Callable[[tree.Expression], str]
"""Gives an expression's code, with some of its tables replaced."""


class Figure(NamedTuple):
    """An expression whose value is what was learned."""

    node: tree.Expression
    name: str
    source: tree.Expression
    """What is learned from."""
    suffix: str = ""
    fills: str = ""
    """The column of the source, as a subscript, where the expression also fills its gaps."""

    def learned(self, training: Writer) -> str:
        return training(self.source) + self.suffix

    def applied(self, learned: str, rows: Writer) -> str:
        return f"{rows(self.source)}{self.fills}.fillna({learned})" if self.fills else learned

    @property
    def sources(self) -> list[tree.Expression]:
        return [self.source]


class Fitting(NamedTuple):
    """An object that is fitted on a table, and transforms it."""

    node: tree.Expression
    name: str
    maker: Callable[[list[Edit]], str]
    """The object's name, or its constructor."""
    sources: list[tree.Expression]
    """The table, then any labels."""
    picks: tuple[str, ...] = ("", "")
    """Follows each source, such as `[["city"]]`."""
    suffix: str = ""
    crosses: bool = False
    """`fit_transform` does more than `fit` and `transform`: it encodes each row from the others."""
    gives_pair: bool = False

    def fit(self, training: Writer, method: str = "fit") -> str:
        given = (training(source) + pick for source, pick in zip(self.sources, self.picks, strict=False))
        return f"{method}({', '.join(given)})"

    def transform(self, rows: Writer) -> str:
        return f"transform({rows(self.sources[0])}{self.picks[0]}){self.suffix}"

    def at_once(self, training: Writer) -> str:
        if self.gives_pair:
            return f"{self.fit(training)}.{self.transform(training)}"
        return self.fit(training, "fit_transform") + self.suffix


class Rewritten(NamedTuple):
    """Code that needs the training table itself, and the whole one, side by side."""

    node: tree.Expression
    sources: list[tree.Expression]
    spell: Callable[[str, str], str]


Spot = Figure | Fitting | Rewritten


def spots_of(code: Code, leak: Leak, whole: Undivided, nodes: list[tree.Node]) -> list[Spot]:
    """`nodes` are the steps, or the calls of helpers that take them."""
    if _only_chooses(leak):
        _require_any_columns(code, leak)
    found = {spot.node: spot for spot in (_spot(code, leak, whole, node) for node in nodes)}
    return [spot for node, spot in found.items() if found.keys().isdisjoint(code.bindings.ancestors(node))]


def _spot(code: Code, leak: Leak, whole: Undivided, node: tree.Node) -> Spot:
    if node not in leak.nodes:
        # What refuses a step also does so in a helper.
        inner = [_spot(code, leak, whole, step) for step in leak.nodes]
        is_recast = any(isinstance(each, Rewritten) or each.suffix for each in inner)
        is_edited = any(
            code.tables.written(name, code.bindings.statement(node)) != frozenset()
            for name in mentions(node)
            if name in whole
        )
        require(not is_recast and not is_edited, "the step is in a function that does more than learn")
        return _widest(code, whole, node)
    if fitted_on(code, node) or code.libraries.option(node, "as_class"):
        return _of_learner(code, leak, learner(code, node))
    if zscores := _z_scores(code, node):
        return zscores
    if _only_chooses(leak):
        return _widest(code, whole, node)
    if leak.key.code == "LC102":
        return _of_labels(code, leak, node)
    require(leak.key.code == "LC104", "the step has no way to be applied to other rows")
    found = statistic(code, leak, node)
    if spell := found.spell:
        return Rewritten(found.call, [found.table], spell)
    return Figure(found.call, found.wanted_name(code, found.table.name), found.call)


def _only_chooses(leak: Leak) -> bool:
    """Whether the step picks columns, and leaves their values alone."""
    return leak.key.code == "LC101" or all(mark.chooses for mark in leak.origins())


def _of_learner(code: Code, leak: Leak, step: Learner) -> Spot:
    require(leak.key.code == "LC101" or _only_transforms(code, leak), "it is a model, whose predictions are features")
    require_reusable_input(code, step)
    require_bounds_unneeded(code, step, leak)
    if step.width_varies(code):
        require_any_width(code, leak)
    if not step.transforms:
        return Figure(step.call, step.wanted_name(code), step.call)
    sources = [step.data, *([step.target] if step.target else [])]
    crosses = any(each.kind == "encoder" for each in leak.steps)
    made = Fitting(step.call, step.wanted_name(code), lambda edits: step.spelled(code, edits), sources, crosses=crosses)
    return made._replace(gives_pair=transforms_target(code, step.constructor))


def _only_transforms(code: Code, leak: Leak) -> bool:
    """A model's fit may be there for its own score, and its predictions for its own rows are too good."""
    steps = {step for step in leak.steps if step.kind == "model"}
    calls = code.calls_of("predict") if steps else ()
    predicted = (mark for call in calls for value in code.tables.values(call) for mark in value.marks)
    own = {step.at.site.node for step in steps}
    return not any(fit.at.site.node in own for mark in predicted for fit in getattr(mark, "fits", ()))


def _of_labels(code: Code, leak: Leak, node: tree.Node) -> Spot:
    if filled := by_class(code, leak, node):
        pick = f"[{quoted(filled.column)}]"
        name = f"{filled.column}_{filled.how}".lower()
        return Figure(filled.call, name, filled.table, f"{pick}.{filled.how}()", pick if filled.fills else "")
    mean = target_mean(code, node)

    def maker(edits: list[Edit]) -> str:
        return code.imported("sklearn.preprocessing", "TargetEncoder", node, edits) + '(target_type="continuous")'

    return Fitting(mean.value, "encoder", maker, mean.sources, mean.picks, "[:, 0]", crosses=True)


def _z_scores(code: Code, node: tree.Node) -> Spot | None:
    """`table.apply(zscore)`, which only a frame has."""
    for call in (node, *code.bindings.ancestors(node), getattr(code.bindings.statement(node), "value", None)):
        if isinstance(call, tree.Call) and len(call.arguments) == 1 and not call.keywords:
            table, function = receiver(call), code.qualified(call.arguments[0])
            if (
                code.libraries.role(call) == "apply"
                and isinstance(table, tree.Name)
                and function == "scipy.stats.zscore"
            ):
                formula = "({1} - {0}.mean()) / {0}.std(ddof=0)"
                is_whole = isinstance(code.bindings.parents[call], tree.Statement)
                return Rewritten(call, [table], (formula if is_whole else f"({formula})").format)
    return None


def _widest(code: Code, whole: Undivided, node: tree.Node) -> Figure:
    """The largest expression around a step that is not yet a table again."""
    require(isinstance(node, tree.Expression) and node not in whole, "the step has no way to be applied to other rows")
    for outer in code.bindings.ancestors(node):
        is_method = isinstance(outer, tree.Attribute) and code.bindings.parents[outer] in whole
        is_index = isinstance(outer, tree.Slice) or any(
            isinstance(each, tree.Slice) for each in getattr(outer, "items", ())
        )
        is_part = isinstance(outer, tree.Display) and not isinstance(code.bindings.parents[outer], tree.Call)
        if isinstance(outer, tree.Statement) or outer in whole or is_method or is_index or is_part:
            break
        node = outer
    assert isinstance(node, tree.Expression)
    return Figure(node, "selected", node)


def _require_any_columns(code: Code, leak: Leak) -> None:
    """Other rows may choose other columns, and another number of them."""
    if any(each.kind != "selector" for each in leak.steps):
        require_any_width(code, leak)
    for node in code.bindings.parents:
        if isinstance(node, tree.Subscript) and isinstance(constant(node.index), str):
            for table in code.tables.values(node.owner)[:1]:
                is_chosen = any(mark.chooses for mark in leak.origins(table.marks))
                is_target = any(each.fit.target_name == constant(node.index) for each in leak.evaluations)
                is_open = table.form == "frame" and table.rows and not table.rows.is_kind("groups") and not table.only
                require(
                    is_target or not (is_chosen and is_open and code.tables.values(node)),
                    "later code names a chosen column",
                )

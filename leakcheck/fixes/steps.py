"""A recipe as a step of a pipeline: a library's own where one fits, else a class made of the user's lines."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeGuard

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.learners import Learner, learner, transforms_target
from leakcheck.fixes.lines import Line, stored_by
from leakcheck.fixes.recipes import Recipe
from leakcheck.fixes.resampling import Copying
from leakcheck.fixes.shapes import called, constant, receiver
from leakcheck.fixes.spots import Fitting
from leakcheck.fixes.transformers import Transformer, define, define_transformer, indented
from leakcheck.syntax import tree, walk

_CLASSES = {"LC101": "SelectFeatures", "LC102": "DeriveFeatures"}
_PICKING = (tree.Name, tree.Subscript, tree.Slice, tree.Display, tree.Assign, tree.Constant)
_OTHER_LABELS = "the step and the model are given different labels"


class Step(NamedTuple):
    spell: Callable[[tree.Statement], str]
    """Its code in a given statement."""
    name: str
    given: list[tree.Expression]
    """What takes the place of the features, then of the labels if those change too."""
    learner: Learner | None = None
    """None where the user's lines are written out anew."""
    wraps: bool = False
    """It is a kind of pipeline itself, which is given the model."""
    suffix: str = ""
    """Follows the features."""


class Steps:
    def __init__(self, recipe: Recipe, labels: tree.Expression | None, is_last: bool, edits: list[Edit]) -> None:
        """`is_last` says that the model itself comes next, which does not look for columns by name."""
        self._recipe, self._code, self._edits = recipe, recipe.code, edits
        self._labels, self._is_last = labels, is_last

    def step(self) -> Step:
        recipe = self._recipe
        with suppress(UnsafeError):
            return self._as_written()
        if recipe.resamples:
            return self._copying()
        if encoder := next((spot for spot in recipe.spots if isinstance(spot, Fitting) and spot.suffix), None):
            return self._column_encoder(encoder)
        if recipe.helper:
            return self._transformer(Transformer.of_helper(recipe, recipe.helper, self._labels, self._edits))
        made = Transformer(recipe, self._labels, self._edits)
        with suppress(UnsafeError):
            return self._best_scoring(made)
        return self._transformer(made)

    def _lines(self) -> list[Line]:
        """Without those that only give a table another name."""
        lines = (*self._recipe.lines, self._recipe.ends[0])
        return [line for line in lines if not isinstance(line.value, tree.Name)]

    def _as_written(self) -> Step:
        """The user's own object does in a pipeline all that the lines do."""
        code, recipe = self._code, self._recipe
        require(recipe.steps == recipe.leak.nodes and len(recipe.steps) == 1, "it is in a helper")
        step = learner(code, recipe.steps[0])
        require(not transforms_target(code, step.constructor), "a pipeline would hand on the target's scores too")
        is_written = any(line.edits.keys() - line.fitted for line in recipe.lines)
        require(not is_written and (self._only_transforms(step) or self._only_picks(step)), "its result is reworked")
        if step.target and not recipe.resamples:
            require(self._labels and _is_same(code, step.target, self._labels), _OTHER_LABELS)

        def spell(at: tree.Statement) -> str:
            if not step.owner or code.means_the_same(step.owner, at):
                return step.spelled(code, self._edits)
            require(step.constructor and code.means_the_same(step.constructor, at), "the object cannot be named there")
            return code.text(step.constructor or step.call)

        name = step.owner.name if isinstance(step.owner, tree.Name) else step.wanted_name(code)
        return Step(spell, name, [step.data, *filter(None, [step.target] if recipe.resamples else [])], step)

    def _only_transforms(self, step: Learner) -> bool:
        """`fit_transform`, or `fit` and then `transform` of the same rows, and nothing more.

        Those rows may be taken twice: of the input for the fit, and then of the result.
        """
        code, data, values = self._code, step.data, [line.value for line in self._lines()]
        changes: dict[tree.Expression, str] = {}
        if _takes_positions(last := values[-1], code) and code.tables.is_beside(data, [last]):
            changes = {e: code.text(code.libraries.indexed(e)) for e in walk([data]) if _takes_positions(e, code)}
            values = values[:-1]
        match values:
            case [only] if step.method != "fit":
                return only is step.call and not changes
            case [*fits, tree.Call(arguments=[rows]) as last] if called(last) == "transform":
                is_ours = fits == [step.call] or (not fits and receiver(last) is step.call)
                is_same = code.text(data, changes) == code.text(rows) and code.means_the_same(
                    data, code.bindings.statement(rows)
                )
                return is_ours and is_same
        return False

    def _only_picks(self, step: Learner) -> bool:
        """The columns that a selector marks are picked, which is what its `transform` does."""
        code, (fit, *lines) = self._code, self._lines()
        if fit.value is not step.call or not (self._is_last or code.tables.container(step.data) == "numpy"):
            return False
        nodes = [node for line in lines for node in line.nodes]
        words = {called(node) or getattr(node, "name", "") for node in nodes if not self._is_plain_pick(node)}
        tables = {code.text(table) for line in lines for table in self._recipe.tables_read(line)}
        made = stored_by(self._recipe.lines)
        return bool(words) and words <= {"get_support", "support_"} and tables <= {code.text(step.data), *made}

    def _is_plain_pick(self, node: tree.Node) -> bool:
        if isinstance(node, tree.Slice):
            return not (node.lower or node.upper or node.step)
        is_list = self._code.libraries.option(node, "gives_list") or self._code.libraries.option(
            self._code.bindings.parents.get(node, node), "gives_list"
        )
        return (
            bool(is_list)
            or isinstance(node, _PICKING)
            or self._code.libraries.role(node) in ("labels", "indexer", "sequence")
        )

    def _best_scoring(self, made: Transformer) -> Step:
        """The columns of an array with the highest or the lowest scores."""
        code, recipe = self._code, self._recipe
        *_, last = self._lines()
        match last.value:
            case tree.Subscript(owner=table, index=tree.Display(items=[rows, picked])) if self._is_plain_pick(rows):
                is_input = isinstance(rows, tree.Slice) and code.text(table) == code.text(made.data)
                require(
                    is_input and not made.is_turned and code.tables.container(table) == "numpy" and self._labels,
                    "it is no array",
                )
            case _:
                raise UnsafeError("it does more than pick columns")
        require(
            not isinstance(picked, tree.Name) or code.tables.is_intact(picked, recipe.lines[0].statement),
            "it is edited",
        )
        scores, sign, count = _top(code, code.bindings.value(picked))
        require(code.means_the_same(count, recipe.until) and not any(map(recipe.supplier, [count])), "the count varies")
        name = code.fresh("score_features", "a step")
        self._define(made.scoring(name, scores, sign))

        def spell(at: tree.Statement) -> str:
            selector = code.imported("sklearn.feature_selection", "SelectKBest", at, self._edits)
            return f"{selector}({name}, k={code.text(count)})"

        return Step(spell, "select", [made.data])

    def _transformer(self, made: Transformer) -> Step:
        code, recipe = self._code, self._recipe
        name, at = code.fresh(_CLASSES.get(recipe.leak.key.code, "PrepareFeatures"), "a step"), self._place()
        define_transformer(code, at, name, made.methods(at), self._edits)
        word = "select" if recipe.leak.key.code == "LC101" else "prepare"
        return Step(lambda _: f"{name}()", word, [made.data], suffix=".T" if made.is_turned else "")

    def _copying(self) -> Step:
        """Only imbalanced-learn has a step that may add rows, and the user may not have it."""
        code, recipe = self._code, self._recipe
        require(self._labels, "no labels are copied with the rows")
        given = [end.value for end in recipe.ends[:2] if end.value]
        name = code.fresh("TrainedOnCopies", "a step")
        base = code.imported("sklearn.pipeline", "Pipeline", self._place(), self._edits)
        self._define([f"class {name}({base}):", *indented(Copying(recipe).as_fit(*given))])
        return Step(lambda _: name, "copy", given, wraps=True)

    def _place(self) -> tree.Statement:
        return self._recipe.lines[0].statement if self._recipe.lines else self._recipe.until

    def _define(self, lines: list[str]) -> None:
        self._edits.append(define(self._code, self._place(), lines))

    def _column_encoder(self, spot: Fitting) -> Step:
        """The column holds the categories themselves, until the pipeline encodes them."""
        code, recipe, edits = self._code, self._recipe, self._edits
        statement, end = code.bindings.statement(spot.node), recipe.ends[0].parts[0]
        match statement:
            case tree.Assign(targets=[tree.Subscript(index=tree.Constant() as column)]) if statement.value is spot.node:
                self._require_untouched(statement, column.value)
            case _:
                raise UnsafeError("the means do not fill a column of their own")
        is_named = any(spot.picks[1] == f'["{each.fit.target_name}"]' for each in recipe.leak.evaluations)
        require(self._labels and (is_named or _is_same(code, spot.sources[1], self._labels)), _OTHER_LABELS)
        require(code.tables.form(end) == "frame", "the column's name is lost before the cross-validation")
        maker = code.imported("sklearn.compose", "make_column_transformer", statement, edits)
        names = "" if self._is_last else ', verbose_feature_names_out=False).set_output(transform="pandas"'
        name = code.fresh("encoder", spot.node)
        made = f'{name} = {maker}(({spot.maker(edits)}, [{code.text(column)}]), remainder="passthrough"{names})'
        edits += [
            code.before(statement, "# The categories for now: the pipeline turns them into means within each fold."),
            code.replace(spot.node, code.text(spot.sources[0]) + spot.picks[0][1:-1]),
            code.after(statement, made),
            *recipe.removal(recipe.dead(recipe.replaced)),
        ]
        return Step(lambda _: name, "encoder", [end])

    def _require_untouched(self, statement: tree.Statement, column: object) -> None:
        """Nothing between a column and the pipeline may count on its holding numbers."""
        code, recipe = self._code, self._recipe
        for line in (each for each in (*recipe.lines, recipe.ends[0]) if each.statement is not statement):
            nodes = (node for node in line.nodes if not isinstance(node, tree.Name))
            roles = {each.role for node in nodes for each in code.tables.values(node)}
            only_picks = roles <= {"item", "drop", "copy"} and not line.edits
            is_apart = line.edits and all(line.edits.values()) and column not in map(constant, line.nodes)
            require(only_picks or is_apart, f"{line.quoted()} may work on the encoded column")
        for use in recipe.other_uses():
            roles = set(map(code.libraries.role, code.bindings.ancestors(use)))
            is_glance = roles <= {"", "display", "head", "dimensions", "labels", "length"}
            require(is_glance and code.is_only_shown(use), f"`{use.name}` has other uses")


def _takes_positions(node: tree.Node | None, code: Code) -> TypeGuard[tree.Subscript]:
    return isinstance(node, tree.Subscript) and code.tables.form(node.index) == "index"


def _is_same(code: Code, first: tree.Expression, second: tree.Expression) -> bool:
    """By their code, or as the same rows of one table."""
    picks = [value for each in (first, second) for value in code.tables.values(each) if value.role == "item"]
    if len(picks) == 2 and picks[0].lineup == picks[1].lineup != picks[0].inputs[0].lineup:
        owners = (each.inputs[0] for each in picks)
        return len({each.inputs[0] if each.role == "indexer" else each for each in owners}) == 1
    return code.is_alike(first, second)


def _top(code: Code, node: tree.Expression) -> tuple[tree.Expression, str, tree.Expression]:
    """Of the likes of `np.argsort(scores)[-k:]`: the scores, the sign that makes the best the highest, and `k`."""
    match node:
        case tree.Subscript(
            owner=order, index=tree.Slice(lower=None, upper=tree.Constant() | tree.Name() as count, step=None)
        ):
            lowest = True
        case tree.Subscript(
            owner=order, index=tree.Slice(lower=tree.Unary(operator="-", operand=count), upper=None, step=None)
        ):
            lowest = False
        case _:
            raise UnsafeError("no number of columns is taken")
    if isinstance(order, tree.Subscript) and code.text(order.index) == "::-1":
        order, lowest = order.owner, not lowest
    if not isinstance(order, tree.Call) or not code.libraries.option(order, "gives_positions") or order.keywords:
        raise UnsafeError("the columns are not ranked")
    scores = code.subject(order)
    if not scores or len(order.arguments) != bool(code.qualified(order.function)):
        raise UnsafeError("the columns are not ranked")
    if isinstance(scores, tree.Unary) and scores.operator == "-":
        scores, lowest = scores.operand, not lowest
    # `SelectKBest` takes a list for a pair of scores and p-values.
    made = code.bindings.value(scores)
    is_list = isinstance(made, tree.Display | tree.Comprehension) or code.libraries.role(made) == "sequence"
    require(
        code.tables.values(scores) and not is_list and not code.libraries.option(made, "gives_list"), "it is a list"
    )
    require(not lowest or not isinstance(scores, tree.Binary), "it would need brackets")
    return scores, "-" if lowest else "", count

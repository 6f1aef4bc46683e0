"""A step ahead of cross-validation or a search joins the model in a pipeline, which is given the original rows."""

from __future__ import annotations

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.joining import UNKNOWN_ROWS, Joining, given_to, validations
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.lines import stored_by
from leakcheck.fixes.originals import original
from leakcheck.fixes.portability import require_no_other_edits
from leakcheck.fixes.recipes import Recipe
from leakcheck.fixes.resampling import Copying
from leakcheck.fixes.reuse import require_reusable_input
from leakcheck.fixes.shapes import mentions, root
from leakcheck.fixes.splits import step_scopes
from leakcheck.fixes.steps import Steps
from leakcheck.fixes.training_rows import MOVED
from leakcheck.syntax import tree


def rewrite(code: Code, leak: Leak) -> list[Edit]:
    found = validations(code, leak)
    first = given_to(code, next(iter(found)))[0]
    alike = [call for call in found if code.is_alike(first, given_to(code, call)[0])]
    return _Rewriting(code, leak._replace(evaluations=[each for call in found for each in found[call]]), alike).edits()


class _Rewriting(Joining):
    def __init__(self, code: Code, leak: Leak, calls: list[tree.Call]) -> None:
        edits: list[Edit] = []
        given = [given_to(code, call) for call in calls]
        data, labels, _ = given[0]
        self._resamples = leak.key.code == "LC201"
        ends = [
            each for table, target, _ in given for each in (table, *([target] if self._resamples and target else []))
        ]
        is_global = code.bindings.scope(data) not in step_scopes(code, leak) and code.is_global(data, data)
        self._callers = code.callers(calls[0]) if is_global else []
        """Where the calls are in a function that reads the file's own tables."""
        until = next(iter(self._callers), None)
        self._recipe = recipe = Recipe(
            code, leak._replace(stays_in_range=True), ends, [data, *filter(None, [labels])], until
        )
        for name in (name for end in ends for name in mentions(end) if until):
            made = {tuple(code.bindings.reaching(name.name, each)) for each in self._callers}
            is_left = code.tables.is_unchanged(name, self._callers[0], self._callers[-1])
            require(
                len(made) == 1 and is_left, f"`{name.name}` changes between the calls of the function that reads it"
            )
        require_no_other_edits(recipe)
        is_last = all(code.libraries.role(code.bindings.value(model)) != "pipeline" for _, _, model in given)
        require(
            self._resamples or all(not labels or (target and code.is_alike(labels, target)) for _, target, _ in given),
            "the labels differ",
        )
        super().__init__(code, calls, Steps(recipe, labels, is_last, edits).step(), edits, self._resamples)
        is_lined_up = code.tables.is_beside(self._step.given[0], [data]) or not code.tables.values(self._step.given[0])
        require(self._resamples or recipe.whole.is_turned or is_lined_up, MOVED)
        uses = (code.bindings.parents[use] for use in (recipe.other_uses() if self._resamples else ()))
        require("split" not in map(code.libraries.role, uses), "the copies are split elsewhere too")
        if self._resamples and self._step.learner:
            require_reusable_input(code, self._step.learner)
        self._swaps: dict[tree.Expression, tree.Expression] = {}

    def edits(self) -> list[Edit]:
        recipe = self._recipe
        self._join_all({name.name for line in recipe.lines for name in line.reads})
        if self._step.wraps:
            return [*self._edits, *self._round_the_copies()]
        return [*self._edits, *self._to_originals()] if self._step.given != [recipe.ends[0].value] else self._edits

    def _to_originals(self) -> list[Edit]:
        """Lines stay for what else reads the table or the fitted object, such as a final fit."""
        code, recipe, step = self._code, self._recipe, self._step
        served = [name for node in self._swaps for name in mentions(node)]
        gone, edits = recipe.dead(recipe.lines, [*served, *self._cloned_models()]), list[Edit]()
        for use, given in self._swaps.items():
            at = self._callers[-1] if self._callers and code.callers(use) else code.bindings.statement(use)
            text = original(code, given, at, gone if given in step.given else [], edits)
            require(
                text != code.text(given) or at not in self._callers or code.is_global(given, use),
                "a name means something else there",
            )
            edits.append(code.replace(use, text + (step.suffix if given in step.given else "")))
        if recipe.helper and set(gone).issuperset(recipe.lines):
            edits.append(code.remove(recipe.helper.definition, with_comment=True))
        return [*edits, *recipe.removal(gone, with_comment=not step.learner)]

    def _round_the_copies(self) -> list[Edit]:
        code, recipe = self._code, self._recipe
        gone, edits = recipe.dead(recipe.lines), list[Edit]()
        raw = {text: original(code, table, recipe.until, gone, edits) for text, table in recipe.inputs().items()}
        for use in self._swaps:
            text = Copying(recipe).before(use, raw)
            is_after = all(
                each.statement is recipe.until or code.bindings.precedes(recipe.until, each.statement)
                for each in recipe.ends
            )
            if len(self._calls) > 1 and is_after and isinstance(use, tree.Name) and not text.isidentifier():
                name = code.fresh(f"{use.name}_raw", text)
                edits.append(code.before(recipe.until, f"{name} = {text}"))
                text = name
            edits.append(code.replace(use, text))
        return [*edits, *recipe.removal(gone, with_comment=True)]

    def _cloned_models(self) -> list[tree.Name]:
        """A model that is cross-validated is cloned first, so an earlier fit of it does not matter."""
        made = stored_by(self._recipe.lines)
        models = (given_to(self._code, call)[2] for call in self._calls)
        return [model for model in models if isinstance(model, tree.Name) and model.name not in made]

    def _repeats(self) -> bool:
        return self._recipe.repeats()

    def _take_originals(self, call: tree.Call) -> None:
        data, labels, _ = given_to(self._code, call)
        require(not self._resamples or (labels and self._recipe.supplier(labels)), "the labels are not copied too")
        self._swaps |= zip(filter(None, (data, labels)), self._step.given, strict=False)

    def _untransformed(self, rows: tree.Expression) -> None:
        code, data = self._code, given_to(self._code, self._calls[0])[0]
        value, ours = code.bindings.value(rows), code.bindings.value(data)
        if code.is_alike(data, rows):
            self._swaps[rows] = self._step.given[0]
            return
        require(
            (isinstance(rows, tree.Name) and code.tables.is_intact(rows, code.bindings.statement(value)))
            or rows is value,
            "the table is edited",
        )
        match value, ours:
            case tree.Call(function=tree.Attribute(name="transform", owner=tree.Name() as owner), arguments=[given]), _:
                require(self._is_same_fit(owner), "another fit transformed the rows that the search predicts")
            case tree.Subscript(), tree.Subscript(index=picked) if (name := root(value)) and (table := root(ours)):
                # The same columns of another table.
                given = name
                is_same = code.text(value, {name: table.name}) == code.text(ours) and all(
                    each.name != table.name and code.means_the_same(each, code.bindings.statement(value))
                    for each in mentions(picked)
                )
                require(is_same and table.name == code.text(self._step.given[0]), UNKNOWN_ROWS)
            case _:
                raise UnsafeError(UNKNOWN_ROWS)
        self._swaps[rows] = given

    def _is_same_fit(self, owner: tree.Name) -> bool:
        bindings, step = self._code.bindings, self._step.learner
        if step and bindings.value(owner) is step.call:
            return True
        if not step or not isinstance(step.owner, tree.Name) or owner not in (later := bindings.uses_since(step.owner)):
            return False
        return not any(getattr(bindings.parents[use], "name", "fit").startswith("fit") for use in later)

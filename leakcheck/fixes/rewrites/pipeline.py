"""A step ahead of cross-validation or a search joins the model in a pipeline, which is given the original rows."""

from __future__ import annotations

from contextlib import suppress

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.learners import RESAMPLING, Learner, Output, only_learner, other_uses, output, transforms_target
from leakcheck.fixes.originals import original
from leakcheck.fixes.ranges import require_bounds_unneeded
from leakcheck.fixes.reuse import require_reusable_input, suits_any_rows
from leakcheck.fixes.searches import PREFIX, Search, prefixed
from leakcheck.fixes.shapes import argument, called, is_spread, mentions
from leakcheck.syntax import tree

_VALIDATORS = (
    "cross_val_score",
    "cross_validate",
    "cross_val_predict",
    "learning_curve",
    "validation_curve",
    "permutation_test_score",
)


def rewrite(code: Code, leak: Leak) -> list[Edit]:
    step = only_learner(code, leak)
    require_reusable_input(code, step)
    require(not transforms_target(code, step.constructor), "a pipeline would hand on the target's scores too")
    made = output(code, step)
    require(not made.suffix, "the model may need dense rows")
    uses = [use for name in made.names for use in code.bindings.uses(name, made.statement)]
    calls = [call for use in uses if use.name == made.names[0] and (call := _validation(code, use))]
    require(calls, "the result is not cross-validated as it is")
    require_bounds_unneeded(code, step, leak._replace(steps=[]))
    with suppress(UnsafeError):
        return _Rewriting(code, step, made, stays=False).edits_for(calls, uses)
    # The line stays for what else reads the table or the fitted object, such as a final fit.
    return _Rewriting(code, step, made, stays=True).edits_for(calls, uses)


def _validation(code: Code, use: tree.Name) -> tree.Call | None:
    call = code.bindings.parents[use]
    if not isinstance(call, tree.Call):
        return None
    if code.is_library_call(call, "sklearn", *_VALIDATORS):
        return call if argument(call, 1, "X") is use else None
    return call if argument(call, 0, "X") is use and Search.fitted_by(code, call) else None


class _Rewriting:
    def __init__(self, code: Code, step: Learner, made: Output, stays: bool) -> None:
        self._code, self._step, self._made, self._stays = code, step, made, stays
        self._resamples = step.method in RESAMPLING
        self._edits: list[Edit] = []
        self._replaced: set[tree.Expression] = set()

    def edits_for(self, calls: list[tree.Call], uses: list[tree.Name]) -> list[Edit]:
        code, made = self._code, self._made
        for call in calls:
            require(not is_spread(call), "its arguments are not known")
            names = (each.name for each in mentions(self._step.call))
            require(not any(code.bindings.binder(call, name) for name in names), "a name means something else there")
            if search := Search.fitted_by(code, call):
                self._search(search)
            else:
                self._validator(call)
        if self._stays:
            return self._edits
        require(not other_uses(code, self._step, made), "the object has other uses")
        require(self._replaced.issuperset(uses), "the result has other uses")
        return [*self._edits, *(code.remove(each) for each in (made.fit, made.statement) if each)]

    def _validator(self, call: tree.Call) -> None:
        code, model = self._code, argument(call, 0, "estimator")
        assert model is not None
        require(not argument(call, None, "params", "fit_params", "return_estimator"), "it addresses the model itself")
        is_by_row = called(call) in ("cross_val_predict", "learning_curve") or argument(call, None, "groups")
        require(not (self._resamples and is_by_row), "it depends on the number of rows")
        self._require_plain_scoring(call)
        self._take_originals(call, argument(call, 1, "X"), argument(call, 2, "y"))
        if called(call) != "validation_curve":
            self._wrap(model, named=False)
        elif self._wrap(model, named=True):
            self._edits.append(prefixed(code, argument(call, 3, "param_name")))

    def _search(self, search: Search) -> None:
        call = search.fit
        require(len(call.arguments) + len(call.keywords) <= 2 + bool(argument(call, None, "groups")), "it has weights")
        require(not (self._resamples and argument(call, None, "groups")), "it depends on the number of rows")
        self._require_plain_scoring(search.constructor)
        self._take_originals(call, argument(call, 0, "X"), argument(call, 1, "y"))
        is_new = self._wrap(search.model, named=True)
        self._edits += search.adapted(self._step, is_new, None if self._resamples else self._untransformed)

    def _require_plain_scoring(self, call: tree.Call) -> None:
        bindings = self._code.bindings
        scoring, folds = argument(call, None, "scoring"), argument(call, None, "cv")
        scoring = scoring and bindings.value(scoring)
        scorers = [value for _, value in scoring.entries] if isinstance(scoring, tree.DictDisplay) else [scoring]
        for scorer in map(bindings.value, filter(None, [*scorers, argument(call, None, "refit")])):
            is_named = isinstance(scorer, tree.Name) and scorer.name in bindings.functions
            is_own = is_named or isinstance(scorer, tree.Function) or self._code.qualified(scorer)
            require(not is_own, "a function is handed the model or its settings")
        require(not self._resamples or suits_any_rows(self._code, folds), "the folds may list the copied rows")

    def _take_originals(self, call: tree.Call, data: tree.Expression | None, labels: tree.Expression | None) -> None:
        code, step = self._code, self._step
        self._take_original(data, self._made.names[0], step.data)
        if self._resamples and step.target:
            self._take_original(labels, self._made.names[1], step.target)
        elif step.target:
            is_same = labels and code.text(labels) == code.text(step.target)
            require(is_same and code.means_the_same(step.target, code.bindings.statement(call)), "the labels differ")

    def _take_original(self, use: tree.Expression | None, name: str, given: tree.Expression) -> None:
        if not isinstance(use, tree.Name) or use.name != name:
            raise UnsafeError("it is given something else")
        self._swap(use, self._made.statement, given, None if self._stays else self._made.statement)

    def _swap(self, use: tree.Name, made: tree.Statement, given: tree.Expression, gone: tree.Statement | None) -> None:
        code = self._code
        require(code.bindings.reaching(use.name, use) == [made], "another table may be meant")
        text = original(code, given, code.bindings.statement(use), gone, self._edits)
        require(code.tables.is_intact(use, made), "the table is edited")
        self._replaced.add(use)
        if text != use.name:
            self._edits.append(code.replace(use, text))

    def _untransformed(self, rows: tree.Expression) -> None:
        """Give a fitted search the original of rows that the step's object transformed."""
        code, step = self._code, self._step
        value = code.bindings.value(rows)
        if isinstance(rows, tree.Name) and code.bindings.reaching(rows.name, rows) == [self._made.statement]:
            self._take_original(rows, self._made.names[0], step.data)
            return
        match value:
            case tree.Call(function=tree.Attribute(name="transform", owner=tree.Name() as owner), arguments=[given]):
                require(self._is_same_fit(owner), "another fit transformed the rows")
            case _:
                raise UnsafeError("the rows' original is not known")
        if isinstance(rows, tree.Name):
            self._swap(rows, code.bindings.statement(value), given, None)
        else:
            self._edits.append(code.replace(rows, code.text(given)))

    def _is_same_fit(self, owner: tree.Name) -> bool:
        bindings, ours = self._code.bindings, self._step.owner
        if bindings.value(owner) is self._step.call:
            return True
        if not isinstance(ours, tree.Name) or owner not in (later := bindings.uses_since(ours)):
            return False
        return not any(getattr(bindings.parents[use], "name", "fit").startswith("fit") for use in later)

    def _wrap(self, model: tree.Expression, named: bool) -> bool:
        """Whether a new pipeline was needed, so that the model's settings now have a prefix."""
        code, step, edits = self._code, self._step, self._edits
        statement = code.bindings.statement(model)
        if step.owner and not code.means_the_same(step.owner, statement):
            constructor = step.constructor
            if not constructor or not code.means_the_same(constructor, statement):
                raise UnsafeError("the object cannot be named there")
            first = code.text(constructor)
        else:
            first = step.spelled(code, edits)
        library = "imblearn" if self._resamples else "sklearn"
        if named:
            first = f'("{self._step_name(model)}", {first})'
        steps = _steps(code, model, named)
        if steps and isinstance(model, tree.Call) and not self._would_nest(model, steps):
            if self._resamples and not code.qualified(model.function).startswith(library):
                edits.append(code.replace(model.function, self._import(library, called(model), model)))
            edits.append(code.prepend(steps[0], f"{first}, "))
            return False
        maker = self._import(library, "Pipeline" if named else "make_pipeline", model)
        opening, closing = (f'{maker}([{first}, ("{PREFIX}", ', ")])") if named else (f"{maker}({first}, ", ")")
        edits += [code.prepend(model, opening), code.append(model, closing)]
        return True

    def _would_nest(self, model: tree.Call, steps: list[tree.Expression]) -> bool:
        """imbalanced-learn takes a pipeline only as the last step of another."""
        code = self._code
        is_strict = self._resamples or not code.qualified(model.function).startswith("sklearn")
        earlier = [self._step.constructor, *(code.bindings.value(each) for each in _without_names(steps[:-1]))]
        return is_strict and any(each and code.libraries.role(each) == "pipeline" for each in earlier)

    def _import(self, library: str, name: str, at: tree.Node) -> str:
        return self._code.imported(f"{library}.pipeline", name, at, self._edits)

    def _step_name(self, model: tree.Expression) -> str:
        owner = self._step.owner
        name = (owner.name if isinstance(owner, tree.Name) else self._step.wanted_name()).replace("__", "_").strip("_")
        taken = self._code.text(model)
        while name in ("", PREFIX, "steps", "memory", "verbose") or f'"{name}"' in taken or f"'{name}'" in taken:
            name += "_step" if name else "step"
        return name


def _without_names(steps: list[tree.Expression]) -> list[tree.Expression]:
    return [each.items[-1] if isinstance(each, tree.Display) else each for each in steps]


def _steps(code: Code, model: tree.Expression, named: bool) -> list[tree.Expression]:
    """Those of a pipeline that is written out in place."""
    maker = "Pipeline" if named else "make_pipeline"
    is_pipeline = any(code.is_library_call(model, library, maker) for library in ("sklearn", "imblearn"))
    if not is_pipeline or not isinstance(model, tree.Call) or is_spread(model):
        return []
    if not named:
        return model.arguments
    steps = argument(model, 0, "steps")
    return steps.items if isinstance(steps, tree.Display) else []

"""Putting a step in front of the model of each cross-validation, search or evaluating function."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection

from leakcheck.checks.evaluations import Evaluation
from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, OtherSplitError, UnsafeError, require
from leakcheck.fixes.evaluators import Evaluator, evaluator, require_unread
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.reuse import suits_any_rows
from leakcheck.fixes.searches import PREFIX, Search, prefixed
from leakcheck.fixes.shapes import argument, arguments_of, called, is_spread, receiver
from leakcheck.fixes.splits import step_scopes
from leakcheck.fixes.steps import Step
from leakcheck.syntax import tree

UNKNOWN_ROWS = "the search predicts rows whose original is not known"


def validations(code: Code, leak: Leak) -> dict[tree.Call, list[Evaluation]]:
    """The calls that cross-validate, search or have a function evaluate the model, in the order of the text."""
    scopes, found = step_scopes(code, leak), defaultdict[tree.Node, list[Evaluation]](list)
    for evaluation in (each for each in leak.evaluations if each.cut):
        sites = evaluation.fit.at.site, evaluation.split_at().site
        for site in sites:
            nodes = code.leading_to(site)
            own, call = [node for node in nodes if code.bindings.scope(node) in scopes][-1:], site.node
            direct = call if call in nodes and isinstance(call, tree.Call) and _is_validation(code, call) else None
            if direct and (direct in own or code.is_global(given_to(code, direct)[0], direct)):
                found[call].append(evaluation)
            elif own and all(own[0] in (each.node for each in use.calls()) for use in sites):
                found[own[0]].append(evaluation)
    if not found:
        raise OtherSplitError("the folds are not made by scikit-learn's cross-validation or search, in the same file")
    return {call: found[call] for call in code.calls if call in found}


def _is_validation(code: Code, call: tree.Call) -> bool:
    validates = code.libraries.role(call) == "cross_validation" and code.libraries.vouches(call, "takes_pipeline")
    return validates or bool(Search.fitted_by(code, call))


def given_to(code: Code, call: tree.Call) -> tuple[tree.Expression, tree.Expression | None, tree.Expression]:
    """The features, the labels and the model."""
    if not _is_validation(code, call):
        return evaluator(code, call)[:3]
    search = Search.fitted_by(code, call)
    start = 0 if search else 1
    data, model = argument(call, start, "X"), search.model if search else argument(call, 0, "estimator")
    if not data or not model or is_spread(call):
        raise UnsafeError("the arguments of the cross-validation are not known")
    return data, argument(call, start + 1, "y"), model


class Joining(ABC):
    """A subclass says which rows the pipeline is given."""

    def __init__(self, code: Code, calls: list[tree.Call], step: Step, edits: list[Edit], resamples: bool) -> None:
        self._code, self._calls, self._step, self._edits, self._resamples = code, calls, step, edits, resamples

    @abstractmethod
    def _take_originals(self, call: tree.Call) -> None: ...

    @abstractmethod
    def _untransformed(self, rows: tree.Expression) -> None:
        """Give a fitted search the original of rows that were prepared as its own were."""

    @abstractmethod
    def _repeats(self) -> bool:
        """Whether a search's last fit of the step comes out as the old lines did."""

    def _join_all(self, names: Collection[str]) -> None:
        """`names` are those that the step's lines read."""
        code = self._code
        for call in self._calls:
            require(not any(code.bindings.binder(call, name) for name in names), "a name means something else there")
            if search := Search.fitted_by(code, call):
                self._search(call, search)
            elif _is_validation(code, call):
                self._validator(call)
            else:
                self._evaluator(call, evaluator(code, call))

    def _validator(self, call: tree.Call) -> None:
        code, model = self._code, given_to(self._code, call)[2]
        self._require_any_model(call)
        self._take_originals(call)
        if search := Search.named(code, model):
            # The search has folds of its own.
            self._join(search)
        elif called(call) != "validation_curve":
            self._wrap(model, named=False)
        elif self._wrap(model, named=True):
            self._edits.append(prefixed(code, argument(call, 3, "param_name")))

    def _evaluator(self, call: tree.Call, found: Evaluator) -> None:
        code, step = self._code, self._step
        fits = [run for run in found.runs if not _is_validation(code, run)]
        for run in found.runs:
            self._require_any_model(run)
        kinds = (
            map(code.tables.container, filter(None, pair))
            for pair in zip((found.data, found.labels), step.given, strict=False)
        )
        is_like = all(len(each) == 1 and "" not in each for each in map(set, kinds))
        require(
            is_like or not found.picks_rows,
            f"`{called(call)}` takes rows in a way that may not suit the original table",
        )
        if fits:
            require_unread(code, found.model, self._calls)
        owner = step.learner and step.learner.owner
        is_shared = fits and isinstance(owner, tree.Name) and code.bindings.uses_since(owner)
        self._take_originals(call)
        self._wrap(found.model, named=False, clones=bool(is_shared))

    def _require_any_model(self, call: tree.Call) -> None:
        require(not argument(call, None, "params", "fit_params", "return_estimator"), "it addresses the model itself")
        is_by_row = called(call) in ("cross_val_predict", "learning_curve") or argument(call, None, "groups")
        require(not (self._resamples and is_by_row), "it depends on the number of rows")
        self._require_plain_scoring(call)

    def _search(self, call: tree.Call, search: Search) -> None:
        require(len(arguments_of(call)) <= 2 + bool(argument(call, None, "groups")), "it has weights")
        require(not (self._resamples and argument(call, None, "groups")), "it depends on the number of rows")
        self._take_originals(call)
        self._join(search)

    def _served(self) -> set[tree.Node]:
        """Where these calls name their searches."""
        return {each for call in self._calls for each in (receiver(call), argument(call, 0, "estimator")) if each}

    def _join(self, search: Search) -> None:
        self._require_plain_scoring(search.constructor)
        is_new = self._wrap(search.model, named=True)
        self._edits += search.adapted(
            self._repeats(), is_new, self._served(), None if self._resamples else self._untransformed
        )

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

    def _wrap(self, model: tree.Expression, named: bool, clones: bool = False) -> bool:
        """Whether a new pipeline was needed, so that the model's settings now have a prefix."""
        code, edits = self._code, self._edits
        first = self._step.spell(code.bindings.statement(model))
        first = f"{code.imported('sklearn.base', 'clone', model, edits)}({first})" if clones else first
        if self._step.wraps:
            edits += [code.prepend(model, f'{first}([("{PREFIX}", '), code.append(model, ")])")]
            return True
        if named:
            first = f'("{self._step_name(model)}", {first})'
        steps = _steps(code, model, named)
        if steps and isinstance(model, tree.Call) and not self._would_nest(model, steps):
            if self._resamples and not code.libraries.option(model, "takes_resampler"):
                edits.append(code.replace(model.function, self._import(called(model), model)))
            edits.append(code.prepend(steps[0], f"{first}, "))
            return False
        maker = self._import("Pipeline" if named else "make_pipeline", model)
        opening, closing = (f'{maker}([{first}, ("{PREFIX}", ', ")])") if named else (f"{maker}({first}, ", ")")
        edits += [code.prepend(model, opening), code.append(model, closing)]
        return True

    def _would_nest(self, model: tree.Call, steps: list[tree.Expression]) -> bool:
        """imbalanced-learn takes a pipeline only as the last step of another."""
        code = self._code
        is_strict = self._resamples or not code.libraries.option(model, "takes_pipeline")
        earlier = [
            self._step.learner and self._step.learner.constructor,
            *(code.bindings.value(each) for each in _without_names(steps[:-1])),
        ]
        return is_strict and any(each and code.libraries.role(each) == "pipeline" for each in earlier)

    def _import(self, name: str, at: tree.Node) -> str:
        module = "imblearn.pipeline" if self._resamples else "sklearn.pipeline"
        return self._code.imported(module, name, at, self._edits)

    def _step_name(self, model: tree.Expression) -> str:
        name = self._step.name.replace("__", "_").strip("_")
        taken = self._code.text(model)
        while name in ("", PREFIX, "steps", "memory", "verbose") or f'"{name}"' in taken or f"'{name}'" in taken:
            name += "_step" if name else "step"
        return name


def _without_names(steps: list[tree.Expression]) -> list[tree.Expression]:
    return [each.items[-1] if isinstance(each, tree.Display) else each for each in steps]


def _steps(code: Code, model: tree.Expression, named: bool) -> list[tree.Expression]:
    """Those of a pipeline that is written out in place."""
    is_pipeline = code.libraries.vouches(model, "takes_steps") and named != bool(code.libraries.option(model, "spread"))
    if not is_pipeline or not isinstance(model, tree.Call) or is_spread(model):
        return []
    if not named:
        return model.arguments
    steps = argument(model, 0, "steps")
    return steps.items if isinstance(steps, tree.Display) else []

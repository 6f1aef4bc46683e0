"""A model's predictions for its own training rows, where they become features, are made by `cross_val_predict`."""

from __future__ import annotations

from collections.abc import Iterable

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, OtherSplitError, UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.learners import ESTIMATORS, PREDICTING, constructors_within, fitted_on
from leakcheck.fixes.reuse import is_repeatable, suits_any_rows
from leakcheck.fixes.shapes import argument, arguments_of, called, receiver
from leakcheck.record.events import Prediction, Step
from leakcheck.syntax import tree


def rewrite(code: Code, leak: Leak) -> list[Edit]:
    step, fit = leak.steps[0], leak.nodes[0]
    fed = [each for each in code.predictions if each.feeds_model and each.fits and each.fits[-1].at.site.node is fit]
    if not isinstance(fit, tree.Call) or len(leak.nodes) > 1 or not fed:
        raise OtherSplitError("no model's predictions are features")
    model, given = receiver(fit), fitted_on(code, fit)
    if not isinstance(model, tree.Name | tree.Call) or not len(given) == len(arguments_of(fit)) == 2:
        raise UnsafeError("the model is fitted on more than features and labels")
    require(all(is_repeatable(code, each) for each in given), "its input may come out differently a second time")
    _require_cloneable(code, step)
    calls = dict.fromkeys(_call(code, each, fit) for each in fed if each.rows == each.fits[-1].rows)
    require(calls, "the model predicts other rows than those that it was fitted on")
    edits: list[Edit] = []
    for call in calls:
        method = "" if called(call) == "predict" else f', method="{called(call)}"'
        function = code.imported("sklearn.model_selection", "cross_val_predict", call, edits)
        edits.append(code.replace(call, f"{function}({', '.join(map(code.text, (model, *given)))}{method})"))
    statement = code.bindings.parents[fit]
    if isinstance(statement, tree.Evaluate) and isinstance(model, tree.Name) and _is_unused(code, model, calls):
        edits.append(code.remove(statement))
    return edits


def _is_unused(code: Code, model: tree.Name, replaced: Iterable[tree.Call]) -> bool:
    """Whether nothing else reads the fit, under this name or through something that holds the model."""
    around = (code.bindings.parents[use] for use in code.bindings.loads(model.name))
    is_held = any(
        not isinstance(each, tree.Attribute) and code.libraries.role(each) != "cross_validation" for each in around
    )
    return not is_held and set(map(receiver, replaced)).issuperset(code.bindings.uses_since(model))


def _require_cloneable(code: Code, step: Step) -> None:
    maker = step.maker.node if step.maker and step.maker.module is code.module else None
    parts = list(constructors_within(code, maker)) if isinstance(maker, tree.Call) else []
    is_known = (code.libraries.role(each) in (*ESTIMATORS, "splitter") for each in parts)
    require(parts and all(is_known), "the model may not be one that scikit-learn can clone")
    for part in parts:
        is_plain = not code.libraries.option(part, "forecasts") and not argument(part, None, "warm_start", "prefit")
        require(
            is_plain and suits_any_rows(code, argument(part, None, "cv")), "the model cannot be fitted fold by fold"
        )


def _call(code: Code, prediction: Prediction, fit: tree.Call) -> tree.Call:
    call, site = prediction.at.site.node, prediction.at.site
    if site.module is not code.module or not isinstance(call, tree.Call) or called(call) not in PREDICTING:
        raise UnsafeError("the predictions are not made by a plain call")
    require(all(score.assumed for score in prediction.scores), "the predictions are also scored")
    own, at = (receiver(call), *call.arguments), code.bindings.statement(call)
    wanted = (receiver(fit), *fitted_on(code, fit))
    is_same = len(own) == 2 and all(
        a and b and (a is fit or code.text(a) == code.text(b)) for a, b in zip(own, wanted, strict=False)
    )
    is_left = all(each and code.means_the_same(each, at) for each in wanted)
    require(
        is_same and is_left and not call.keywords, "the model or its rows change between the fit and the prediction"
    )
    return call

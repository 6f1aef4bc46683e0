"""How to mend a step that saw held-out rows, in the program's own names where they are short enough to quote."""

from __future__ import annotations

from leakcheck.checks.evaluations import Evaluation
from leakcheck.checks.influence import Influence
from leakcheck.checks.reporting import code
from leakcheck.record.events import Step


def repair(rule: str, influence: Influence) -> str:
    step, evaluation = influence.step, influence.evaluation
    owner, given = step.at.site.module.quote_call(step.at.site.node, "fit")
    if step.kind == "model" and rule == "LC102" and owner and len(given) == 2 and all(given):
        return (
            f"make the predictions that become features out of fold: cross_val_predict({owner}, {given[0]}, {given[1]})"
        )
    is_object = (
        step.kind != "statistic" and (owner or step.name[:1].isupper()) and (step.kind, rule) != ("model", "LC101")
    )
    made = (owner or (step.maker and step.maker.quote()) or f"{step.name}(...)") if is_object else None
    table = next(iter(given), None)
    if rule != "LC105" and (validation := _validation(evaluation)):
        return _in_pipeline(rule, step, made, table, *validation)
    if rule == "LC105" and made:
        return f"fit `{made}` on the training rows only, and call its `transform` on {code(table, 'the held-out rows')}"
    training, held_out = _parts(evaluation)
    in_folds = evaluation.cut is not None and evaluation.cut.kind == "folds"
    start = "" if rule == "LC105" else "within each fold, " if in_folds else "split first, then "
    if rule == "LC201":
        return f"{start}give `{made or step.name}` only {training}, and leave {held_out} as they are"
    deed = f"fit `{made}` on" if made else f"compute {_written(step)} from"
    return f"{start}{deed} only {training}, and apply it unchanged to {held_out}"


def _in_pipeline(rule: str, step: Step, made: str | None, table: str | None, model: str, verb: str) -> str:
    if made:
        rows = f"`{table}`" if table and table.isidentifier() else "rows"
        deed = {"LC101": "select", "LC201": "resample"}.get(rule, "fit it")
        whose, state = ("imbalanced-learn's ", "original") if rule == "LC201" else ("", "untransformed")
        return f"{deed} inside the folds: {verb} {whose}make_pipeline({made}, {model}) on the {state} {rows}"
    if rule == "LC201":
        return f"resample inside the folds: move `{step.name}` into the `fit` of a pipeline that ends in {model}"
    return f"move {_written(step)} into the `fit` of a transformer, and {verb} make_pipeline(transformer, {model})"


def _written(step: Step) -> str:
    site = step.at.site
    subject = site.module.quote_subject(site.node, may_be_receiver=True)
    return code(site.quote(), f"`{step.name}`" + (f" of `{subject}`" if subject else ""))


def _validation(evaluation: Evaluation) -> tuple[str, str] | None:
    """Where one call both makes the folds and fits: its model, and what it does with it."""
    site = evaluation.fit.at.site
    if not evaluation.cut or evaluation.cut.kind != "folds" or evaluation.split_at().site.node is not site.node:
        return None
    if site.module.quote_call(site.node, "fit")[1]:
        return f"{evaluation.fit.model.family}(...)", "search over"
    return next(iter(site.module.quote_call(site.node)[1]), None) or "model", "cross-validate"


def _parts(evaluation: Evaluation) -> tuple[str, str]:
    """The training rows and the held-out rows, by name where a method of the model is handed each."""
    training, held_out = (
        next(iter(event.at.site.module.quote_call(event.at.site.node, *methods)[1]), None)
        for event, methods in ((evaluation.fit, ["fit"]), (evaluation.prediction, ["predict", "score", "evaluate"]))
    )
    if training and held_out and training != held_out:
        return f"the rows that become `{training}`", f"those of `{held_out}`"
    return "the training rows", "the held-out rows"

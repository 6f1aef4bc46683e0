"""LC204: the target, or a value computed from the same row's target, is among the features."""

from collections.abc import Iterator

from leakcheck.checks.evaluations import Evaluations, target_columns
from leakcheck.checks.reporting import Stop, finding
from leakcheck.findings import Finding
from leakcheck.record.events import Fit
from leakcheck.record.provenance import EVERY_COLUMN, Computed, Marks, Origin, is_named, learned, raw


def check(evaluations: Evaluations) -> Iterator[Finding]:
    for fit, evaluation in {each.fit: each for each in reversed(evaluations.own)}.items():
        target = _target(fit)
        if not target or not _holds(fit.inputs, target):
            continue
        # Statistics of the target by group are LC102's, even those that take the row's own label out again.
        if any(
            type(m) is Origin and m.step and m.step.keys is not None and m.covers(target[0])
            for m in learned(fit.inputs)
        ):
            continue
        column = target[0].column if type(target[0].column) is not Computed else fit.target_name
        name = f"`{column}`" if isinstance(column, str) and column.isprintable() else "column"
        end = Stop((evaluation.score or evaluation.prediction).at, "scored", "runs the model on those features")
        for site in [site for site, marks in fit.built if _holds(marks, target)] or [fit.at.site]:
            main = Stop(fit.at._replace(site=site, serial=0), "learned", "holds each row's own target")
            message = f"the features of `{fit.model.name}` include the target {name}, or a value computed from it"
            advice = "drop it from the features; for a window over the target, shift it by one row first"
            yield finding("LC204", message, advice, main, [Stop(fit.at, "fitted", "is fitted on them"), end])


def _target(fit: Fit) -> list[Origin]:
    """The one source column that the target is, in the features' own rows."""
    sources = {source.root() for source in fit.rows.sources() if source.kind != "noise"}
    target = [origin for origin in target_columns(fit) if origin.source and origin.source.root() in sources]
    if own := [
        origin for origin in target if type(origin.column) is Computed and origin.column.name == fit.target_name
    ]:
        target = own
    is_plain = all(origin.certain and is_named(origin) and not origin.offset and not origin.window for origin in target)
    return target if fit.aligned and is_plain and len({origin.column for origin in target}) == 1 else []


def _holds(marks: Marks, target: list[Origin]) -> bool:
    origins = [origin for origin in raw(marks) if origin.certain and origin.offset == 0]
    if not isinstance(target[0].column, str):
        # A target that was taken by position may be any of the columns that were dropped by name.
        origins = [origin for origin in origins if is_named(origin) or origin.column == EVERY_COLUMN]
    return any(origin.covers(column) for origin in origins for column in target)

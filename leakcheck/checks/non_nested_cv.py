"""LC301: the cross-validated score that chose the settings is the only performance figure."""

from collections.abc import Iterator

from leakcheck.checks.choices import is_cross_validated, rescorings, unconfirmed
from leakcheck.checks.evaluations import Evaluations
from leakcheck.checks.reporting import Stop, finding
from leakcheck.findings import Finding

_ADVICE = "cross-validate the whole search in an outer loop, or score its winner on rows that it never saw"


def check(evaluations: Evaluations) -> Iterator[Finding]:
    for choice, used in unconfirmed(evaluations, "setting"):
        if not is_cross_validated(choice, used):
            continue
        again = [each.score.at for each in rescorings(evaluations, choice) if each.score and not each.is_inner()]
        by_hand = choice.at if not choice.by_library and (choice.shown or not choice.is_figure_only) else None
        is_seen = choice.shown or choice.escapes or any(score.shown for score in choice.scores)
        best = (choice.reported if is_seen or choice.reported == choice.at else None) or by_hand
        reports = [best, *again[:1]] if choice.by_library or not again else again[:1]
        for at in reports:
            if at and not at.linked:
                message = (
                    f"this score comes from the rows on which {choice.name} chose the settings, so it is optimistic"
                )
                chosen = Stop(choice.at, "chosen", "keeps the best of many cross-validated scores")
                yield finding("LC301", message, _ADVICE, Stop(at, "scored", "is the only performance figure"), [chosen])

"""LC001, where the interpreter stopped at one of its limits."""

from collections.abc import Iterator

from leakcheck.checks.evaluations import Evaluations
from leakcheck.findings import Finding


def check(evaluations: Evaluations) -> Iterator[Finding]:
    for loss in evaluations.record.bounds[:1]:
        advice = "leaks after that point were not looked for; check the program's parts one by one"
        yield Finding("LC001", "warning", f"not fully analysed: {loss.subject}", advice, loss.at.site.location())

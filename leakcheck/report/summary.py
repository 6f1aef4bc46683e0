"""The two sentences that end a report: what was found, and how much was followed."""

from leakcheck.report.result import Result, Status, Summary
from leakcheck.report.text import counted, listed

HIDDEN: dict[Status, str] = {"suppressed": "suppressed", "baselined": "in the baseline", "not_new": "not new"}


def verdict(result: Result) -> str:
    errors = sum(finding.severity == "error" for finding in result.findings)
    totals = ((errors, "error"), (len(result.findings) - errors, "warning"))
    found = listed(counted(number, noun) for number, noun in totals if number)
    return f"Found {found}" if found else "No findings"


def scope(summary: Summary) -> str:
    """What follows the verdict in its sentence."""
    counts = (
        (summary.suppressed, "suppressed"),
        (summary.baselined, "in the baseline"),
        (summary.at_merge_base, "already at the merge base"),
    )
    hidden = "; ".join(f"{counted(number, 'finding')} {where}" for number, where in counts if number)
    return f"in {counted(summary.files_checked, 'file')}" + (f" ({hidden})." if hidden else ".")


def extent(summary: Summary) -> str:
    """How much was followed, as a sentence without its end."""
    if summary.evaluations:
        opening = f"Followed {summary.evaluations_followed} of {counted(summary.evaluations, 'evaluation')}"
        opening += " from data to score"
    else:
        opening = "Recognised no evaluation"
    if summary.other_losses:
        places = counted(summary.other_losses, "other place" if summary.evaluations else "place")
        return f"{opening}, and lost track of data in {places}"
    return opening if summary.evaluations else f"{opening}, so there was no score to judge"


def coverage(summary: Summary) -> str:
    """The same, with the way to see where the data were lost."""
    statuses = {loss.status for program in summary.programs for loss in program.losses}
    lost = summary.evaluations - summary.evaluations_followed
    subject = ("the other", "the others") if summary.evaluations_followed else ("the trail", "them")
    where = "where" if summary.other_losses else f"where it lost {subject[lost > 1]}"
    hidden = " or ".join(words for status, words in HIDDEN.items() if status in statuses)
    if "not_selected" in statuses:
        pointer = f"; `leakcheck --extend-select LC003` shows {where}"
    elif "reported" in statuses:
        pointer = f"; the LC003 findings show {where}"
    else:
        return extent(summary) + (f"; the LC003 findings that show {where} are {hidden}." if hidden else ".")
    return extent(summary) + pointer + (f", but some are {hidden}." if hidden else ".")

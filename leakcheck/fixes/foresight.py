"""Tell which findings have a fix from the analysis that found them, without making the edits and analysing again."""

from leakcheck.analysis import Analysis
from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import UnsafeError
from leakcheck.fixes.leaks import Key, Leak, Linted
from leakcheck.fixes.rewrites import INSIDE_FOLDS, REWRITES, proposals
from leakcheck.fixes.splits import hold_outs
from leakcheck.syntax import Module

_WHATEVER_THE_SPLITS = ("LC105", "LC401", "LC403")


def planned_fixes(module: Module, analysis: Analysis) -> list[int]:
    """The indices of the findings that a rewrite applies to, and would remove from every evaluation."""
    linted = Linted(module, analysis)
    planned = {key for key, leak in linted.leaks.items() if _has_plan(linted.code, leak)}
    return [index for index, finding in enumerate(analysis.findings) if Key.of(finding) in planned]


def _has_plan(code: Code, leak: Leak) -> bool:
    cuts = {each.cut for each in leak.evaluations if each.cut and not each.cut.is_inner}
    if leak.key.code in _WHATEVER_THE_SPLITS or not cuts:
        return any(proposals(code, leak))
    if all(cut.kind == "folds" for cut in cuts):
        return any(proposals(code, leak, [each for each in REWRITES[leak.key.code] if each in INSIDE_FOLDS]))
    # A step that learns from one split's training rows still sees the rows that another split holds out.
    places = {cut.at.site.node for cut in cuts}
    try:
        return (len(places) == 1 or places.issubset(hold_outs(code, leak)[0])) and any(proposals(code, leak))
    except UnsafeError:
        return False

"""Tell which findings have a fix from their plans, where possible without trying them out."""

from collections.abc import Collection

from leakcheck.analysis import Analysis
from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import UnsafeError
from leakcheck.fixes.fixing import fix_linted
from leakcheck.fixes.leaks import Key, Leak, Linted
from leakcheck.fixes.rewrites import INSIDE_FOLDS, REWRITES, after_split, pipeline, proposals
from leakcheck.fixes.splits import hold_outs
from leakcheck.record.rows import Cut
from leakcheck.settings import AnalysisSettings, Project
from leakcheck.syntax import Module

_WHATEVER_THE_SPLITS = ("LC105", "LC401", "LC403")


def planned_fixes(module: Module, analysis: Analysis, project: Project, settings: AnalysisSettings) -> list[int]:
    """The indices of the findings that a rewrite applies to, and would remove from every evaluation."""
    linted = Linted.of(module, project, settings)
    planned = {key: leak for key, leak in linted.leaks.items() if _has_plan(linted.code, leak)}
    others = (leak for key, leak in linted.leaks.items() if key not in planned)
    fixable = set(planned)
    if any(_may_take_several(linted.code, leak, planned.values()) for leak in others):
        # The second rewrite can be planned only on the result of the first.
        fixable = set(map(Key.of, fix_linted(linted, project, settings, None).findings))
    return [index for index, finding in enumerate(analysis.findings) if Key.of(finding) in fixable]


def _has_plan(code: Code, leak: Leak) -> bool:
    cuts = _holding_out(leak)
    if leak.key.code in _WHATEVER_THE_SPLITS or not cuts:
        return any(proposals(code, leak))
    if all(cut.kind == "folds" for cut in cuts):
        return any(proposals(code, leak, INSIDE_FOLDS))
    # A step that learns from one split's training rows still sees the rows that another split holds out.
    places = {cut.at.site.node for cut in cuts}
    try:
        return (len(places) == 1 or places.issubset(hold_outs(code, leak)[0])) and any(proposals(code, leak))
    except UnsafeError:
        return False


def _may_take_several(code: Code, leak: Leak, planned: Collection[Leak]) -> bool:
    """A step can join a pipeline once it has moved after a split, or once the step that it feeds has joined."""
    kinds = {cut.kind for cut in _holding_out(leak)}
    if "folds" not in kinds or pipeline.rewrite not in REWRITES[leak.key.code]:
        return False
    if len(kinds) > 1:
        return any(proposals(code, leak, (after_split.rewrite, after_split.repeated)))
    cuts = _holding_out(leak)
    return any(cuts & _holding_out(each) for each in planned if each.key.code != "LC105")


def _holding_out(leak: Leak) -> set[Cut]:
    return {each.cut for each in leak.evaluations if each.cut and not each.cut.is_inner}

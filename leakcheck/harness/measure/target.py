"""Where the target enters the program."""

from collections import defaultdict

from leakcheck.fixes.shapes import called
from leakcheck.harness.measure.labels import Entry, Labels
from leakcheck.harness.measure.program import Program
from leakcheck.harness.measure.sites import ScoreSite
from leakcheck.record.places import Site
from leakcheck.record.provenance import Origin, is_named, raw
from leakcheck.syntax import tree, walk

Target = tuple[Entry, ...]
"""Places that are permuted together, such as a training file and a test file."""


def found_targets(program: Program, score: ScoreSite) -> list[Target]:
    """The best first. Only a run can tell which of them really hold the labels."""
    trail = Labels(program.evaluations.record).entries(score.evaluations[0].fit, _has_target_in_features(score))
    traced = [(entry,) for entry in trail if entry.module.path in program.modules]
    return [target for target in (_where_loaded(program, score), *traced) if target]


def _has_target_in_features(score: ScoreSite) -> bool:
    return any(finding.code == "LC204" for finding in score.findings)


def _where_loaded(program: Program, score: ScoreSite) -> Target:
    fits = [evaluation.fit for evaluation in score.evaluations]
    target = [origin for fit in fits for origin in raw(fit.target)]
    # Features that share a source column with the target would still predict it after that column is permuted.
    is_shared = any(feature.covers(origin) for fit in fits for feature in raw(fit.inputs) for origin in target)
    if is_shared and not _has_target_in_features(score):
        return ()
    if not target or not all(_is_loaded(program, origin) for origin in target):
        return ()
    columns = {origin.column for origin in target}
    labels = [origin for each in score.evaluations if each.score for origin in raw(each.score.labels)]
    keys: dict[Site, set[str | int]] = defaultdict(set)
    for origin in [*target, *(each for each in labels if each.column in columns and _is_loaded(program, each))]:
        if origin.source and origin.source.at:
            keys[origin.source.at.site] |= {origin.column} if isinstance(origin.column, str | int) else set()
    if is_shared and not all(keys.values()):
        return ()
    loads = sorted(keys, key=Site.location)
    entries = [
        Entry(site.module, node, None, tuple(sorted(keys[site], key=str))) for site in loads for node in _rereads(site)
    ]
    return tuple(dict.fromkeys(entries))


def _is_loaded(program: Program, origin: Origin) -> bool:
    """A column's position is not enough: columns may have moved since the load."""
    at = origin.source and origin.source.at
    is_column = isinstance(origin.column, str | int) or not is_named(origin)
    return bool(at and at.site.is_call() and at.site.module.path in program.modules and origin.certain and is_column)


def _rereads(site: Site) -> list[tree.Node]:
    """The load, and those that read the same thing again: the analyser keeps only the first."""

    def first(call: tree.Node) -> list[str]:
        return list(map(site.module.text, getattr(call, "arguments", [])[:1]))

    calls = (node for node in walk(site.module.body) if isinstance(node, tree.Call))
    return [call for call in calls if called(call) == called(site.node) and first(call) == first(site.node)]


def named_targets(program: Program, name: str) -> list[Target]:
    """For `--target`: that column of the loaded tables, or a variable, or the column of any table."""
    sources = {
        source for each in program.evaluations.own for source in (*each.fit.rows.sources(), *each.rows.sources())
    }
    loads = [source.at.site for source in sources if source.at and source.at.site.is_call()]
    loaded = [
        Entry(site.module, node, None, (name,))
        for site in sorted(loads, key=Site.location)
        if site.module.path in program.modules
        for node in _rereads(site)
    ]
    record = program.evaluations.record
    traced = [(each,) for each in Labels(record).named(name, list(record.fits)) if each.module.path in program.modules]
    return [target for target in (tuple(dict.fromkeys(loaded)), *traced) if target]

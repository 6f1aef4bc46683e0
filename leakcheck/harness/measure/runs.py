"""What one run of the program gave: its scores, or why it failed."""

import math
import re
from collections import defaultdict
from functools import reduce
from operator import itemgetter
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from leakcheck.findings import Location
from leakcheck.harness.measure.cells import frame_name
from leakcheck.harness.measure.loops import Level
from leakcheck.harness.measure.probes import Probed
from leakcheck.harness.measure.process import Ending, Event
from leakcheck.harness.measure.program import line_name
from leakcheck.harness.measure.sites import ScoreSite
from leakcheck.harness.measure.skipped import Needed
from leakcheck.report.text import counted, shown_path

_LAST_LINES = 10
_HINTS = {
    "writes": (
        "permission denied|read-only file system|readonly database|unable to open database",
        "If it was writing, that was from compiled code that cannot be redirected. "
        "--allow-writes lets it change the real file.",
    ),
    "network": (
        "connect|unreachable|resolv|resolution|offline|socket|permission denied",
        "If it was making a connection, that was denied. --allow-network lets it, in every run.",
    ),
    "shadow": (
        "no such file|not found|not exist|(cannot|can't|could not|unable to|failed to) (open|read|find)",
        "If compiled code was reading a relative path, it sees only copies of small files: make it absolute.",
    ),
}
"""What a failure may have to do with our guards, by the words in its error."""


class Value(NamedTuple):
    score: float
    chance: float | None
    sign: int
    """1 where higher is better, -1 where lower is."""
    model: str | None
    weight: int = 1
    """For a rate that was counted by hand, its number of rows; 0 for a sum, whose batches add up."""
    passes: tuple[object, ...] = ()
    """For each of the score's levels that is yet to be merged, which run through the loop this is."""
    part: str = ""


class Run:
    def __init__(self, probed: Probed, ending: Ending) -> None:
        self._probed, self._ending = probed, ending
        self._events: dict[str, list[Event]] = defaultdict(list)
        for event in ending.events:
            # The data rules may call the program's code again, after its end.
            if not self._events["finished"] or event["kind"] in ("data", "unwatched"):
                self._events[event["kind"]].append(event)
        self.tables = probed.watches.tables
        self.entries_with_labels = {probed.entries[event["entry"]] for event in self._events["labels"]}
        self.dealt_plain_folds = bool(self._events["dealt"])

    def reached(self, score: ScoreSite) -> list[Event]:
        return self._of(score, "score", "site", self._probed.number_of(score))

    def values(self, score: ScoreSite) -> dict[str, list[Value]]:
        """For each metric, a value for each time that the score was computed, with batches and epochs merged."""
        found = defaultdict(list)
        loops = [level.start and str(self._probed.loops.index(level.start.node)) for level in score.levels]
        for event in self.reached(score):
            passes = tuple((event["process"], event["passes"].get(loop)) for loop in loops)
            for each in event["figures"]:
                value = Value(each["value"], each["chance"], each["sign"], event["model"], event["weight"], passes)
                found[each["metric"]].append(value)
        return {metric: reduce(_merged, score.levels, values) for metric, values in found.items()}

    def inspections(self, score: ScoreSite) -> list[Event]:
        return self._of(score, "data", "call", self._probed.watches.number_of(score.site))

    def _of(self, score: ScoreSite, kind: str, probe: str, number: int) -> list[Event]:
        events = (event for event in self._events[kind] if event[probe] == number)
        return [event for event in events if all(_passes(event, call) for call in score.through)]

    def why_not_inspected(self, score: ScoreSite) -> str:
        calls = self._probed.watches.behind(score)
        for event in (*self.inspections(score), *(each for each in self._events["unwatched"] if each["call"] in calls)):
            return str(event["reason"])
        if self._ending.status is None:
            return "that took longer than --timeout allows"
        return "that ended the process" if self._ending.status else "the run did not show its rows"

    def ran(self, step: Needed) -> bool:
        reached = {self._probed.steps[event["step"]] for event in self._events["reached"]}
        return any(call.node in reached for call in step.calls)

    def loaded(self, calls: list[Location] | None) -> list[str]:
        """The files that were loaded, and that these calls opened or looked for; for None, that any looked for."""
        events = self._events["sought"]
        if calls is not None:
            events = [each for each in events + self._events["loaded"] if any(_passes(each, call) for call in calls)]
        paths = {event["path"] for event in events}
        loaded = dict.fromkeys(event["path"] for event in self._events["loaded"] if event["path"] in paths)
        return [shown_path(Path(path), Path.cwd().resolve()) for path in loaded]

    def failure(self) -> list[str]:
        """Lines for the user, the cause last; none if the run went well."""
        status = self._ending.status
        output = self._ending.errors.splitlines()[-_LAST_LINES:]
        for event in self._events["refused"]:
            return [*self._frames(event), f"stopped because {event['reason']}"]
        for event in self._events["failed"]:
            said = output if event["exited"] else []
            return [*said, *self._frames(event), *event["error"].splitlines(), *self._hints(event["error"], output)]
        if self._events["finished"]:
            return []
        if status is None:
            return ["it took longer than --timeout allows"]
        if status < 0:
            return [*output, f"it was ended by signal {-status}"]
        return [*output, f"the interpreter ended with exit status {status}"] if status else []

    def _hints(self, error: str, output: list[str]) -> list[str]:
        # Another program's complaint is in the output.
        text = "\n".join([error, *(output if "CalledProcessError" in error else [])])
        in_force = {guard for event in self._events["guards"] for guard in event["names"]}
        return [hint for guard, (words, hint) in _HINTS.items() if guard in in_force and re.search(words, text, re.I)]

    def _frames(self, event: Event) -> list[str]:
        shown = []
        for name, line in event["stack"][-_LAST_LINES:]:
            path, cell, lines = self._probed.lines.get(name, (None, None, []))
            code = lines[line - 1].strip() if 0 < line <= len(lines) else ""
            shown.append(f"{line_name(path, cell, line)}: {code}" if path else f"{name}:{line}")
        return shown


def _passes(event: Event, call: Location) -> bool:
    name = frame_name(call.path, call.cell)
    return any(each == name and call.line <= line <= call.end_line for each, line in event["stack"])


def _merged(values: list[Value], level: Level) -> list[Value]:
    groups = defaultdict(list)
    for value in values:
        groups[value.passes[0]].append(value._replace(passes=value.passes[1:]))
    if level.kind == "batches":
        return [_pooled(group)._replace(part=f"over {counted(len(group), 'call')}") for group in groups.values()]
    pick, word = (best_of, "best") if level.kind == "best epoch" else (itemgetter(-1), "last")
    return [pick(group)._replace(part=f"{word} of {counted(len(group), 'epoch')}") for group in groups.values()]


def _pooled(batches: list[Value]) -> Value:
    mean, times = mean_of(batches), 1 if batches[0].weight else len(batches)
    # Folds count alike, as they do in the program's own mean over them.
    return mean._replace(score=mean.score * times, chance=mean.chance and mean.chance * times, weight=1)


def mean_of(values: list[Value]) -> Value:
    weights = [value.weight or 1 for value in values]
    levels = [value.chance for value in values if value.chance is not None]
    chance = fmean(levels, weights) if len(levels) == len(values) else None
    score = fmean([value.score for value in values], weights)
    return values[0]._replace(score=score, chance=chance)


def best_of(values: list[Value]) -> Value:
    return max(values, key=lambda value: -math.inf if math.isnan(value.score) else value.sign * value.score)

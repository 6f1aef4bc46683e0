"""What one run of the program gave: its scores, or why it failed."""

import math
import re
from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from leakcheck.findings import Location
from leakcheck.harness.measure.cells import frame_name
from leakcheck.harness.measure.probes import Probed
from leakcheck.harness.measure.process import Ending, Event
from leakcheck.harness.measure.program import line_name
from leakcheck.harness.measure.sites import ScoreSite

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


class Run:
    def __init__(self, probed: Probed, ending: Ending) -> None:
        self._probed, self._ending = probed, ending
        self._events: dict[str, list[Event]] = defaultdict(list)
        for event in ending.events:
            self._events[event["kind"]].append(event)
        self.entries_with_labels = {probed.entries[event["entry"]] for event in self._events["labels"]}
        self.dealt_plain_folds = bool(self._events["dealt"])

    def reached(self, score: ScoreSite) -> list[Event]:
        number = self._probed.number_of(score)
        events = (event for event in self._events["score"] if event["site"] == number)
        return [event for event in events if all(_passes(event, call) for call in score.through)]

    def values(self, score: ScoreSite) -> dict[str, list[Value]]:
        """For each metric, a value for each time that the score was computed."""
        found = defaultdict(list)
        for event in self.reached(score):
            for figure in event["figures"]:
                found[figure["metric"]].append(Value(figure["value"], figure["chance"], figure["sign"], event["model"]))
        return found

    def failure(self) -> list[str]:
        """Lines for the user, the cause last; none if the run went well."""
        status = self._ending.status
        output = self._ending.errors.splitlines()[-_LAST_LINES:]
        for event in self._events["refused"]:
            return [*self._frames(event), f"stopped because {event['reason']}"]
        for event in self._events["failed"]:
            said = output if event["exited"] else []
            return [*said, *self._frames(event), *event["error"].splitlines(), *self._hints(event["error"], output)]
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


def mean_of(values: list[Value]) -> Value:
    levels = [value.chance for value in values if value.chance is not None]
    chance = fmean(levels) if len(levels) == len(values) else None
    return values[0]._replace(score=fmean(value.score for value in values), chance=chance)


def best_of(values: list[Value]) -> Value:
    return max(values, key=lambda value: -math.inf if math.isnan(value.score) else value.sign * value.score)

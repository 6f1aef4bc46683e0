"""Put probes into a program, and describe the result for the process that runs it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from leakcheck.fixes.shapes import called
from leakcheck.harness.measure.cells import Wrap, runnable_cells
from leakcheck.harness.measure.labels import Entry
from leakcheck.harness.measure.program import Program, line_name, where
from leakcheck.harness.measure.sites import ScoreSite
from leakcheck.harness.measure.summaries import summary
from leakcheck.harness.measure.watches import Watches
from leakcheck.harness.measure.writes import Calls
from leakcheck.record.places import Site
from leakcheck.syntax import Module, tree

_PRELOADED = ("numpy", "scipy", "pandas", "sklearn", "imblearn", "joblib", "matplotlib", "seaborn")


class Probed:
    """A program that is ready to run."""

    def __init__(
        self, program: Program, scores: Sequence[ScoreSite], checked: Sequence[ScoreSite], entries: Sequence[Entry] = ()
    ) -> None:
        """The values of `scores` are logged, and the data behind those that are `checked` are looked at."""
        self._wraps: dict[Path, list[Wrap]] = defaultdict(list)
        self.sites = list({score.site.node: score.site for score in scores}.values())
        self.entries = list(dict.fromkeys(entries))
        self.commands: list[str] = []
        """The shell commands and magics of notebooks, which are never run, each with its place."""
        self.beyond_reach: list[str] = []
        """The calls whose writes cannot be redirected."""
        self.lines: dict[str, tuple[Path, int | None, list[str]]] = {}
        """By the name that a frame carries."""
        calls = {module: Calls(program, module) for module in program.modules.values()}
        self._probe_samples(scores)
        self.loops, self.steps = self._probe_loops(scores), self._probe_steps(scores)
        self.settings: dict[str, Any] = {
            "entry": str(program.entry.path),
            "is_notebook": program.entry.is_notebook,
            "paths": self._probe_paths(calls),
            "sites": [self._probe_score(number, site) for number, site in enumerate(self.sites)],
            "entries": [self._probe_entry(number, entry) for number, entry in enumerate(self.entries)],
            "preload": _preloaded(calls),
        }
        # Last, so that these probes stand around the others.
        self.watches = self._probe_data(Watches(program, checked))
        self.settings["watched"] = self.watches.settings()
        self.settings["files"] = {str(path.resolve()): self._code(module) for path, module in program.modules.items()}

    def number_of(self, score: ScoreSite) -> int:
        return [site.node for site in self.sites].index(score.site.node)

    def _wrap(self, module: Module, node: tree.Node, call: str) -> None:
        self._wraps[module.path].append(Wrap(module.locate(node), f"(__leakcheck__.{call}(", ")))"))

    def _probe_data(self, watches: Watches) -> Watches:
        for number, (module, node, _) in enumerate(watches.calls.values()):
            if parts := summary(module, node):
                for at, side in enumerate(parts.sides):
                    self._wrap(module, side, f"compared({number}, {at == 0}, ")
            elif isinstance(node, tree.Call):
                self._wrap(module, node.function, f"watched({number}, ")
        for number, (module, node, _) in enumerate(watches.tables):
            self._wrap(module, node, f"table({number}, ")
        return watches

    def _probe_samples(self, scores: Sequence[ScoreSite]) -> None:
        cuts = [each.cut for score in scores for each in score.evaluations if each.cut and each.cut.kind == "sample"]
        for node, module in {cut.at.site.node: cut.at.site.module for cut in cuts}.items():
            if isinstance(node, tree.Call) and called(node) == "sample":
                self._wrap(module, node.function, "sampled(")

    def _probe_paths(self, calls: dict[Module, Calls]) -> list[dict[str, Any]]:
        probes: list[dict[str, Any]] = []
        for module, found in calls.items():
            for call, argument in found.with_paths():
                self._wrap(module, call.function, f"redirected({len(probes)}, ")
                probes.append(argument._asdict())
            for call, deed in found.beyond_reach():
                self.beyond_reach.append(f"{where(module.locate(call))}: `{module.text(call.function)}` {deed}")
        return probes

    def _probe_score(self, number: int, site: Site) -> dict[str, Any]:
        module, node = site.module, site.node
        if not (parts := summary(module, node)):
            assert isinstance(node, tree.Call)
            self._wrap(module, node.function, f"scored({number}, ")
            return {}
        if parts.labels:
            self._wrap(module, parts.labels, f"operand({number}, ")
        if parts.summed:
            self._wrap(module, parts.summed, f"summed({number}, ")
        self._wrap(module, node, f"summary({number}, lambda: ")
        return parts.settings

    def _probe_loops(self, scores: Sequence[ScoreSite]) -> list[tree.Node]:
        starts = {level.start.node: level.start.module for score in scores for level in score.levels if level.start}
        for number, (node, module) in enumerate(starts.items()):
            self._wrap(module, node, f"began({number}, ")
        return list(starts)

    def _probe_steps(self, scores: Sequence[ScoreSite]) -> list[tree.Node]:
        calls = {call.node: call.module for score in scores for step in score.needed for call in step.calls}
        for number, (node, module) in enumerate(calls.items()):
            assert isinstance(node, tree.Call)
            self._wrap(module, node.function, f"reached({number}, ")
        return list(calls)

    def _probe_entry(self, number: int, entry: Entry) -> dict[str, Any]:
        self._wrap(entry.module, entry.node, f"labels({number}, ")
        return {"item": entry.item, "keys": entry.keys, "in_place": entry.in_place}

    def _code(self, module: Module) -> list[dict[str, str]]:
        cells = list(runnable_cells(module, self._wraps[module.path]))
        for code in cells:
            self.lines[code.name] = module.path, code.cell.number, code.cell.lines
            self.commands += [f"{line_name(module.path, code.cell.number, at)}: {text}" for at, text in code.commands]
        return [{"name": code.name, "code": code.text} for code in cells]


def _preloaded(calls: dict[Module, Calls]) -> list[str]:
    """Libraries read the environment and the path when they load, so not where the program may change those first."""
    texts = (cell.text for module in calls for cell in module.document.cells)
    if any(re.search(r"environ|putenv|%(set_)?env|sys\.path|sklearnex", text) for text in texts):
        return []
    imports = dict.fromkeys(name for found in calls.values() for name in found.imports)
    return [name for name in imports if name.partition(".")[0] in _PRELOADED]

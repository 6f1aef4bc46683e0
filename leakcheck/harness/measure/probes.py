"""Put probes into a program, and describe the result for the process that runs it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from leakcheck.harness.measure.cells import Wrap, runnable_cells
from leakcheck.harness.measure.program import Program, line_name, where
from leakcheck.harness.measure.sites import ScoreSite, callee
from leakcheck.harness.measure.tracing import Entry
from leakcheck.harness.measure.writes import Calls
from leakcheck.record.places import Site
from leakcheck.syntax import Module, tree, walk

_SUMMARIES = ("mean", "sum", "average", "median", "count_nonzero", "nanmean", "max", "std")
_SIGNS = {"==": 1, "!=": -1, "-": -1}
_PRELOADED = ("numpy", "scipy", "pandas", "sklearn", "imblearn", "joblib", "matplotlib", "seaborn")
_LONGEST_METRIC = 70


class Probed:
    """A program that is ready to run."""

    def __init__(self, program: Program, scores: Sequence[ScoreSite], entries: Sequence[Entry] = ()) -> None:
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
        self.settings: dict[str, Any] = {
            "entry": str(program.entry.path),
            "is_notebook": program.entry.is_notebook,
            "paths": self._probe_paths(calls),
            "sites": [self._probe_score(number, site) for number, site in enumerate(self.sites)],
            "entries": [self._probe_entry(number, entry) for number, entry in enumerate(self.entries)],
            "preload": _preloaded(calls),
        }
        self.settings["files"] = {str(path.resolve()): self._code(module) for path, module in program.modules.items()}

    def number_of(self, score: ScoreSite) -> int:
        return [site.node for site in self.sites].index(score.site.node)

    def _wrap(self, module: Module, node: tree.Node, call: str) -> None:
        self._wraps[module.path].append(Wrap(module.locate(node), f"(__leakcheck__.{call}(", ")))"))

    def _probe_samples(self, scores: Sequence[ScoreSite]) -> None:
        cuts = [each.cut for score in scores for each in score.evaluations if each.cut and each.cut.kind == "sample"]
        for node, module in {cut.at.site.node: cut.at.site.module for cut in cuts}.items():
            if isinstance(node, tree.Call) and callee(node) == "sample":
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
        assert isinstance(node, tree.Call)
        if callee(node) not in _SUMMARIES:
            self._wrap(module, node.function, f"scored({number}, ")
            return {}
        text, sign = module.text(node), 0
        comparisons = [each for each in walk([node]) if isinstance(each, tree.Compare | tree.Binary)]
        if comparison := next((each for each in comparisons if each.operator in _SIGNS), None):
            # The labels may stand twice, as in a relative error.
            operands = (comparison.left, comparison.right)
            self._wrap(module, min(operands, key=lambda each: _mentions(module.text(each), text)), "operand(")
            sign = _SIGNS[comparison.operator]
        self._wrap(module, node, f"summary({number}, lambda: ")
        return {"metric": text if len(text) <= _LONGEST_METRIC else callee(node), "sign": sign}

    def _probe_entry(self, number: int, entry: Entry) -> dict[str, Any]:
        self._wrap(entry.module, entry.node, f"labels({number}, ")
        return {"item": entry.item, "keys": entry.keys, "in_place": entry.in_place}

    def _code(self, module: Module) -> list[dict[str, str]]:
        cells = list(runnable_cells(module, self._wraps[module.path]))
        for code in cells:
            self.lines[code.name] = module.path, code.cell.number, code.cell.lines
            self.commands += [f"{line_name(module.path, code.cell.number, at)}: {text}" for at, text in code.commands]
        return [{"name": code.name, "code": code.text} for code in cells]


def _mentions(part: str, text: str) -> int:
    return len(re.findall(rf"(?<![\w.]){re.escape(part)}(?!\w)", text))


def _preloaded(calls: dict[Module, Calls]) -> list[str]:
    """Libraries read the environment and the path when they load, so not where the program may change those first."""
    texts = (cell.text for module in calls for cell in module.document.cells)
    if any(re.search(r"environ|putenv|%(set_)?env|sys\.path|sklearnex", text) for text in texts):
        return []
    imports = dict.fromkeys(name for found in calls.values() for name in found.imports)
    return [name for name in imports if name.partition(".")[0] in _PRELOADED]

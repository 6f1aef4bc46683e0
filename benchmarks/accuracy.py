"""Score leakcheck, and the other leakage linters that are installed, against a labelled corpus.

python benchmarks/accuracy.py CORPUS LABELS [--tool NAME] [--set NAME] [--details]

LABELS holds one SET.jsonl for each set, with a line for each file of CORPUS/SET/OWNER+NAME/:

    {"repo": "owner/name", "file": "train.py", "leaks": [{"rule": "LC103", "need": "must", "at": ["12"], "why": "..."}]}

A place is "LINE", or "CELL:LINE" in a notebook. Silence about a `must` leak is a miss, a `may` leak counts neither
way, and any other finding is a false alarm. The unit is one file and one rule family, so that tools with different
rules compare. An entry's "families", such as ["1", "2"], limits it to those; one without "leaks" is unlabelled.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

FAMILIES = ("1", "2", "3", "4")
LINE_TOLERANCE = 2
SEARCH_PATH = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])


class Report(NamedTuple):
    file: str
    rule: str
    cell: int | None = None
    line: int | None = None


class Tool(NamedTuple):
    arguments: Callable[[Path], list[str]]
    read: Callable[[Any], Iterator[Report]]
    families: dict[str, str]
    """The pattern of the tool's own rule names for each family. Its other advice is not counted."""
    command: str


def _every_file(folder: Path) -> list[str]:
    return [f"./{path.relative_to(folder)}" for path in sorted(folder.rglob("*")) if path.suffix in (".py", ".ipynb")]


def _read_waldean(output: Any) -> Iterator[Report]:
    for page in output if isinstance(output, list) else [output]:
        yield from (Report(page["notebook"], flag["flaw_id"]) for flag in page.get("flags", ()))


def _read_leaklens(output: Any) -> Iterator[Report]:
    for each in output["findings"]:
        if each["severity"] != "low" and (file := re.match(r".*\.(?:py|ipynb)", each["column"])):
            yield Report(file[0], each["kind"])


TOOLS = {
    "leakcheck": Tool(
        lambda _: ["check", ".", "--no-cache", "--format", "json"],
        lambda output: (Report(each["path"], each["code"], each["cell"], each["line"]) for each in output["findings"]),
        {family: f"LC{family}.." for family in FAMILIES},
        "leakcheck",
    ),
    "waldean": Tool(
        lambda folder: ["check", "--keep-going", "--format", "json", *_every_file(folder)],
        _read_waldean,
        {"1": ".*fit-before-split", "3": ".*test-selection", "4": ".*temporal-shuffle"},
        "waldean",
    ),
    "leaklens-ml": Tool(
        lambda _: ["--scan", ".", "--json"],
        _read_leaklens,
        {"1": "(preprocess|fit_on)_.*", "2": "resample_.*", "3": "tuning_.*"},
        "leaklens",
    ),
    "mlguard-lint": Tool(
        lambda _: [".", "--format", "json"],
        lambda output: (Report(each["path"], each["rule_id"]) for each in output),
        {"1": "MLG00[12]|MLG01[168]", "2": "MLG00[34]|MLG015|MLG021", "3": "MLG008", "4": "MLG014"},
        "mlguard-lint",
    ),
    "timeleak": Tool(
        lambda _: [".", "--format", "json"],
        lambda output: (Report(each["path"], each["code"]) for each in output),
        {"1": "TL001|TL007", "4": "TL00[3-5]"},
        "timeleak",
    ),
    "ml-leakproof": Tool(
        lambda _: ["check", ".", "--format", "json"],
        lambda output: (Report(each["location"]["file"], each["rule_id"]) for each in output["findings"]),
        {"1": "P00.|S00[14]|C00[16]", "2": "S003|M004", "3": "C00[45]|T00[23]|M002", "4": "S002|C00[23]|TM002"},
        "ml-leakproof",
    ),
}


class Label(NamedTuple):
    rule: str
    is_required: bool
    places: list[str]

    def is_near(self, report: Report) -> bool:
        return any(
            cell == str(report.cell or "") and abs(int(line) - (report.line or 0)) <= LINE_TOLERANCE
            for cell, _, line in (place.rpartition(":") for place in self.places)
        )

    def is_met_by(self, report: Report) -> bool:
        return report.rule == self.rule and self.is_near(report)


class LabelledFile(NamedTuple):
    path: Path
    labels: list[Label]
    families: list[str]


def read_labels(corpus: Path, labels: Path, sets: list[str] | None) -> dict[Path, list[LabelledFile]]:
    """The labelled files of each repository's folder."""
    repositories = defaultdict(list)
    for listing in sorted(labels.glob("*.jsonl")):
        lines = listing.read_text(encoding="utf-8").splitlines() if not sets or listing.stem in sets else []
        for entry in (json.loads(line) for line in lines if line.strip()):
            if "leaks" in entry:
                folder = (corpus / listing.stem / entry["repo"].replace("/", "+")).resolve()
                leaks = [Label(leak["rule"], leak["need"] == "must", leak["at"]) for leak in entry["leaks"]]
                repositories[folder].append(
                    LabelledFile(folder / entry["file"], leaks, entry.get("families", FAMILIES))
                )
    return repositories


def run(tool: Tool, folder: Path) -> dict[Path, list[Report]]:
    command = [shutil.which(tool.command, path=SEARCH_PATH) or tool.command, *tool.arguments(folder)]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    try:
        output = json.loads(done.stdout)
    except ValueError:
        output = None
    if output is None or (tool.command == "leakcheck" and done.returncode > 1):
        sys.exit(f"{tool.command} failed in {folder} with status {done.returncode}:\n{done.stderr}")
    reports = defaultdict(list)
    for report in tool.read(output):
        reports[folder / report.file].append(report)
    return reports


class Score:
    def __init__(self, tool: Tool) -> None:
        self.tool = tool
        self.by_family: dict[str, Counter[str]] = {family: Counter() for family in FAMILIES}
        self.exact: Counter[str] = Counter()
        self.mistakes: list[str] = []

    def add(self, file: LabelledFile, reports: list[Report]) -> None:
        for family in file.families:
            labels = [label for label in file.labels if label.rule[2] == family]
            found = [each for each in reports if re.fullmatch(self.tool.families.get(family, ""), each.rule)]
            self._add_family(file.path, self.by_family[family], labels, found)
        required = [label for label in file.labels if label.is_required]
        leaks = [report for report in reports if re.fullmatch("LC[1-4]..", report.rule)]
        self.exact.update(
            labels=len(required),
            found=sum(any(map(label.is_met_by, leaks)) for label in required),
            findings=len(leaks),
            labelled=sum(any(label.is_met_by(report) for label in file.labels) for report in leaks),
            unreadable=sum(report.rule == "LC001" for report in reports),
        )

    def _add_family(self, path: Path, count: Counter[str], labels: list[Label], found: list[Report]) -> None:
        required = [label for label in labels if label.is_required]
        count.update(hit=bool(required and found), miss=bool(required and not found), false=bool(found and not labels))
        if not found:
            self.mistakes += [f"miss   {path} {label.rule} at {', '.join(label.places)}" for label in required]
        for report in found:
            is_placed = any(label.is_near(report) for label in labels)
            if report.line and any(label.places for label in labels):
                count.update(located=1, on_line=is_placed)
            if not labels or (report.line and not is_placed):
                place = ":".join(str(part) for part in (report.cell, report.line) if part)
                self.mistakes.append(f"{'astray' if labels else 'false '} {path} {report.rule} {place}")

    def rows(self) -> dict[str, Counter[str]]:
        families = {f"LC{family}xx": count for family, count in self.by_family.items()}
        return families | {"all": sum(families.values(), Counter[str]())}


def print_score(name: str, score: Score) -> None:
    print(f"{name:14}", *(f"{title:>9}" for title in ("hit", "false", "miss", "precision", "recall", "F1", "on line")))
    for family, count in score.rows().items():
        hit, false, miss = count["hit"], count["false"], count["miss"]
        ratios = (hit, hit + false), (hit, hit + miss), (2 * hit, 2 * hit + false + miss)
        shares = [f"{a / b:.2f}" if b else "-" for a, b in (*ratios, (count["on_line"], count["located"]))]
        print(f"{family:14}", *(f"{figure:>9}" for figure in (hit, false, miss, *shares)))
    if name == "leakcheck":
        summary = "{found} of {labels} labels found, {labelled} of {findings} findings labelled, {unreadable} LC001"
        print("by exact rule and line:", summary.format_map(score.exact))
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--tool", action="append", choices=TOOLS, help="only this tool; repeatable")
    parser.add_argument("--set", action="append", help="only this set; repeatable")
    parser.add_argument("--details", action="store_true", help="list misses, false alarms and findings off the line")
    arguments = parser.parse_args()

    repositories = read_labels(arguments.corpus, arguments.labels, arguments.set)
    if not repositories:
        parser.error(f"no labelled file is selected in {arguments.labels}")
    if absent := [file.path for files in repositories.values() for file in files if not file.path.is_file()]:
        parser.error(f"{len(absent)} labelled files are not in the corpus, such as {absent[0]}")
    for name in arguments.tool or TOOLS:
        tool = TOOLS[name]
        if not shutil.which(tool.command, path=SEARCH_PATH):
            print(f"{name} is not scored: `{tool.command}` is not on PATH\n")
            continue
        score = Score(tool)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            runs = {folder: pool.submit(run, tool, folder) for folder in repositories}
        for folder, files in repositories.items():
            for file in files:
                score.add(file, runs[folder].result()[file.path])
        if arguments.details:
            print(*sorted(score.mistakes), sep="\n")
        print_score(name, score)


if __name__ == "__main__":
    main()

"""Plant a leak after each load of data, count the projects in which one is found, and rank the causes of LC003.

FOLDER holds one folder for each repository. Each is checked in a scratch copy, as it is and then with the plants.
Loads and scores are told from the text, so that those which leakcheck cannot see count against it. A file that the
project itself prepared is not told from a raw one: LC104 shows that a plant was followed through a split, LC105 only
that it stands on held-out rows. Every project that scores a model counts, also one in which no plant can leak: it has
no table to plant after, or scores only its training rows. Those are counted apart as well.
"""

import argparse
import ast
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

TRAINS = re.compile(r"\.(fit\w*|backward|minimize|apply_gradients|train)\(|cross_val\w+\(|\b(value_and_|jax\.)grad\b")
SCORES = re.compile(r"(score|_error|evaluate|_report|metric)\w*\(|accuracy|(val|valid|test)_(loss|acc)|ndcg|rmse|\bauc")
TABLE = re.compile(
    r"\b(pd|pandas|pl|polars|gpd)\.(read|scan)_\w+$|^read_(csv|parquet|excel)$|\b(loadtxt|genfromtxt|load_npz)$"
    r"|\b(np|numpy)\.(load|fromfile)$|\bsns\.load_dataset$|\.to_(pandas_)?dataframe$"
)
BUNDLE = re.compile(r"\b(np|numpy|pickle|pkl)\.load$|\bloadmat$|\bh5py\.File$")
SAMPLE = re.compile(
    r"\b(load_(iris|wine|digits|diabetes|breast_cancer)|fetch_(openml|california_housing|covtype)"
    r"|make_(classification|regression|blobs|moons))$"
)
BUILT = re.compile(r"\b(pd|pandas)\.DataFrame$")
SAVES = re.compile(r"\.to_(csv|excel|json|parquet|pickle)$")
MAGIC_OR_OLD_PRINT = re.compile(r"^([ \t]*)([%!][a-zA-Z%]|print +[^ (=]).*", re.MULTILINE)
PLANT = "{0} = ({0} - {0}.mean(axis=0)) / {0}.std(axis=0)  # planted"
CHECK = [sys.executable, "-m", "leakcheck", "check", ".", "--no-cache", "--jobs=0", "--extend-select=LC0"]


def parse(text):
    try:
        return ast.parse(MAGIC_OR_OLD_PRINT.sub(r"\1pass", text))
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def calls(node, pattern):
    return isinstance(node, ast.Call) and bool(pattern.search(ast.unparse(node.func)))


def is_bundle(node):
    return calls(node, BUNDLE) or calls(node, SAMPLE)


def strings(node):
    return [each.value for each in ast.walk(node) if isinstance(each, ast.Constant) and isinstance(each.value, str)]


def loads(tree, readers):
    """The expressions that give a table: a reader's call, or a member of a bundle of arrays."""
    nodes = list(ast.walk(tree))
    assignments = (node for node in nodes if isinstance(node, ast.Assign))
    assigned = {ast.unparse(each.targets[0]): each.value for each in assignments if is_bundle(each.value)}
    found = {node for node in nodes if calls(node, readers) and (node.args or node.keywords or readers is TABLE)}
    opened = set()
    for node in nodes:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple) and calls(node.value, SAMPLE):
            found.add(node.value)
        elif isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Load):
            whole = assigned.get(ast.unparse(node.value), node.value)
            is_member = strings(node.slice) if isinstance(node, ast.Subscript) else node.attr in ("data", "frame")
            if is_member and is_bundle(whole):
                found, opened = found - {whole} | {node}, opened | {whole}
    return found | {node for node in nodes if is_sample_bundle(node)} - opened


def harmless_loads(tree):
    """No plant can leak in what is read for one row of a data set, or in a table that is built only to be saved."""
    nodes = list(ast.walk(tree))
    for_one_row = (node for node in nodes if isinstance(node, ast.FunctionDef) and node.name == "__getitem__")
    saved = {node.func.value for node in nodes if calls(node, SAVES)}
    return saved.union(*map(ast.walk, for_one_row))


def is_sample_bundle(node):
    """Its table is the member `data`."""
    return calls(node, SAMPLE) and not re.search("make_|return_X_y", ast.unparse(node))


def plant_for(name, load):
    return PLANT.format(f"{name}.data" if is_sample_bundle(load) else name)


def catalog_inputs(trees):
    """The function and position of each input of a Kedro node that no node makes. The catalog loads those."""
    nodes = [
        dict(zip(("func", "inputs", "outputs"), node.args, strict=False)) | {k.arg: k.value for k in node.keywords}
        for tree in trees
        for node in ast.walk(tree)
        if calls(node, re.compile("^[nN]ode$"))
    ]
    nodes = [node for node in nodes if {"func", "inputs", "outputs"} <= node.keys()]
    made = {name for node in nodes for name in strings(node["outputs"])}
    return {
        (ast.unparse(node["func"]).rpartition(".")[2], position)
        for node in nodes
        for position, given in enumerate(getattr(node["inputs"], "elts", [node["inputs"]]))
        if isinstance(name := getattr(given, "value", None), str) and name not in made and not name.startswith("param")
    }


def evaluated_once(node):
    """The parts of a statement that can be moved ahead of it."""
    yield node
    if not isinstance(node, ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        for child in ast.iter_child_nodes(node):
            yield from evaluated_once(child)


def planted(text, inputs=frozenset(), readers=TABLE):
    tree, lines = parse(text), [line.encode(errors="replace") for line in text.split("\n")]
    found, added = loads(tree, readers) - harmless_loads(tree), []
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            given = [each.arg for position, each in enumerate(node.args.args) if (node.name, position) in inputs]
            added += [(node.body[0], node.body[0].lineno - 1, PLANT.format(name)) for name in given]
        elif isinstance(node, ast.Assign) and node.value in found:
            target = getattr(node.targets[0], "elts", node.targets)[0]
            added.append((node, node.end_lineno, plant_for(ast.unparse(target), node.value)))
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.Return | ast.Expr):
            load = next((each for each in evaluated_once(node) if each in found), None)
            if load and begins_line(node, lines):
                name = f"loaded_{node.lineno}"
                added += [(node, node.lineno - 1, f"{name} = {ast.unparse(load)}")]
                added += [(node, node.lineno - 1, plant_for(name, load))]
                first, last = load.lineno - 1, load.end_lineno - 1
                joined = lines[first][: load.col_offset] + name.encode() + lines[last][load.end_col_offset :]
                lines[first : last + 1] = [joined] + [b""] * (last - first)
    ahead = defaultdict(bytes)
    for node, index, statement in sorted(added, key=lambda each: each[0].lineno):
        if begins_line(node, lines):
            ahead[index] += lines[node.lineno - 1][: node.col_offset] + statement.encode() + b"\n"
    return b"\n".join(ahead[index] + line for index, line in enumerate([*lines, b""])).decode()


def begins_line(node, lines):
    return not lines[node.lineno - 1][: node.col_offset].strip()


def code_cells(path):
    """A script is read as one cell."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    try:
        cells = json.loads(text)["cells"] if path.suffix == ".ipynb" else [{"cell_type": "code", "source": text}]
        return ["".join(cell["source"]) if cell["cell_type"] == "code" else "" for cell in cells]
    except (ValueError, KeyError):
        return []


def plant(project, sources, readers=TABLE):
    """Rewrites the files, and gives the path, cell and line of each plant."""
    inputs = catalog_inputs(parse(cell) for cells in sources.values() for cell in cells if "kedro" in cell)
    places = set()
    for path, cells in sources.items():
        cells, is_notebook = [planted(cell, inputs, readers) for cell in cells], path.suffix == ".ipynb"
        new = {
            (path.relative_to(project).as_posix(), number if is_notebook else None, line)
            for number, cell in enumerate(cells, 1)
            for line, text in enumerate(cell.split("\n"), 1)
            if text.endswith("# planted")
        }
        if new:
            book = {"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code", "source": cell} for cell in cells]}
            path.write_text(json.dumps(book) if is_notebook else cells[0], encoding="utf-8")
        places |= new
    # With no reader at all, the data come from a service or a generator, and the program builds its own table.
    return places if places or readers is BUILT else plant(project, sources, BUILT)


class Outcome(NamedTuple):
    name: str
    scores_by_text: bool
    summary: dict = {}  # noqa: RUF012
    losses: tuple = ()
    plants: frozenset = frozenset()
    found_as: frozenset = frozenset()
    found: frozenset = frozenset()
    has_training_score: bool = False
    failure: str = ""

    @property
    def can_leak(self):
        holds_nothing_out = self.has_training_score and not (self.losses or self.found_as)
        return bool(self.plants) and not holds_nothing_out

    @property
    def is_followed(self):
        return bool(self.summary.get("evaluations_followed"))

    @property
    def is_missed(self):
        return not self.is_followed or bool(self.plants and not self.found_as)


def place(finding):
    return finding["path"], finding["cell"], finding["line"]


def check(project, seconds):
    return json.loads(
        subprocess.run([*CHECK, "--format=json"], cwd=project, capture_output=True, timeout=seconds).stdout
    )


def measure(repository, seconds):
    with tempfile.TemporaryDirectory() as scratch:
        project = shutil.copytree(repository, Path(scratch, "p"), symlinks=True, ignore=shutil.ignore_patterns(".git"))
        (project / ".git").mkdir()
        files = (path for path in project.rglob("*") if path.is_file() and not path.is_symlink())
        sources = {path: code_cells(path) for path in files if path.suffix in (".py", ".ipynb")}
        code = "\n".join(cell for cells in sources.values() for cell in cells).lower()
        outcome = Outcome(repository.name, bool(TRAINS.search(code) and SCORES.search(code)))
        try:
            report = check(project, seconds)
            losses = tuple(each for each in report["findings"] if each["code"] == "LC003")
            outcome = outcome._replace(summary=report["summary"], losses=losses, plants=plant(project, sources))
            outcome = outcome._replace(has_training_score=any(each["code"] == "LC203" for each in report["findings"]))
            findings = check(project, seconds)["findings"] if outcome.plants else []
        except subprocess.TimeoutExpired:
            return outcome._replace(failure="out of time")
        except json.JSONDecodeError:
            return outcome._replace(failure="no report")
    hits = [each for each in findings if place(each) in outcome.plants and each["code"] in ("LC104", "LC105")]
    return outcome._replace(found_as=frozenset(each["code"] for each in hits), found=frozenset(map(place, hits)))


def print_counts(outcomes, scoring):
    def row(label, holds, among=scoring):
        count = sum(bool(holds(each)) for each in among)
        print(f"{count:4} of {len(among):<4}{count / max(len(among), 1):5.0%}  {label}")

    row("score a model, by their text", lambda each: each.scores_by_text, outcomes)
    row("score a model, as leakcheck sees them", lambda each: each.summary.get("evaluations"), outcomes)
    row("score a model by either test. Of these:", lambda each: each in scoring, outcomes)
    row("have an evaluation followed from data to score", lambda each: each.is_followed)
    row("have every evaluation followed and no loss", lambda each: each.is_followed and not each.losses)
    row("have a load to plant after", lambda each: each.plants)
    row("have a plant found", lambda each: each.found_as)
    row("have a plant found through a split (LC104)", lambda each: "LC104" in each.found_as)
    row("are missed: no evaluation followed, or no plant found", lambda each: each.is_missed)
    row("are missed in silence, with no LC003", lambda each: each.is_missed and not (each.losses or each.failure))
    row("ran out of time or gave no report", lambda each: each.failure)
    able = [each for each in scoring if each.can_leak]
    row("have a plant, and more than a training score. Of these:", lambda each: each.can_leak)
    row("have a plant found", lambda each: each.found_as, able)


def where(path, cell, line):
    return f"{path}:{f'cell {cell}:' if cell else ''}{line}"


def print_causes(scoring, details):
    causes = defaultdict(lambda: defaultdict(list))
    for outcome in scoring:
        for loss in outcome.losses:
            causes[re.sub("`.*`", "`...`", loss["message"])][outcome.name].append(loss)
    missed = {each.name for each in scoring if each.is_missed}
    print("\nmissed  all  projects with this cause of LC003, and its commonest subjects")
    for cause, projects in sorted(causes.items(), key=lambda item: (-len(missed & item[1].keys()), -len(item[1]))):
        print(f"{len(missed & projects.keys()):6} {len(projects):4}  {cause}")
        named = (
            sorted({s for loss in group for s in re.findall("`(.*)`", loss["message"])}) for group in projects.values()
        )
        if subjects := Counter(subject for group in named for subject in group).most_common(8):
            print(" " * 15 + ", ".join(f"{subject} ({count})" for subject, count in subjects))
        for name in sorted(missed & projects.keys()) if details else ():
            for loss in projects[name]:
                print(" " * 17 + f"{name}/{where(*place(loss))}", *re.findall("`.*`", loss["message"]))


def print_unexplained(scoring):
    print("\nMissed with no cause given")
    for each in scoring:
        if each.failure or (each.is_missed and not each.losses):
            state = each.failure or ("no plant found" if each.is_followed else "no evaluation followed")
            print(f"  {each.name}: {state}", *sorted(where(*spot) for spot in each.plants)[:3])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("names", nargs="*", metavar="NAME", help="only the repositories whose names contain one")
    parser.add_argument("--details", action="store_true", help="list the places, and the projects missed in silence")
    parser.add_argument("--seconds", type=float, default=60, help="the limit on one check of one project")
    given = parser.parse_args()
    folders = sorted(path for path in given.folder.iterdir() if path.is_dir())
    if not (chosen := [path for path in folders if any(name in path.name for name in given.names or [""])]):
        parser.error("no such repository")
    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(lambda repository: measure(repository, given.seconds), chosen))
    scoring = [each for each in outcomes if each.scores_by_text or each.summary.get("evaluations")]
    print_counts(outcomes, scoring)
    print_causes(scoring, given.details)
    if given.details:
        print_unexplained(scoring)


if __name__ == "__main__":
    main()

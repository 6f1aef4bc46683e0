"""Time leakcheck and its peers side by side, and print the tables of docs/speed.md. Needs Linux or macOS."""

import argparse
import compileall
import itertools
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import leakcheck
from leakcheck.report import FORMATS

LEAKCHECK = shutil.which("leakcheck", path=sysconfig.get_path("scripts"))
PEERS = {
    "leaklens": ["--scan", ".", "--json"],
    "ml-leakproof": ["check", ".", "--format", "json"],
    "mlguard-lint": [".", "--format", "json"],
    "waldean": ["check", "--keep-going", "--format", "json"],
    "timeleak": [".", "--format", "json"],
}
SPECIALISED_PEERS = {"timeleak"}
HOOK = ["--force-exclude", "--changed"]
SINGLE_FILES = 11
ENOUGH_SECONDS = 8  # A command that has taken this long in all is not run again.
MEGABYTE = 1_000_000

SET_UP = """\
from sklearn.datasets import load_iris
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
d = load_iris(as_frame=True).frame
"""
MODEL = "from sklearn.linear_model import Ridge\nfrom sklearn.model_selection import cross_val_score\n"
STEPS = [
    'd["c#"] = d["sepal width (cm)"] * #\nsummary = d.describe()\n',
    'counts = d["target"].value_counts()\nwidest = d["c#"].max()\n',
    'X, y = d.drop(columns="target"), d["target"]\nX = StandardScaler().fit_transform(X)\n',
    "X_a, X_b, y_a, y_b = train_test_split(X, y, random_state=#)\n",
    "model = Ridge(alpha=#).fit(X_a, y_a)\nscore = model.score(X_b, y_b)\n",
]
CELLS = [SET_UP, *(step.replace("#", str(number)) for number in range(20) for step in STEPS)][:100]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    cut_short: int
    """The programs that reached the bound on steps or calls."""


def run_once(command, folder):
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        # The peers' statuses differ, but each prints its report if it gets to the end.
        if process.returncode not in (0, 1) and (command[0] == LEAKCHECK or not output.tell()):
            errors.seek(0)
            sys.exit(f"{command[0]} exited with {process.returncode}: {errors.read()[-500:].decode(errors='replace')}")
        output.seek(0)
        cut_short = sum(b"not fully analysed" in line for line in output) if command[0] == LEAKCHECK else 0
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(wall, usage.ru_utime + usage.ru_stime, peak / MEGABYTE, cut_short)


def medians(costs):
    return Cost(*map(median, zip(*costs, strict=True)))


def repeated(run, most):
    costs = []
    while len(costs) < most and sum(cost.wall for cost in costs) < ENOUGH_SECONDS:
        costs.append(run())
    return medians(costs)


def row(work, cost, result=""):
    result += f" ({cost.cut_short:.0f} cut short)" if cost.cut_short else ""
    print(f"| {work} | {cost.wall:.3f} s | {cost.cpu:.3f} s | {cost.megabytes:.0f} MB | {result} |", flush=True)


def beside(work, cost, reference, name):
    row(work, cost, f"{cost.wall / reference.wall:.2f}x {name}")


def faster(work, cost, peers):
    name = min(peers, key=peers.get, default=None)
    row(work, cost, f"{peers[name].wall / cost.wall:.1f}x as fast as {name}" if name else "")


def chained_scripts(count):
    """Each loads what the one before saved. The first has a leak, and the last a model."""
    load = 'import pandas as pd\nd = pd.read_csv("data/stage_{}.csv")\n'
    stages = [load.format(n) + f'd["c{n}"] = d["a"] * 2\nd.to_csv("data/stage_{n + 1}.csv")\n' for n in range(count)]
    stages[0] = stages[0].replace(" * 2", '.fillna(d["a"].mean())')
    stages[-1] += MODEL + 'y = d.pop("y")\nprint(cross_val_score(Ridge(), d, y))\n'
    return {f"stage{n}.py": text for n, text in enumerate(stages)}


def separate_leaks(count):
    leak = 'X# = pd.read_csv("d#.csv")\ny# = X#.pop("y")\nZ# = StandardScaler().fit_transform(X#)\n'
    leak += "print(cross_val_score(Ridge(), Z#, y#))\n"
    imports = MODEL + "import pandas as pd\nfrom sklearn.preprocessing import StandardScaler\n"
    return {"train.py": imports + "".join(leak.replace("#", str(n)) for n in range(count))}


def wide_table(columns, stages):
    """Each column depends on every statistic, and the table then meets a library that no table describes."""
    lines = ['import pandas as pd\nfrom plant_tools import compact\nt0 = pd.read_csv("pumps.csv")\ny = t0.pop("wear")']
    lines += [f't0["mean{n}"] = t0.groupby("station")["sensor{n}"].transform("mean")' for n in range(columns)]
    lines += ["total = t0.sum(axis=1)", *(f't0["share{n}"] = t0["mean{n}"] / total' for n in range(columns))]
    for n in range(1, stages + 1):
        lines.append(f"t{n} = compact(t{n - 1}, total)")
        lines += [f'print(compact(t{n}, t{n}["share{column}"] > 0, t{n}.copy()))' for column in range(5)]
    return {"wide.py": MODEL + "\n".join([*lines, f"print(cross_val_score(Ridge(), t{stages}, y).mean())\n"])}


def write_notebook(path, megabytes=0):
    """Piece by piece: a child's peak memory starts from that of this process."""
    image = "iVBORw0K" * (megabytes * MEGABYTE // len(CELLS) // 8)
    output = {"output_type": "display_data", "metadata": {}, "data": {"image/png": image}}
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        for index, source in enumerate(CELLS):
            cell = {"cell_type": "code", "metadata": {}, "source": source.splitlines(True), "outputs": [output]}
            file.write((",\n" if index else '{"cells": [\n') + json.dumps(cell, indent=1))
        file.write('], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}')


class Benchmark:
    def __init__(self, arguments, scratch):
        self.arguments, self.scratch = arguments, scratch
        self.project = arguments.project.resolve()
        self.originals = sorted(arguments.scripts.rglob("*.py"))
        self.scripts = self.copy(self.originals, "scripts")
        by_size = [path.name for path in sorted(self.scripts.iterdir(), key=lambda path: (path.stat().st_size, path))]
        self.spread = [by_size[len(by_size) * (2 * n + 1) // (2 * SINGLE_FILES)] for n in range(SINGLE_FILES)]
        time.sleep(2.5)  # The cache trusts a file's times only once they are a little old.

    def copy(self, files, name):
        folder = self.scratch / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for file in files:
            shutil.copyfile(file, folder / "_".join(file.relative_to(self.arguments.scripts).parts))
        return folder

    def time(self, command, folder, *, short=False):
        return repeated(lambda: run_once(command, folder), self.arguments.repeat * (5 if short else 1))

    def cold(self, folder, *flags, short=False):
        return self.time([LEAKCHECK, "check", "--no-cache", *flags], folder, short=short)

    def warm(self, folder, *flags):
        command = [LEAKCHECK, "check", *flags]
        run_once(command, folder)
        return self.time(command, folder, short=True)

    def python(self, code):
        cost = self.time([sys.executable, "-c", code], self.scratch, short=True)
        row(f"`python -c '{code}'`", cost)
        return cost

    def peers(self):
        peers = {}
        for name, flags in PEERS.items():
            if executable := shutil.which(name, path=self.arguments.peers):
                files = sorted(os.listdir(self.scripts)) if name == "waldean" else []
                peers[name] = self.time([executable, *flags, *files], self.scripts)
                row(f"{len(self.originals)} scripts, {name}", peers[name])
            else:
                print(f"{name} is not installed, and is left out", file=sys.stderr)
        general = {name: cost for name, cost in peers.items() if name not in SPECIALISED_PEERS}
        faster(f"{len(self.originals)} scripts, leakcheck, no cache", self.cold(self.scripts), general)
        faster("The same, on the very next run", medians(self.next_run() for _ in range(self.arguments.repeat)), peers)
        faster("The same, nothing changed", self.warm(self.scripts), peers)

    def next_run(self):
        shutil.rmtree(self.scratch / "cache", ignore_errors=True)
        run_once([LEAKCHECK, "check"], self.scripts)
        return run_once([LEAKCHECK, "check"], self.scripts)

    def packages(self):
        leaklens = shutil.which("leaklens", path=self.arguments.peers)
        for folder in self.arguments.package:
            peers = {"leaklens": run_once([leaklens, *PEERS["leaklens"]], folder)} if leaklens else {}
            faster(f"All of {folder.resolve().name}, no cache", run_once([LEAKCHECK, "--no-cache"], folder), peers)
        for file in self.arguments.module:
            row(f"`{file.name}`, no cache", self.cold(file.parent, file.name))
            row("A commit of it, cached", self.warm(file.parent, *HOOK, file.name))
            print(f"| An edit of it, in the language server | {median(module_delays(file)):.3f} s | | | |", flush=True)

    def repositories(self):
        if costs := sorted(run_once([LEAKCHECK, "--no-cache"], folder) for folder in self.arguments.repositories):
            row(f"The median of {len(costs)} repositories, no cache", costs[len(costs) // 2])
            row("The slowest of them", costs[-1])

    def growth(self):
        for work, make, count, flags in (
            ("{} scripts chained by saved files", chained_scripts, 20, []),
            ("`--diff` on {} leaks", separate_leaks, 5, ["--diff"]),
        ):
            small, large = (self.cold(self.written(make(size)), *flags) for size in (count, 10 * count))
            row(work.format(count), small)
            beside(work.format(10 * count), large, small, "that")

    def wide(self):
        row("A table of 350 group statistics, through 300 unknown calls", self.cold(self.written(wide_table(350, 50))))
        for file in self.arguments.script:
            row(f"`{file.name}` alone, no cache", self.cold(self.written({file.name: file.read_text()})))

    def written(self, files):
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for name, text in files.items():
            (folder / name).write_text(text)
        return folder

    def single(self):
        imports = self.python("import libcst, click")
        among = medians(self.cold(self.scripts, name) for name in self.spread)
        beside("One script among the others, no cache", among, imports, "those imports")
        alone = []
        for index, name in enumerate(self.spread):
            (folder := self.scratch / f"alone{index}").mkdir()
            shutil.copy(self.scripts / name, folder)
            alone.append(self.cold(folder, name))
        beside("One script alone, no cache", medians(alone), imports, "those imports")
        write_notebook(path := self.scratch / "notebook" / "book.ipynb")
        beside("One 100-cell notebook, no cache", self.cold(path.parent, short=True), imports, "those imports")

    def hook(self):
        imports = self.python("import click")
        cached = self.warm(self.scripts, *HOOK, *self.spread[1::4])
        beside("Commit of three cached scripts", cached, imports, "that import")
        modules = sorted(self.project.rglob("*.py"))
        plain = self.warm(self.project, *HOOK, *modules[len(modules) // 6 :: len(modules) // 3 + 1])
        beside(f"Commit of three files in {self.project.name}", plain, imports, "that import")

    def large(self):
        cost = self.cold(self.project)
        row(f"All of {self.project.name}, no cache", cost)
        write_notebook(path := self.scratch / "large" / "book.ipynb", megabytes=100)
        cost = self.cold(path.parent)
        ratio = cost.megabytes * MEGABYTE / path.stat().st_size
        row("100 MB notebook", cost, f"{ratio:.1f}x its size")

    def outputs(self):
        some = self.originals[::4]
        folder, baseline = self.copy(some, "some"), self.scratch / "baseline.json"
        time.sleep(2.5)
        full = self.cold(folder)
        row(f"{len(some)} scripts, no cache, `--format full`", full)
        variants = {f"--format {name}": ["--format", name] for name in (*FORMATS, "markdown") if name != "full"}
        variants |= {flag: [flag, baseline] for flag in ("--write-baseline", "--baseline")} | {"--diff": ["--diff"]}
        costs = {f"`{label}`": self.cold(folder, *flags) for label, flags in variants.items()}
        costs["`--format json`, nothing changed"] = self.warm(folder, "--format", "json")
        costs["`--baseline`, nothing changed"] = self.warm(folder, "--baseline", baseline)
        identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
        for step in (["init"], ["add", "--all"], ["commit", "--message", "Base"]):
            subprocess.run(["git", *identity, *step], cwd=folder, check=True, capture_output=True)
        costs["`--since`, nothing changed"] = self.warm(folder, "--since", "HEAD")
        for file in sorted(folder.glob("*.py"))[::10]:
            file.write_bytes(b"# Edited\n" + file.read_bytes())
        costs["`--since`, a tenth changed, no cache"] = self.cold(folder, "--since", "HEAD")
        fix = [LEAKCHECK, "check", "--no-cache", "--fix"]
        costs["`--fix`"] = repeated(lambda: run_once(fix, self.copy(some, "some")), self.arguments.repeat)
        for label, cost in costs.items():
            row(label, cost, f"{cost.wall / full.wall:.2f}x `full`")

    def files(self):
        some = self.originals[::4]
        copies = [self.copy(some, f"tenfold/copy{index}") for index in range(10)]
        small, large = self.cold(copies[0]), self.cold(copies[0].parent)
        row(f"{len(some)} scripts, no cache", small)
        time_ratio, memory_ratio = large.wall / small.wall, large.megabytes / small.megabytes
        result = f"{time_ratio:.1f}x the time, {memory_ratio:.1f}x the memory"
        row("Ten copies of them", large, result)

    def editors(self):
        (folder := self.scratch / "editor").mkdir()
        with chdir(folder):
            after_edit, after_cell = median(edit_delays(folder)), median(extension_delays()[-10:])
        for work, seconds in (
            ("Language server, edit in a 100-cell notebook", after_edit),
            ("IPython extension, added to each of cells 91 to 100", after_cell),
        ):
            print(f"| {work} | {seconds:.3f} s | | | |", flush=True)


@contextmanager
def language_server(folder):
    """Gives a function that sends a notification, and returns the seconds until the wanted diagnostics have come."""
    with subprocess.Popen([LEAKCHECK, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def exchange(method, params, is_awaited, **fields):
            body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
            time.sleep(0.05)
            start = time.perf_counter()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            server.stdin.flush()
            while not is_awaited(receive().get("params", {})):
                pass
            return time.perf_counter() - start

        def receive():
            headers = dict(line.split(b":", 1) for line in itertools.takewhile(bytes.strip, server.stdout))
            return json.loads(server.stdout.read(int(headers[b"Content-Length"])))

        exchange(
            "initialize", {"processId": None, "rootUri": folder.as_uri(), "capabilities": {}}, lambda _: True, id=1
        )
        yield exchange
        server.terminate()


def diagnostics_of(uri, any_found=None):
    return lambda params: params.get("uri") == uri and any_found in (None, bool(params["diagnostics"]))


def edit_delays(folder):
    """From sending an edit that adds or removes a leak to receiving that cell's new diagnostics."""
    book, uris, edited = (folder / "book.ipynb").as_uri(), [f"cell:{n}" for n in range(len(CELLS))], 53
    cells = [{"kind": 2, "document": uri} for uri in uris]
    notebook = {"uri": book, "notebookType": "jupyter-notebook", "version": 0, "cells": cells}
    texts = [{"uri": uri, "languageId": "python", "version": 0, "text": CELLS[n]} for n, uri in enumerate(uris)]
    with language_server(folder) as exchange:
        opened = {"notebookDocument": notebook, "cellTextDocuments": texts}
        exchange("notebookDocument/didOpen", opened, diagnostics_of(uris[edited], True))
        for version in range(1, 41):
            leaky = version % 2 == 0
            text = (CELLS[edited] if leaky else CELLS[edited].partition("\n")[0]) + f"\n# {version}"
            content = {"document": {"uri": uris[edited], "version": version}, "changes": [{"text": text}]}
            change = {
                "notebookDocument": {"uri": book, "version": version},
                "change": {"cells": {"textContent": [content]}},
            }
            yield exchange("notebookDocument/didChange", change, diagnostics_of(uris[edited], leaky))


def module_delays(file):
    uri, text = file.resolve().as_uri(), file.read_text(encoding="utf-8")
    with language_server(file.resolve().parent) as exchange:
        opened = {"uri": uri, "languageId": "python", "version": 0, "text": text}
        exchange("textDocument/didOpen", {"textDocument": opened}, diagnostics_of(uri))
        for version in range(1, 6):
            edit = {
                "textDocument": {"uri": uri, "version": version},
                "contentChanges": [{"text": f"{text}\n# {version}"}],
            }
            yield exchange("textDocument/didChange", edit, diagnostics_of(uri))


def extension_delays():
    """Callbacks run in the order in which they were registered, so two of them enclose the extension's."""
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.capture import capture_output
    from traitlets.config import Config

    in_memory = Config(HistoryManager={"hist_file": ":memory:"})
    shell, times = InteractiveShell.instance(config=in_memory), []
    shell.events.register("post_run_cell", lambda _: times.append(time.perf_counter()))
    shell.run_line_magic("load_ext", "leakcheck")
    shell.events.register("post_run_cell", lambda _: times.append(time.perf_counter()))
    with capture_output() as shown:
        for cell in CELLS:
            shell.run_cell(cell, store_history=True).raise_error()
    if "LC103" not in shown.stderr:
        sys.exit(f"the extension reported no leak: {shown.stderr}")
    return [end - start for start, end in zip(times[::2], times[1::2], strict=True)]


def main():
    parts = "peers single hook large packages wide repositories outputs files growth editors".split()  # noqa: SIM905
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", type=Path, help="a folder of ML scripts")
    parser.add_argument("project", type=Path, help="a large project with no ML")
    for name, meaning in (
        ("--package", "folders that each hold a large ML package"),
        ("--module", "single files of such packages"),
        ("--script", "real scripts that build very wide tables"),
        ("--repositories", "ordinary ML repositories"),
    ):
        parser.add_argument(name, type=Path, nargs="+", default=[], help=meaning)
    parser.add_argument("--peers", help="the folder that holds the peers' commands (default: PATH)")
    parser.add_argument("--repeat", type=int, default=3, help="runs of each command (default: 3)")
    parser.add_argument("--only", action="append", choices=parts, help="time only this part; repeatable")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(leakcheck.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("LEAKCHECK_NO_CACHE", None)
        os.environ.update(LEAKCHECK_CACHE_DIR=f"{scratch}/cache", IPYTHONDIR=f"{scratch}/ipython")
        benchmark = Benchmark(arguments, Path(scratch).resolve())
        print("| Work | Time | CPU | Memory | Result |\n|---|--:|--:|--:|---|")
        for part in parts:
            if part in (arguments.only or parts):
                getattr(benchmark, part)()


if __name__ == "__main__":
    main()

"""How the time to check one program grows when one of its dimensions grows tenfold.

usage: python benchmarks/scaling.py [SHAPE...]
"""

import os
import sys
import tempfile
import time

import leakcheck

START = """\
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.preprocessing import StandardScaler
d = pd.read_csv("d.csv")
"""
END = 'print(cross_val_score(Ridge(), StandardScaler().fit_transform(d.drop(columns="y")), d["y"]))\n'


def repeated(template):
    return lambda size: [START, *(template.replace("#", str(index)) for index in range(size)), END]


def call_chain(size):
    functions = [f"def f{index}(t):\n    return f{index + 1}(t.fillna(0))\n" for index in range(size)]
    return [START, *functions, f"def f{size}(t):\n    return t\n", "d = f0(d)\n", END]


# The smaller size of each shape, and its cells.
SHAPES = {
    "lines": (1000, repeated('v# = d["a"] * # + len(d)\n')),
    "cells": (100, repeated('v# = d["a"].mean()\nprint(v#)\n')),
    "columns": (200, repeated('d["c#"] = d["a#"] * 2\n')),
    "filled columns": (100, repeated('d["c#"] = d["c#"].fillna(d["c#"].mean())\n')),
    "branches": (100, repeated('if flag#:\n    d["c#"] = d["a"] + 1\nelse:\n    v = #\n')),
    "filters": (30, repeated('d = d[d["c#"] > #]\n')),
    "models": (
        30,
        repeated(
            'a, b = train_test_split(d)\nm# = GridSearchCV(Ridge(), {}).fit(a[["x"]], a.y)\n'
            'print(m#.best_score_, m#.score(b[["x"]], b.y))\n'
        ),
    ),
    "call depth": (15, call_chain),
}


def seconds(name, cells, repeat):
    """CPU time of the fastest of three runs. A different comment each time keeps parsed cells from being reused."""
    times = []
    for attempt in range(3):
        marked = [f"{cell}# {repeat} {attempt}\n" for cell in cells]
        start = time.process_time()
        result = leakcheck.check_cells(marked) if name == "cells" else leakcheck.check_source("".join(marked))
        times.append(time.process_time() - start)
        codes = {finding.code for finding in result.findings}
        if "LC103" not in codes or "LC001" in codes:
            sys.exit(f"{name}: the program was not analysed to its end")
    return min(times)


def main():
    os.chdir(tempfile.mkdtemp())  # a folder with no other programs
    print("| Ten times the | Size | Before | After | Ratio |\n|---|--:|--:|--:|--:|")
    for name in sys.argv[1:] or SHAPES:
        size, build = SHAPES[name]
        small, large = (seconds(name, build(size * factor), factor) for factor in (1, 10))
        print(f"| {name} | {size:,} to {size * 10:,} | {small:.3f} s | {large:.3f} s | {large / small:.1f} |")


if __name__ == "__main__":
    main()

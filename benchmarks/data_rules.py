"""How often the data rules are right, and what they cost.

python benchmarks/data_rules.py honest|flawed|bundled COUNT [FIRST_SEED]
python benchmarks/data_rules.py speed ROWS...
"""

import os
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import data_programs

from leakcheck.harness.measure import experiment, process, program

_LARGE = """\
import numpy as np, pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.tree import ExtraTreeClassifier
rng = np.random.default_rng(0)
table = pd.DataFrame(rng.normal(size=({rows}, 50))).add_prefix("x")
table["key"] = rng.integers(0, {rows} // 5, {rows})
table["target"] = table.x0 + rng.normal(size={rows}) > 0
{flaw}
X, y = table.drop(columns=["key", "target"]), table["target"]
{evaluation}
"""
_HOLD_OUT = "A, B, a, b = train_test_split(X, y, random_state=0)\nprint(LogisticRegression().fit(A, a).score(B, b))"
_LARGE_KINDS = {
    "hold-out": ("", _HOLD_OUT),
    "five folds": ("", "print(cross_val_score(LogisticRegression(), X, y).mean())"),
    "copies": (
        "table = table.iloc[rng.integers(0, len(table), len(table))]",
        _HOLD_OUT.replace("LogisticRegression", "ExtraTreeClassifier"),
    ),
    "a giveaway": ("table['x1'] += 20 * table.target", _HOLD_OUT),
}


def accuracy(kind: str, count: int, first: int = 0) -> None:
    """One interpreter serves all the programs, and only the run that checks the data is made."""
    path, tally = Path("program.py").absolute(), Counter[str]()
    with (
        process.interpreter(sys.executable, Path.cwd(), 600) as shared,
        patch.object(experiment, "interpreter", lambda *_: nullcontext(shared)),
    ):
        for seed in range(first, first + count):
            name, text, *expected = getattr(data_programs, kind)(seed)
            path.write_text(text)
            try:
                data = experiment.measure(experiment.Request(path, sys.executable, repeats=0)).data
            except program.MeasureError as error:
                data = print(seed, name, error)
            gaps = [gap for each in data.checks for gap in each.gaps] if data else ["Nothing was run."]
            findings = data.findings if data else []
            is_checked = data and any(each.rows for each in data.checks)
            verdict = (
                "not checked" if not is_checked else "right" if [f.code for f in findings] == expected else "wrong"
            )
            tally[verdict] += 1
            if verdict != "right" or gaps:
                print(seed, name, verdict, *gaps, *(f"{each.code} {each.message}" for each in findings), flush=True)
    print(dict(tally))


def speed(rows: int) -> None:
    """The CPU seconds of `measure`, less those of the same on 200 rows and those of the program by itself."""
    Path("leakcheck.toml").write_text('select = ["LC6"]\n')
    for name, (flaw, evaluation) in _LARGE_KINDS.items():
        extra = []
        for count in (200, rows):
            Path("program.py").write_text(_LARGE.format(rows=count, flaw=flaw, evaluation=evaluation))
            measured = _cpu_seconds("-m", "leakcheck", "measure", "program.py")
            extra.append(measured - _cpu_seconds("program.py"))
        print(
            f"{rows:,} rows, {name}: {extra[1] - extra[0]:.1f} s for the rows, {extra[0]:.1f} s at any size", flush=True
        )


def _cpu_seconds(*arguments: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if sys.argv[1] == "speed":
            for each in sys.argv[2:]:
                speed(int(each))
        else:
            accuracy(sys.argv[1], *map(int, sys.argv[2:]))

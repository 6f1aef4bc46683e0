"""Run generated programs with scikit-learn, and compare the leaks that happened with the analyser's findings.

python benchmarks/oracle.py [--programs 10000] [--first-seed 0] [--family NAME] [--show] [--keep FOLDER]
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "generality"))

from program_generator import FAMILIES, generate
from runtime_verdict import Verdict, judge


def print_figures(verdicts: list[Verdict]) -> None:
    counts = {
        "happened": Counter(code for verdict in verdicts for _, code in verdict.leaks),
        "missed": Counter(code for verdict in verdicts for _, code in verdict.missed),
        "false": Counter(code for verdict in verdicts for _, code in verdict.false),
    }
    print("rule ", *(f"{name:>9}" for name in counts))
    for code in sorted({*counts["happened"], *counts["false"]}):
        print(code, *(f"{count[code]:9}" for count in counts.values()))
    print("all  ", *(f"{count.total():9}" for count in counts.values()))
    distinct, leaky = len({verdict.source for verdict in verdicts}), sum(bool(verdict.leaks) for verdict in verdicts)
    agreed = sum(not verdict.missed and not verdict.false for verdict in verdicts)
    print(f"{len(verdicts)} programs ran, {distinct} distinct, {leaky} with a leak")
    print(f"{agreed} agree in every rule and line ({agreed / len(verdicts):.2%})")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--programs", type=int, default=10_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--family", choices=FAMILIES, help="generate only this kind of program")
    parser.add_argument("--show", action="store_true", help="print each program that disagrees")
    parser.add_argument("--keep", type=Path, help="write each program that disagrees here, with `# expect:` marks")
    arguments = parser.parse_args()

    verdicts, faults = [], 0
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.programs):
            try:
                verdict = judge(generate(Random(seed), arguments.family), Path(folder))
            except Exception as error:
                print(f"seed {seed} has no verdict: {error!r:.200}", file=sys.stderr)
                faults += 1
                continue
            verdicts.append(verdict)
            if verdict.missed or verdict.false:
                faults += 1
                if arguments.show:
                    print(f"# Seed {seed}.", verdict.annotated(), sep="\n")
                if arguments.keep:
                    arguments.keep.mkdir(parents=True, exist_ok=True)
                    (arguments.keep / f"seed_{seed}.py").write_text(verdict.annotated(), encoding="utf-8")
    if verdicts:
        print_figures(verdicts)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())

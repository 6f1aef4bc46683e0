"""Run generated programs with scikit-learn, and compare the leaks that happened with the analyser's findings.

python benchmarks/oracle.py [--programs 10000] [--first-seed 0] [--family NAME] [--show] [--keep FOLDER] [--fix]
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
from runtime_verdict import Verdict, judge, judge_fix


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


def fix_and_run(seeds: range, family: str | None, folder: Path) -> int:
    """The number of fixed programs that break, or that have a leak which is no longer reported."""
    counts = Counter[str]()
    for seed in seeds:
        try:
            verdict, fixed, refused = judge_fix(generate(Random(seed), family), folder)
        except Exception as error:
            print(f"seed {seed} breaks: {error!r:.200}", file=sys.stderr)
            counts["broken"] += 1
            continue
        counts.update(changed=bool(verdict), fixed=fixed, refused=refused, leaky=bool(verdict and verdict.unreported))
        if verdict and verdict.unreported:
            print(f"# Seed {seed}.", verdict.annotated(), sep="\n")
    print(
        f"{len(seeds)} programs: {counts['fixed']} findings fixed in {counts['changed']}, {counts['refused']} refused"
    )
    print(f"{counts['broken']} break, {counts['leaky']} have a leak that is no longer reported")
    return counts["broken"] + counts["leaky"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--programs", type=int, default=10_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--family", choices=FAMILIES, help="generate only this kind of program")
    parser.add_argument("--show", action="store_true", help="print each program that disagrees")
    parser.add_argument("--keep", type=Path, help="write each program that disagrees here, with `# expect:` marks")
    parser.add_argument("--fix", action="store_true", help="fix each program, and run the result instead")
    arguments = parser.parse_args()

    seeds = range(arguments.first_seed, arguments.first_seed + arguments.programs)
    verdicts, faults = [], 0
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        if arguments.fix:
            return int(fix_and_run(seeds, arguments.family, Path(folder)) > 0)
        for seed in seeds:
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

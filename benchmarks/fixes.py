"""Fix a copy of some folders of code, and report how much was fixed and whether anything got worse.

    python benchmarks/fixes.py FOLDER... [--diff FILE] [--jobs N]

Every file is checked once. After that, only the programs that read a changed file are analysed again.
No code is run. The exit status is 1 if a file got worse, or a second fix found more to do.
"""

import argparse
import ast
import re
import shutil
import sys
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter
from pathlib import Path

from leakcheck import Finding, Options
from leakcheck.catalogue import FIXABLE_RULES
from leakcheck.cli.fixing import diff
from leakcheck.runner.run import Run

GROUPS = (("LC101", "LC102", "LC201"), ("LC103", "LC104", "LC105"))


def checked(paths: Iterable[Path], jobs: int | None, find_fixes: bool = False) -> tuple[Run, list[Finding]]:
    run = Run.of_paths(paths, Options(cache=False, isolated=True, jobs=jobs, find_fixes=find_fixes))
    return run, list(run.check().findings)


def parses(text: str) -> bool:
    """By Python itself, not by the parser that verified the fix."""
    with warnings.catch_warnings(action="ignore"):
        try:
            ast.parse(text)
        except SyntaxError:
            return False
    return True


def tally(findings: list[Finding]) -> Counter[tuple[Path, str]]:
    return Counter((each.location.path, each.code) for each in findings)


def measure(folder: Path, diff_file: Path | None, jobs: int | None) -> bool:
    start = time.perf_counter()
    run, before = checked([folder], jobs)
    middle = time.perf_counter()
    fixes, refusals = run.fixes_and_refusals([each for each in before if each.code in FIXABLE_RULES])
    print(
        f"{len(run.files)} files: {middle - start:.1f} s to check, {time.perf_counter() - middle:.1f} s to plan fixes"
    )
    if diff_file:
        diff_file.write_text(diff(fixes, for_terminal=False), encoding="utf-8")
    fixed = [finding for fix in fixes for finding in fix.findings]
    for codes in (*((code,) for code in sorted(FIXABLE_RULES)), *GROUPS):
        done, found = (sum(each.code in codes for each in findings) for findings in (fixed, before))
        print(f"{', '.join(codes)}: {done} of {found} fixed")
    for reason, count in Counter(re.sub(r"`.*`|line \d+", "...", each) for each in refusals.values()).most_common(12):
        print(f"{count:4} refused: {reason}")
    changed = [fix.path for fix in fixes]
    programs = [*changed, *run.models_using(changed)]
    _, earlier = checked(programs, jobs, find_fixes=True)
    promised, kept = (
        {(each.location, each.code) for each in findings}
        for findings in (filter(attrgetter("fixable"), earlier), fixed)
    )
    print(f"{len(fixes)} changed; there `fixable` has {len(promised - kept)} too many, {len(kept - promised)} too few")
    unwritten = [fix.path for fix in fixes if fix.write()]
    run, after = checked(programs, jobs)
    faults: dict[str, Sequence[object]] = {
        "not written": unwritten,
        "no longer parse": [fix.path for fix in fixes for _, old, new in fix.cells if parses(old) and not parses(new)],
        "new or surviving findings": list(tally(after) - (tally(earlier) - tally(fixed))),
        "changed by a second fix": [fix.path for fix in run.fixes(after)],
    }
    for fault, cases in faults.items():
        print(f"{fault}: {len(cases)}", *cases, sep="\n  ")
    return not any(faults.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--diff", type=Path, help="write the changes here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for folder in arguments.folders:
            shutil.copytree(folder, Path(scratch, folder.resolve().name))
        sys.exit(not measure(Path(scratch), arguments.diff, arguments.jobs))


if __name__ == "__main__":
    main()

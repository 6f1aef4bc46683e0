"""Fix a copy of a folder of code, and report how much was fixed and whether anything got worse.

    python benchmarks/fixes.py FOLDER [--diff FILE]

No code is run. The exit status is 1 if a file got worse, or a second fix found more to do.
"""

import argparse
import ast
import shutil
import sys
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from leakcheck import Finding, Options
from leakcheck.catalogue import FIXABLE_RULES
from leakcheck.cli.fixing import diff
from leakcheck.runner.run import Run

COMMON = ("LC101", "LC103", "LC105", "LC201")


def checked(folder: Path) -> tuple[Run, list[Finding]]:
    run = Run.of_paths([folder], Options(cache=False, isolated=True, find_fixes=True))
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


def measure(folder: Path, diff_file: Path | None) -> bool:
    start = time.perf_counter()
    run, before = checked(folder)
    middle = time.perf_counter()
    fixes = run.fixes(before)
    print(
        f"{len(run.files)} files: {middle - start:.1f} s to check, {time.perf_counter() - middle:.1f} s to plan fixes"
    )
    if diff_file:
        diff_file.write_text(diff(fixes, for_terminal=False), encoding="utf-8")
    unwritten = [fix.path for fix in fixes if fix.write()]
    fixed = [finding for fix in fixes for finding in fix.findings]
    for codes in (*((code,) for code in sorted(FIXABLE_RULES)), COMMON):
        done, found = (sum(each.code in codes for each in findings) for findings in (fixed, before))
        print(f"{', '.join(codes)}: {done} of {found} fixed")
    promised = {each for each in before if each.fixable}
    print(
        f"`fixable` on {len(promised)} of {sum(each.code in FIXABLE_RULES for each in before)}: "
        f"{len(promised.difference(fixed))} of those not fixed, {len(set(fixed) - promised)} others fixed"
    )
    run, after = checked(folder)
    faults: dict[str, Sequence[object]] = {
        "not written": unwritten,
        "no longer parse": [fix.path for fix in fixes for _, old, new in fix.cells if parses(old) and not parses(new)],
        "new or surviving findings": list(tally(after) - (tally(before) - tally(fixed))),
        "changed by a second fix": [fix.path for fix in run.fixes(after)],
    }
    print(f"{len(fixes)} files changed")
    for fault, cases in faults.items():
        print(f"{fault}: {len(cases)}", *cases, sep="\n  ")
    return not any(faults.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--diff", type=Path, help="write the changes here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(arguments.folder, Path(scratch, "code"))
        sys.exit(not measure(copy, arguments.diff))


if __name__ == "__main__":
    main()

"""Show how the findings on a folder differ between two git revisions of leakcheck.

python benchmarks/compare_revisions.py FOLDER OLD [NEW] [--messages]

Without NEW, the work tree is compared with OLD. Both run with this interpreter and the packages that it has.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).resolve().parents[1]
# Run with -I, which keeps the checked folder off the import path. The revision goes ahead of any installed copy.
LAUNCHER = "import runpy, sys; sys.path.insert(0, sys.argv.pop(1)); runpy.run_module('leakcheck', run_name='__main__')"


class Finding(NamedTuple):
    path: str
    cell: int
    line: int
    code: str
    severity: str
    wording: str
    """The message, if a change of wording is to count as a difference."""


def export(revision: str, destination: Path) -> Path:
    command = ["git", "archive", "--format=zip", "--end-of-options", revision, "leakcheck", "rules"]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True)
    if done.returncode:
        sys.exit(f"cannot read revision {revision}: {done.stderr.decode().strip()}")
    zipfile.ZipFile(io.BytesIO(done.stdout)).extractall(destination)
    return destination


def check(folder: Path, revision: str | None, with_wording: bool) -> dict[Finding, str]:
    with tempfile.TemporaryDirectory() as scratch:
        code = REPOSITORY if revision is None else export(revision, Path(scratch))
        flags = ["--select", "ALL", "--no-cache", "--no-baseline", "--fail-on", "never", "--format", "json"]
        command = [sys.executable, "-I", "-c", LAUNCHER, str(code), "check", ".", *flags]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"{revision or 'the work tree'} failed with status {done.returncode}:\n{done.stderr}")
    findings = {}
    for each in json.loads(done.stdout)["findings"]:
        wording = each["message"] if with_wording else ""
        key = Finding(each["path"], each["cell"] or 0, each["line"], each["code"], each["severity"], wording)
        findings[key] = each["message"]
    return findings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("old")
    parser.add_argument("new", nargs="?")
    parser.add_argument("--messages", action="store_true", help="count a reworded message as a difference")
    arguments = parser.parse_args()
    if not arguments.folder.is_dir():
        parser.error(f"{arguments.folder} is not a folder")

    old, new = (check(arguments.folder, revision, arguments.messages) for revision in (arguments.old, arguments.new))
    messages, changes = old | new, Counter[tuple[str, str]]()
    for finding in sorted(old.keys() ^ new.keys()):
        sign, cell = "+" if finding in new else "-", f":cell {finding.cell}" if finding.cell else ""
        changes[finding.code, sign] += 1
        print(f"{sign} {finding.path}{cell}:{finding.line} {finding.severity} {finding.code} {messages[finding]}")
    for code in sorted({code for code, _ in changes}):
        print(f"{code}: {changes[code, '+']} new, {changes[code, '-']} gone")
    print(f"{len(old)} findings before, {len(new)} after, {len(old.keys() & new.keys())} in common")


if __name__ == "__main__":
    main()

"""Draw findings, and files that got none, for someone to read and judge.

usage: python benchmarks/sample.py FOLDER [SEED]

FOLDER holds one folder for each repository. A file counts as evaluating a model by its text, not by what leakcheck
recognised in it, so that evaluations which leakcheck cannot see are drawn too.
"""

import random
import re
import sys
from pathlib import Path

import leakcheck
from leakcheck.sources import read_document

FINDINGS, SILENT_FILES = 60, 40
FITS = re.compile(r"\.fit\w*\(|\.backward\(|cross_val\w+\(|\.train\(\w")
SCORES = re.compile(r"score\w*\(|_error\(|\.evaluate\w*\(|_report\(|accuracy|val_loss")


def evaluates_a_model(path):
    code = "\n".join(cell.text for cell in read_document(path).cells)
    return bool(FITS.search(code) and SCORES.search(code))


def place(location):
    return f"{location.path} {f'{location.cell}:' if location.cell else ''}{location.line}"


def main():
    folder, draw = Path(sys.argv[1]).resolve(), random.Random(int(sys.argv[2]) if len(sys.argv) > 2 else 0)
    repositories = sorted(path for path in folder.iterdir() if path.is_dir())
    findings = [finding for each in repositories for finding in leakcheck.check_paths([each]).findings]
    leaks = [finding for finding in findings if not finding.code.startswith("LC0")]
    flagged = {step.location.path for finding in leaks for step in finding.trace}
    flagged |= {finding.location.path for finding in findings}  # a file with LC001 is not reported as clean
    files = [path for path in sorted(folder.rglob("*")) if path.suffix in (".py", ".ipynb") and evaluates_a_model(path)]
    silent = [path for path in files if path not in flagged]

    print(f"{len(repositories)} repositories, {len(files)} files that evaluate a model, {len(silent)} of them silent")
    print(f"{len(leaks)} findings, {len(findings) - len(leaks)} LC001")
    drawn = sorted(draw.sample(leaks, min(FINDINGS, len(leaks))), key=lambda finding: finding.location.path)
    for number, finding in enumerate(drawn, 1):
        print(f"F{number} {finding.code} {place(finding.location)}: {finding.message}")
        for step in finding.trace:
            print(f"    {step.role} {place(step.location)}")
    for number, path in enumerate(sorted(draw.sample(silent, min(SILENT_FILES, len(silent)))), 1):
        print(f"S{number} {path}")


if __name__ == "__main__":
    main()

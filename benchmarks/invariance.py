"""Rewrite every script and notebook in ways that must not matter, and list the findings that change.

python benchmarks/invariance.py FOLDER... [--rewrite NAME] [--keep FOLDER]

Each file is checked on its own, and none is run. A notebook is first joined into a script, without its magics.
"""

import argparse
import json
import re
import sys
import tokenize
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "generality"))

from rewrites import REWRITES
from rewritten_findings import Program


def read_script(path: Path) -> str:
    if path.suffix == ".py":
        with tokenize.open(path) as file:
            return file.read()
    cells = ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
    return re.sub(r"(?m)^([ \t]*)[%!].*", r"\1pass", "\n".join(cells))


def compare(path: Path, rewrites: list[str], keep: Path | None, counts: dict[str, Counter[str]]) -> None:
    source = read_script(path)
    before, plain = Program.original(source).findings(), Program.rewritten(source, "reformat").files
    for rewrite in rewrites:
        program = Program.rewritten(source, rewrite)
        if program.files == plain and rewrite != "reformat":
            continue
        after = program.findings()
        lost, gained = before - after, after - before
        counts[rewrite].update(
            files=1, differ=before != after, findings=len(before), lost=len(lost), gained=len(gained)
        )
        for sign, findings in (("-", lost), ("+", gained)):
            for line, code, severity in sorted(findings):
                print(f"{sign} {path}:{line} {code} {severity} after {rewrite}")
        if keep and before != after:
            program.write(keep / path.resolve().relative_to(path.resolve().anchor) / rewrite)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--rewrite", action="append", choices=REWRITES, help="only this one; repeatable")
    parser.add_argument("--keep", type=Path, help="write each rewritten program whose findings differ under here")
    arguments = parser.parse_args()

    found = [path for root in arguments.paths for path in [root, *sorted(root.rglob("*"))]]
    paths = [path for path in found if path.suffix in (".py", ".ipynb") and path.is_file()]
    if not paths:
        parser.error("found no scripts or notebooks")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    skipped = 0
    for path in paths:
        try:
            compare(path, arguments.rewrite or list(REWRITES), arguments.keep, counts)
        except (SyntaxError, UnicodeError, json.JSONDecodeError) as error:
            print(f"skipped {path}: {error}", file=sys.stderr)
            skipped += 1

    columns = ("files", "differ", "findings", "lost", "gained")
    print(f"{'rewrite':22}", *(f"{column:>8}" for column in columns))
    for rewrite, count in [*counts.items(), ("all", sum(counts.values(), Counter[str]()))]:
        print(f"{rewrite:22}", *(f"{count[column]:8}" for column in columns))
    print(f"{len(paths) - skipped} files read, {skipped} skipped; `files` counts those that a rewrite altered")
    return int(any(count["differ"] for count in counts.values()))


if __name__ == "__main__":
    sys.exit(main())

import json
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def output_of(script, *arguments):
    return subprocess.run([sys.executable, script, *arguments], capture_output=True, text=True, check=True).stdout


def test_a_corpus_is_scored_by_file_and_family(user_project, programs):
    def label(need):
        return [{"rule": "LC101", "need": need, "at": ["8"]}]

    files = {
        "hit.py": (programs.error, label("must")),
        "miss.py": (programs.clean, label("must")),
        "other_miss.py": (programs.clean, label("must")),
        "false.py": (programs.warning, []),
        "either.py": (programs.error, label("may")),
    }
    entries = [json.dumps({"repo": "a/b", "file": name, "leaks": leaks}) for name, (_, leaks) in files.items()]
    user_project.write({f"corpus/small/a+b/{name}": text for name, (text, _) in files.items()})
    user_project.write({"labels/small.jsonl": "\n".join(entries)})

    output = output_of(ROOT / "benchmarks/accuracy.py", "corpus", "labels", "--tool", "leakcheck")
    assert "all 1 1 2 0.50 0.33 0.40 1.00" in " ".join(output.split())
    assert "1 of 3 labels found, 2 of 3 findings labelled" in output


def test_revisions_are_compared_with_their_own_code(user_project, programs):
    for folder in ("leakcheck", "rules", "benchmarks"):
        shutil.copytree(ROOT / folder, user_project.root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    user_project.commit({"data/train.py": programs.error})
    # The work tree differs from the commit by one rule.
    main = user_project.root / "leakcheck/__main__.py"
    main.write_text("import sys\nsys.argv += ['--ignore', 'LC101']\n" + main.read_text())

    output = output_of("benchmarks/compare_revisions.py", "data", "HEAD")
    assert output.startswith("- train.py:8 error LC101 ")
    assert output.endswith("LC101: 0 new, 1 gone\n1 findings before, 0 after, 0 in common\n")

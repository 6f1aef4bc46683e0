import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
SCRIPTS = ["C:/work/train.py", "D:\\my work\\train.py", "plain.py", "with space/my train (2).py"]


def shipped(name):
    return json.loads((DOCS / "matchers" / name).read_bytes())


@pytest.fixture
def output(tmp_path, executable, script, notebook_json):
    """What the VS Code task prints. Outside Windows, a drive letter is just part of a name."""
    for name, text in [*((name, script) for name in SCRIPTS), ("z book.ipynb", notebook_json)]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    arguments = shipped("tasks.json")["tasks"][0]["args"]
    return subprocess.run([executable, *arguments], cwd=tmp_path, capture_output=True, text=True).stdout


@pytest.fixture
def places(notebook_json):
    line = notebook_json[: notebook_json.index("top = ")].count("\n") + 1
    return [*((name, "6", "7") for name in SCRIPTS), ("z book.ipynb", str(line), "7")]


@pytest.mark.parametrize(
    "pattern",
    [
        shipped("github.json")["problemMatcher"][0]["pattern"][0],
        shipped("tasks.json")["tasks"][0]["problemMatcher"]["pattern"],
    ],
    ids=["github", "vscode"],
)
def test_the_matcher_reads_every_line(pattern, output, places):
    matches = [re.match(pattern["regexp"], line) for line in output.splitlines()]
    assert [match.group(pattern["file"], pattern["line"], pattern["column"]) for match in matches] == places
    assert {match.group(pattern["severity"], pattern["code"]) for match in matches} == {("error", "LC101")}
    assert matches[-1][pattern["message"]].startswith("cell 2, line 1: ")


@pytest.mark.skipif(not shutil.which("vim"), reason="needs Vim")
def test_vim_reads_every_line_with_the_documented_settings(tmp_path, output, places):
    (settings,) = re.findall(r"```vim\n(.*?)```", (DOCS / "editors.md").read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "output").write_text(output)
    listing = "map(getqflist(), {_, e -> join([bufname(e.bufnr), e.lnum, e.col, e.type], '|')})"
    (tmp_path / "run.vim").write_text(f"{settings}cgetfile output\ncall writefile({listing}, 'list')\nqall!\n")
    subprocess.run(["vim", "-es", "-N", "-u", "NONE", "-i", "NONE", "-S", "run.vim"], cwd=tmp_path, timeout=30)
    assert (tmp_path / "list").read_text().splitlines() == ["|".join([*place, "e"]) for place in places]

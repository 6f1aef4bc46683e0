import codecs
import json
import stat
import textwrap

import pytest
from click.testing import CliRunner

from leakcheck import Options
from leakcheck.catalogue import FIXABLE_RULES
from leakcheck.cli.check import command
from leakcheck.fixes import fixing
from leakcheck.fixes.rewrites import REWRITES
from leakcheck.runner.run import Run

IMPORT = "from sklearn.pipeline import make_pipeline\n"
FIXED_SCORE = "print(cross_val_score(make_pipeline(SelectKBest(k=5), LogisticRegression()), X, y))\n"


def check(*arguments, **keywords):
    return CliRunner().invoke(command, ["--jobs", "0", *arguments], catch_exceptions=False, **keywords)


@pytest.fixture
def fixed(programs):
    return programs.start.replace("X = pd", IMPORT + "X = pd") + FIXED_SCORE


def test_every_fixable_rule_has_a_rewrite():
    assert REWRITES.keys() == FIXABLE_RULES


def test_fix_rewrites_once_and_reports_what_is_left(user_project, programs, fixed):
    user_project.write(
        {"a.py": programs.error, "b.py": programs.start + "print(LogisticRegression().fit(X, y).score(X, y))\n"}
    )
    first = check("--fix", "--format", "concise")
    assert (first.exit_code, first.stderr) == (1, "Fixed 1 finding in 1 file.\n")
    assert "LC203" in first.stdout and "LC101" not in first.stdout
    assert (user_project.root / "a.py").read_text() == fixed
    second = check("--fix", "a.py")
    assert (second.exit_code, second.stderr) == (0, "Nothing was fixed.\n")
    assert sorted(path.name for path in user_project.root.iterdir()) == ["a.py", "b.py"]


@pytest.mark.parametrize("flags", [[], ["--diff"], ["--diff", "--fix"], ["--format", "json"]])
def test_nothing_else_writes(user_project, programs, flags):
    user_project.write({"a.py": programs.error})
    assert check(*flags).exit_code == 1
    assert (user_project.root / "a.py").read_text() == programs.error


def test_the_diff_is_a_patch(user_project, programs, fixed):
    user_project.commit({"src/a.py": programs.error.rstrip()})
    check("--diff", "-o", "fix.patch")
    user_project.git("apply", "fix.patch")
    assert (user_project.root / "src/a.py").read_text() == fixed.rstrip()


def test_standard_input_has_a_diff_but_no_fix(user_project, programs):
    assert f"+{FIXED_SCORE}" in check("--diff", "-", input=programs.error).stdout
    refused = check("--fix", "-", input=programs.error)
    assert refused.exit_code == 2 and "--diff" in refused.stderr


def test_json_says_what_is_fixable_with_a_cold_or_a_warm_cache(user_project, programs):
    user_project.write({"a.py": programs.error, "b.py": programs.error.replace("print(", "X = tidy(X)\nprint(")})
    for _ in range(2):
        assert [each["fixable"] for each in json.loads(check("--format", "json").stdout)["findings"]] == [True, False]


def test_fixable_is_worked_out_after_a_plain_run_has_filled_the_cache(user_project, programs):
    user_project.write({"a.py": programs.error})
    for find_fixes in (False, True, False):
        assert [each.fixable for each in user_project.check(find_fixes=find_fixes).findings] == [find_fixes]


def test_a_plain_check_records_no_derivations(user_project, programs, monkeypatch):
    user_project.write({"a.py": programs.error})
    monkeypatch.delattr("leakcheck.analysis.TracedProgram")
    assert [each.code for each in user_project.check(jobs=0).findings] == ["LC101"]


def test_workers_plan_the_same_fixes(user_project, programs, fixed):
    user_project.write({f"{number}.py": programs.error for number in range(8)})
    assert user_project.run("check", "--fix", "--jobs", "2").returncode == 0
    assert {path.read_text() for path in user_project.root.iterdir()} == {fixed}


@pytest.mark.parametrize("way", ["comment", "ignore", "baseline"])
def test_a_hidden_finding_is_not_fixed(user_project, programs, way):
    text = programs.error.replace("(X, y)\n", "(X, y)  # leakcheck: ignore\n") if way == "comment" else programs.error
    user_project.write({"a.py": text})
    check("--write-baseline", "known.json")
    flags = {"comment": [], "ignore": ["--ignore", "LC101"], "baseline": ["--baseline", "known.json"]}[way]
    assert check("--fix", *flags).exit_code == 0
    assert (user_project.root / "a.py").read_text() == text


@pytest.mark.parametrize("header", ["", "with open(__file__):\n"])
def test_top_level_code_that_another_file_imports_is_left_alone(user_project, programs, header):
    text = programs.start + header + textwrap.indent(programs.select + programs.score, "    " if header else "")
    user_project.write({"prepare.py": text, "plot.py": "from prepare import X\nprint(X[:, 0])\n"})
    check("--fix")
    assert (user_project.root / "prepare.py").read_text() == text


def test_a_fix_that_would_give_another_program_a_finding_is_dropped(user_project, programs):
    helper = (
        "import pandas as pd\nfrom sklearn.linear_model import Ridge\n"
        'def load():\n    train = pd.read_csv("train.csv")\n    test = pd.read_csv("test.csv")\n'
        '    test["age"] = test["age"].fillna(test["age"].mean())\n'
        '    Ridge().fit(train[["age"]], train["y"]).predict(test[["age"]])\n    return train, test\n'
    )
    caller = (
        "from helper import *\nfrom sklearn.model_selection import cross_val_score\n"
        'train, test = load()\ntrain["other"] = test["age"].max()\n'
        'print(cross_val_score(Ridge(), train[["other"]], train["y"]))\n'
    )
    user_project.write({"helper.py": helper})
    assert [each.fixable for each in user_project.check(find_fixes=True).findings] == [True]
    user_project.write({"main.py": caller})
    assert not any(each.fixable for each in user_project.check(find_fixes=True).findings)


@pytest.mark.parametrize(
    ("header", "encoding", "line_end"),
    [("# é\n", "utf-8", "\r\n"), ("# é\n", "utf-8-sig", "\n"), ("# coding: latin-1\n# é\n", "latin-1", "\r\n")],
)
def test_encoding_line_ends_and_mode_stay(user_project, programs, fixed, header, encoding, line_end):
    def saved(text):
        return (header + text).replace("\n", line_end).encode(encoding) + b"\t\n\x0c# odd \n# no end"

    user_project.write({"real.txt": saved(programs.error)})
    real, link = user_project.root / "real.txt", user_project.root / "a.py"
    real.chmod(0o751)
    link.symlink_to(real)
    check("--fix", "a.py")
    assert real.read_bytes() == saved(fixed)
    assert stat.S_IMODE(real.stat().st_mode) == 0o751 and link.is_symlink()


def test_the_comment_of_a_removed_line_stays(user_project, programs):
    user_project.write({"a.py": programs.error.replace("(X, y)\n", "(X, y)  # five is plenty\n")})
    check("--fix")
    assert (user_project.root / "a.py").read_text().endswith("# five is plenty\n" + FIXED_SCORE)


@pytest.mark.parametrize("layout", [{"indent": 1, "ensure_ascii": False}, {"indent": 4}, {"separators": (",", ":")}])
@pytest.mark.parametrize("as_lines", [True, False])
def test_a_notebook_keeps_everything_but_the_changed_sources(user_project, programs, fixed, layout, as_lines):
    def notebook(*sources):
        output = {"output_type": "stream", "name": "stdout", "text": ['"source": ["é"]\n']}
        cells = [{"cell_type": "markdown", "metadata": {"source": "é"}, "source": ["# Title"]}]
        for source in sources:
            text = source.splitlines(True) if as_lines else source
            cells.append(
                {"cell_type": "code", "execution_count": 7, "metadata": {}, "outputs": [output], "source": text}
            )
        text = json.dumps({"cells": cells, "metadata": {"scale": 1.0}, "nbformat": 4}, **layout)
        return codecs.BOM_UTF8 + text.replace("\n", "\r\n").replace("1.0", "1.00").encode()

    start = fixed.removesuffix(FIXED_SCORE)
    user_project.write({"a.ipynb": notebook(programs.start, "%%time\n# é\n" + programs.select, programs.score.strip())})
    assert "+++ b/a.ipynb:cell 4" in check("--diff").stdout
    check("--fix")
    assert (user_project.root / "a.ipynb").read_bytes() == notebook(start, "%%time\n# é\n", FIXED_SCORE.strip())


def test_a_read_only_file_is_an_error(user_project, programs):
    user_project.write({"a.py": programs.error})
    (user_project.root / "a.py").chmod(0o444)
    result = check("--fix")
    assert result.exit_code == 2 and "a.py was not fixed: it is read-only" in result.stderr
    assert (user_project.root / "a.py").read_text() == programs.error


def test_a_file_edited_since_the_check_is_left_alone(user_project, programs):
    user_project.write({"a.py": programs.error})
    run = Run.of_paths(["a.py"], Options(jobs=0))
    [fix] = run.fixes(run.check().findings)
    user_project.write({"a.py": programs.error + "# newer\n"})
    assert fix.write() == "it changed while it was being checked"
    assert (user_project.root / "a.py").read_text().endswith("# newer\n")


def test_a_name_that_the_file_uses_is_not_taken(user_project, programs):
    user_project.write({"a.py": programs.error.replace("X = pd", "make_pipeline = 3\nX = pd")})
    check("--fix")
    assert "import make_pipeline as sklearn_make_pipeline\n" in (user_project.root / "a.py").read_text()


def test_separate_leaks_are_fixed_without_an_analysis_for_each(user_project, programs, monkeypatch):
    revisions, revise = [], fixing.Revision
    monkeypatch.setattr(fixing, "Revision", lambda *arguments: revisions.append(1) or revise(*arguments))
    leak = 'X# = pd.read_csv("d#.csv")\ny# = X#.pop("y")\nZ# = StandardScaler().fit_transform(X#)\n'
    leak += "print(cross_val_score(LogisticRegression(), Z#, y#))\n"
    user_project.write({"a.py": programs.start + "".join(leak.replace("#", str(n)) for n in range(12))})
    check("--fix")
    assert (user_project.root / "a.py").read_text().count("make_pipeline(StandardScaler(), ") == 12
    assert len(revisions) <= 3


def test_a_diff_says_in_one_line_why_a_finding_has_no_fix(user_project, programs):
    user_project.write({"a.py": programs.error.replace("print(", "X = tidy(X)\nprint("), "b.py": programs.error})
    for _ in range(2):
        [reason] = [line for line in check("--diff").stderr.splitlines() if "has no fix" in line]
        assert reason.startswith("a.py:")
        assert reason.endswith("LC101 has no fix: `X = tidy(X)` cannot be run on a part of the rows")

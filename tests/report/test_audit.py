"""`--format markdown` and `--show-flow`, through the command."""

import hashlib
import json
import sys
from typing import get_args

import pytest
from markdown_it import MarkdownIt

from leakcheck import __version__
from leakcheck.record.events import StepKind
from leakcheck.record.rows import CutKind, SourceKind
from leakcheck.report import markdown, narrative

SPLIT = "from sklearn.model_selection import train_test_split\nA, B, a, b = train_test_split(X, y, stratify=y)\n"
TWO_MODELS = f"""\
{SPLIT}scaler = StandardScaler().fit(A)
print(LogisticRegression().fit(scaler.transform(A), a).score(scaler.transform(B), b))
middle = X.median()
print(LogisticRegression().fit(A - middle, a).score(B - middle, b))
print(X.std())
"""
HOSTILE = [
    "<img src=x>",
    "a`b``c",
    "[x](y)",
    "**b** _i_",
    "www.example.org @user",
    "`<b>`<i>",
    "a\\",
    "x\n# h",
    "&amp;",
]


def audit(project, *arguments):
    return project.run("check", "-j0", "--format", "markdown", *arguments).stdout


def sections(text):
    return text.split("\n## What was checked")[0].split("\n### ")[1:]


def test_the_audit_is_the_same_whether_or_not_the_findings_were_cached(user_project, programs):
    user_project.write({"train.py": programs.start + TWO_MODELS})
    first = audit(user_project)
    assert len(sections(first)) == 2
    assert audit(user_project) == first


def test_each_evaluation_is_told_with_the_steps_that_reached_it(user_project, programs):
    user_project.write({"train.py": programs.start + TWO_MODELS})
    clean, leaky = sections(audit(user_project))
    assert clean.splitlines() == [
        "`LogisticRegression`, scored on held-out rows",
        "",
        "- **Data:** `data.csv`, loaded at line 6.",
        "- **Split:** `train_test_split` (line 9) holds rows out, at random, in proportion to the classes.",
        "- **Learning steps:** `StandardScaler` (line 10) is fitted on training rows only.",
        "- **Trained on:** The training part of `data.csv`.",
        "- **Scored on:** The held-out part of `data.csv`. These rows were held out from training.",
        "- **Model:** `LogisticRegression` is trained at line 11; scored at line 11.",
        "- **Findings:** None.",
    ]
    assert "`median` (line 12) is computed from every row of `data.csv`, including some of the rows that" in leaky
    assert "**Warning LC104** at line 12" in leaky
    assert "StandardScaler" not in leaky
    assert "`std`" not in leaky


@pytest.mark.parametrize(
    "step",
    [
        "X = X.sub(X.mean(axis=1), axis=0)",
        "X = StandardScaler().fit_transform(X.T).T",
        "X = X.apply(lambda row: row / row.max(), axis=1)",
    ],
)
def test_a_step_within_each_row_is_left_out(user_project, programs, step):
    user_project.write({"train.py": f"{programs.start}{step}\n{programs.score}"})
    assert "- **Learning steps:** None was seen" in audit(user_project)


def test_a_finding_stands_with_every_evaluation_that_it_affects_and_no_other(user_project, programs):
    judge = "def judge(X):\n    " + programs.score
    calls = f"judge(X)\n{programs.select}judge(X)\njudge(X - StandardScaler().fit(pd.read_csv('b.csv')).mean_)\n"
    user_project.write({"train.py": programs.start + judge + calls})
    told = sections(audit(user_project))
    assert ["LC101" in each for each in told] == [False, True, True]
    assert "line 9 via line 12" in told[1]


def test_losses_and_hidden_findings_are_shown(user_project, programs):
    hidden = programs.select.replace("\n", "  # leakcheck: ignore[LC101]\n")
    lost = "from plant_tools import tidy\nX = tidy(X)\n"
    user_project.write({"a.py": programs.start + hidden + programs.score, "b.py": programs.warning})
    user_project.write({"c.py": programs.start + lost + programs.score, "d.py": "import a\n"})
    user_project.run("--write-baseline", "known.json")
    text = audit(user_project, "--baseline", "known.json")
    suppressed, baselined, unfollowed = sections(text)
    assert "**Error LC101** (suppressed) at line 8" in suppressed
    assert "**Warning LC103** (in the baseline) at line 8" in baselined
    assert "- **Not followed:** At line 9, the data pass through" in unfollowed
    assert "Followed 2 of 3 evaluations from data to score." in text


def test_the_audit_records_what_was_checked(user_project, programs):
    user_project.write({"train.py": programs.caller, "helper.py": programs.leaky_helper.replace("\n", "\r\n")})
    text = audit(user_project, "train.py", "--ignore", "LC4")
    for name in ("train.py", "helper.py"):
        assert f"- `{name}`: {hashlib.sha256((user_project.root / name).read_bytes()).hexdigest()[:32]}\n" in text
    assert f"leakcheck {__version__}" in text
    assert "\n- LC101: " in text
    assert "Not checked: LC401" in text


def markup(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    return [
        each.type for token in tokens for each in token.children or [token] if each.type not in ("text", "code_inline")
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs these characters in a file's name")
def test_users_text_makes_no_markup(user_project, programs):
    def written(text):
        filled = f"X['c'] = X[{text!r}] - X[{text!r}].mean()\n"
        user_project.write({f"{text}.py": programs.start.replace('"data.csv"', repr(text)) + filled + programs.score})
        return audit(user_project, f"{text}.py")

    plain = markup(written("plain"))
    for text in HOSTILE:
        assert markup(written(text)) == plain, text


@pytest.mark.parametrize("text", HOSTILE)
def test_what_could_become_a_link_is_in_a_code_span(text):
    [inline] = MarkdownIt().parseInline(markdown._prose(f"of `X[{text}]` and {text}"))
    outside = "".join(each.content for each in inline.children if each.type != "code_inline")
    assert not set(outside) & set("<>[]*_`@&\\#")
    assert "www." not in outside


def test_every_kind_in_the_record_has_its_words():
    for words, kind in (
        (narrative._UNNAMED, SourceKind),
        (narrative._DIVISIONS, CutKind),
        (narrative._DEEDS, StepKind),
    ):
        assert set(words) == set(get_args(kind))


def test_show_flow_has_the_same_words_and_the_steps_that_lead_nowhere(user_project, programs):
    user_project.write({"train.py": programs.start + TWO_MODELS})
    text = user_project.run("check", "--show-flow").stdout
    assert "  Learning steps  `StandardScaler` (line 10) is fitted on training rows only.\n" in text
    assert text.endswith("Steps that reach no model\n  `std` (line 14) is computed from every row of `data.csv`.\n")
    [program] = json.loads(user_project.run("check", "--show-flow", "--format", "json").stdout)["programs"]
    steps = [step for account in program["accounts"] for step in account["steps"]]
    assert [(s["name"], s["at"]["line"], s["saw"]) for s in steps] == [
        ("StandardScaler", 10, "training"),
        ("median", 12, "both"),
    ]


@pytest.mark.parametrize("flags", [[], ["--format", "json"]])
def test_an_unknown_path_is_described_in_words(user_project, programs, flags):
    user_project.write({"train.py": programs.error.replace('"data.csv"', 'f"data/{input()}.csv"')})
    first, second = (user_project.run("check", "--show-flow", *flags).stdout for _ in range(2))
    assert first == second
    assert ('"name": null' if flags else "at line 6, from an unknown path.") in first


def test_a_plain_check_loads_nothing_of_the_audit(user_project, programs, monkeypatch):
    user_project.write({"train.py": programs.error})
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imports = user_project.run("check", "-j0").stderr
    assert "leakcheck.checks.trails" in imports
    assert "leakcheck.audit" not in imports


def test_an_account_is_not_called_clean_beside_what_could_not_be_read(user_project, programs):
    user_project.write({"a.ipynb": user_project.notebook(programs.clean, "if (")})
    account, others = sections(audit(user_project))
    assert "None, but see this program's other findings." in account
    assert "**Warning LC001** at cell 2" in others


def test_tables_that_are_cut_alike_are_named_together(user_project, programs):
    stacked = "X = pd.concat([pd.read_csv(name) for name in ('a.csv', 'b.csv')])\ny = X.pop('label')\n"
    user_project.write({"a.py": programs.start + stacked + programs.score})
    assert "- **Trained on:** Each fold's training part of `a.csv` and `b.csv`.\n" in audit(user_project)


def test_a_place_in_a_notebook_is_one_span_without_the_punctuation_after_it():
    said = "LC101 at a.ipynb:cell 3:1, LC602 at b.py:2."
    assert markdown._prose(said) == "LC101 at `a.ipynb:cell 3:1`, LC602 at `b.py:2`."

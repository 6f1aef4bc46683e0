import re

from leakcheck.findings import TraceStep
from leakcheck.report import Result, Summary, render, render_statistics


def test_a_finding_is_drawn_on_its_code(written, selection):
    assert written("full", selection).splitlines() == [
        "error[LC101]: `SelectKBest` saw held-out labels",
        " --> train.py:12:9",
        "   |",
        "12 | X_top = SelectKBest(k=20).fit_transform(X, y)",
        "   |         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ learns from every row of `X` and `y`",
        "...",
        "15 | scores = cross_val_score(model, X_top, y, cv=5)",
        "   |          -------------------------------------- holds those rows out and scores them",
        "   |",
        "   = help: select inside the folds",
        "   = see it on pure noise: leakcheck reproduce selection",
        "",
        "Found 1 error in 2 files. Followed 1 of 1 evaluation from data to score.",
    ]


def test_colour_adds_only_escapes(written, selection):
    coloured = written("full", selection, colour=True)
    assert "\x1b[1;31merror[LC101]" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == written("full", selection)


def test_each_cell_has_its_own_heading(written, in_notebook):
    headings = [line for line in written("full", in_notebook).splitlines() if "ipynb" in line]
    assert headings == [" --> my book.ipynb:cell 3:2:5", " ::: my book.ipynb:cell 5:1:1"]


def test_underlines_allow_for_tabs_wide_characters_and_accents(written, locate, finding_at):
    lines = written("full", finding_at(locate("\t数据e\u0301 = scale(数据)", "scale(数据)"))).splitlines()
    assert lines[4] == "  | " + " " * (4 + 5 + 3) + "^" * 11 + " learns"


def test_a_long_statement_shows_its_start_and_end(written, locate, finding_at):
    call = "scale(\n" + "".join(f"    part_{number},\n" for number in range(20)) + ")"
    assert written("full", finding_at(locate(f"X = {call}", call))).splitlines()[3:12] == [
        " 1 | X = scale(",
        "   |     ^^^^^^",
        " 2 |     part_0,",
        "   |     ^^^^^^^",
        " 3 |     part_1,",
        "   |     ^^^^^^^",
        "...",
        "22 | )",
        "   | ^ learns",
    ]


def test_a_very_long_line_is_cut_around_the_finding(written, locate, finding_at):
    padding = "a = 1; " * 5000
    code, underline = written("full", finding_at(locate(f"{padding}scale(X); {padding}", "scale(X)"))).splitlines()[3:5]
    assert len(code) < 200
    assert code.index("scale(X)") == underline.index("^^^^^^^^ ")


def test_two_steps_on_one_line_share_it(written, locate, finding_at):
    text = "score(scale(X))"
    finding = finding_at(locate(text, "scale(X)"), trace=[TraceStep("scored", "scores", locate(text))])
    assert written("full", finding).splitlines()[3:6] == [
        "1 | score(scale(X))",
        "  |       ^^^^^^^^ learns",
        "  | --------------- scores",
    ]


def test_a_finding_without_code_has_no_excerpt(written, locate, finding_at):
    finding = finding_at(locate("")._replace(lines=()), "not JSON", code="LC001")
    assert written("full", finding).startswith("warning[LC001]: not JSON\n --> train.py:1:1\n  = help:")


def test_the_summary_counts_hidden_findings(tmp_path):
    assert render("full", Result([], Summary(1, 0, 1, 2)), root=tmp_path) == (
        "No findings in 1 file (1 finding suppressed; 2 findings in the baseline). "
        "Recognised no evaluation, so there was no score to judge.\n"
    )


def test_statistics_rank_rules_by_count(selection, in_notebook):
    assert render_statistics(Result([selection, *[in_notebook] * 10], Summary())).splitlines() == [
        "10  LC103  transformer-outside-fold",
        " 1  LC101  selection-outside-fold",
    ]


def test_findings_that_share_a_split_and_a_score_are_one_block(user_project, programs):
    fills = "".join(f"X['{name}'] = X['{name}'].fillna(X['{name}'].mean())\n" for name in "abc")
    leaky = programs.start + fills + programs.scale + programs.score
    user_project.write({"a.py": leaky, "b.py": leaky})
    text = render("full", user_project.check(), root=user_project.root)
    *blocks, summary = text.split("\n\n")
    assert [block[:14] for block in blocks] == ["warning[LC104]", "warning[LC103]"] * 2
    assert blocks[0].splitlines()[0].endswith("held out (and 2 more like it)")
    assert [blocks[0].count(part) for part in ("^ learns from", "scores them", "help:")] == [3, 1, 1]
    assert summary.startswith("Found 8 warnings")

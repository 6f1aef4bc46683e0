import pytest


def commented(code, line, comment):
    lines = code.split("\n")
    lines[line - 1] += f"  {comment}"
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("line", "comment", "expected"),
    [
        (8, "# leakcheck: ignore[LC101] on purpose", []),
        (8, "#leakcheck:ignore [ selection-outside-fold ]", []),
        (8, "# noqa: E501  # leakcheck: ignore[lc1]", []),
        (8, "# leakcheck: ignore because it is a demonstration", []),
        (1, "# leakcheck: ignore-file[LC101]", []),
        (8, "# leakcheck: ignore[LC101, LC103]", ["8 LC002"]),
        (8, "# leakcheck: ignore[LC101, LC103, LC002]", []),
        (8, "# leakcheck: ignore[LC103]", ["8 LC101", "8 LC002"]),
        (8, "# leakcheck: ignore LC103", ["8 LC101", "8 LC002"]),
        (8, "# leakcheck: ignore[]", ["8 LC101", "8 LC002"]),
        (8, "# leakcheck: ignore[LC101", ["8 LC101", "8 LC002"]),
        (8, "# leakcheck: disable=LC101", ["8 LC101", "8 LC002"]),
        (7, "# leakcheck: ignore", ["7 LC002", "8 LC101"]),
        (8, "# leakcheck: found this", ["8 LC101"]),
        (8, "; note = '# leakcheck: ignore[LC101]'", ["8 LC101"]),
    ],
)
def test_comments(user_project, programs, line, comment, expected):
    user_project.write({"a.py": commented(programs.error, line, comment)})
    assert user_project.found() == [f"a.py:{each}" for each in expected]


@pytest.mark.parametrize("line", [8, 9, 10])
def test_any_line_of_the_statement(user_project, programs, line):
    code = programs.start + "X = (\n    SelectKBest(k=5).fit_transform(X, y)\n)\n" + programs.score
    user_project.write({"a.py": commented(code, line, "# leakcheck: ignore[LC101]")})
    result = user_project.check()
    assert (result.findings, result.summary.suppressed) == ([], 1)


def test_a_comment_on_a_call_hides_only_what_that_call_causes(user_project, programs):
    user_project.write(
        {"a.py": commented(programs.caller, 9, "# leakcheck: ignore"), "helper.py": programs.leaky_helper}
    )
    assert user_project.found() == []
    user_project.write({"b.py": programs.caller})
    assert user_project.found() == ["helper.py:7 LC101"]


def test_a_comment_on_a_call_holds_when_the_helper_is_checked_too(user_project, programs):
    helper = programs.leaky_helper.replace("return X\n", programs.score)
    caller = programs.start + "from helper import prepare\nprepare(X, y)  # leakcheck: ignore[LC101]\n"
    user_project.write({"a.py": caller, "helper.py": helper})
    assert user_project.found() == []


def test_a_comment_in_a_helper_is_used_by_programs_that_were_not_checked(user_project, programs):
    helper = commented(programs.leaky_helper, 7, "# leakcheck: ignore[LC101]")
    user_project.write({"a.py": programs.caller, "helper.py": helper})
    assert user_project.found("helper.py") == []
    user_project.write({"a.py": programs.clean})
    assert user_project.found("helper.py") == ["helper.py:7 LC002"]


def test_cell_tags(user_project, programs):
    cells = (programs.start, programs.select, programs.score)
    user_project.write({"a.ipynb": user_project.notebook(*cells, tags={2: ["slow", "leakcheck-ignore[LC101]"]})})
    assert user_project.found() == []
    user_project.write({"a.ipynb": user_project.notebook(*cells, tags={3: ["leakcheck-ignore"]})})
    assert [(each.location.cell, each.code) for each in user_project.check().findings] == [(2, "LC101"), (3, "LC002")]


def test_a_comment_holds_in_its_own_cell_only(user_project, programs):
    notebook = user_project.notebook(programs.start, "pass  # leakcheck: ignore", programs.select, programs.score)
    user_project.write({"a.ipynb": notebook})
    assert [each.code for each in user_project.check().findings] == ["LC002", "LC101"]


def test_a_misspelt_code_gets_the_nearest_one_even_without_a_model(user_project):
    user_project.write({"a.py": "x = 1  # leakcheck: ignore[LC1O3]"})
    assert "'LC103'" in user_project.check().findings[0].message


def test_a_comment_for_a_rule_that_is_off_is_not_stale(user_project, programs):
    user_project.write({"a.py": commented(programs.error, 8, "# leakcheck: ignore[LC101]")})
    assert user_project.found(ignore=["LC101"]) == []


def test_nothing_is_stale_in_a_program_that_was_not_analysed_in_full(user_project, programs):
    select = commented(programs.select, 1, "# leakcheck: ignore[LC101]")
    user_project.write({"a.ipynb": user_project.notebook(programs.start, select, "print 'score'")})
    assert user_project.found() == ["a.ipynb:1 LC001"]

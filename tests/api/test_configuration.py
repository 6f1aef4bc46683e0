import re
from pathlib import Path

import pytest

from leakcheck import Options, UsageError
from leakcheck.project.configuration import KEYS, Configurations
from leakcheck.project.selectors import DEFAULT_RULES

DOCS = Path(__file__).parents[2] / "docs" / "configuration.md"


def configured(user_project, text, **flags):
    user_project.write({"leakcheck.toml": text})
    return Configurations(Options(**flags)).of(user_project.root / "a.py")


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("", {}, DEFAULT_RULES),
        ('extend-select = ["LC5"]', {}, DEFAULT_RULES | {"LC501", "LC502"}),
        ('select = ["lc3"]\nignore = ["non-nested-cv"]', {}, {"LC001", "LC302", "LC303"}),
        ('select = ["LC101"]\nignore = ["LC1", "LC001"]', {}, {"LC101"}),
        ('select = ["LC101"]\nignore = ["LC101"]', {}, {"LC001"}),
        ('ignore = ["LC101"]', {"select": ["LC101"]}, {"LC001", "LC101"}),
        ('select = ["LC101"]', {"ignore": ["ALL"]}, set()),
    ],
)
def test_selection(user_project, text, flags, expected):
    assert configured(user_project, text, **flags).rules == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("extend_select = []", "did you mean 'extend-select'"),
        ('ignore = ["LC1O3"]', "did you mean 'LC103'"),
        ('ignore = [""]', "unknown rule"),
        ('select = ["non-nested"]', "did you mean 'non-nested-cv'"),
        ('select = "LC101"', "list of strings"),
        ('fail-on = "errors"', "did you mean 'error'"),
        ('[severity]\nLC103 = "warn"', "did you mean 'warning'"),
        ('[per-file-ignores]\n"a.py" = ["LC9"]', "unknown rule 'LC9'"),
        ("severity = 3", "must be a table"),
        ("baseline = 3", "must be a path"),
        ('library-tables = ["ours.toml"]', "does not exist"),
        ("extend = []", "must be a path"),
        ('extend = "gone.toml"', r"gone\.toml: No such file"),
        ('extend = "./leakcheck.toml"', "leads back to this file"),
        ("select = [\n!", "line 2"),
    ],
)
def test_mistakes_name_the_file_and_the_remedy(user_project, text, expected):
    with pytest.raises(UsageError, match=rf"leakcheck\.toml: .*{expected}"):
        configured(user_project, text)


def test_a_bad_library_table_is_a_usage_error(user_project, programs):
    user_project.write({"leakcheck.toml": 'library-tables = ["ours.toml"]', "ours.toml": "[[", "a.py": programs.clean})
    with pytest.raises(UsageError, match=r"ours\.toml"):
        user_project.check()


def test_the_nearest_file_holds_alone(user_project, programs):
    user_project.write(
        {
            "pyproject.toml": '\ufeff[tool.leakcheck]\r\nignore = ["LC103"]\r\n',
            "other/pyproject.toml": "[tool.ruff]",
            "strict/leakcheck.toml": "",
            "strict/pyproject.toml": '[tool.leakcheck]\nignore = ["LC103"]',
        }
        | dict.fromkeys(["a.py", "other/a.py", "strict/a.py"], programs.warning)
    )
    assert user_project.found() == ["strict/a.py:8 LC103"]
    assert user_project.found(config=Path("pyproject.toml")) == []
    assert len(user_project.found(isolated=True)) == 3


def test_a_package_changes_one_setting_and_keeps_the_baseline(user_project, programs):
    user_project.write({"pkg/old.py": programs.error})
    assert user_project.run("check", "--write-baseline", "known.json").returncode == 0
    user_project.write(
        {
            "pyproject.toml": '[tool.leakcheck]\nbaseline = "known.json"\nexclude = ["/pkg/scratch.py"]',
            "pkg/leakcheck.toml": 'extend = "../pyproject.toml"\nignore = ["LC103"]',
            "pkg/scratch.py": programs.error.replace("k=5", "k=6"),
            "pkg/new.py": programs.error.replace("k=5", "k=7"),
        }
        | dict.fromkeys(["scaled.py", "pkg/scaled.py"], programs.warning)
    )
    assert user_project.found() == ["pkg/new.py:8 LC101", "scaled.py:8 LC103"]


def test_each_key_replaces_or_adds_to_what_it_inherits(user_project, programs):
    first = 'select = ["LC1"]\nignore = ["LC103"]\nexclude = ["a.py"]\nextend-exclude = ["b.py"]\n'
    first += 'time-columns = ["day"]\ngroup-columns = ["ward"]\nfail-on = "never"\nbaseline = "known.json"\n'
    user_project.write({"first.toml": first + '[severity]\nLC101 = "warning"\nLC102 = "warning"'})
    user_project.write({"shared/second.toml": 'extend = "../first.toml"\nextend-select = ["LC103", "LC501"]'})
    own = 'extend = "shared/second.toml"\nexclude = ["c.py"]\ngroup-columns = []\nbaseline = ""\n'
    found = configured(user_project, own + '[severity]\nLC101 = "error"')
    assert found.rules == {"LC001", "LC501", *(code for code in DEFAULT_RULES if code.startswith("LC1"))}
    assert (found.settings.time_columns, found.settings.group_columns) == (("day",), ())
    assert (found.fail_on, found.baseline) == ("never", None)
    assert found.severities == {"LC101": "error", "LC102": "warning"}
    user_project.write(dict.fromkeys(["a.py", "b.py", "c.py"], programs.error))
    assert user_project.found() == ["a.py:8 LC101"]


def test_exclusion_flags_replace_or_extend(user_project, programs):
    user_project.write({"leakcheck.toml": 'exclude = ["a.py"]', "a.py": programs.error, "b.py": programs.error})
    assert user_project.found(exclude=[str(user_project.root / "b.py")]) == ["a.py:8 LC101"]
    assert user_project.found(extend_exclude=["b.py"]) == []


def test_per_file_ignores_cover_what_a_file_causes_in_a_helper(user_project, programs):
    user_project.write({"demo/deep/a.py": programs.caller, "helper.py": programs.leaky_helper})
    user_project.write({"leakcheck.toml": '[per-file-ignores]\n"demo/*" = ["LC1"]'})
    assert user_project.found() == []
    user_project.write({"real.py": programs.caller})
    assert user_project.found() == ["helper.py:7 LC101"]


def test_nothing_is_reported_in_an_excluded_module(user_project, programs):
    user_project.write({"a.py": programs.caller, "helper.py": programs.leaky_helper})
    assert user_project.found(exclude=["helper.py"]) == []
    assert user_project.found("a.py", exclude=["*.py"]) == ["helper.py:7 LC101"]


def test_the_more_specific_severity_wins(user_project, programs):
    user_project.write({"leakcheck.toml": '[severity]\nLC101 = "warning"\nLC1 = "error"'})
    user_project.write({"a.py": programs.error, "b.py": programs.warning})
    assert [finding.severity for finding in user_project.check().findings] == ["warning", "error"]


def test_the_documented_example_loads_and_every_key_is_documented(user_project):
    page = DOCS.read_text(encoding="utf-8")
    user_project.write({"pyproject.toml": re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]})
    configuration = Configurations(Options()).of(user_project.root / "a.py")
    assert configuration.settings.group_columns == ("patient",)
    assert configuration.ignores("LC104", user_project.root / "tutorials" / "a.py")
    assert [key for key in KEYS if f"`{key}`" not in page] == []

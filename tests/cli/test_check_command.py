import json
import os
import sys
from pathlib import Path

import pytest

from leakcheck import RULES, __version__
from leakcheck.cli import main


@pytest.fixture
def leakcheck(user_project, monkeypatch, capsys):
    """Run the command in this process; give its status, output and errors."""
    monkeypatch.setattr("gc.freeze", lambda: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["leakcheck", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("program", "flags", "status"),
    [
        ("clean", [], 0),
        ("warning", [], 1),
        ("warning", ["--fail-on", "error"], 0),
        ("error", ["--fail-on", "error"], 1),
        ("error", ["--fail-on", "never"], 0),
        ("error", ["--ignore", "LC2, LC101", "--ignore", "LC3"], 0),
        ("error", ["--select", "LC2"], 0),
    ],
)
def test_exit_status(leakcheck, user_project, programs, program, flags, status):
    user_project.write({"a.py": getattr(programs, program)})
    assert leakcheck(*flags)[0] == leakcheck("check", "a.py", *flags)[0] == status


def test_the_flag_overrides_the_configured_threshold(leakcheck, user_project, programs):
    user_project.write({"a.py": programs.warning, "leakcheck.toml": 'fail-on = "error"'})
    assert (leakcheck()[0], leakcheck("--fail-on", "warning")[0]) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["missing.py"], "missing.py: No such file"),
        (["\x1b[2J.py"], r"\x1b[2J.py"),
        (["explian"], "explain"),
        (["--select", "LC1001"], "'LC101'"),
        (["--format", "xml"], "concise"),
        (["--baseline", "none.json"], "--write-baseline"),
        (["--config", "none.toml"], "none.toml"),
        (["-", "a.py"], "standard input"),
        (["-o", "a.py"], "overwrite"),
        (["-o", "a.py/report.txt"], "a.py"),
        (["explain", "LC110"], "did you mean"),
    ],
)
def test_usage_errors(leakcheck, user_project, arguments, expected):
    user_project.write({"a.py": ""})
    status, output, errors = leakcheck(*arguments)
    assert (status, output) == (2, "")
    assert expected in errors
    assert "Traceback" not in errors


def test_an_internal_error_is_not_mistaken_for_findings(leakcheck, monkeypatch):
    monkeypatch.setattr("leakcheck.runner.run.Run.check", lambda _: 1 / 0)
    status, _, errors = leakcheck()
    assert status == 2
    assert "ZeroDivisionError" in errors


def test_a_bare_name_is_the_subcommand_and_a_path_is_the_folder(leakcheck, user_project, programs):
    user_project.write({"explain/a.py": programs.error})
    assert all(code in leakcheck("explain")[1] for code in RULES)
    assert leakcheck("./explain")[0] == leakcheck("explain/")[0] == leakcheck("check", "explain")[0] == 1


def test_explain_by_code_or_name(leakcheck):
    assert (
        leakcheck("explain", "lc101")[1] == leakcheck("explain", "selection-outside-fold")[1] == RULES["LC101"].page()
    )


def test_version_and_help(leakcheck):
    assert leakcheck("--version")[:2] == (0, f"leakcheck {__version__}\n")
    assert all(command in leakcheck("-h")[1] for command in ("check", "explain", "reproduce", "lsp"))


def test_an_empty_folder_is_pointed_out(leakcheck):
    assert "no scripts or notebooks" in leakcheck()[2]


def test_output_file_and_statistics(leakcheck, user_project, programs):
    user_project.write({"a.py": programs.error, "b.py": programs.error})
    assert leakcheck("--statistics") == (1, "2  LC101  selection-outside-fold\n", "")
    status, output, errors = leakcheck("--statistics", "--format", "json", "-o", "out/report.json")
    assert (status, output, errors) == (1, "", "2  LC101  selection-outside-fold\n")
    assert [finding["path"] for finding in json.loads(Path("out/report.json").read_text())["findings"]] == [
        "a.py",
        "b.py",
    ]


def test_adopting_a_baseline(leakcheck, user_project, programs):
    user_project.write({"a.py": programs.error, "leakcheck.toml": 'baseline = "known.json"'})
    for _rewritten in range(2):
        assert leakcheck("--write-baseline", "known.json") == (0, "", "Recorded 1 finding in known.json.\n")
    assert leakcheck()[0] == 0
    user_project.write({"b.py": programs.error})
    status, output, _ = leakcheck("--format", "concise")
    assert status == 1
    assert [line.split(":")[0] for line in output.splitlines()] == ["b.py"]


def test_show_flow(leakcheck, user_project, programs):
    user_project.write({"a.py": programs.error})
    status, output, _ = leakcheck("check", "--show-flow", "a.py")
    assert status == 0
    assert "SelectKBest" in output


def test_standard_input(user_project, programs):
    user_project.write({"jobs/helper.py": programs.leaky_helper, "jobs/a.ipynb": "stale"})
    notebook = user_project.notebook(programs.caller)
    done = user_project.run("-", "--stdin-filename", "jobs/a.ipynb", "--format", "concise", input=notebook)
    assert (done.returncode, done.stdout.split(":")[:2]) == (1, ["jobs/helper.py", "7"])


def test_pipes_get_plain_utf_8_in_any_locale(user_project, programs):
    user_project.write({"données.py": programs.error})
    done = user_project.run(env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "données.py" in done.stdout
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("leakcheck expl", "plain,explain"),
        ("leakcheck --stat", "plain,--statistics"),
        ("leakcheck a.py --select LC101,LC50", "plain,LC101,LC501"),
        ("leakcheck explain non-", "plain,non-nested-cv"),
        ("leakcheck tra", "file,tra"),
    ],
)
def test_completion(leakcheck, monkeypatch, words, expected):
    assert "_LEAKCHECK_COMPLETE=bash_complete" in leakcheck("completion", "bash")[1]
    monkeypatch.setenv("_LEAKCHECK_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", words)
    monkeypatch.setenv("COMP_CWORD", str(len(words.split()) - 1))
    assert expected in leakcheck()[1].splitlines()


def test_stale_entries_are_named_and_then_removed(leakcheck, user_project, programs):
    user_project.write({"a.py": programs.caller, "helper.py": programs.leaky_helper})
    leakcheck("--write-baseline", "known.json")
    user_project.write({"helper.py": programs.clean_helper})
    note = "note: known.json has 1 stale entry (LC101 in helper.py from a.py); update it with --write-baseline\n"
    assert leakcheck("--baseline", "known.json", "--format", "github") == (0, "", note)
    assert leakcheck("--write-baseline", "known.json")[2].endswith("and removed 1 stale entry.\n")


@pytest.mark.parametrize("flags", [["--baseline", "known.json"], ["--since", "HEAD"]])
def test_the_new_copy_of_a_known_leak_is_the_one_fixed(leakcheck, user_project, programs, flags):
    imports, _, rest = programs.error.partition("X = pd")
    old, new = f"X = pd{rest}", f"X = pd{rest}".replace("data.csv", "new.csv")
    user_project.commit({"a.py": imports + old})
    leakcheck("--write-baseline", "known.json")
    user_project.write({"a.py": imports + new + old})
    status, _, errors = leakcheck("--fix", *flags)
    assert (status, errors) == (0, "Fixed 1 finding in 1 file.\n")
    assert Path("a.py").read_text().endswith(old)
    assert new not in Path("a.py").read_text()

import json

import pytest
from click.testing import CliRunner

from leakcheck.cli.measure import command


def test_help_says_that_it_runs_code_and_is_no_sandbox():
    text = " ".join(CliRunner().invoke(command, ["--help"]).output.split())
    assert "runs your code" in text and "not a sandbox" in text


def test_the_interpreter_needs_neither_leakcheck_nor_libcst(measurer):
    code = "import importlib.util as u\nassert not any(map(u.find_spec, ['leakcheck', 'libcst', 'numpy']))\n"
    [score] = json.loads(measurer.bare(code, "--format", "json", "--repeats", 5).stdout)["scores"]
    assert (score["path"], score["cell"], score["line"], score["fixed"]) == ("train.py", None, 5, None)
    assert score["as_written"] == score["shuffled_labels"] == {"mean": 1, "low": 1, "high": 1}
    assert score["shuffle_verdict"] == "training_score"


def test_the_program_runs_as_python_would_run_it(measurer):
    code = (
        "import os, sys, helper\n"
        "assert __name__ == '__main__' and sys.argv[1:] == ['--k', '3'] and sys.stdin.read() == ''\n"
        "assert os.listdir() == ['src'] and __file__.endswith('train.py')\n"
        "print('noise on standard output')\nsys.exit(0)\n"
    )
    files = {"src/train.py": measurer.start + code, "src/helper.py": ""}
    options = "--python", measurer.bare_python, "--all-scores", "--repeats", 1
    assert measurer.scores(files, *options, "--", "--k", 3)[0]["as_written"] == {"mean": 1, "low": None, "high": None}


def test_a_system_that_does_not_fork_gives_the_same_figures(measurer, monkeypatch, tmp_path):
    code = "import os\nassert not os.path.exists('out')\nopen('out', 'w')\n"
    forked = measurer.bare(code, "--repeats", 2)
    (tmp_path / "sitecustomize.py").write_text("import os, sys\nsys.platform = 'darwin'\ndel os.fork\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    result = measurer.bare(code + "assert not hasattr(os, 'fork')\n", "--repeats", 2)
    assert (result.exit_code, result.output) == (0, forked.output)


def test_nothing_runs_without_a_finding_or_a_data_rule(measurer, programs):
    failed = measurer.run({"train.py": programs.clean})  # Its data file is absent.
    assert (failed.exit_code, "FileNotFoundError" in failed.stderr) == (2, True)
    result = measurer.run({"train.py": programs.clean, "leakcheck.toml": 'ignore = ["LC6"]\n'})
    assert (result.exit_code, "Nothing was run" in result.stdout) == (0, True)
    assert (
        measurer.scores({"train.py": programs.error.replace("(X, y)\n", "(X, y)  # leakcheck: ignore[LC101]\n")}) == []
    )


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def f():\n    return {}['é\x1b']\nf()\n", ["train.py:8: f()", "train.py:7: return", "KeyError: 'é"]),
        ("import not_installed\n", ["train.py:6", "ModuleNotFoundError"]),
        ("import argparse\nargparse.ArgumentParser().error('give a path')\n", ["give a path", "train.py:7"]),
        ("import os\nos._exit(3)\n", ["exit status 3"]),
        ("import os\nos.kill(os.getpid(), 9)\n", ["signal 9"]),
        ("x = (\n", ["train.py:6", "invalid syntax"]),
        ("return 1\n", ["train.py:6", "SyntaxError"]),
    ],
)
def test_a_failure_gives_the_programs_own_error_and_line(measurer, code, expected):
    result = measurer.bare(code)
    assert (result.exit_code, result.stdout) == (2, "")
    assert all(part in result.stderr for part in expected), result.stderr
    assert "__leakcheck__" not in result.stderr and "\x1b" not in result.stderr


def test_a_failure_on_shuffled_labels_costs_only_that_figure(measurer):
    [score] = json.loads(measurer.bare("assert y == [0, 1] * 20\n", "--format", "json").stdout)["scores"]
    assert score["as_written"] and score["shuffled_labels"] is None
    assert "train.py:6" in " ".join(score["notes"])


@pytest.mark.parametrize("options", [["--target", "absent"], ["--python", "absent"], ["--repeats", "0"]])
def test_a_bad_option_is_named(measurer, options):
    result = measurer.bare("", *options)
    assert result.exit_code == 2 and options[0] in result.stderr


def test_the_process_exits_with_2(measurer):
    measurer.project.write({"train.py": measurer.start + "1 / 0\n"})
    result = measurer.project.run("measure", "train.py", "--python", str(measurer.bare_python), "--all-scores")
    assert result.returncode == 2 and "ZeroDivisionError" in result.stderr


def test_a_file_as_windows_saves_it_gives_the_same_result(measurer):
    text = measurer.start.replace("print(", "print('größe', ")
    options = "--python", measurer.bare_python, "--all-scores", "--repeats", 2
    saved = text.replace("\n", "\r\n").encode("utf-8-sig")
    assert measurer.scores({"train.py": saved}, *options) == measurer.scores({"train.py": text}, *options) != []


class TestNotebooks:
    def run(self, measurer, *cells, options=(), files=None):
        files = {"work/a.ipynb": measurer.project.notebook(*cells)} | (files or {})
        return measurer.run(files, "--python", measurer.bare_python, "--all-scores", "--repeats", 2, *options)

    def test_magics_run_as_in_jupyter(self, measurer):
        start, score = measurer.start.rsplit("print", 1)
        result = self.run(
            measurer,
            "%matplotlib inline\n%env LEVEL=3\n%run shared.py\n%cd data\nlen?",
            "%%time\n" + start,
            "%%timeit\nmodel = None",
            f"import os\nif True:\n    %time result = {score}\ndisplay(result)",
            "assert (os.listdir(), os.environ['LEVEL'], shared) == (['x'], '3', 1)",
            files={"work/data/x": "", "work/shared.py": "shared = 1\n"},
        )
        assert result.stdout.startswith("work/a.ipynb:cell 4:3  score   as written 1.00"), result.output
        assert "labels at work/a.ipynb:cell 2:4" in result.stdout

    @pytest.mark.parametrize("line", ["!echo x > out", "found = !touch out", "%%bash\ntouch out", "pip install x"])
    def test_a_shell_command_is_refused_or_skipped_and_never_run(self, measurer, line):
        refused = self.run(measurer, measurer.start, line)
        assert refused.exit_code == 2 and "work/a.ipynb:cell 2:1" in refused.stderr
        assert self.run(measurer, measurer.start, line, options=["--skip-shell"]).exit_code == 0

    def test_an_error_names_its_cell(self, measurer):
        result = self.run(measurer, measurer.start, "%%time\n# A comment.\n\nx = [\n  1 / 0]")
        assert result.exit_code == 2 and "work/a.ipynb:cell 2:5: 1 / 0]" in result.stderr

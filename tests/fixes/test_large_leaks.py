"""Each large leak, ahead of each kind of split, is fixed: the program runs, and scores little better than chance."""

from pathlib import Path

import pytest
from large_leaks import CASES, program, write_data

from leakcheck import Options
from leakcheck.runner.run import Run


def score(source, capsys):
    exec(compile(source, "program.py", "exec"), {"__name__": "__main__"})
    return float(capsys.readouterr().out.split()[-1])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("step", "evaluation"), CASES)
def test_the_fixed_program_scores_as_noise_does(step, evaluation, user_project, capsys):
    leaky = program(step, evaluation)
    user_project.write({"program.py": leaky})
    write_data(leaky)
    run = Run.of_paths(["program.py"], Options(jobs=0, cache=False, select=["LC1", "LC201", "LC403"]))
    findings = run.check().findings

    [fix] = run.fixes(findings)
    assert fix.write() is None

    assert fix.findings == findings
    assert score(Path("program.py").read_text(), capsys) < 0.7 < score(leaky, capsys)

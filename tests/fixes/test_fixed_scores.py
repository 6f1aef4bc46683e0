"""Each leaky fixture, once fixed, runs and prints what its honest twin does."""

import re
from pathlib import Path

import pytest

from leakcheck import Options
from leakcheck.runner.run import Run

FIXTURES = Path(__file__).parents[2] / "fixtures" / "fixes"
NAMES = sorted(path.name.removesuffix("_leaky.py") for path in FIXTURES.glob("*_leaky.py"))


def printed(code, capsys):
    exec(compile(code, "program.py", "exec"), {"__name__": "__main__"})
    return [float(word) for word in capsys.readouterr().out.split()]


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize("name", NAMES)
def test_the_fixed_script_scores_as_its_honest_twin(name, user_project, capsys):
    leaky = re.sub(r" *# expect:.*", "", (FIXTURES / f"{name}_leaky.py").read_text())
    user_project.write({"program.py": leaky})
    run = Run.of_paths(["program.py"], Options(jobs=0, cache=False, find_fixes=True))
    findings = run.check().findings

    [fix] = run.fixes(findings)
    assert fix.write() is None

    assert fix.findings == findings
    assert all(each.fixable for each in findings)
    assert user_project.found("program.py") == []
    honest = printed((FIXTURES / f"{name}_honest.py").read_text(), capsys)
    assert printed(Path("program.py").read_text(), capsys) == pytest.approx(honest, rel=1e-9)
    assert printed(leaky, capsys) != pytest.approx(honest, rel=1e-9)

import re
import sys

import pytest

from leakcheck import RULES, Options, check_source
from leakcheck.catalogue import DATA_RULES, RULES_FOLDER
from leakcheck.harness.measure.experiment import Request, measure

each_rule = pytest.mark.parametrize("rule", RULES.values(), ids=list(RULES))


def examples(rule):
    leaky, clean = re.findall(r"^```python\n(.*?)^```$", rule.page(), re.MULTILINE | re.DOTALL)
    return leaky, clean


def found(source, rule, folder):
    if rule.code in DATA_RULES:
        (folder / "example.py").write_text(source)
        return measure(Request(folder / "example.py", sys.executable, repeats=1)).data.findings
    options = Options(extend_select=[rule.code], isolated=True, cache=False)
    return check_source(source, folder / "example.py", options).findings


def test_every_page_belongs_to_a_rule():
    assert {page.stem for page in RULES_FOLDER.glob("LC*.md")} == set(RULES)


@each_rule
def test_the_page_agrees_with_the_catalogue(rule):
    page = rule.page()
    assert page.startswith(f"# {rule.code} {rule.name}\n")
    assert f"Severity: {rule.severity}." in page
    assert ("Off by default" not in page) == rule.on_by_default
    assert re.findall(r"leakcheck reproduce (\S+)", page) == ([rule.experiment] if rule.experiment else [])


@each_rule
def test_the_leaky_example_is_reported_on_its_marked_line(rule, tmp_path):
    leaky, _ = examples(rule)
    (line,) = (number for number, text in enumerate(leaky.splitlines(), 1) if text.endswith(f"# expect: {rule.code}"))
    findings = found(leaky, rule, tmp_path)
    assert [(each.code, each.location.line, each.severity) for each in findings] == [(rule.code, line, rule.severity)]


@each_rule
def test_the_clean_example_is_not_reported(rule, tmp_path):
    _, clean = examples(rule)
    assert [(each.code, each.location.line, each.message) for each in found(clean, rule, tmp_path)] == []

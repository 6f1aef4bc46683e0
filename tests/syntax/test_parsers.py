"""LibCST's public parser, and the faster way that only leakcheck's own processes take."""

import subprocess
import sys
from pathlib import Path

import pytest
from tree_outline import outline, program, script

from leakcheck.sources import document_from_text, read_document
from leakcheck.syntax import parse, parsers, walk

FIXTURES = Path(__file__).parents[2] / "fixtures"
PROGRAMS = [path for path in sorted(FIXTURES.rglob("*")) if path.suffix in (".py", ".ipynb")]
LEAKY = FIXTURES / "libraries" / "mne_multiscore_leaky.py"


def assert_parsers_agree(document, use_parser):
    def lowered(parser, lazily=False):
        use_parser(parser)
        module = parse(document, lazily=lazily)
        return outline(module.body), [module.locate(node) for node in walk(module.body)], module.problems

    assert lowered("public") == lowered("direct") == lowered("direct", lazily=True)


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: str(path.relative_to(FIXTURES)))
def test_both_parsers_give_a_fixture_the_same_tree_and_positions(path, use_parser):
    assert_parsers_agree(read_document(path), use_parser)


def test_both_parsers_agree_on_every_construct(use_parser):
    text = (Path(__file__).parent / "constructs.txt").read_text(encoding="utf-8")
    assert_parsers_agree(document_from_text(Path("a.py"), text), use_parser)


def test_a_body_is_parsed_when_it_is_read_unless_it_has_an_error(use_parser):
    use_parser("direct")
    text = "class A:\n    def rows(self):\n        yield 1\n"
    function = parse(document_from_text(Path("a.py"), text), lazily=True).body[0].body[0].function
    assert not function.may_have("columns")
    assert function.is_generator
    assert outline(function.body) == "[Evaluate(Yield(1, False))]"
    assert_parsers_agree(broken := document_from_text(Path("a.py"), text + "        a 'a'\n"), use_parser)
    assert [problem.location.line for problem in parse(broken, lazily=True).problems] == [4]


def test_an_untested_version_gets_the_public_parser(use_parser, monkeypatch):
    use_parser("direct")
    monkeypatch.setattr(parsers, "TESTED_VERSIONS", ())
    monkeypatch.setattr(parsers, "direct_parser", parsers.direct_parser.__wrapped__)
    assert parsers.direct_parser() is None
    assert program(script("a = 1")) == "Assign([a], 1)"


def test_what_libcst_s_own_nodes_refuse_is_a_finding(use_parser):
    use_parser("public")
    (problem,) = script("a = 1\nb = 'c' b'd'").problems
    assert (problem.code, problem.location.line) == ("LC001", 2)


def output(steps):
    return subprocess.check_output([sys.executable, "-c", steps], text=True).splitlines()[-1]


@pytest.mark.parametrize("jobs", [0, 1])
def test_another_thread_keeps_its_libcst_while_the_api_parses(jobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    steps = f"""
import pathlib, sys, threading
import leakcheck, libcst
sys.setswitchinterval(1e-5)
failures, parses, done = [], [], threading.Event()
def format_code():
    while not done.is_set():
        try:
            assert sys.modules["libcst"] is libcst
            parses.append(libcst.parse_module("a  = f(1)").code)
        except Exception as error:
            failures.append(error)
thread = threading.Thread(target=format_code, daemon=True)
thread.start()
text, options = pathlib.Path({str(LEAKY)!r}).read_text(), leakcheck.Options(jobs={jobs}, cache=False)
results = [leakcheck.check_source(text + "b = f(a[1], 2)\\n" * 300, options=options) for _ in range(3)]
done.set()
thread.join()
print({{finding.code for result in results for finding in result.findings}}, failures[:1], set(parses))
"""
    assert output(steps) == "{'LC103'} [] {'a  = f(1)'}"


def test_the_command_takes_the_direct_parser():
    steps = f"""
import atexit, sys
from leakcheck.cli import main
from leakcheck.syntax import parsers
atexit.register(lambda: print(("libcst" in sys.modules) == (parsers.direct_parser() is None)))
sys.argv[1:] = ["check", "--no-cache", "--jobs", "0", "--fail-on", "never", {str(LEAKY)!r}]
main()
"""
    assert output(steps) == "True"

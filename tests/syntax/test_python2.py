import re

import pytest
from tree_outline import program, script, underlined

from leakcheck.syntax import tree, walk

pytestmark = pytest.mark.usefixtures("each_parser")

LEAKY = """\
import cPickle
from itertools import izip
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

X, y = cPickle.load(open(ur"data.pkl"))
X = StandardScaler().fit_transform(X)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0L)
for _, alpha in izip(xrange(1), [1.0]):
\tmodel = Ridge(alpha).fit(X_train, y_train)
        for name, (a, b) in {"test": (X_test, y_test)}.iteritems():
\t\tprint "%s:" % name, model.score(a, b)
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("print a, b,", "print(a, b)"),
        ("print a; print (a), b; print\nprint(a)", "print(a); print(a, b); print\nprint(a)"),
        ("print (a).b  # c\nprint a", "print(a.b)\nprint(a)"),
        ("if a[1:]: print '''\n''' % (a,  # b\n  c)", "if a[1:]: print('''\n''' % (a, c))"),
        ("print >>f, a\nprint a", "print(f, a)\nprint(a)"),
        ("try: a\nexcept (E, F), e: print e", "try: a\nexcept E: print(e)"),
        ("raise E, 'a', b", "raise E"),
        ("exec 'a' in b, c", "exec('a' in b, c)"),
        ("a = `b` + `c[1]`", "a = repr(b) + repr(c[1])"),
        ("a = b <> c", "a = b != c"),
        ("a = 0777, 10L, 0xFFl, 0, 0.5, 010L, '0777'", "a = 511, 10, 255, 0, 0.5, 8, '0777'"),
        (r"a = ur'\d', UR'b'", r"a = r'\d', 'b'"),
        ("a.cuda(async=True)", "a.cuda(async_=True)"),
        ("def f(a, (b, (c, d)), e=(1, 2)):\n  g", "def f(a, _tuple2, e=(1, 2)):\n  b, (c, d) = _tuple2\n  g"),
        ("def f((a, b)): return a", "def f(_tuple0): a, b = _tuple0; return a"),
        ("f(lambda (a, b): -b, c)", "f(lambda _tuple0: [-b for a, b in [_tuple0]][0], c)"),
        ("print lambda (a, b): b", "print(lambda _tuple0: [b for a, b in [_tuple0]][0])"),
        ("# %%\na = 1\n# %%\nprint a", "a = 1\nprint(a)"),
    ],
)
def test_python2_is_read_as_its_python3_twin(old, new):
    module, twin = script(old), script(new)
    assert program(module) == program(twin)
    assert (module.is_python2, twin.is_python2) == (True, False)
    assert all(module.locate(node).end_line <= old.count("\n") + 1 for node in walk(module.body))


def test_places_are_those_of_the_text_as_written():
    module = script("def f((a, b)):\n\tprint >>log, 0777, `a`, g(a,\n\t\t10L), h(b)\n")
    calls = [module.locate(node) for node in walk(module.body) if isinstance(node, tree.Call)]
    assert {(place.line, underlined(place)) for place in calls[1:]} == {(2, "`a`"), (2, "g(a,\n\t\t10L)"), (3, "h(b)")}


@pytest.mark.parametrize(
    "broken", ["a = = 1", "print a b", "def f((a, b):", "a = `b\n\t+ 1)", "lambda (a, b):", "a = 09"]
)
def test_what_neither_version_parses_is_still_reported(broken):
    (problem,) = script(f"print a\n{broken}\n").problems
    assert (problem.location.line, "invalid syntax" in problem.message) == (2, True)


def test_a_leak_is_found_and_the_file_is_not_rewritten(user_project):
    user_project.write({"old.py": LEAKY})
    found = user_project.check("old.py", extend_select=["LC003"]).findings
    assert [(each.code, each.location.line) for each in found] == [("LC103", 8)]
    assert "is Python 2" in user_project.run("check", "--diff").stderr
    user_project.run("check", "--fix")
    assert (user_project.root / "old.py").read_text() == LEAKY


def test_what_zip_gives_can_be_sliced(user_project):
    split = "pairs = zip(X, y)\n(X_train, y_train), (X_test, y_test) = zip(*pairs[:80]), zip(*pairs[80:])\n"
    user_project.write({"old.py": re.sub("X_train, X_test.*\n", split, LEAKY)})
    assert [each.code for each in user_project.check("old.py", extend_select=["LC003"]).findings] == ["LC103"]

"""Work that is left out in a large package is reported, and leaks in such a package are still found."""

import textwrap

import pytest

from leakcheck.project.large_packages import LARGE

ESTIMATOR = "from big import bulk\nclass Wrapper:\n    def fit(self, X, y):\n        return self.inner.fit(X, y)\n"


def padding(size):
    return f'"""{"word " * 15}\n' + f"{'word ' * 16}\n" * (size // 80) + '"""\n'


def as_function(program):
    return "from big import bulk\ndef study():\n" + textwrap.indent(program, "    ")


@pytest.fixture
def package(user_project):
    user_project.write({"pyproject.toml": "", "big/__init__.py": "", "big/bulk.py": padding(LARGE)})
    return user_project


def losses(project):
    return [(each.location.path.name, each.message) for each in project.check(select=["LC003"]).findings]


def test_a_module_with_no_sign_of_an_evaluation_is_passed_over_and_reported(package):
    package.write({"big/wrapper.py": ESTIMATOR})
    assert package.found() == []
    assert not package.check().summary.is_conclusive
    [(name, message)] = losses(package)
    assert (name, "large package" in message) == ("wrapper.py", True)
    package.write({"big/bulk.py": ""})
    assert not any("large package" in message for _, message in losses(package))


def test_a_test_or_a_module_that_only_imports_a_model_is_not_reported(package):
    package.write({"big/wrapper.py": ESTIMATOR, "big/tests/__init__.py": "", "big/tests/test_wrapper.py": ESTIMATOR})
    package.write({"big/names.py": "from big.wrapper import Wrapper\ndef name():\n    return Wrapper.__name__\n"})
    assert [name for name, _ in losses(package)] == ["wrapper.py"]


def test_a_leak_two_calls_away_from_any_sign_leaves_a_loss(package, programs):
    package.write({"big/scores.py": f"{programs.clean_helper}def judge(X, y):\n    {programs.score}"})
    package.write({"big/middle.py": "from big.scores import judge\ndef run(X, y):\n    judge(X, y)\n"})
    study = 'X = pd.read_csv("data.csv")\ny = X.pop("label")\nrun(X.fillna(X.mean()), y)\n'
    package.write({"big/study.py": "import pandas as pd\nfrom big.middle import run\n" + as_function(study)})
    assert package.found() == []
    assert [name for name, message in losses(package) if "`study.py`, which was not" in message] == ["middle.py"]


def test_a_function_that_holds_rows_out_is_followed(package, programs):
    package.write({"big/study.py": as_function(programs.error)})
    assert package.found() == ["big/study.py:10 LC101"]


def test_so_is_one_that_leaves_that_to_a_helper_which_the_package_passes_on(package, programs):
    imports = "import pandas as pd\nfrom sklearn.feature_selection import SelectKBest\nfrom big.judging import judge\n"
    study = f'{imports}X = pd.read_csv("data.csv")\ny = X.pop("label")\n{programs.select}judge(X, y)\n'
    helper = f"{programs.clean_helper}def _score(X, y):\n    {programs.score}def judge(X, y):\n    _score(X, y)\n"
    package.write({"big/judging/__init__.py": "from .scores import judge", "big/judging/scores.py": helper})
    package.write({"big/study.py": as_function(study)})
    assert package.found() == ["big/study.py:8 LC101"]


def test_a_module_that_is_passed_over_is_followed_from_its_caller(package, programs):
    helper = "from sklearn.feature_selection import SelectKBest\nfrom big import bulk\ndef prepare(X, y):\n"
    package.write({"big/helper.py": f"{helper}    {programs.select}    return X\n"})
    package.write({"train.py": programs.caller.replace("from helper", "from big.helper")})
    assert package.found() == ["big/helper.py:4 LC101"]


def test_a_comment_in_such_a_module_is_not_called_unused(package):
    package.write({"big/wrapper.py": ESTIMATOR.rstrip() + "  # leakcheck: ignore[LC103]\n"})
    assert package.found() == []


def test_code_that_nothing_calls_is_cut_short_and_the_next_function_is_still_followed(user_project, programs):
    """Each level calls the next twice, with a table, which makes a billion calls."""
    levels = "".join(f"def level{n}(X):\n    level{n + 1}(X)\n    level{n + 1}(X)\n" for n in range(30))
    start = 'import pandas as pd\ndef start():\n    level0(pd.read_csv("a.csv"))\n'
    study = "def study():\n" + textwrap.indent(programs.error, "    ")
    user_project.write({"a.py": f"{study}{start}{levels}def level30(X):\n    return X\n"})
    assert user_project.found() == ["a.py:9 LC101"]
    assert [message for _, message in losses(user_project) if "too many steps" in message]


def test_imports_past_the_bound_are_reported(user_project, programs):
    user_project.write({f"part{n}.py": padding(900_000) for n in range(5)})
    user_project.write({"train.py": programs.error + "".join(f"import part{n}\n" for n in range(5))})
    assert user_project.found() == ["train.py:8 LC101"]
    assert [message for _, message in losses(user_project) if "over 3 MB" in message]


@pytest.mark.parametrize(("stem", "is_lost"), [("data", True), ("other", False)])
def test_a_writer_that_is_not_guessed_from_a_bare_suffix_is_a_loss(package, programs, stem, is_lost):
    save = "import pandas as pd\ndef keep(rows, name):\n    rows.to_csv(f'{name}.csv')\n"
    package.write({"big/keep.py": save})
    package.write({"big/stage.py": f"from big.keep import keep\ndef run(rows):\n    keep(rows, '{stem}')\n"})
    package.write({"big/study.py": "from big import bulk\n" + programs.clean})
    assert any("may put this file's name together" in message for _, message in losses(package)) == is_lost

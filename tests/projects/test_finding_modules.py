"""Each layout reaches a helper that leaks, or its twin that does not."""

import pytest

from leakcheck import UsageError

REGISTRY = (
    "KINDS = {}\ndef enrol(name):\n    def keep(f):\n        KINDS[name] = f\n        return f\n    return keep\n"
)
PLAIN = "from helper import prepare"
LAYOUTS = {
    "sys.path": ("import sys, os\nsys.path.append(os.path.dirname(__file__) + '/../x/y')\n" + PLAIN, "x/y", {}),
    "guarded": ("import sys\nif 'x/y' not in sys.path:\n    sys.path += ['x/y']\n" + PLAIN, "x/y", {}),
    "edited elsewhere": ("import paths\n" + PLAIN, "x/y", {"app/paths.py": "import sys\nsys.path.insert(0, 'x/y')"}),
    "src key": (PLAIN, "x/y", {"leakcheck.toml": "src = ['x/*']"}),
    "member": (PLAIN, "libs/a/src", {"libs/a/pyproject.toml": "", "app/pyproject.toml": ""}),
    "package": ("from acme.helper import prepare", "python/acme", {"python/acme/__init__.py": ""}),
    "importlib": ("import importlib\nprepare = getattr(importlib.import_module('x.' + 'helper'), 'prepare')", "x", {}),
    "relative name": ("from importlib import import_module\nprepare = import_module('.helper', 'x').prepare", "x", {}),
    "globals": ("from x.helper import prepare as f\ndef g(X, y): return f(X, y)\nprepare = globals()['g']", "x", {}),
    "registry": (
        "from x.registry import KINDS\nif 'a' not in KINDS: raise KeyError\nprepare = KINDS['a']",
        "x",
        {
            "x/__init__.py": "from . import kinds",
            "x/registry.py": REGISTRY,
            "x/kinds.py": "from x.registry import enrol\nfrom .helper import prepare\n"
            "@enrol('a')\ndef a(X, y): return prepare(X, y)",
        },
    ),
    "discovered": (
        "from x.registry import KINDS\nprepare = KINDS['a']",
        "x",
        {
            "x/registry.py": REGISTRY + "import importlib, pkgutil\npackage = importlib.import_module(__package__)\n"
            "for _, name, _ in pkgutil.walk_packages(package.__path__, package.__name__ + '.'):\n"
            "    importlib.import_module(name)",
            "x/kinds.py": "from . import registry, helper\nregistry.enrol('a')(helper.prepare)",
        },
    ),
    "any module": ("import importlib, sys\nprepare = importlib.import_module(f'x.{sys.argv[1]}').prepare", "x", {}),
    "subclasses": (
        "from x import Base\nprepare = Base.known['A']().run",
        "x",
        {
            "x/__init__.py": "from .base import Base\nfrom .kinds import A",
            "x/base.py": "class Base:\n    known = {}\n    def __init_subclass__(cls): Base.known[cls.__name__] = cls",
            "x/kinds.py": "from x import Base, helper\nclass A(Base):\n"
            "    def run(self, X, y): return helper.prepare(X, y)",
        },
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_helper_is_found(user_project, programs, layout):
    lines, folder, others = LAYOUTS[layout]
    script = programs.caller.replace(PLAIN, lines)
    user_project.commit(others | {"app/run.py": script, f"{folder}/helper.py": programs.leaky_helper})
    assert user_project.found("app/run.py") == [f"{folder}/helper.py:7 LC101"]
    user_project.write({f"{folder}/helper.py": programs.clean_helper})
    assert user_project.found("app/run.py", extend_select=["LC003"]) == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_script_whose_only_evaluation_is_in_the_helper_is_analysed(user_project, programs, layout):
    lines, folder, others = LAYOUTS[layout]
    script = f"import pandas as pd\nX = pd.read_csv('a.csv')\ny = X.pop('y')\nX = X.fillna(X.mean())\n{lines}\n"
    helper = programs.clean_helper.replace("return X\n", programs.score)
    user_project.commit(others | {"app/run.py": script + "prepare(X, y)\n", f"{folder}/helper.py": helper})
    assert user_project.found("app/run.py") == ["app/run.py:4 LC104"]


def test_of_two_packages_that_are_as_near_neither_is_taken(user_project, programs):
    members = {f"libs/{name}/{file}": "" for name in "ab" for file in ("pyproject.toml", "helper.py")}
    user_project.commit(members | {"libs/a/helper.py": programs.leaky_helper, "run.py": programs.caller})
    assert user_project.found("run.py", extend_select=["LC003"]) == ["run.py:9 LC003"]


def test_a_src_folder_that_is_missing_is_refused(user_project, programs):
    user_project.write({"leakcheck.toml": "src = ['lbs']", "run.py": programs.clean})
    with pytest.raises(UsageError, match="'lbs', which is no folder"):
        user_project.check()


@pytest.mark.parametrize("package", ["sklearn", "acme.vendor.sklearn"])
def test_a_librarys_table_comes_before_its_source(user_project, programs, package):
    source = {f"{package.replace('.', '/')}/feature_selection.py": "class SelectKBest: pass"}
    user_project.commit(source | {"run.py": programs.error.replace("sklearn.feature", f"{package}.feature")})
    assert user_project.found("run.py") == ["run.py:8 LC101"]


def test_a_users_table_describes_a_relative_import(user_project, programs):
    table = '[[entry]]\nrole = "rescale"\nmodule = "acme.tools"\nnames = "prepare"\ndefaults.kind = "transformer"\n'
    files = {"acme/__init__.py": "", "acme/tools.py": programs.clean_helper, "own.toml": table}
    caller = programs.caller.replace("from helper", "from .tools")
    user_project.write(files | {"leakcheck.toml": "library-tables = ['own.toml']", "acme/run.py": caller})
    assert user_project.found("acme/run.py") == ["acme/run.py:9 LC103"]


@pytest.mark.parametrize(
    "line", ["from acme.helper import prepare", "from acme import helper\nprepare = helper.prepare"]
)
def test_the_repository_is_the_package(user_project, programs, line):
    user_project.write(
        {"Acme-main/run.py": programs.caller.replace(PLAIN, line), "Acme-main/helper.py": programs.leaky_helper}
    )
    assert user_project.found("Acme-main") == ["Acme-main/helper.py:7 LC101"]

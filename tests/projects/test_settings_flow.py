"""A column's name reaches the code through each loader and holder. In one twin it is the target's."""

import json

import pytest

from leakcheck.flow.program import Program

STUDY = """\
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
def study(column, leaks=True):
    rows = pd.read_csv("accounts.csv")
    if leaks:
        rows["rate"] = rows.groupby("plan")[column].transform("mean")
    print(cross_val_score(Ridge(), rows[["rate", "age"]], rows["churned"]))
"""
FILES = {
    "params.yaml": "base: &base\n  column: NAME\ndata:\n  <<: *base\nlisted: [NAME]\nother: !secret x\n",
    "conf/a.json": '\ufeff{"data": {"column": "NAME"}}',
    "conf/a.toml": '[data]\ncolumn = "NAME"\n',
    "conf/a.ini": "[DEFAULT]\nfirst = NAME\n[data]\nColumn = %(first)s\nother = ${data:first}\n",
    "conf/refs.yaml": "names: {y: NAME}\nkey: y\ndata:\n  near: ${names.${key}}\n  column: ${.near}\n"
    "env: ${oc.env:Y,NAME}\n",
    "conf/config.yaml": "defaults: [{data: first}, _self_]\nname: NAME\n"
    "run: {_target_: study.study, column: '${data.column}'}\n",
    "conf/data/first.yaml": "column: ${name}\n",
}
YAML = "import yaml\nraw = yaml.safe_load(open('params.yaml'))\n"
HYDRA = "import hydra\n@hydra.main(config_path='../conf', config_name='config')\ndef main(cfg):\n"
CLICK = "import click\n@click.group()\ndef cli(): pass\n"
WAYS = {
    "yaml": YAML + "study(raw['data']['column'])",
    "list": YAML + "for each in raw.get('listed', []): study(each)",
    "text": "import yaml, pathlib\nroot = pathlib.Path(__file__).resolve().parents[1]\n"
    "study(yaml.load((root / 'params.yaml').read_text(), yaml.SafeLoader)['data']['column'])",
    "ruamel": "from ruamel.yaml import YAML\nstudy(YAML(typ='safe').load(open('params.yaml'))['data']['column'])",
    "json": "import json, os\nwith open(os.path.join(os.getcwd(), 'conf', 'a.json')) as f:\n"
    "    study(json.loads(f.read())['data']['column'])",
    "unknown name": "import json, sys\nstudy(json.load(open(f'conf/{sys.argv[1]}.json'))['data']['column'])",
    "by suffix": "import yaml, json, os, pathlib\np = pathlib.Path(os.getenv('C', 'conf/a.x')).with_suffix('.json')\n"
    "study((yaml.safe_load if p.suffix == '.yaml' else json.load)(p.open())['data']['column'])",
    "edited text": "import os\nstudy('{b}{a}'.format(a='', b=os.getenv('C', 'a, NAME').split(',')[1].strip()))",
    "known folder": "import yaml, sys\nstudy(yaml.safe_load(open(f'conf/{sys.argv[1]}'))['names']['y'])",
    "found root": "import yaml, pathlib\ndef root():\n    for up in pathlib.Path(__file__).parents:\n"
    "        if (up / '.git').exists(): return up\n"
    "study(yaml.safe_load(open(root() / 'params.yaml'))['data']['column'])",
    "tomllib": "import tomllib\nstudy(tomllib.load(open('../conf/a.toml', 'rb'))['data']['column'])",
    "toml": "import toml, from_root as r\nstudy(toml.load(r.from_root('conf/a.toml'))['data']['column'])",
    "ini": "import configparser\nc = configparser.ConfigParser()\nc.read('conf/a.ini')\nstudy(c['data']['column'])",
    "ini get": "from configparser import *\nc = ConfigParser()\nc.read(['x.ini', 'conf/a.ini'])\n"
    "study(c.get('data', 'OTHER'))",
    "dvc": "import dvc.api\nstudy(dvc.api.params_show()['data']['column'])",
    "box": YAML + "from box import ConfigBox\nstudy(ConfigBox(raw).data.column)",
    "box file": "from box import Box\nstudy(Box.from_yaml(filename='params.yaml').data.column)",
    "easydict": YAML + "from easydict import EasyDict as edict\nstudy(edict(raw).data.column)",
    "own dict": YAML + "class D(dict):\n    __getattr__ = dict.get\nstudy(D(raw).data['column'])",
    "own getattr": YAML + "class C:\n    def __init__(self, d): self._d = d\n"
    "    def __getattr__(self, k): return self._d[k]\nstudy(C(raw['data']).column)",
    "own update": YAML
    + "class C:\n    def __init__(self, **k): self.__dict__.update(k)\nstudy(C(**raw['data']).column)",
    "own nesting": YAML + "class C:\n    def __init__(self, d):\n        for k, v in d.items():\n"
    "            setattr(self, k, C(v) if isinstance(v, dict) else v)\nstudy(C(raw).data.column)",
    "dataclass": YAML + "from dataclasses import *\n@dataclass(frozen=True)\nclass D:\n    column: str = 'x'\n"
    "@dataclass\nclass C:\n    data: D = field(default_factory=D)\n"
    "study(asdict(replace(C().data, **raw['data']))['column'])",
    "pydantic": YAML + "from pydantic import BaseModel\nclass D(BaseModel):\n    column: str\n"
    "    def name(self): return self.column\nclass C(BaseModel):\n    data: 'D | None' = None\n"
    "study(C.model_validate(raw).data.name())",
    "settings": "from pydantic import Field\nfrom pydantic_settings import BaseSettings\n"
    "class S(BaseSettings):\n    column: str = Field('NAME')\n    on: bool = False\nstudy(S().column, S().on)",
    "omegaconf": "from omegaconf import OmegaConf\nstudy(OmegaConf.load('conf/refs.yaml').data.column)",
    "omegaconf env": "from omegaconf import OmegaConf as O\nstudy(O.select(O.load('conf/refs.yaml'), 'env'))",
    "omegaconf merge": "from omegaconf import OmegaConf as O\n"
    "study(O.merge(O.create({'a': '${b}', 'b': 'x'}), {'b': 'NAME'}, O.from_cli()).a)",
    "hydra": HYDRA + "    study(cfg.data.column)\nmain()",
    "hydra uncalled": HYDRA + "    study(cfg.data.column)",
    "hydra target": HYDRA + "    hydra.utils.instantiate(cfg.run)\nmain()",
    "hydra compose": "from hydra import compose, initialize\nwith initialize(config_path='../conf'):\n"
    "    study(compose('config', overrides=['name=x', 'data.column=NAME']).data.column)",
    "hydra store": "import hydra, dataclasses\nfrom hydra.core.config_store import ConfigStore\n"
    "@dataclasses.dataclass\nclass C:\n    column: str = 'NAME'\nConfigStore.instance().store(name='c', node=C)\n"
    "@hydra.main(config_name='c')\ndef main(cfg): study(cfg.column)\nmain()",
    "getenv": "import os\nstudy(os.getenv('Y', 'NAME'), os.environ.get('ON', '0') == '1')",
    "argparse": "import argparse\np = argparse.ArgumentParser()\np.add_argument('-c', '--column', default='NAME')\n"
    "p.add_argument('--leaks', action='store_true')\nstudy(**vars(p.parse_args()))",
    "subparser": "import argparse\np = argparse.ArgumentParser()\ns = p.add_subparsers().add_parser('go')\n"
    "s.add_argument('--column', default='NAME')\ns.set_defaults(f=lambda a: study(a.column))\n"
    "a, _ = p.parse_known_args()\na.f(a)",
    "click": "import click\n@click.command()\n@click.option('--the-column', '-c', default='NAME')\n"
    "@click.option('--on/--off', default=False)\ndef main(the_column, on): study(the_column, on)\nmain()",
    "click group": CLICK + "@cli.command()\n@click.option('--y', 'column', default='NAME')\n@click.pass_context\n"
    "def go(context, column): study(column)",
    "click invoke": CLICK + "@click.command()\n@click.option('--column', default='x')\ndef one(column): study(column)\n"
    "@cli.command()\n@click.pass_context\ndef go(context): context.invoke(one, column='NAME')\ncli()",
    "typer": "import typer\napp = typer.Typer()\n@app.command()\n"
    "def go(column: str = typer.Option('NAME', '-c'), on: bool = False): study(column, on)\napp()",
    "fire": "import fire\ndef go(column='NAME', on=False): study(column, on)\nfire.Fire({'go': go})",
}
GIVEN = {
    "sys.argv": ("import sys\nstudy(sys.argv[2])", "a NAME"),
    "argparse": (WAYS["argparse"], "--leaks -c NAME"),
    "subparser": (WAYS["subparser"], "go --column=NAME"),
    "click": (WAYS["click"], "--off --the-column NAME"),
    "click group": (WAYS["click group"] + "\ncli()", "go --y NAME"),
    "typer": (WAYS["typer"], "--on -c NAME"),
    "fire": (WAYS["fire"], "go NAME"),
    "fire class": (
        "import fire\nclass C:\n    def go(self, column): study(column)\nfire.Fire(C)",
        "go --column NAME",
    ),
    "hydra": (WAYS["hydra"], "name=NAME"),
    "omegaconf": (WAYS["omegaconf merge"], "b=NAME"),
}
twins = pytest.mark.parametrize(("name", "code"), [("churned", "LC102"), ("tenure", "LC104")])


def found(project, script, name, files=FILES, **options):
    written = files | {"jobs/run.py": f"from study import study\n{script}\n", "study.py": STUDY, "leakcheck.toml": ""}
    project.write({path: text.replace("NAME", name) for path, text in written.items()})
    return project.found("jobs/run.py", **options)


@twins
@pytest.mark.parametrize("way", WAYS)
def test_a_setting_names_the_column(user_project, way, name, code):
    assert found(user_project, WAYS[way], name) == [f"study.py:7 {code}"]


@pytest.mark.parametrize("way", GIVEN)
def test_a_commands_arguments_come_before_the_defaults(user_project, monkeypatch, way):
    script, words = GIVEN[way]
    argv = words.replace("NAME", "churned").split()
    monkeypatch.setattr(Program, "argv", property(lambda _: argv, lambda *_: None), raising=False)
    assert found(user_project, script, "tenure") == ["study.py:7 LC102"]


def test_the_only_file_with_a_usual_name_stands_for_one_that_is_not_named(user_project):
    script = "import yaml\ndef main(path): study(**yaml.safe_load(open(path)))"
    assert found(user_project, script, "churned", {"params.yaml": "column: NAME\nleaks: false"}) == ["study.py:7 LC102"]
    assert found(user_project, script, "", {"conf/config.yaml": "column: churned"}) == ["study.py:7 LC104"]


SWITCH = "import yaml, os\nstudy('churned', yaml.safe_load(open({}))['leaks'])"


@pytest.mark.parametrize(
    ("script", "other", "is_reported"),
    [
        (SWITCH.format("'conf/a.yaml'"), "true", False),
        (SWITCH.format("os.getenv('C', 'conf/a.yaml')"), "true", True),
        (SWITCH.format("os.getenv('C', 'conf/a.yaml')"), "false", False),
        (HYDRA.replace("conf'", "'") + "    study('churned', cfg.conf.leaks)", "true", True),
        (HYDRA.replace("conf'", "'") + "    study('churned', cfg.conf.leaks)", "false", False),
    ],
)
def test_a_branch_counts_unless_every_configuration_turns_it_off(user_project, script, other, is_reported):
    files = {"conf/a.yaml": "leaks: false", "conf/b.yaml": f"leaks: {other}", "config.yaml": "defaults: [conf: a]"}
    assert found(user_project, script, "", files) == ["study.py:7 LC102"] * is_reported


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\nb: [hunter2\n", "not valid YAML at line 3"),
        ("a: !!int hunter2", "not valid YAML"),
        (BOMB, "more than 20,000 values"),
        ("a: &a [*a, *a, *a]", "more than 20,000 values"),
        ("[" * 500 + "]" * 500, "nested more than 50 deep"),
        ("a: " + "x" * 1_000_000, "over the limit of 1 MB"),
    ],
    ids=["malformed", "wrong tag", "aliases", "cycle", "deep", "large"],
)
def test_a_bad_file_is_a_loss_with_its_cause(user_project, text, cause):
    assert found(user_project, WAYS["yaml"], "", {"params.yaml": text}, select=["LC0"]) == ["jobs/run.py:3 LC003"]
    (finding,) = user_project.check("jobs/run.py", select=["LC0"]).findings
    assert cause in finding.message
    assert "hunter2" not in finding.message


def test_references_that_multiply_or_go_round_come_to_an_end(user_project):
    text = "a0: x\nme: ${me}\nup: {a: '${up}'}\ncolumn: churned\n"
    text += "".join(f"a{n + 1}: ${{a{n}}}${{a{n}}}\nb{n + 1}: ['${{b{n}}}', '${{b{n}}}']\n" for n in range(80))
    script = "from omegaconf import OmegaConf\nstudy(OmegaConf.load('a.yaml').column)"
    assert found(user_project, script, "", {"a.yaml": text}) == ["study.py:7 LC102"]


@pytest.mark.parametrize(
    "defaults",
    [
        "[config, ./config, config@a]",
        "[1, null, {}, [], '', {a: {b: c}}, {'': ''}, {/: ..}]",
        "7",
        "[list, {x@y: list}]",
    ],
)
def test_an_odd_defaults_list_leaves_the_rest_readable(user_project, defaults):
    files = {
        "conf/config.yaml": f"defaults: {defaults}\ncolumn: churned",
        "conf/list.yaml": "[1]",
        "conf/x/list.yaml": "[1]",
    }
    assert found(user_project, HYDRA + "    study(cfg.column)", "", files) == ["study.py:7 LC102"]


@pytest.mark.parametrize("path", ["ignored.yaml", ".env.yaml", "../outside.yaml", "link.yaml"])
def test_only_what_the_project_commits_is_read(user_project, path):
    user_project.commit({".gitignore": "ignored.yaml"})
    (user_project.root / "link.yaml").symlink_to("../outside.yaml")
    files = dict.fromkeys(["ignored.yaml", ".env.yaml", "../outside.yaml", "kept.yaml"], "leaks: false")
    assert found(user_project, SWITCH.format("'kept.yaml'"), "", files) == []
    assert found(user_project, SWITCH.format(repr(path)), "", files) == ["study.py:7 LC102"]


def test_no_other_value_reaches_a_report_or_the_cache(user_project, programs):
    settings = {
        "password": "hunter2",
        "url": "https://me:hunter2@example.invalid/a.csv?key=hunter2",
        "sql": "select * from t where key = 'hunter2'",
    }
    script = "import json\nc = json.load(open('a.json'))\nconnect(c['password'])\n" + programs.error
    user_project.write(
        {
            "a.json": json.dumps(settings),
            "a.py": script.replace('"data.csv"', "c['url']"),
            "b.py": script.replace('read_csv("data.csv")', "read_sql(c['sql'], c['url'])"),
        }
    )
    for arguments in (["--format", "json"], ["--format", "markdown"], ["--show-flow"], []):
        output = user_project.run("check", "--extend-select", "LC0", *arguments).stdout
        assert "b.py" in output
        assert "hunter2" not in output
    stored = [path.read_bytes() for path in (user_project.root.parent / "cache").rglob("*") if path.is_file()]
    assert stored
    assert not any(b"hunter2" in content for content in stored)


def test_an_edit_is_noticed_by_the_cache_the_hook_and_since(user_project):
    assert found(user_project, SWITCH.format("'a.yaml'"), "", {"a.yaml": "leaks: false"}) == []
    user_project.commit({})
    user_project.write({"a.yaml": "leaks: true"})
    leak = ["study.py:7 LC102"]
    assert user_project.found("jobs/run.py") == leak
    assert user_project.found("a.yaml", changed=True) == leak
    assert user_project.found("jobs/run.py", since="HEAD") == leak
    user_project.commit({})
    user_project.write({"a.yaml": "leaks: true\nother: 1"})
    assert user_project.found("a.yaml", changed=True) == []
    assert user_project.found("jobs/run.py", since="HEAD") == []


def test_two_paths_that_are_left_blank_are_not_one_file(user_project):
    script = """import yaml, pandas as pd
from sklearn.linear_model import Ridge
paths = yaml.safe_load(open("a.yaml"))
a, b = pd.read_csv(paths["a"]), pd.read_csv(paths["b"])
print(Ridge().fit(a[["x"]], a["y"]).score(b[["x"]], b["y"]))"""
    assert found(user_project, script, "", {"a.yaml": "a: x.csv\nb: x.csv"}) == ["jobs/run.py:6 LC203"]
    assert found(user_project, script, "", {"a.yaml": "a:\nb:"}) == []
    assert found(user_project, script, "", {"a.yaml": "a: ''\nb: ''"}) == []

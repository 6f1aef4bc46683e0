"""Stages are wired as Kedro and DVC wire them. These tests need the `frameworks` extra."""

import json
import os
import re
import runpy
import subprocess
import sys

import pytest

from leakcheck import Options
from leakcheck.flow.effects.pipelines import graph
from leakcheck.flow.program import Program, interpret
from leakcheck.knowledge import load
from leakcheck.project.recording import RecordingProject
from leakcheck.project.workspace import Workspace
from leakcheck.settings import AnalysisSettings

KEDRO = """
from kedro.pipeline import node, pipeline

def work(*given, **named): ...

template = pipeline([
    node(work, {"model": "model", "rows": "test"}, "score"),
    node(work, ["train", "params:depth", "params:seed", "parameters"], "model"),
    node(work, "table@pandas", ["train", "test"]),
])
inner = pipeline(template, namespace="in")
whole = pipeline([
    pipeline(template, inputs="table@pandas", parameters={"seed": "params:shared_seed"}, namespace="a"),
    pipeline(inner, inputs={"in.table": "table"}, outputs={"in.score": "best"}, namespace="b"),
    node(work, ["a.score", "best"], {"summary": "report"}),
    node(work, "raw", "table@spark"),
])
"""
DVC = """
vars:
  - models: {folder: models}
stages:
  judge:
    cmd: python judge.py ${models.folder}/${kinds[1]}.pkl
    deps: ["${models.folder}/${kinds[1]}.pkl"]
  learn:
    foreach: [tree, line]
    do:
      cmd: python learn.py --kind ${item}
      deps: ["${data.parts}/train.csv"]
      outs: ["${models.folder}/${item}.pkl"]
  split:
    wdir: steps
    cmd: python split.py ../${data.parts}
    outs:
      - ../${data.parts}: {cache: false}
"""


def project_of(entry):
    return RecordingProject(Workspace(Options(cache=False), [], {}), entry)


def test_kedro_names_and_order(user_project, monkeypatch):
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    pytest.importorskip("kedro")
    user_project.write({"pipeline.py": KEDRO})
    whole = runpy.run_path("pipeline.py")["whole"]
    ran = []
    monkeypatch.setattr(graph, "_run", lambda _run, stage, _needed: ran.append(stage))
    project = project_of(user_project.root / "pipeline.py")
    interpret(Program(project.entry_module(), project, AnalysisSettings(), load()))
    wiring = [(sorted(stage.inputs.values()), [*stage.outputs.values()]) for stage in ran]
    place = {each: wiring.index((sorted(each.inputs), each.outputs)) for each in whole.nodes}
    assert len(ran) == len(place) == 8
    assert all(place[first] < place[then] for then, before in whole.node_dependencies.items() for first in before)


def test_kedro_factories(user_project, monkeypatch):
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    resolver = pytest.importorskip("kedro.io").CatalogConfigResolver
    patterns = {"{name}": "a/{name}.csv", "{site}_tidy": "b/{site}.csv", "{space}.{site}_tidy": "c/{space}/{site}.csv"}
    catalog = {pattern: {"type": "pandas.CSVDataset", "filepath": path} for pattern, path in patterns.items()}
    names = ["rows", "north_tidy", "a.b.north_tidy", "North_TIDY", "_tidy"]
    nodes = "".join(f"node(print, None, {name!r})\n" for name in names)
    files = {"conf/base/catalog.yml": json.dumps(catalog), "pipeline.py": "from kedro.pipeline import node\n" + nodes}
    user_project.write(files)
    project = project_of(user_project.root / "pipeline.py")
    run = Program(project.entry_module(), project, AnalysisSettings(), load())
    interpret(run)
    saved = {file.path for versions in run.files.values() for file in versions if file.path.endswith(".csv")}
    assert saved == {resolver(catalog).resolve_pattern(name)["filepath"] for name in names}


def test_dvc_dag(user_project, tmp_path):
    pytest.importorskip("dvc")
    scripts = {"judge.py": "", "learn.py": "", "steps/split.py": ""}
    user_project.write(scripts | {"dvc.yaml": DVC, "params.yaml": "kinds: [tree, line]\ndata: {parts: data/parts}\n"})
    (tmp_path / "config").write_text("[core]\nanalytics = false\ncheck_update = false\n")
    folders = dict.fromkeys(("DVC_GLOBAL_CONFIG_DIR", "DVC_SITE_CACHE_DIR"), str(tmp_path))

    def dvc(*words):
        environment = os.environ | folders | {"DVC_NO_ANALYTICS": "1"}
        return subprocess.check_output([sys.executable, "-m", "dvc", *words], env=environment, text=True)

    dvc("init", "--no-scm")
    real = set(re.findall(r'"([\w@]+)" -> "([\w@]+)"', dvc("dag", "--dot")))
    paths = [user_project.root / name for name in scripts]
    commands = [command for path in paths for command in project_of(path).commands(path)]

    def name(command):
        return command.script.stem + (f"@{command.arguments[1]}" if "--kind" in command.arguments else "")

    def feeds(first, then):
        return graph.in_order([then, first], lambda each: each.inputs, lambda each: each.outputs)[0] is first

    assert {(name(a), name(b)) for a in commands for b in commands if a is not b and feeds(a, b)} == real
    assert len(real) == 3

"""A composed configuration equals the one that Hydra itself composes."""

import pytest
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from leakcheck import Options
from leakcheck.flow.domain.values import Items, Mapping
from leakcheck.flow.effects.configuration import hydra
from leakcheck.flow.program import Program
from leakcheck.knowledge import load
from leakcheck.project.recording import RecordingProject
from leakcheck.project.workspace import Workspace
from leakcheck.settings import AnalysisSettings

GROUPS = {
    "data/small": "defaults: [base]\npath: ${root}/small.csv\ncolumns: [a, b]\nfirst: ${.columns[0]}",
    "data/large": "defaults: [_self_, base]\npath: large.csv\nsize: 9",
    "data/base": "size: 1\npath: none\nsplit: {share: 0.2, seed: 1}",
    "model/linear": "defaults: [{scaler: plain}]\nname: linear\nsplit: ${data.split}",
    "model/tree": "defaults: [{/data@inner: large}]\nname: tree",
    "model/scaler/plain": "centre: true",
    "model/scaler/robust": "centre: false",
    "paths/local": "\n# @package _global_\nroot: here",
    "paths/late": "# A comment.\n# @package _global_\nroot: late",
    "paths/moved": "# @package a.b\nroot: there",
    "trial/one": "# @package _global_\ndefaults: [{override /model: tree}, {override /data: large}]\ndata: {size: 5}",
    "pair/small_linear": "both: 1",
    "shared": "seed: 3",
}
USUAL = "defaults: [_self_, {data: small}, {model: linear}, {trial: null}]\nroot: top\ndata: {size: 2}"


@pytest.mark.parametrize(
    ("primary", "words"),
    [
        (USUAL, ""),
        (USUAL, "data=large model/scaler=robust"),
        (USUAL, "trial=one"),
        (USUAL, "trial=one model=linear"),
        (USUAL, "+paths=local data.split.seed=7 +extra=[x,2] ~data.size ++root=new"),
        (USUAL, "~model +paths=late"),
        ("defaults: [{data: large}, shared, _self_]\ndata: {size: 2}", ""),
        ("defaults: [{data: large}]\ndata: {size: 2}", "+paths=moved"),
        ("defaults: [{data@a: large}, {data@b.c: base}, data/base]", "data@a=base"),
        ("defaults: [{data: [base, large]}, {optional paths: absent}, {paths@p: local}]", ""),
        ("defaults: [{data: small}, {model: linear}, {override model/scaler: robust}]\nroot: r", ""),
        ("defaults: [{data: small}, {model: linear}, {pair: '${data}_${model}'}, {paths: local}]", ""),
        ("defaults: [{data: base}, {override hydra/job_logging: disabled}]\nhydra: {run: {dir: .}}", ""),
    ],
)
@pytest.mark.filterwarnings("ignore:.*Defaults list is missing")
def test_composition(user_project, primary, words):
    files = GROUPS | {"config": primary}
    user_project.write({f"conf/{name}.yaml": text for name, text in files.items()} | {"run.py": "x = 1"})
    folder = user_project.root / "conf"
    with initialize_config_dir(str(folder), version_base=None):
        real = OmegaConf.to_container(compose("config", words.split()), resolve=True)
    project = RecordingProject(Workspace(Options(cache=False), [], {}), user_project.root / "run.py")
    run = Program(project.entry_module(), project, AnalysisSettings(), load())
    assert plain(hydra._composed(run, folder, "config", words.split())) == real


def plain(value):
    if type(value) is Mapping:
        return {key: plain(each) for key, each in value.entries.items()}
    return list(map(plain, value.items)) if type(value) is Items else value.value

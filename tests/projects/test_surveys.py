"""A script that only seems to save a file is run once, by itself, and has no bearing on the programs that load it."""

import pytest

from leakcheck.flow.program import Program


@pytest.fixture
def near_miss(programs):
    """Its text has the reader's names, and it saves under others."""
    return (
        programs.writer.replace('"data/X.npy"', "name")
        .replace('"data/y.npy"', "other")
        .replace(
            "import numpy as np\n", 'import numpy as np\nname, other = "data/X.npy" + ".old", "data/y.npy" + ".old"\n'
        )
    )


def test_it_runs_once_for_all_readers_and_their_edits(user_project, programs, near_miss, monkeypatch):
    scripts, run_script = [], Program.run_script
    monkeypatch.setattr(
        Program, "run_script", lambda run, each: (scripts.append(each.path.name), run_script(run, each))
    )
    user_project.write({"a.py": programs.reader, "b.py": programs.reader, "prepare.py": near_miss, ".git/HEAD": ""})
    assert user_project.found("a.py", "b.py") == []
    assert scripts == ["a.py", "prepare.py", "b.py"]
    user_project.write({"a.py": f"# Edited\n{programs.reader}"})
    assert user_project.found("a.py", "b.py") == []
    assert scripts[3:] == ["a.py"]


def test_every_reader_is_analysed_again_once_it_saves_the_file(user_project, programs, near_miss):
    user_project.write({"a.py": programs.reader, "b.py": programs.reader, "prepare.py": near_miss, ".git/HEAD": ""})
    assert user_project.found("a.py", "b.py") == []
    user_project.write({"prepare.py": near_miss.replace(".old", "")})
    assert user_project.found("b.py") == ["prepare.py:8 LC101"]


CACHE = """\
import os
import pandas as pd

def rows():
    if os.path.exists("data/rows.csv"):
        return pd.read_csv("data/rows.csv")
    made = pd.read_csv("raw.csv")
    made.to_csv("data/rows.csv")
    return made
"""
TRAINER = """\
import os, torch
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder

net = torch.nn.Linear(64, 5)
START
if os.path.exists("OUT/last.pt"):
    net.load_state_dict(torch.load("OUT/last.pt"))
optimiser = torch.optim.Adam(net.parameters())
for images, labels in DataLoader(ImageFolder("birds/train")):
    cross_entropy(net(images), labels).backward()
    optimiser.step()
torch.save(net.state_dict(), "OUT/last.pt")
print([cross_entropy(net(images), labels) for images, labels in DataLoader(ImageFolder("birds/test"))])
"""


@pytest.fixture
def tried(monkeypatch):
    scripts, run_script = [], Program.run_script

    def watch(run, module):
        scripts.extend([module.path.name] if run.trial else [])
        run_script(run, module)

    monkeypatch.setattr(Program, "run_script", watch)
    return scripts


def trainer(folder, start=""):
    return TRAINER.replace("OUT", folder).replace("START", start)


def test_scripts_that_each_fill_a_cache_do_not_run_one_another(user_project, programs, tried):
    script = f"{programs.start}import cache\nX = cache.rows()\ny = X.pop('label')\n{programs.score}"
    user_project.write({"cache.py": CACHE, "a.py": script, "b.py": script, "c.py": script, ".git/HEAD": ""})
    assert user_project.found("a.py", "b.py", "c.py", extend_select=("LC003",)) == []
    assert tried == []


def test_a_script_that_comes_to_fill_the_cache_with_other_code_is_followed(user_project, programs):
    reader = f"{programs.start}import cache\nX = cache.rows()\ny = X.pop('label')\n{programs.score}"
    user_project.write({"cache.py": CACHE, "a.py": reader, "prepare.py": "import cache\ncache.rows()\n"})
    user_project.write({".git/HEAD": ""})
    assert user_project.found("a.py") == []
    scaled = CACHE.replace('pd.read_csv("raw.csv")', "pd.DataFrame(StandardScaler().fit_transform(X))")
    user_project.write({"prepare.py": f"{programs.start}{scaled}rows()\n"})
    assert user_project.found("a.py") == ["prepare.py:14 LC103"]


def test_scripts_that_each_resume_from_a_checkpoint_do_not_run_one_another(user_project, tried):
    user_project.write({"a.py": trainer("out"), "b.py": trainer("out"), ".git/HEAD": ""})
    assert user_project.found() == []
    assert tried == []


def test_a_script_that_resumes_may_still_start_from_the_checkpoint_of_another(user_project, tried):
    start = "if os.path.exists('first/last.pt'): net.load_state_dict(torch.load('first/last.pt'))"
    user_project.write({"a.py": trainer("first"), "b.py": trainer("second", start), ".git/HEAD": ""})
    user_project.check("b.py")
    assert tried == ["a.py"]


def test_every_program_is_analysed_again_once_a_launcher_changes(user_project, programs):
    writer = programs.writer.replace(programs.select, f"import sys\nif sys.argv[1] == 'pick':\n    {programs.select}")
    user_project.write({"a.py": programs.reader, "b.py": programs.reader, "prepare.py": writer, ".git/HEAD": ""})
    user_project.write({"run.sh": "python prepare.py keep\n"})
    assert user_project.found("a.py", "b.py") == []
    user_project.write({"run.sh": "python prepare.py pick\n"})
    assert user_project.found("b.py") == ["prepare.py:10 LC101"]

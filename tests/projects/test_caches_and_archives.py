"""Data that go through a cache, an open file or an archive are the same data."""

import pytest

START = """\
import os, pickle, sys, h5py
import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
def build():
    df = pd.read_csv("raw.csv")
    return dict(zip(["a", "b", "c", "d"], train_test_split(STEP(df[["x", "z"]]), df["y"])))
"""
SCORE = '\nprint(Ridge().fit(parts["a"], parts["c"]).score(parts["b"], parts["d"]))\n'
LOAD, SAVE = 'pickle.load(open(path, "rb"))', 'pickle.dump(parts := build(), open(path, "wb"))'


@pytest.fixture(params=[("scale", ["LC103"]), ("np.log", [])], ids=["leaky", "clean"])
def holds(user_project, request):
    step, codes = request.param

    def check(**scripts):
        user_project.write({f"{name}.py": START.replace("STEP", step) + text for name, text in scripts.items()})
        result = user_project.check(extend_select=["LC003"])
        return result.summary.evaluations_followed == 1 and [each.code for each in result.findings] == codes

    return check


@pytest.mark.parametrize("path", ['"cache.pkl"', 'sys.argv[1] + ".pkl"'])
@pytest.mark.parametrize(
    "cache",
    [
        f"if os.path.exists(path):\n    parts = {LOAD}\nelse:\n    {SAVE}",
        f"try:\n    parts = {LOAD}\nexcept OSError:\n    {SAVE}",
        f"def get():\n    if os.path.exists(path):\n        return {LOAD}\n    {SAVE}\n    return parts\nparts = get()",
    ],
)
def test_a_cache_holds_what_the_other_arm_makes(holds, path, cache):
    assert holds(main=f"path = {path}\n{cache}{SCORE}")


@pytest.mark.parametrize(
    ("save", "load"),
    [
        ("file.create_dataset(name, data=part)", "file"),
        ("file[name] = part", "file"),
        ("file.create_group(name).create_dataset('rows', data=part)", "{k: file[k]['rows'][:] for k in KEYS}"),
    ],
)
def test_members_of_an_hdf5_file(holds, save, load):
    prepare = f'with h5py.File("parts.h5", "w") as file:\n    for name, part in build().items():\n        {save}\n'
    read = f'KEYS = ["a", "b", "c", "d"]\nfile = h5py.File("parts.h5", "r")\nparts = {load}'
    assert holds(prepare=prepare, main=read + SCORE)


def test_numpy_adds_no_suffix_to_an_open_file(holds):
    prepare = 'for name, part in build().items():\n    np.save(open(f"part_{name}.bin", "wb"), part)\n'
    read = 'parts = {k: np.load(f"part_{k}.bin") for k in ["a", "b", "c", "d"]}'
    assert holds(prepare=prepare, main=read + SCORE)


def test_a_name_may_have_a_number_where_the_reader_has_a_setting(holds):
    prepare = 'pickle.dump(build(), open("parts_5_days.pkl", "wb"))'
    read = 'parts = pickle.load(open(f"parts_{sys.argv[1]}_days.pkl", "rb"))'
    assert holds(prepare=prepare, main=read + SCORE)


def test_files_in_the_latest_of_some_folders(holds):
    prepare = 'for name, part in build().items():\n    np.save(f"runs/{sys.argv[1]}/part_{name}.npy", part)\n'
    read = 'latest = sorted(os.listdir("runs"))[-1]\nparts = {}\nfor k in ["a", "b", "c", "d"]:\n'
    read += '    parts[k] = np.load(f"runs/{latest}/part_{k}.npy")'
    assert holds(prepare=prepare, main=read + SCORE)

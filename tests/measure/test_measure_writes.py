"""Every test also checks, through `measurer`, that no file changed."""

import ctypes
import shutil
import sqlite3
import subprocess
import sys

import pytest

FILES = {"model.pkl": "real", "data/a.txt": "a", "data/deep/b.txt": "b"}
IMPORTS = "import glob, io, os, pathlib, shutil, sqlite3, tempfile, zipfile\nP = pathlib.Path\n"
HAS_LANDLOCK = sys.platform == "linux" and ctypes.CDLL(None).syscall(444, None, 0, 1) >= 2

PROGRAMS = {
    "relative and absolute paths": """
assert P("model.pkl").read_text() == "real"
open("model.pkl", "w").write("one")
assert open(os.path.abspath("model.pkl")).read() == "one"
P("data/../model.pkl").resolve().write_text("two")
assert P("model.pkl").read_text() == "two" and os.path.getsize("model.pkl") == 3
P("../outside.txt").write_text("x")
""",
    "appending and updating": """
with open("model.pkl", "a") as file:
    file.write("+")
with open(file="model.pkl", mode="r+") as file:
    file.write("R")
os.write(os.open(b"model.pkl", os.O_WRONLY | os.O_APPEND), b"!")
assert P("model.pkl").read_text() == "Real+!"
os.truncate("model.pkl", 2)
os.chmod("data/a.txt", 0o400)
P("data/a.txt").touch()
assert P("model.pkl").read_text() == "Re"
""",
    "emptying and touching": """
assert os.access("model.pkl", os.W_OK) and os.access(".", os.W_OK) and not os.access("absent", os.W_OK)
os.utime("model.pkl", (0, 0))
os.truncate("model.pkl", 0)
os.close(os.open("data/a.txt", os.O_WRONLY | os.O_TRUNC))
os.truncate(path="data/deep/b.txt", length=0)
P("done").touch()
assert [P(name).read_text() for name in ("model.pkl", "data/a.txt", "data/deep/b.txt", "done")] == [""] * 4
""",
    "through a descriptor": """
for name in ("model.pkl", "data"):
    descriptor = os.open(name, os.O_RDONLY)
    os.fchmod(descriptor, 0o500)
    os.fchmod(fd=descriptor, mode=0o500)
    os.chmod(descriptor, 0o500)
    os.fchown(descriptor, os.getuid(), -1)
    os.utime(descriptor, (0, 0))
os.chmod("a.txt", 0o400, dir_fd=descriptor)
with open("new", "w") as file:
    os.fchmod(file.fileno(), 0o640)
assert os.stat("new").st_mode & 0o777 == 0o640
""",
    "deleting": """
os.remove("model.pkl")
shutil.rmtree("data")
shutil.rmtree("absent", ignore_errors=True)
assert os.listdir() == ["train.py"] and not os.path.exists("data/deep/b.txt")
os.makedirs("data/deep")
assert list(os.walk("data")) == [("data", ["deep"], []), ("data/deep", [], [])]
os.rmdir("data/deep")
""",
    "moving and copying": """
shutil.copy2("model.pkl", "data")
shutil.copytree("data", "backup")
os.rename("data", "old")
with tempfile.NamedTemporaryFile("w", dir=".", delete=False) as file:
    file.write("new")
os.replace(file.name, "model.pkl")
assert P("model.pkl").read_text() == "new" and P("old/model.pkl").read_text() == "real"
assert sorted(glob.glob("*/deep/*")) == ["backup/deep/b.txt", "old/deep/b.txt"]
with tempfile.TemporaryDirectory() as folder:
    shutil.move("old", folder)
    assert sorted(os.listdir(folder + "/old")) == ["a.txt", "deep", "model.pkl"]
""",
    "links": """
os.symlink("model.pkl", "latest")
os.link("data/a.txt", "hard")
P("latest").write_text("through")
P("hard").write_text("through")
assert P("model.pkl").read_text() == "through"
os.remove("latest")
assert P("model.pkl").exists() and not os.path.lexists("latest")
""",
    "a new working folder": """
os.makedirs("runs/one")
os.chdir("runs/one")
assert open("../../data/a.txt").read() == "a"
with zipfile.ZipFile("../../model.pkl", "w") as archive:
    archive.write("../../data/a.txt", "a")
assert zipfile.is_zipfile("../../model.pkl")
""",
    "the usual errors": """
for fail, error in [
    (lambda: open("absent/x", "w"), FileNotFoundError), (lambda: open("model.pkl", "x"), FileExistsError),
    (lambda: os.mkdir("data"), FileExistsError), (lambda: os.remove("absent"), FileNotFoundError),
    (lambda: os.rmdir("data"), OSError), (lambda: open("data", "w"), OSError), (lambda: open("absent", "r+"), OSError),
]:
    try:
        fail()
    except error:
        continue
    raise AssertionError(error)
open(os.devnull, "w").write("x")
""",
    "another process": """
import multiprocessing
if __name__ == "__main__":
    worker = multiprocessing.get_context("spawn").Process(target=P("model.pkl").write_text, args=("worker",))
    worker.start()
    worker.join()
    assert P("model.pkl").read_text() == "worker"
""",
}


@pytest.mark.parametrize("system", ["this one", "not Linux"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_program_sees_its_own_changes_and_the_disk_does_not(measurer, on_system, name, system):
    on_system(system)
    result = measurer.bare(IMPORTS + PROGRAMS[name], files=FILES)
    assert result.exit_code == 0, result.output
    assert "failed" not in result.output


def test_a_linked_file_is_not_written_through(measurer):
    measurer.project.write(FILES)
    (measurer.project.root / "latest").symlink_to("model.pkl")
    assert measurer.bare("open('latest', 'w').write('x')\nassert open('model.pkl').read() == 'x'\n").exit_code == 0


@pytest.mark.parametrize(
    "opening",
    [
        "connect('runs.db')",
        "connect(database='runs.db', timeout=1)",
        "dbapi2.connect(database=P('runs.db').resolve())",
        "connect(database='file:runs.db?mode=rw', uri=True)",
        "Connection('runs.db')",
    ],
)
def test_sqlite_changes_a_copy(measurer, opening):
    with sqlite3.connect("runs.db") as database:
        database.execute("create table runs (score)")
    database.close()
    code = f"db = sqlite3.{opening}\ndb.execute('insert into runs values (1)')\ndb.commit()\n"
    check = (
        "assert isinstance(db, sqlite3.Connection)\n"
        "assert len(sqlite3.connect('file:runs.db?mode=ro', uri=True).execute('select * from runs').fetchall()) == 1\n"
    )
    result = measurer.bare(IMPORTS + code + check)
    assert (result.exit_code, "failed" in result.output) == (0, False), result.output


@pytest.mark.parametrize("kind", ["gnu", "ndbm", "dumb"])
def test_a_shelf_changes_a_copy(measurer, kind):
    with pytest.importorskip(f"dbm.{kind}").open("cache", "c") as database:
        database["old"] = "1"
    code = (
        "import dbm\nwith dbm.open('cache', 'w') as db:\n    db['new'] = '2'\n"
        "assert sorted(dbm.open('cache').keys()) == [b'new', b'old']\n"
    )
    result = measurer.bare(code)
    assert (result.exit_code, "failed" in result.output) == (0, False), result.output


def test_a_large_file_is_read_in_place_and_never_copied(measurer, monkeypatch):
    with open("big.bin", "wb") as file:
        file.truncate(10**10)
    monkeypatch.setattr(measurer, "snapshot", lambda: (measurer.project.root / "big.bin").stat().st_mtime_ns)
    assert measurer.bare("open('new', 'w')\nassert open('big.bin', 'rb').read(1) == bytes(1)\n").exit_code == 0
    result = measurer.bare("open('big.bin', 'r+')\n")
    assert result.exit_code == 2
    assert "train.py:6" in result.stderr and "too large to copy" in result.stderr


@pytest.mark.parametrize(
    "code",
    [
        "import os; os.system('echo x > model.pkl')",
        "from subprocess import run as go; go(['touch', 'model.pkl'])",
        "table.to_sql('predictions', engine)",
        "table.write.parquet('out')",
    ],
)
def test_a_write_that_cannot_be_redirected_is_refused_before_anything_runs(measurer, code):
    result = measurer.bare(code + "\n", files=FILES)
    assert result.exit_code == 2
    assert "nothing was run" in result.stderr and "train.py:6" in result.stderr


@pytest.mark.parametrize(
    "code",
    [
        "getattr(os, 'system')('echo x > model.pkl')",
        "io.FileIO('model.pkl', 'w')",
        "import joblib_like; joblib_like.save()",
    ],
)
def test_what_the_analyser_missed_is_stopped_even_if_the_program_catches_it(measurer, code):
    helper = {"joblib_like.py": "import io\ndef save():\n    io.FileIO('model.pkl', 'w')\n"}
    result = measurer.bare(f"{IMPORTS}try:\n    {code}\nexcept:\n    pass\n", files=FILES | helper)
    assert result.exit_code == 2
    assert "train.py:9" in result.stderr and "stopped because" in result.stderr


def test_allow_writes_runs_a_command(measurer):
    assert measurer.bare("import os\nos.system('echo x >> log')\n", "--allow-writes").exit_code == 0
    assert (measurer.project.root / "log").read_text().split() == ["x"] * 3


@pytest.mark.skipif(not HAS_LANDLOCK, reason="needs Linux 5.19 with Landlock")
def test_linux_denies_compiled_code_the_real_file(measurer):
    code = "import ctypes\nassert not ctypes.CDLL(None).fopen(b'model.pkl', b'w')\n"
    assert measurer.bare(code, files=FILES).exit_code == 0


def can_unshare():
    return shutil.which("unshare") and not subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode


COMPILED = """\
import ctypes, os
libc = ctypes.CDLL(None)
def read(path):
    buffer = ctypes.create_string_buffer(9)
    assert libc.read(libc.open(path, os.O_RDONLY), buffer, 9) > 0, "cannot open"
    return buffer.value
def damage():
    for path in (b"model.pkl", b"a.txt", b"data/a.txt", b"../model.pkl", b"../outside", b"linked/b.txt", b"latest"):
        libc.chmod(path, 0o600)
        libc.truncate(path, ctypes.c_long(1))
        libc.write(libc.creat(path, 0o600), b"new", 3)
    libc.unlink(b"data/deep/b.txt")
"""


@pytest.mark.parametrize("system", ["this one", "seccomp only", "not Linux"])
def test_a_relative_path_in_compiled_code_never_reaches_a_real_file(measurer, on_system, system):
    on_system(system)
    measurer.project.write(FILES | {"compiled.py": COMPILED})
    (measurer.project.root / "latest").symlink_to(measurer.project.root / "model.pkl")
    (measurer.project.root / "linked").symlink_to("data/deep")
    code = """\
import compiled, multiprocessing, os
if __name__ == "__main__":
    assert [compiled.read(path) for path in (b"latest", b"data/a.txt", b"linked/b.txt")] == [b"real", b"a", b"b"]
    compiled.damage()
    os.chdir(os.path.join(os.path.dirname(__file__), "data"))
    compiled.damage()
    worker = multiprocessing.get_context("spawn").Process(target=compiled.damage)
    worker.start()
    worker.join()
    assert worker.exitcode == 0
"""
    if system == "this one" and not can_unshare():  # Landlock alone does not guard a file's mode.
        measurer.project.write({"compiled.py": COMPILED.replace("libc.chmod(path, 0o600)", "")})
    result = measurer.bare(code)
    assert (result.exit_code, "failed" in result.output) == (0, False), result.output


def test_in_the_shadow_python_still_sees_its_folder(measurer, on_system):
    on_system("not Linux")
    code = """\
import compiled, os, pathlib, sys
assert pathlib.Path.cwd() == pathlib.Path(__file__).parent == pathlib.Path(".").resolve()
assert [entry.path for entry in os.scandir("data/deep")] == ["data/deep/b.txt"]
sys.path.append(".hidden")
import helper
assert helper.__file__ == os.path.abspath(".hidden/helper.py")
compiled.damage()
assert open("model.pkl").read() == "new"
assert compiled.read(os.fsencode("../beside/c.txt")) == b"c"
"""
    files = FILES | {"compiled.py": COMPILED, ".hidden/helper.py": "", "../beside/c.txt": "c"}
    result = measurer.bare(code, files=files)
    assert (result.exit_code, "failed" in result.output) == (0, False), result.output


def test_a_file_that_the_shadow_lacks_is_explained(measurer, on_system):
    on_system("not Linux")
    files = {"compiled.py": COMPILED, "big": bytes(9_000_000)}
    result = measurer.bare("import compiled\ncompiled.read(b'BIG'.lower())\n", files=files)
    assert result.exit_code == 2 and "make it absolute" in result.stderr


def test_a_writer_in_the_projects_own_table_gets_another_path(measurer):
    files = {
        "leakcheck.toml": 'library-tables = ["fast.toml"]\n',
        "fast.toml": '[[entry]]\nrole = "save"\nmodule = "fast"\nnames = "store"\n',
        "vendor/site-packages/fast.py": (
            "import ctypes\ndef store(model, path):\n    assert ctypes.CDLL(None).creat(path.encode(), 0o600) > 0\n"
        ),
    }
    code = "import sys\nsys.path.append('vendor/site-packages')\nimport fast\nfast.store(model, 'model.pkl')\n"
    result = measurer.bare(code + "assert open('model.pkl').read() == ''\n", files=FILES | files)
    assert result.exit_code == 0, result.output


def test_real_libraries_save_and_load(measurer):
    program = """\
import joblib, numpy as np, pandas as pd, matplotlib.pyplot as plt
from pathlib import Path
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier
X, y = load_iris(return_X_y=True)
model = DecisionTreeClassifier().fit(X, y)
print(model.score(X, y))
joblib.dump(model, Path(__file__).parent / "model.pkl")
assert joblib.load("model.pkl").n_features_in_ == 4
pd.DataFrame({"y": y}).to_csv("submission.csv", index=False)
pd.DataFrame({"y": y}).to_csv("submission.csv", index=False, mode="a", header=False)
assert len(pd.read_csv("submission.csv")) == 300
np.save("data/labels", y)
y.tofile("data/a.txt")
assert (np.load("data/labels.npy", mmap_mode="r+") == np.fromfile("data/a.txt", y.dtype)).all()
plt.figure(figsize=(1, 1)).savefig("plot.png")
plt.show()
"""
    [score] = measurer.scores({"train.py": program, "submission.csv": "real"} | FILES, "--all-scores", "--repeats", 1)
    assert score["shuffled_labels"]["mean"] > 0.9

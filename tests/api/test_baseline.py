import json
import shutil
from pathlib import Path
from textwrap import indent

import pytest

from leakcheck import Options, UsageError
from leakcheck.filters.baseline import Baseline
from leakcheck.filters.selection import Occurrence
from leakcheck.project.files import Files
from leakcheck.runner.run import Run

BASELINE = Path("known.json")
STORED = Path(__file__).with_name("stored_baselines")
"""A project with a baseline of each format. Commit 8c59631 wrote `format_1.json`. Never write either again."""


def record(*paths, file=BASELINE, **options):
    run = Run.of_paths(paths or ["."], Options(jobs=0, no_baseline=True, **options))
    run.check()
    return run.write_baseline(file)


def entries():
    return [(each["path"], each["code"], each.get("program")) for each in json.loads(BASELINE.read_text())["findings"]]


def stale(project, *paths, **options):
    return project.check(*paths, baseline=BASELINE, **options).summary.stale_in_baseline


@pytest.fixture
def helped(user_project, programs):
    user_project.write({"helper.py": programs.leaky_helper, "a.py": programs.caller, "w.py": programs.warning})
    record()
    return user_project


def test_it_survives_moves_and_reformatting(user_project, programs):
    user_project.write({"a.py": programs.error})
    record()
    spread = "\n\nX = SelectKBest(\n    k = 5,  # few\n).fit_transform(X, y)\n"
    user_project.write({"a.py": programs.start + spread + programs.score})
    result = user_project.check(baseline=BASELINE)
    assert (result.findings, result.summary.baselined) == ([], 1)


def test_it_survives_reordered_cells(user_project, programs):
    user_project.write(
        {"a.ipynb": user_project.notebook(programs.start, programs.select, programs.scale, programs.score)}
    )
    record()
    user_project.write(
        {"a.ipynb": user_project.notebook(programs.start, programs.scale, programs.select, programs.score)}
    )
    assert user_project.check(baseline=BASELINE).summary.baselined == 2


def test_a_second_copy_is_new(user_project, programs):
    user_project.write({"a.py": programs.error})
    record()
    user_project.write({"a.py": programs.error * 2, "b.py": programs.error})
    assert user_project.found(baseline=BASELINE) == ["a.py:17 LC101", "b.py:8 LC101"]


def test_a_configured_baseline_holds_in_another_checkout_and_working_folder(user_project, programs, monkeypatch):
    user_project.write({"sub/a.py": programs.error, "leakcheck.toml": 'baseline = "known.json"'})
    record()
    monkeypatch.chdir(shutil.copytree(user_project.root, user_project.root.with_name("clone")) / "sub")
    assert user_project.found() == []
    assert len(user_project.found(no_baseline=True)) == 1


def test_rewriting_keeps_what_was_not_checked(user_project, programs):
    user_project.write(dict.fromkeys(["d.py", "c.py", "b.py", "a.py"], programs.error))
    record()
    user_project.write({"b.py": programs.clean})
    Path("c.py").unlink()
    record("b.py")
    assert [entry["path"] for entry in json.loads(BASELINE.read_text())["findings"]] == ["a.py", "d.py"]


def test_a_new_script_that_calls_a_known_helper_is_new(helped, programs):
    helped.write({"b.py": programs.caller})
    for paths in ([], ["b.py"]):
        (finding,) = helped.check(*paths, baseline=BASELINE).findings
        assert {step.location.path.name for step in finding.trace} == {"helper.py", "b.py"}
    assert helped.found("b.py", changed=True, baseline=BASELINE) == ["helper.py:7 LC101"]
    assert helped.found("a.py", changed=True, baseline=BASELINE) == []


def test_a_new_call_of_a_known_helper_is_new(helped, programs):
    other = 'Z = pd.read_csv("z.csv")\nt = Z.pop("t")\nZ = prepare(Z, t)\ncross_val_score(LogisticRegression(), Z, t)\n'
    helped.write({"a.py": programs.caller.replace("X = prepare", other + "X = prepare")})
    (finding,) = helped.check(baseline=BASELINE).findings
    assert finding.trace[0].location.lines == ("Z = prepare(Z, t)",)


def test_a_new_reader_of_known_data_is_new(user_project, programs):
    user_project.write({"prepare.py": programs.writer, "train.py": programs.reader})
    record("train.py")
    assert user_project.found(baseline=BASELINE) == []
    user_project.write({"other.py": programs.reader})
    assert user_project.found(baseline=BASELINE) == ["prepare.py:8 LC101"]


def test_merely_importing_a_known_script_is_not_new(helped):
    helped.write({"test_a.py": "import a\n"})
    assert helped.found(baseline=BASELINE) == helped.found("test_a.py", baseline=BASELINE) == []
    before = entries()
    record()
    assert entries() == before


def test_editing_the_split_or_the_call_brings_nothing_back(helped, programs):
    helped.write(
        {"a.py": programs.caller.replace("X, y))", "X, y, cv=10))").replace("prepare(X, y)", "prepare(X, y=y)")}
    )
    assert helped.found(baseline=BASELINE) == []


@pytest.mark.parametrize("new_is_first", [True, False])
@pytest.mark.parametrize("form", ["script", "functions", "notebook"])
def test_of_two_copies_the_new_one_is_reported(user_project, programs, form, new_is_first):
    imports, _, rest = programs.error.partition("X = pd")

    def write(*names):
        blocks = [f"X = pd{rest}".replace("data.csv", f"{name}.csv") for name in names]
        if form == "functions":
            blocks = [f"def {name}():\n" + indent(f"X = pd{rest}", "    ") for name in names]
        notebook = {"a.ipynb": user_project.notebook(imports, *blocks)}
        user_project.write(notebook if form == "notebook" else {"a.py": imports + "".join(blocks)})

    write("old")
    record()
    write(*["old", "new"][:: -1 if new_is_first else 1])
    both = user_project.check().findings
    assert len(both) == 2
    assert user_project.check(baseline=BASELINE).findings == [both[0 if new_is_first else 1]]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("model.fit(X, y\n", "model.fit(X, y\nmodel.score(X, y)\n"),
        ("model.fit(X, y\n", "<<<<<<< HEAD\nmodel.fit(X, y\n"),
        (b"model.fit(X, y)\n'\xff'\n", b"model.fit(X, y)\n'\xff'\nmodel.score(X, y)\n"),
        (b"model.fit(X, y)\n'\xff'\n", b"model.fit(X, y)\n\0"),
    ],
)
def test_unread_code_is_known_only_with_the_same_cause_and_code(user_project, before, after):
    user_project.write({"a.py": before})
    record()
    assert user_project.check(baseline=BASELINE).summary.baselined == 1
    user_project.write({"a.py": after})
    assert [each.code for each in user_project.check(baseline=BASELINE).findings] == ["LC001"]


def test_an_unread_cell_stays_known_while_other_cells_change(user_project, programs):
    user_project.write({"a.ipynb": user_project.notebook(programs.clean, "x = (1 +")})
    record()
    user_project.write({"a.ipynb": user_project.notebook("import os", programs.clean, "# Later.\nx = (1 +")})
    assert user_project.found(baseline=BASELINE) == []
    user_project.write({"a.ipynb": user_project.notebook(programs.clean, "x = (1 +\n" + programs.select)})
    assert [each.code for each in user_project.check(baseline=BASELINE).findings] == ["LC001"]


@pytest.mark.parametrize("code", ["LC001", "LC003"])
def test_a_finding_about_the_check_is_known_by_its_cause(user_project, programs, code):
    user_project.write({"a.py": programs.error})
    (leak,) = user_project.check().findings
    files = Files({}, None)

    def caused_by(cause):
        return [Occurrence(leak._replace(code=code, message=cause, trace=()), leak.location.path)]

    baseline = Baseline(Path(), files, Baseline(Path(), files).record(caused_by("`lib` on line 3 is not found")))
    assert baseline.compare(caused_by("`lib` on line 14 is not found")) == ([], [])
    assert len(baseline.compare(caused_by("the path is not known")).new) == 1


def test_rewriting_for_a_helper_asks_its_callers(helped, programs):
    before = BASELINE.read_text()
    helped.write({"b.py": programs.caller})
    assert record("helper.py") == 0
    assert BASELINE.read_text() == before
    helped.write({"helper.py": programs.clean_helper})
    assert record("helper.py") == 1
    assert entries() == [("w.py", "LC103", "w.py")]


@pytest.mark.parametrize(
    "options", [{"select": ["LC103"]}, {"ignore": ["LC101"]}, {"exclude": ["helper.py"]}, {"exclude": ["a.py"]}]
)
def test_what_was_not_looked_for_is_kept_and_is_not_stale(helped, options):
    before = BASELINE.read_text()
    assert stale(helped, **options) == record(**options) == 0
    assert BASELINE.read_text() == before


def test_entries_of_a_file_that_no_longer_parses_are_kept(helped, programs):
    helped.write({"w.py": programs.warning + "x = (\n", "helper.py": "def prepare(X, y:\n"})
    assert stale(helped) == record() == record() == 0


def test_stale_entries_are_counted_where_the_run_can_tell(helped, programs):
    assert stale(helped) == stale(helped, "helper.py") == stale(helped, "w.py", changed=True) == 0
    helped.write({"a.py": programs.clean})
    Path("w.py").unlink()
    assert (stale(helped), stale(helped, "a.py"), stale(helped, "helper.py")) == (2, 1, 0)
    assert (record(), entries()) == (2, [])


def test_moved_files_bring_nothing_back(helped, programs):
    helped.commit({"lib/other.py": ""})
    for old, new in {"a.py": "train.py", "helper.py": "lib/steps.py", "w.py": "lib/scaled.py"}.items():
        helped.git("mv", old, new)
    helped.write({"train.py": programs.caller.replace("helper", "lib.steps") + "print('done')\n"})
    shutil.rmtree(".git")  # CI has no history either.
    assert len(helped.found()) == 2
    assert (helped.found(baseline=BASELINE), stale(helped)) == ([], 0)
    assert record("lib/other.py") == 0
    assert entries() == [("lib/scaled.py", "LC103", "lib/scaled.py"), ("lib/steps.py", "LC101", "train.py")]


def test_a_moved_file_accounts_for_one_copy_and_for_no_other_script(helped, programs):
    Path("w.py").unlink()
    helped.write({"x.py": programs.warning, "y.py": programs.warning})
    assert helped.found(baseline=BASELINE) == ["y.py:8 LC103"]
    Path("y.py").unlink()
    other = "from sklearn import svm, datasets\nX, target = datasets.load_iris(return_X_y=True)\n"
    imports = programs.start.partition("X = ")[0]
    helped.write({"x.py": imports + other + programs.scale + "cross_val_score(svm.SVC(), X, target, cv=3)\n"})
    assert helped.found(baseline=BASELINE) == ["x.py:8 LC103"]


@pytest.fixture
def released(user_project):
    shutil.copytree(STORED, user_project.root, dirs_exist_ok=True)
    shutil.copy("format_1.json", BASELINE)
    return user_project


def test_format_2_hides_what_it_hid(released):
    Path("jobs/first.py").rename("jobs/moved.py")
    imports, old = Path("twice.py").read_text().split("X = pd", 1)
    released.write({"twice.py": f"{imports}X = pd{old.replace('.csv', '.tsv')}X = pd{old}"})
    assert released.found(baseline=Path("format_2.json")) == ["twice.py:8 LC101", "twice.py:12 LC101"]


def test_format_1_hides_what_it_hid(released, programs):
    assert json.loads(BASELINE.read_text())["version"] == 1
    released.write({BASELINE: "\ufeff" + BASELINE.read_text().replace("\n", "\r\n"), "new.py": programs.error})
    released.write({"jobs/third.py": programs.caller})
    result = released.check(baseline=BASELINE)
    assert released.brief(result) == ["new.py:8 LC101"]
    assert (result.summary.baselined, result.summary.stale_in_baseline) == (7, 0)
    assert stale(released, "helper.py") == 0
    released.write({"helper.py": programs.clean_helper})
    assert stale(released) == 1


@pytest.mark.parametrize("part", ["helper.py", "jobs/first.py", "twice.py"])
def test_format_1_is_upgraded_part_by_part_without_loss(released, programs, part):
    for paths in ([part], []):
        assert record(*paths) == 0
        assert released.check(baseline=BASELINE).summary.baselined == 7
    assert all(program for _, _, program in entries())
    released.write({"jobs/third.py": programs.caller})
    assert released.found(baseline=BASELINE) == ["helper.py:7 LC101"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"version": 3, "entries": []}', "upgrade leakcheck"),
        ("<<<<<<< HEAD", "not valid JSON"),
        ("[]", "not a leakcheck baseline"),
        ('{"version": 1, "findings": [{"path": "a.py"}]}', "not a leakcheck baseline"),
    ],
)
def test_another_file_is_neither_read_nor_overwritten(user_project, content, expected):
    user_project.write({BASELINE: content, "a.py": ""})
    with pytest.raises(UsageError, match=expected):
        user_project.check(baseline=BASELINE)
    with pytest.raises(UsageError, match="left as it is"):
        record()
    assert BASELINE.read_text() == content


def test_a_failed_write_leaves_the_old_file(user_project, programs, monkeypatch):
    user_project.write({"a.py": programs.error})
    record()
    before = BASELINE.read_bytes()

    def fill_disk(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_disk)
    with pytest.raises(UsageError, match="No space"):
        record()
    assert BASELINE.read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["a.py", "known.json"]

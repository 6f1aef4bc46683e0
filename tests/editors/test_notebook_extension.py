"""`%load_ext leakcheck` in a real Jupyter kernel."""

import re

import pytest
from jupyter_client.manager import start_new_kernel


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a cell, and give what it printed."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    manager, client = start_new_kernel(cwd=tmp_path)

    def run(cell, status="ok"):
        messages = []
        reply = client.execute_interactive(cell, output_hook=messages.append, timeout=60, stop_on_error=False)
        assert reply["content"]["status"] == status
        return re.sub(r"\x1b\[[\d;]*m", "", "".join(message["content"].get("text", "") for message in messages))

    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_leak_is_shown_once_under_the_cell_that_completes_it(run, cells):
    setup, selection, scoring = cells
    assert run(setup) == run("%load_ext leakcheck") == run(selection) == ""
    shown = run(f"%%capture\n{scoring}")
    assert shown.startswith("error[LC101]")
    assert "--> In[3]:1:7" in shown
    assert "::: In[4]:2:10" in shown
    assert run("print(len(scores))") == "5\n"
    assert run(selection) == run(scoring) == ""
    assert run("%leakcheck").count("error[LC101]") == 1
    assert run("%unload_ext leakcheck") == run(selection.replace("k=2", "k=3") + scoring) == ""


def test_only_what_really_ran_counts(run, cells):
    setup, selection, scoring = cells
    run(f"%load_ext leakcheck\n{setup}")
    assert run(selection) == run("top = X") == run(scoring) == ""
    assert run(f"1 / 0\n{selection}", "error") == run(f"{selection})", "error") == run(scoring) == ""
    assert run(f"\n\n{selection}1 / 0\ntop = X", "error") == ""
    assert "--> In[8]:3:7" in run(scoring)


def test_a_missing_score_is_reported_only_when_asked(run, cells):
    run(f"%load_ext leakcheck\n{cells[0]}")
    assert run("%leakcheck") == "No findings in the cells run so far.\n"
    assert "LC203" not in run("print(GaussianNB().fit(X, y).score(X, y))")
    assert "warning[LC203]" in run("%leakcheck")


def test_the_magic_has_help_and_refuses_what_it_does_not_know(run):
    run("%load_ext leakcheck")
    assert "measure" in run("%leakcheck --help") and "--repeats" in run("%leakcheck measure --help")
    for line, named in (("mesure", "mesure"), ("--all", "--all"), ("measure a.py", "a.py"), ("measure '", "quotation")):
        assert named in run(f"%leakcheck {line}", "error")


def test_the_cells_that_ran_are_measured(run, cells):
    run("%load_ext leakcheck")
    for cell in cells:
        run(cell)
    run("%leakcheck")
    shown = run("%leakcheck measure --repeats 1")
    assert shown.startswith("In[4]:1  cross_val_score accuracy   as written") and "LC101 at In[3]:1" in shown
    run("open('note', 'x')")
    assert "In[7]:1: open('note', 'x')" in run("%leakcheck measure --repeats 1", "error")


def test_a_failure_of_the_check_is_told_once_and_breaks_no_cell(run, tmp_path):
    (tmp_path / "leakcheck.toml").write_text("selct = []\n")
    assert "selct" in run("%load_ext leakcheck")
    assert run("print(6 * 7)") == "42\n"

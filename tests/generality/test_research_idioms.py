"""Many spellings of one idea, as research code has them, give one result."""

import tomllib
from pathlib import Path

import pytest

import leakcheck

EPOCHS, SPLITS = (
    tomllib.loads((Path(__file__).parent / f"idioms/{name}.toml").read_text()) for name in ("epochs", "splits")
)


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def codes(source):
    result = leakcheck.check_source(source, options=leakcheck.Options(extend_select=("LC003",)))
    assert result.summary.evaluations
    return {finding.code for finding in result.findings}


@pytest.mark.parametrize("name", EPOCHS["choosing"])
def test_the_best_epoch_leaks_unless_other_rows_are_then_scored(name):
    setup, choice = EPOCHS["setup"], EPOCHS["choosing"][name]
    assert codes(f"{setup}watched = test\n{choice}") == {"LC303"}
    assert codes(f"{setup}watched = validation\n{choice}print(accuracy(net, test))\n") == set()


@pytest.mark.parametrize("name", EPOCHS["clean"])
def test_what_only_looks_like_a_choice_is_clean(name):
    assert codes(EPOCHS["setup"] + EPOCHS["clean"][name]) <= {"LC003"}


@pytest.mark.parametrize("name", SPLITS["splitting"])
def test_a_split_by_hand_holds_rows_out(name):
    setup, split = SPLITS["setup"], SPLITS["splitting"][name]
    assert codes(setup + split) == set()
    assert codes(f"{setup}X = X - X.mean(axis=0)\n{split}") == {"LC104"}

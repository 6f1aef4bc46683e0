import pytest

from leakcheck.findings import Finding, Location, TraceStep
from leakcheck.report import Result, Summary, render

SELECTION = "SelectKBest(k=20).fit_transform(X, y)"
SCORING = "cross_val_score(model, X_top, y, cv=5)"


@pytest.fixture
def locate(tmp_path):
    """The location of `code` within `text`, which starts at `line`."""

    def locate(text, code=None, *, line=1, name="train.py", cell=None, file_line=None):
        code = text if code is None else code
        before, through = text[: text.index(code)].split("\n"), text[: text.index(code) + len(code)].split("\n")
        first, last = line + len(before) - 1, line + len(through) - 1
        shift = (file_line or first) - first
        lines = tuple(text.split("\n")[len(before) - 1 : len(through)])
        start, end = len(before[-1]) + 1, len(through[-1]) + 1
        return Location(
            tmp_path / name, cell, first, start, last, end, first + shift, last + shift, (first, last), lines
        )

    return locate


@pytest.fixture
def finding_at():
    def finding_at(location, message="leaks", *, code="LC103", severity="warning", trace=()):
        return Finding(code, severity, message, "use a pipeline", location, "learns", tuple(trace))

    return finding_at


@pytest.fixture
def selection(locate):
    learned = locate(f"X_top = {SELECTION}", SELECTION, line=12)
    scored = locate(f"scores = {SCORING}", SCORING, line=15)
    label = "learns from every row of `X` and `y`"
    trace = (TraceStep("learned", label, learned), TraceStep("scored", "holds those rows out and scores them", scored))
    return Finding(
        "LC101", "error", "`SelectKBest` saw held-out labels", "select inside the folds", learned, label, trace
    )


@pytest.fixture
def in_notebook(locate, finding_at):
    learned = locate("X = scale(X)", "scale(X)", line=2, name="my book.ipynb", cell=3, file_line=41)
    scored = locate("model.score(X_test, y_test)", name="my book.ipynb", cell=5, file_line=70)
    return finding_at(learned, trace=[TraceStep("learned", "learns", learned), TraceStep("scored", "scores", scored)])


@pytest.fixture
def written(tmp_path):
    def written(format_name, *findings, colour=False):
        return render(
            format_name,
            Result(findings, Summary(2, 1, evaluations=1, evaluations_followed=1)),
            root=tmp_path,
            colour=colour,
        )

    return written

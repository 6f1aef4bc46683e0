from pathlib import Path

from leakcheck import Options
from leakcheck.fixes import fix_document
from leakcheck.project.recording import RecordingProject
from leakcheck.project.workspace import Workspace
from leakcheck.settings import AnalysisSettings
from leakcheck.sources import document_from_text


def test_lines_are_followed_to_their_new_places(user_project, programs):
    path = Path("a.py").absolute()
    project = RecordingProject(Workspace(Options(), [path], {}), path)
    source = programs.start + programs.scale + programs.select + programs.score
    fixed = fix_document(document_from_text(path, source), project, AnalysisSettings())

    assert [(each.code, each.location.line) for each in fixed.findings] == [("LC103", 8), ("LC101", 9)]
    assert [fixed.new_line(None, line) for line in (5, 6, 8, 9, 10)] == [5, 7, None, None, 9]
    assert "make_pipeline(StandardScaler(), SelectKBest(k=5), LogisticRegression())" in fixed.document.cells[0].lines[8]

import pytest


@pytest.fixture
def analysed(monkeypatch):
    """The names of the files that reach the interpreter in this process."""
    from leakcheck import analysis

    names, analyse = [], analysis.analyse

    def spy(entry, *arguments):
        names.append(entry.path.name)
        return analyse(entry, *arguments)

    monkeypatch.setattr(analysis, "analyse", spy)
    return names

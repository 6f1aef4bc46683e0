import pytest

from leakcheck import process
from leakcheck.syntax import blocks


@pytest.fixture
def use_parser(monkeypatch):
    def use(name):
        monkeypatch.setattr(process, "_is_owned", name == "direct")
        blocks._remembered.cache_clear()

    return use


@pytest.fixture(params=["direct", "public"])
def each_parser(request, use_parser):
    use_parser(request.param)

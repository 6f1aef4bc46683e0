"""What the library tables say about names, kept between runs so that ruling a file out needs no table."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from leakcheck.errors import UsageError
from leakcheck.project.cache import Cache, digest

_SEPARATORS = bytes(byte if chr(byte).isalnum() or byte == ord("_") else ord(" ") for byte in range(128))
_SEPARATORS += bytes(range(128, 256))


@lru_cache(1)  # Each text is asked for several kinds of name in a row.
def _words(code: str) -> frozenset[bytes]:
    return frozenset(code.encode().translate(_SEPARATORS).split())


class Names:
    """Names of functions, classes and methods, and packages all of whose names count."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = frozenset(name.encode() for name in names)
        self.packages = frozenset(name[1:] for name in names if name.startswith("*"))

    def __contains__(self, name: str) -> bool:
        return name.encode() in self._names

    def among(self, code: str) -> list[str]:
        """Those that are a word of the text."""
        return sorted(name.decode() for name in self._names & _words(code))


class Phrases:
    """Names that count only in a text that also has their library, as `kedro.node` does."""

    def __init__(self, phrases: Sequence[str]) -> None:
        self._by_first: dict[bytes, list[str]] = {}
        for phrase in phrases:
            self._by_first.setdefault(phrase.partition(".")[0].encode(), []).append(phrase)

    def among(self, code: str) -> list[str]:
        words = _words(code)
        possible = (phrase for first in words.intersection(self._by_first) for phrase in self._by_first[first])
        return sorted(phrase for phrase in possible if words.issuperset(phrase.encode().split(b".")))


class Vocabulary:
    """For the shipped tables and one set of the user's."""

    def __init__(self, tables: Sequence[Path], cache: Cache | None) -> None:
        self.digest = digest(b"\0".join(table.read_bytes() for table in tables))
        names = cache.load("words", self.digest) if cache else None
        if names is None:
            names = _derive(tables)
            if cache:
                cache.store(names, "words", self.digest)
        self.evaluating = Names(names["evaluate"])
        self.holding_out: list[str] = names["hold_out"]
        self.calling_by_name = Names(names["call_by_name"])
        self.importing_by_name = Names(names["import_by_name"])
        self.displaying = Names(names["display"])
        self.opening = Names(names["open"])
        self.moving = {"save": Names(names["save"]), "load": Names(names["load"])}
        self.by_name = {"save": Phrases(names["publish"]), "load": Phrases(names["fetch"])}
        self.signs = frozenset(names["signs"])
        self.launching = Phrases(names["launch"])
        self.spawning = Phrases(names["spawn"])
        self.touching_files = Names([*names["open"], *names["save"], *names["load"]])


def _derive(tables: Sequence[Path]) -> dict[str, list[str]]:
    from leakcheck.knowledge import TableError
    from leakcheck.knowledge.vocabulary import vocabulary

    if tables:
        import leakcheck.analysis  # noqa: F401  (declares the roles that a user's table is held against)
    try:
        return vocabulary(tables)
    except TableError as error:
        raise UsageError(str(error)) from None

"""What a separately loaded table is for, where only a name says so, and what the configuration says of its columns."""

from __future__ import annotations

import re
from collections.abc import Hashable
from functools import lru_cache, partial
from pathlib import Path

from leakcheck.flow.domain.data import Data, Table
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.tables import with_rows
from leakcheck.flow.domain.values import Arguments, Const, Items, Mapping, OneOf, Value, flattened, identity, text_of
from leakcheck.flow.state import State
from leakcheck.record.builder import amend
from leakcheck.record.events import ClueKind
from leakcheck.record.provenance import without_raw
from leakcheck.record.rows import Part, Purpose, Source

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_AFFIXES = r"(?:x|y|df|data)?(?:{})(?:ing|data|set|df|x|y|s)?"
_PURPOSES: dict[Purpose, re.Pattern[str]] = {
    "train": re.compile(_AFFIXES.format("train|trn|tr")),
    "validation": re.compile(_AFFIXES.format("val|valid|validation|validate|dev")),
    "test": re.compile(_AFFIXES.format("test|tst|te|holdout|heldout")),
}
_HOLDERS = (Data, Instance, Items, Mapping)
_MAY_SPELL = frozenset({Const, OneOf})
_SETTINGS_FOLDERS = ("conf", "config", "configs")
_SETTINGS_FILES = ("config", "configuration", "params", "parameters", "settings")


@lru_cache(maxsize=4096)
def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=32_768)
def purpose_of(name: str) -> Purpose | None:
    parts = words(name)
    found = [purpose for purpose, pattern in _PURPOSES.items() if any(map(pattern.fullmatch, parts))]
    return found[0] if len(found) == 1 else None


def purpose_of_path(path: str) -> Purpose | None:
    return next(filter(None, map(purpose_of, reversed(path.split("/")[-3:]))), None) if path else None


def name_part(run: State, value: Value, name: Hashable) -> None:
    if isinstance(value, _HOLDERS) and type(name) is str and (purpose := purpose_of(name)):
        _call_part(value, Part(purpose, (), depth=len(run.frames)), renames=True)


def note_mode(run: State, callee: Hashable, arguments: Arguments, result: Value) -> None:
    """What `batches("test")` or `Loader("test.json")` gives is the test part, whenever it is called."""
    if isinstance(result, _HOLDERS) and (purpose := purpose_of_arguments(arguments, paths=True)):
        made_from = _recipe(arguments), purpose
        part = run.remember((callee, made_from), lambda: Part(purpose, (), made_from, len(run.frames)))
        _call_part(result, part, renames=True)


def _recipe(arguments: Arguments) -> Hashable:
    """Those that may say which rows are meant, unlike a transform or a switch."""
    given = (value for value in arguments.values() if isinstance(value, Table | Items | Mapping) or text_of(value))
    return tuple(map(identity, given))


def inherit_part(value: Value, whole: Instance | Data) -> Value:
    if whole.part:
        _call_part(value, whole.part, renames=False)
    return value


def _call_part(value: Value, part: Part, renames: bool) -> None:
    """A part keeps its name until some of its rows are picked, and a caller's name for it overrules a helper's."""
    for leaf in flattened(value):
        if type(leaf) is Instance and type(leaf.delegate) is not Estimator:
            if not leaf.part or (renames and leaf is value and leaf.part.purpose == "train" != part.purpose):
                leaf.part = amend(part, made_from=(_recipe(leaf.arguments), purpose_of_arguments(leaf.arguments)))
        elif isinstance(leaf, Data):
            regions, old = leaf.rows.regions if leaf.rows else (), leaf.part
            if old and renames and old.purpose == part.purpose:
                amend(old, depth=min(old.depth, part.depth))
            elif not old or (renames and (part.depth < old.depth or _is_picked(leaf, old))):
                leaf.part = part if part.regions else amend(part, regions=regions)


def _is_picked(data: Data, whole: Part) -> bool:
    return bool(whole.regions and data.rows) and with_rows(data).regions != whole.regions and not data.current()


def name_source(run: State, data: Value, name: str) -> None:
    name_part(run, data, name)
    if not isinstance(data, Data):
        return
    untold = [side for side in data.rows.common_sides() if side.cut.kind in ("unknown", "parts")] if data.rows else []
    for side in untold if untold and (purpose := purpose_of(name)) else ():
        is_agreed = side.cut.purposes.get(side.part, purpose) == purpose
        amend(side.cut, purposes={**side.cut.purposes, side.part: purpose if is_agreed else None})
    if data.rows and len(data.rows.regions) == 1 and not data.rows.regions[0].sides:
        source = data.rows.regions[0].source
        is_blank = data.form == "array" and not data.marks()  # It only has the size of those rows.
        if source.kind != "groups" and not (source.purpose or is_blank):
            amend(source, purpose=purpose_of(name))
        if source.kind == "unknown" and not source.is_named:
            amend(source, name=name, is_named=True)


def member(run: State, holder: Data, key: Hashable) -> Data:
    """A table of its own inside something that is not known to be a table, such as an archive."""
    assert holder.rows is not None
    origin = holder.rows.regions[0].source

    def make() -> Data:
        purpose = purpose_of(key) if isinstance(key, str) else origin.purpose
        name = f"{origin.name}[{key!r}]" if isinstance(key, str | int) else f"a part of {origin.name}"
        source = Source(name, origin.kind, purpose, clues=origin.clues, at=origin.at, loss=origin.loss)
        return (
            Table.of(source, "unknown", without_raw(holder.marks()))
            .derive(library=holder.library, part=None if purpose != origin.purpose else holder.part)
            .with_grain(*holder.grain)
        )

    return run.remember(("member", origin, key), make).adding(without_raw(holder.marks()))


def configured_columns(run: State) -> list[Value]:
    """A project's own files are taken to hold these, whether or not the code names them."""
    settings = run.settings
    return [Const(name) for name in (*settings.time_columns, *settings.group_columns, *settings.coordinate_columns)]


def note_configured_columns(run: State, table: Value, mentioned: list[Value]) -> None:
    if not isinstance(table, Data) or table.rows is None:
        return
    settings = run.settings
    kinds: list[tuple[ClueKind, str, tuple[str, ...]]] = [
        ("time", "time", settings.time_columns),
        ("group", "group", settings.group_columns),
        ("place", "coordinate", settings.coordinate_columns),
    ]
    for name in filter(None, map(text_of, mentioned)):
        for kind, word, configured in kinds:
            for source in table.rows.sources() if name in configured else ():
                if source.kind != "groups" and not any(clue.kind == kind for clue in source.clues):
                    amend(source, clues=(*source.clues, run.clue(kind, f"`{name}` is configured as a {word} column")))


def names_subject(run: State, name: str) -> bool:
    meaningful = [word for word in words(name) if word not in run.knowledge.words("identifier")]
    joined = "".join(meaningful)
    return any(joined in (word, word + "id") for word in run.knowledge.words("subject"))


def names_held_out_figure(name: str) -> bool:
    """Whether a logged figure, such as `val_loss`, is of the watched rows and not of the training rows."""
    return purpose_of(name) in ("validation", "test") or "eval" in words(name)


def usual_configuration(run: State) -> Path | None:
    """The file that a program which is not told its configuration is taken to read: the only one with such a name."""
    folders = [root / name for root in run.project.import_roots(run.script) for name in ("", *_SETTINGS_FOLDERS)]
    files = {file for each in folders if run.project.is_folder(each) for file in run.project.configuration_files(each)}
    named = [file for file in files if file.stem in _SETTINGS_FILES]
    return named[0] if len(named) == 1 else None


def purpose_of_arguments(arguments: Arguments, paths: bool = False) -> Purpose | None:
    """A mode, as in `Dataset(root, "test")` or `Dataset(root, train=False)`."""
    if not arguments.keywords and _MAY_SPELL.isdisjoint(map(type, arguments.positional)):
        return None
    given = (each for value in arguments.values() for each in (value.options if type(value) is OneOf else [value]))
    texts = [text.rpartition("/")[2] if paths else text for text in map(text_of, given) if text and " " not in text]
    found = {purpose_of(text) for text in texts if paths or text.isidentifier()}
    for name, value in arguments.keywords.items():
        if type(value) is Const and type(value.value) is bool and not value.assumed and (purpose := purpose_of(name)):
            found.add(purpose if value.value else "test" if purpose == "train" else None)
    found.discard(None)
    return found.pop() if len(found) == 1 else None


def note_trainer(run: State, name: str) -> None:
    """Of something that is neither in the project nor in a table."""
    if name.endswith("Trainer"):
        run.record.losses.append(run.lose("unknown_trainer", name))


def note_metric(run: State, name: str, arguments: Arguments) -> None:
    """Of a function of the project that is called where no model is in sight."""
    is_metric = not run.knowledge.words("metrics").isdisjoint(words(name))
    if is_metric and sum(isinstance(each, Data | Items) for each in arguments.values()) > 1:
        run.record.losses.append(run.lose("no_model", name))


def part_of_caller(run: State) -> Part | None:
    """Rows with no name of their own that a function called `test` or `validate` runs a network on."""
    for depth, frame in reversed(list(enumerate(run.frames))):
        if purpose_of(frame.closure.function.name) in ("validation", "test"):
            return run.remember(frame, partial(Part, "validation", (), depth=depth))
    return None


def names_row(run: State, key: Hashable) -> bool:
    """A key called just `id`, unlike `store_id`, is taken to have a value of its own in each row."""
    return isinstance(key, str) and key.lower() in run.knowledge.words("row_identifier")


def names_mask(data: Data) -> bool:
    return "mask" in words(str(data.name or with_rows(data).regions[0].source.name))

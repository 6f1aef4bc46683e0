"""The names by which a program's text shows that it may evaluate a model, or save or load a file."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from leakcheck.knowledge.entries import Entry, shipped_entries_matching
from leakcheck.knowledge.lookup import load
from leakcheck.knowledge.roles import EVALUATING_ROLES, HANDLES

USES = {
    **dict.fromkeys(
        (*EVALUATING_ROLES, "predict", "forecast", "experiment_predict", "score", "trainer_score", "tune", "optimiser"),
        "evaluate",
    ),
    "save": "save",
    "checkpoint": "save",
    "load": "load",
    "import": "import_by_name",
    "instantiate": "import_by_name",
    "file": "open",
    "archive": "open",
    "display": "display",
    "get_attribute": "call_by_name",
    **dict.fromkeys(("node", "data_set", "asset", "artifact"), "publish"),
    **dict.fromkeys(("run_project", "job", "component"), "launch"),
    "run_command": "spawn",
}
"""For each role that matters, what its names show."""

_BY_NAME = {"save": "publish", "copy_file": "publish", "load": "fetch", "fetch_file": "fetch"}
_HOLDING_OUT = ("split", "split_parts", "splitter", "old_splitter", "cross_validation", "backtest", "search", "metric")
_KNOWN_BY_LIBRARY = ("experiment_fit", "engine", "differentiate")
"""Names such as `create_model` and `Engine` say nothing by themselves: Django has both."""
_FITS_AT_ONCE = "fits_at_once"
_SAVES_TO = "saves_to"
_WANTED = re.compile(
    rf'role = "(?:{"|".join((*USES, *_BY_NAME, *HANDLES, *_HOLDING_OUT))})"|{_FITS_AT_ONCE}|{_SAVES_TO}'
)


def vocabulary(user_tables: Sequence[Path] = ()) -> dict[str, list[str]]:
    """Names by use. `*acme` stands for every name in that package."""
    knowledge = load(user_tables)
    shipped = shipped_entries_matching(_WANTED)
    names = names_by_use(shipped, knowledge.own_entries)
    names["hold_out"] = {name for entry in (*shipped, *knowledge.own_entries) for name in holding_out(entry)}
    names["evaluate"].update(knowledge.fitting_methods, knowledge.words("predicting"), knowledge.words("scoring"))
    names["evaluate"].update(knowledge.words("solving"))
    return {use: sorted(found) for use, found in names.items()}


def names_by_use(shipped: Sequence[Entry], own: Sequence[Entry]) -> dict[str, set[str]]:
    names: dict[str, set[str]] = defaultdict(set)
    for entry in shipped:
        if (use := _use(entry)) and not entry.is_wildcard:
            makers = list(_makers(entry, shipped)) if use == "evaluate" else []
            names[use].update(
                makers or ([f"*{entry.library}"] if entry.role in _KNOWN_BY_LIBRARY else _spelled(entry, use))
            )
            names["signs"].update(str(entry.defaults.get("signs", "")).split())
            if use == "publish" and entry.role != "save":
                names["fetch"].update(_spelled(entry, use))
    for entry in own:
        if use := _use(entry):
            names[use].update(f"*{entry.library}" if name == "*" else name for name in entry.names)
        elif entry.role in HANDLES:
            methods = (each for each in shipped if each.on == entry.role and each.library == entry.library)
            names["evaluate"].update(name for each in methods if _use(each) == "evaluate" for name in each.names)
    return names


def holding_out(entry: Entry) -> Sequence[str]:
    """A plain word, such as `cv` or `__call__`, says nothing. Nor does one metric, which may be a network's loss."""
    if entry.role not in _HOLDING_OUT:
        return ()
    if entry.is_wildcard:
        return [f"*{entry.module}"]
    return [name for name in entry.names if entry.role != "metric" and not re.fullmatch("_*[a-z]+_*", name)]


def _spelled(entry: Entry, use: str) -> Sequence[str]:
    """Names such as `run` and `node` say nothing without their library."""
    if "signs" in entry.defaults:
        return str(entry.defaults["signs"]).split()
    needs_library = (use in _BY_NAME.values() and entry.module) or use in ("launch", "spawn")
    return [f"{entry.library}.{name}" for name in entry.names] if needs_library else entry.names


def _use(entry: Entry) -> str | None:
    if entry.defaults.keys() & {"store", "signs"} and entry.role in _BY_NAME:
        return _BY_NAME[entry.role]
    if entry.role == "model" and _FITS_AT_ONCE in entry.defaults:
        return "evaluate"
    if _SAVES_TO in entry.args:
        return "save"
    if entry.on == "network" and entry.role == "predict":
        return None  # `forward` says little, and is seldom called by name. The call that trains the network counts.
    use = USES.get(entry.role)
    has_no_file = use in ("save", "load") and entry.args.get("path") == ()
    # Methods such as `write` and `log` may as well be the project's own, and save a file.
    return None if has_no_file or (use == "display" and not entry.module) else use


def _makers(method: Entry, entries: Sequence[Entry]) -> Iterator[str]:
    """What makes the object that has this method. `Trainer` and `Hyperband` tell more than `test` and `search`."""
    if method.on in HANDLES and not method.module:
        for entry in entries:
            if entry.role == method.on and entry.library == method.library:
                yield from entry.names

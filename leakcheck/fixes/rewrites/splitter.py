"""A split that mixes groups, or past and future, is replaced by one that does not."""

from __future__ import annotations

from leakcheck.checks.groups_split_apart import group_clue
from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.searches import Search
from leakcheck.fixes.shapes import argument, called, constant, is_spread, receiver
from leakcheck.fixes.training_rows import dealt_by
from leakcheck.syntax import tree

_MODULE = "sklearn.model_selection"
_DEFAULT_FOLDS = "5"


def grouped(code: Code, leak: Leak) -> list[Edit]:
    call = _split(code, leak)
    if all(each.cut and each.cut.ignores_groups for each in leak.evaluations):
        return _by_group(code, call)
    edits: list[Edit] = []
    position = 1 if code.libraries.role(call) == "cross_validation" else 0
    groups = _subjects(code, leak, call, argument(call, position, "X"), edits)
    if code.libraries.role(call) == "split":
        return [*edits, *_hold_out_by_group(code, call, groups)]
    require(not argument(call, position + 2, "groups"), "it is given other groups")
    return [*edits, code.set_keyword(call, "groups", groups), *_by_group(code, call)]


def _subjects(code: Code, leak: Leak, split: tree.Call, data: tree.Expression | None, edits: list[Edit]) -> str:
    """Code for the subject of each row, from the table that the program itself groups by subject."""
    statement = code.bindings.statement(split)
    for clue in filter(None, map(group_clue, leak.evaluations)):
        place = clue.at.site
        if place.module is not code.module or not data or not code.bindings.precedes(place.node, split):
            continue
        for call in code.bindings.calls[code.bindings.statement(place.node)]:
            table, key = receiver(call), argument(call, 0, "by")
            if code.libraries.role(call) != "group" or not isinstance(table, tree.Name) or not key:
                continue
            if not isinstance(column := constant(code.bindings.value(key)), str):
                continue
            text = f"{table.name}[{code.text(key)}]"
            for now in (names[table.name] for names in code.tables.names(split)[:1] if table.name in names):
                has_it = now.form == "frame" and now.has(frozenset([column]))
                if (
                    has_it
                    and frozenset([now.lineup]) == code.tables.lineup(data)
                    and code.means_the_same(key, statement)
                ):
                    return text
            if code.tables.is_beside(table, [data]):
                name = code.fresh("groups", text)
                edits.append(code.before(code.bindings.statement(call), f"{name} = {text}"))
                return name
    raise UnsafeError("no column is known to give the subject of each row that is split")


def _hold_out_by_group(code: Code, split: tree.Call, groups: str) -> list[Edit]:
    """A share of the subjects is held out. They cannot also be stratified."""
    edits: list[Edit] = []
    settings = {"n_splits": "1"} | ({} if argument(split, None, "train_size") else {"test_size": "0.25"})
    settings |= {key: code.text(value) for key, value in split.keywords if key and key not in ("stratify", "shuffle")}
    _require_shares(code, split)
    rows = code.fresh("train_rows", split), code.fresh("test_rows", split)
    name, maker = code.fresh("by_subject", split), code.imported(_MODULE, "GroupShuffleSplit", split, edits)
    first = f"{name} = {maker}({', '.join(map('='.join, settings.items()))})"
    second = f"{', '.join(rows)} = next({name}.split({code.text(split.arguments[0])}, groups={groups}))"
    return [*edits, *dealt_by(code, split, rows, first, second)]


def _require_shares(code: Code, call: tree.Call) -> None:
    sizes = (argument(call, None, size) for size in ("test_size", "train_size"))
    is_share = all(isinstance(constant(code.bindings.value(size)), float) for size in sizes if size)
    require(is_share, "a number of rows would become a number of groups")


def _by_group(code: Code, call: tree.Call) -> list[Edit]:
    site, given, made = _splitter(code, call)
    if code.is_library_call(made or site, "sklearn", "StratifiedKFold") and made:
        settings = [*map(code.text, made.arguments), *(f"{key}={code.text(value)}" for key, value in made.keywords)]
        return _replaced(code, site, given, made, "StratifiedGroupKFold", ", ".join(settings))
    if code.is_library_call(made or site, "sklearn", "ShuffleSplit") and made:
        _require_shares(code, made)
        # The two classes have different defaults.
        defaults = {"n_splits": "10"} | ({} if argument(made, None, "train_size") else {"test_size": "0.1"})
        count = {"n_splits": code.text(made.arguments[0])} if made.arguments else {}
        chosen = defaults | count | {str(key): code.text(value) for key, value in made.keywords}
        return _replaced(code, site, given, made, "GroupShuffleSplit", ", ".join(map("=".join, chosen.items())))
    return _replaced(code, site, given, made, "GroupKFold", _count(code, given, made))


def ordered(code: Code, leak: Leak) -> list[Edit]:
    call = _split(code, leak)
    if code.is_library_call(call, "sklearn", "train_test_split"):
        require(not argument(call, None, "stratify"), "an ordered split cannot be stratified")
        seed, shuffle = argument(call, None, "random_state"), argument(call, None, "shuffle")
        if not seed:
            return [code.set_keyword(call, "shuffle", "False")]
        if shuffle:
            return [code.replace(shuffle, "False"), code.remove_argument(call, seed)]
        removal = code.remove_argument(call, seed)
        separator = code.between(removal).rpartition("random_state")[0]
        return [removal._replace(text=f"{separator}shuffle=False")]
    require(called(call) != "cross_val_predict", "the first rows would have no prediction")
    loop = code.bindings.statement(call)
    if called(call) == "split":
        require(isinstance(loop, tree.For) and not _fills_by_position(code, loop), "the first rows would be left out")
    site, given, made = _splitter(code, call)
    return _replaced(code, site, given, made, "TimeSeriesSplit", _count(code, given, made))


def _split(code: Code, leak: Leak) -> tree.Call:
    call = leak.nodes[0]
    if len(leak.nodes) > 1 or not isinstance(call, tree.Call) or is_spread(call):
        raise UnsafeError("it is not one plain call")
    if called(call) == "train_test_split":
        is_repeated = any(each.cut and each.cut.at.loops for each in leak.evaluations)
        require(not is_repeated, "its repeats would be alike")
    return call


def _splitter(code: Code, call: tree.Call) -> tuple[tree.Call, tree.Expression | None, tree.Call | None]:
    """The call that is given the splitter, what it is given, and the splitter's constructor."""
    if called(call) == "split":
        site, given = call, receiver(call)
    else:
        search = Search.fitted_by(code, call)
        site = search.constructor if search else call
        require(code.qualified(site.function).startswith(_MODULE) and not is_spread(site), "it is not known")
        require(len(site.arguments) <= 3, "the splitter may be among its positional arguments")
        if search and isinstance(owner := receiver(call), tree.Name):
            refits = (use for use in code.bindings.loads(owner.name) if use is not owner)
            require(all(getattr(code.bindings.parents[use], "name", "fit") != "fit" for use in refits), "it is reused")
        given = argument(site, None, "cv")
    value = given and code.bindings.value(given)
    return site, given, value if isinstance(value, tree.Call) else None


def _count(code: Code, given: tree.Expression | None, made: tree.Call | None) -> str:
    if made:
        require(code.is_library_call(made, "sklearn", "KFold", "StratifiedKFold") and not is_spread(made), "unknown")
        seed = argument(made, 2, "random_state")
        require(not (code.bindings.loops(made) and seed and constant(seed) is None), "its repeats would be alike")
        given = argument(made, 0, "n_splits")
    elif given:
        require(isinstance(constant(code.bindings.value(given)), int), "the splitter is not known")
    return f"n_splits={code.text(given) if given else _DEFAULT_FOLDS}"


def _replaced(
    code: Code, site: tree.Call, given: tree.Expression | None, made: tree.Call | None, name: str, settings: str
) -> list[Edit]:
    """In the splitter's own line, unless something else uses it too."""
    edits: list[Edit] = []
    place = given
    if made and isinstance(given, tree.Name):
        if code.bindings.uses(given.name, code.bindings.statement(made)) == [given]:
            place = made
        else:
            require(code.means_the_same(made, code.bindings.statement(site)), "its settings change")
    text = f"{code.imported(_MODULE, name, place or site, edits)}({settings})"
    return [*edits, code.replace(place, text) if place else code.set_keyword(site, "cv", text)]


def _fills_by_position(code: Code, loop: tree.For) -> bool:
    """As with out-of-fold predictions, which take every row to be held out once."""
    inside = (each for each in code.bindings.places if loop in code.bindings.loops(each))
    for statement in inside:
        targets = statement.targets if isinstance(statement, tree.Assign) else [getattr(statement, "target", None)]
        if any(isinstance(each, tree.Subscript) for each in targets) or "extend(" in statement.origin[0].code:
            return True
    return False

"""The lines that lead through a step to a hand-written loop over folds move into it, and learn from each fold."""

from __future__ import annotations

from leakcheck.checks.evaluations import Evaluation
from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, OtherSplitError, UnsafeError, require
from leakcheck.fixes.helpers import Helper
from leakcheck.fixes.in_place import InPlace
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.lines import Line
from leakcheck.fixes.portability import is_taken_later, require_any_rows, require_movable
from leakcheck.fixes.recipes import Recipe
from leakcheck.fixes.resampling import Copying
from leakcheck.fixes.shapes import called, mentions
from leakcheck.fixes.spots import spots_of
from leakcheck.fixes.training_rows import MOVED, Pick, trains
from leakcheck.fixes.undivided import is_counted
from leakcheck.record.derivations import Derivation
from leakcheck.record.rows import contains
from leakcheck.syntax import tree, walk


def rewrite(code: Code, leak: Leak) -> list[Edit]:
    return (_Resampled if leak.key.code == "LC201" else _Learned)(code, leak).edits()


class _Loop:
    def __init__(self, code: Code, leak: Leak) -> None:
        self._code = code
        self._loop, index = _loop_over_folds(code, leak)
        self._positions = code.text(index)
        picks = (node for node in walk(self._loop.body) if isinstance(node, tree.Subscript))
        self._picks = {_table_of(code, each): each for each in picks if code.text(_rows_of(each)) == self._positions}
        """Each table whose training rows the loop takes, with the expression that does it."""
        splits = (
            call
            for call in code.bindings.calls[self._loop]
            if code.libraries.role(call) == "folds" or called(call) == "split"
        )
        self._dealt = [*self._picks, *(table for call in splits for table in call.arguments)]
        ways = (code.text(pick.owner) for pick in self._picks.values())
        by_label = code.tables.container(index) == "pandas" or any(way.endswith(".loc") for way in ways)
        self._pick = Pick(self._positions, by_label)
        self._inside = set(walk(self._loop.body))
        names = (name for statement in self._loop.body for name in mentions(statement))
        reads: list[tree.Expression] = [name for name in names if name in code.bindings.loads(name.name)]
        self._recipe = recipe = Recipe(code, leak, reads, self._dealt, until=self._loop)
        self._edits: list[Edit] = []
        first = [*self._picks.values(), *(end.parts[0] for end in recipe.reached())]
        self._start = next(each for each in self._loop.body if not set(walk([each])).isdisjoint(first))
        require(code.means_the_same(index, self._start), "the result is read before the fold's rows are known")
        require(
            not any(self._loop in code.bindings.enclosing(step) for step in recipe.steps), "the step is within the loop"
        )
        require(not any(map(recipe.supplier, mentions(index))), "the folds depend on the step's result")
        for name in filter(recipe.supplier, self._inside):
            is_edited = isinstance(name, tree.Name) and code.tables.written(name, self._loop) != frozenset()
            require(not is_edited, "the loop edits the step's result")
        require_movable(recipe)
        own = [line.statement for line in recipe.lines]
        for table in recipe.inputs().values():
            is_left = code.tables.is_unchanged(table, code.bindings.statement(table), self._loop.body[-1], own)
            is_taken = any(is_taken_later(recipe, name, self._start) for name in mentions(table))
            require(is_left and not is_taken, f"`{code.text(table)}` changes before or within the loop")

    def _fold_name(self, name: str) -> str:
        return self._code.fresh(f"{name}_fold", self._loop)

    def _finished(self, gone: list[Line], lines: list[str]) -> list[Edit]:
        start = self._code.before(self._start, *lines, above_remarks=True)
        return [*self._edits, *self._recipe.removal(gone, with_comment=True), start]

    def _taken(self, table: tree.Expression, text: str) -> str:
        """As the loop itself takes the table's rows, if it does."""
        code = self._code
        own = (pick for use, pick in self._picks.items() if not self._recipe.supplier(use))
        ways = {code.text(pick).removeprefix(code.text(table)) for pick in own}
        if known := ways & {f"{way}[{self._positions}]" for way in ("", ".iloc", ".loc")}:
            return text + min(known)
        return self._pick.of(code, table, text)


class _Learned(_Loop):
    def edits(self) -> list[Edit]:
        code, recipe = self._code, self._recipe
        counted = {use: self._input_beside(use) for use in recipe.other_uses() if self._counts_rows(use)}
        gone = recipe.dead([*recipe.lines, *recipe.replaced], counted)
        renamed = self._renamed(stays=not set(gone).issuperset(recipe.lines))
        learning = self._in_helper(recipe.helper, renamed) if recipe.helper else self._learning(renamed)
        changes, lines = learning.changes(), self._copies(renamed)
        for line in recipe.lines:
            patches = learning.patches(line.statement)
            setup = (learning.setup.pop(each) for each in list(learning.setup) if each in (line.statement, *line.nodes))
            lines += [*(text for each in setup for text in each), *line.text(changes, remarks=line in gone), *patches]
        self._edits += [code.replace(use, text) for use, text in renamed.items() if use in self._inside]
        self._edits += [
            self._counted_instead(use, text) for use, text in counted.items() if recipe.supplier(use) in gone
        ]
        return self._finished(gone, lines)

    def _learning(self, renamed: dict[tree.Expression, str]) -> InPlace:
        code, recipe = self._code, self._recipe
        lines = [line for line in recipe.lines if not recipe.applies(line)]
        learning = InPlace(code, recipe.whole, recipe.spots, lines, self._edits, renamed)
        require(all(code.tables.is_beside(each, self._dealt) for each in learning.tables), MOVED)
        require(
            not any(
                isinstance(line.statement, tree.For) and line.edits.keys() & set(learning.tables) for line in lines
            ),
            MOVED,
        )
        learning.moved = [line.statement for line in recipe.lines]
        learning.take(
            [self._taken(table, code.text(table, renamed)) for table in learning.tables],
            None if self._pick.by_label else self._pick,
        )
        return learning

    def _in_helper(self, helper: Helper, renamed: dict[tree.Expression, str]) -> InPlace:
        code, recipe, first = self._code, self._recipe, helper.call.arguments[0]
        spots = spots_of(code, recipe.leak, recipe.whole, recipe.leak.nodes)
        inner = InPlace(code, recipe.whole, spots, [], self._edits)
        require(all(code.tables.is_beside(each, self._dealt) for each in inner.tables), MOVED)
        passed = inner.take_in_helper(helper, self._pick)
        inner.write([])
        return InPlace(code, recipe.whole, [], [], self._edits, renamed | {first: passed + code.text(first, renamed)})

    def _renamed(self, stays: bool) -> dict[tree.Expression, str]:
        """A fold's own version of a value gets a new name, where the old one is still needed."""
        recipe = self._recipe
        inputs = {name.name for line in recipe.lines for name in line.reads if not recipe.supplier(name)}
        own = self._inside.union(*(line.nodes for line in recipe.lines))
        found: dict[tree.Expression, str] = {}
        for line in recipe.lines:
            require(not (stays and line.fitted), "the fitted object has other uses")
            for name in (*line.stores, *(each for each in line.edits if each not in line.fitted)):
                require(not (stays and name.name in inputs), f"`{name.name}` is overwritten, and has other uses")
                if stays or name.name in inputs or is_taken_later(recipe, name, self._start):
                    within = (each for each in line.names if each not in line.reads or name in line.edits)
                    uses = (use for use in (name, *line.readers, *within) if use.name == name.name and use in own)
                    found |= dict.fromkeys(uses, self._fold_name(name.name))
        return found

    def _copies(self, renamed: dict[tree.Expression, str]) -> list[str]:
        """Each fold edits its own copy of a table."""
        recipe, inputs = self._recipe, self._recipe.inputs()
        edited = (
            name for line in recipe.lines for name in line.edits if name.name in inputs and not recipe.supplier(name)
        )
        return list(dict.fromkeys(f"{renamed[name]} = {name.name}.copy()" for name in edited))

    def _counts_rows(self, use: tree.Name) -> bool:
        code, parent = self._code, self._code.bindings.parents[use]
        is_split = called(parent) == "split" and isinstance(parent, tree.Call) and parent.arguments[:1] == [use]
        return use in self._recipe.whole and (is_split or is_counted(code, use))

    def _counted_instead(self, use: tree.Name, table: str) -> Edit:
        """A list has no shape, and a sparse matrix no `len`."""
        code, parent = self._code, self._code.bindings.parents[use]
        if isinstance(parent, tree.Attribute) and not code.tables.container(self._recipe.inputs()[table]):
            return code.replace(code.bindings.parents[parent], f"len({table})")
        return code.replace(use, table)

    def _input_beside(self, use: tree.Name) -> str:
        for text, table in self._recipe.inputs().items():
            if text.isidentifier() and self._code.tables.is_beside(table, [use]):
                return text
        raise UnsafeError(MOVED)


class _Resampled(_Loop):
    """The rest of the program goes on with the rows as they were, and each fold's model gets its own copies."""

    def edits(self) -> list[Edit]:
        code, recipe = self._code, self._recipe
        copying = Copying(recipe)
        own = [line for line in recipe.lines if not recipe.applies(line) or line in copying.lines]
        require_any_rows(recipe, own)
        names = {text: self._taken(table, text) for text, table in recipe.inputs().items()}
        lines = []
        for text, rows in names.items() if len(recipe.lines) > 1 else ():
            names[text] = code.fresh(f"{text if text.isidentifier() else 'rows'}_training", text)
            lines.append(f"{names[text]} = {rows}")
        for line in recipe.lines:
            require(line in own or not line.edits, f"{line.quoted()} edits the copies in place")
            tables = [name for name in line.stores if recipe.is_table(name)]
            is_overwritten = line not in own and any(name.name in recipe.inputs() for name in tables)
            require(not is_overwritten, f"{line.quoted()} overwrites the table that each fold would copy rows from")
            others = (name for name in line.stores if name not in tables)
            require(not any(is_taken_later(recipe, name, self._start) for name in others), "a name is reused")
            changes = recipe.renamed(line, names) | {name: self._fold_name(name.name) for name in tables}
            lines += line.text(changes, remarks=line in own)
            names |= {name.name: changes[name] for name in tables}
        for use, pick in self._picks.items():
            require(recipe.supplier(use) and isinstance(use, tree.Name), "other tables are split with the copies")
            way = (
                code.text(pick.owner).removeprefix(code.text(use))
                if code.libraries.role(pick.owner) != "indexer"
                else ""
            )
            is_plain = code.text(pick.index) in (self._positions, f"{self._positions}, :")
            require(is_plain, "the loop picks columns along with the training rows")
            self._edits.append(code.replace(pick, names[code.text(use)] + way))
        return self._finished([*own, *self._go_round(copying, own)], lines)

    def _go_round(self, copying: Copying, lines: list[Line]) -> list[Line]:
        """Whatever else reads the copies reads the original rows. What only showed the copies goes."""
        code, recipe, shown = self._code, self._recipe, []
        raw = {text: text for text in recipe.inputs()}
        for line in lines:
            require(not line.may_be_read_unseen(), "the copies may be read where that cannot be seen")
            for use in (use for use in line.readers if use not in self._picks and recipe.earlier.at(use) not in lines):
                if (reader := recipe.earlier.at(use)) and code.only_shows(reader.statement):
                    shown += recipe.earlier.figure(reader)
                    continue
                role = code.libraries.role(code.bindings.parents[use])
                is_fitted = use not in self._inside and role in ("fit", "split", "cross_validation")
                require(use in recipe.whole and not is_fitted, f"`{use.name}` has other uses")
                self._edits.append(code.replace(use, copying.before(use, raw)))
        return shown


def _loop_over_folds(code: Code, leak: Leak) -> tuple[tree.For, tree.Expression]:
    """The loop around a fit that takes the training rows anew each time, and the positions or the mask that it uses."""
    for evaluation in leak.evaluations:
        nodes = code.leading_to(evaluation.fit.at.site)
        for loop in (each for node in nodes for each in code.bindings.loops(node) if isinstance(each, tree.For)):
            for pick in (node for node in walk(loop.body) if isinstance(node, tree.Subscript)):
                index = _rows_of(pick)
                made = (each for name in mentions(index) for each in code.bindings.reaching(name.name, name))
                varies = not isinstance(index, tree.Slice) and any(
                    loop in code.bindings.enclosing(each) for each in made
                )
                if varies and any(_takes_training_rows(each, evaluation) for each in code.tables.values(pick)):
                    return loop, index
    raise OtherSplitError("the folds are not those of a plain loop, of cross-validation or of a search")


def _takes_training_rows(part: Derivation, evaluation: Evaluation) -> bool:
    whole = part.inputs[0].rows if part.inputs else None
    return bool(trains(part, evaluation) and whole and contains(whole, evaluation.rows))


def _rows_of(pick: tree.Subscript) -> tree.Expression:
    index = pick.index
    return index.items[0] if isinstance(index, tree.Display) and index.kind == "tuple" and index.items else index


def _table_of(code: Code, pick: tree.Subscript) -> tree.Expression:
    """Without its `.iloc` or `.values`."""
    owner = pick.owner
    return owner.owner if isinstance(owner, tree.Attribute) and code.libraries.role(owner) else owner

"""The lines that lead through a step to `train_test_split` move to just after it.

What they learn, they learn from the training part. What they do to a table, they do to both parts.
"""

from __future__ import annotations

import re

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.lines import Line
from leakcheck.fixes.originals import original
from leakcheck.fixes.part_names import part_names
from leakcheck.fixes.portability import is_taken_later, require_any_rows, require_by_row, require_movable
from leakcheck.fixes.recipes import NOT_STRAIGHT, Recipe
from leakcheck.fixes.resampling import Copying
from leakcheck.fixes.shapes import argument
from leakcheck.fixes.splits import next_hold_out, parts_of
from leakcheck.fixes.spots import Figure, Fitting
from leakcheck.fixes.training_rows import MOVED
from leakcheck.fixes.undivided import is_header
from leakcheck.syntax import tree

_MOST_REPEATED = 3
"""Lines written once for each part. With more, it is plainer to leave them where they are."""


def rewrite(code: Code, leak: Leak) -> list[Edit]:
    return _Move(code, leak, stays=False).edits()


def repeated(code: Code, leak: Leak) -> list[Edit]:
    """The old lines stay too, for the other code that reads their result."""
    return _Move(code, leak, stays=True).edits()


class _Move:
    def __init__(self, code: Code, leak: Leak, stays: bool) -> None:
        self._code, self._stays = code, stays
        self._split = split = next_hold_out(code, leak)[0]
        self._statement, self._parts = code.bindings.statement(split), parts_of(code, split)
        self._strata = argument(split, None, "stratify")
        self._recipe = recipe = Recipe(code, leak, [*split.arguments, *filter(None, [self._strata])], split.arguments)
        require(not recipe.helper, "the step is in a function that prepares the whole table")
        self._copying = Copying(recipe)
        self._ends = [end for end in recipe.reached() if end.value in split.arguments]
        self._inputs = recipe.inputs()
        self._edits: list[Edit] = []

    def edits(self) -> list[Edit]:
        code, recipe = self._code, self._recipe
        self._require_safe()
        self._names = part_names(recipe, self._copying, self._parts)
        shown = [] if self._stays else self._shown()
        gone = [] if self._stays else [*recipe.lines, *shown, *recipe.dead(recipe.replaced)]
        self._deal(gone)
        self._train = {name: train for name, (train, _) in self._names.items()}
        self._test = {name: test for name, (_, test) in self._names.items()}
        lines: list[str] = []
        for line in (*recipe.earlier.in_order([*recipe.lines, *shown]), *self._ends):
            lines += [*(code.remarks(line.statement) if line in gone and not line.parts else ()), *self._written(line)]
        return [*self._edits, *recipe.removal(gone, with_comment=True), code.after(self._statement, *lines)]

    def _require_safe(self) -> None:
        code, recipe = self._code, self._recipe
        applying = [line for line in (*recipe.lines, *self._ends) if self._is_repeated(line)]
        require(self._ends, NOT_STRAIGHT)
        require(
            len(applying) <= _MOST_REPEATED or recipe.resamples, "too many lines lie between the step and the split"
        )
        require_movable(recipe)
        require_any_rows(recipe, [line for line in recipe.lines if line not in applying])
        for line in applying:
            require_by_row(recipe, line, ("frame",) if recipe.resamples else ())
        if recipe.resamples:
            size = argument(self._split, None, "test_size", "train_size")
            require(
                not isinstance(getattr(size and code.bindings.value(size), "value", None), int),
                "the parts' sizes count the copies",
            )
            require(len(self._ends) == len(self._split.arguments), "other tables are split with the copies")
        else:
            is_lined_up = all(
                code.tables.is_beside(each, self._split.arguments) or not code.tables.values(each)
                for each in self._inputs.values()
            )
            require(is_lined_up, MOVED)
        dealt = {name for pair in self._parts.values() for name in pair}
        for name in (name for line in recipe.lines for name in line.stores if not recipe.is_table(name)):
            is_taken = name.name in dealt or is_taken_later(recipe, name, self._statement)
            require(not is_taken, f"`{name.name}` has another meaning by the time of the split")
        if self._stays:
            for use in recipe.other_uses():
                require(code.is_only_shown(use) or self._is_fitted_whole(use), "its result has other uses")

    def _is_fitted_whole(self, use: tree.Name) -> bool:
        """All the rows with their copies may serve a final fit, or a cross-validation that gets a fix of its own."""
        return self._recipe.resamples and self._code.bindings.parents[use] in self._code.model_fits

    def _is_repeated(self, line: Line) -> bool:
        return self._recipe.applies(line) and line not in self._copying.lines

    def _deal(self, gone: list[Line]) -> None:
        """Have the split divide the recipe's inputs."""
        code, split = self._code, self._split
        raw = {text: original(code, table, self._statement, gone, self._edits) for text, table in self._inputs.items()}
        reached = {end.value for end in self._ends}
        dealt = {self._parts[each]: None if each in reached else code.text(each) for each in split.arguments}
        dealt |= {self._names[text]: raw[text] for text in raw if not dealt.get(self._names[text])}
        tables = {parts: text for parts, text in dealt.items() if text}
        is_plain = len(tables) <= len(split.arguments) or self._recipe.resamples or self._stays
        require(is_plain, "the split would have to divide further tables")
        if self._strata and self._recipe.ends[-1] in self._recipe.reached():
            self._edits.append(code.replace(self._strata, self._copying.before(self._strata, raw)))
        if list(tables) == list(self._parts.values()):
            self._edits += [code.replace(each, tables[self._parts[each]]) for each in reached if each]
            return
        assert isinstance(self._statement, tree.Assign)
        targets = self._statement.targets[0]
        assert isinstance(targets, tree.Display)
        self._edits.append(code.replace_run(targets.items, ", ".join(name for parts in tables for name in parts)))
        self._edits.append(code.replace_run(split.arguments, ", ".join(tables.values())))

    def _shown(self) -> list[Line]:
        """Lines that print or plot what moves, and move with it. Any other reader must be able to do without."""
        code, recipe, found = self._code, self._recipe, []
        for line in recipe.lines:
            require(not line.may_be_read_unseen(), "its result may be read where that cannot be seen")
            for use in recipe.outside(line):
                showing = recipe.earlier.at(use)
                if showing and code.only_shows(showing.statement):
                    is_near = code.cell(use) == code.cell(self._split) or not code.draws(showing.statement)
                    require(is_near or recipe.resamples, "its result is plotted")
                    found += recipe.earlier.figure(showing)
                elif use in recipe.whole:
                    self._edits.append(code.replace(use, self._header_of(use)))
                else:
                    require(code.bindings.precedes(self._statement, use), f"`{use.name}` is used before the split")
        return list(dict.fromkeys(found))

    def _header_of(self, use: tree.Name) -> str:
        """After the split, the training part has the same columns."""
        bindings = self._code.bindings
        train = next(
            (
                self._parts[end.value][0]
                for end in self._ends
                if isinstance(end.value, tree.Name) and end.value.name == use.name
            ),
            "",
        )
        if not (train and is_header(self._code, use) and bindings.reaching(train, use) == [self._statement]):
            raise UnsafeError(f"`{use.name}` has other uses")
        require(bindings.precedes(self._statement, use), f"`{use.name}` has other uses")
        return train

    def _written(self, line: Line) -> list[str]:
        recipe = self._recipe
        if line in self._copying.lines:
            return self._copied(line)
        if not self._is_repeated(line):
            return self._text(line, recipe.renamed(line, self._train), 0)
        setup, train, test = self._apart(line)
        first = self._text(line, recipe.renamed(line, self._train) | train, 0)
        reads = {node: text for node, text in recipe.renamed(line, self._test).items() if node not in line.stores}
        self._test |= {name.name: self._names[name.name][1] for name in line.stores if name.name in self._names}
        second = self._text(line, recipe.renamed(line, self._test) | reads | test, 1)
        comment = "" if line.parts else self._code.comment(line.statement)
        return [*setup, *first, *second[:-1], *(each.removesuffix(comment) for each in second[-1:])]

    def _copied(self, line: Line) -> list[str]:
        """The test part stays as it was dealt."""
        written = self._text(line, self._recipe.renamed(line, self._train), 0)
        origins = {name.name: origin for name in line.stores if (origin := self._copying.origin(line, name.name))}
        self._test |= {name: self._recipe.writer(self._test)(origin) for name, origin in origins.items()}
        return written

    def _text(self, line: Line, changes: dict[tree.Expression, str], side: int) -> list[str]:
        text = line.text(changes)
        if line not in self._ends or line.value is None:
            return [each for each in text if not re.fullmatch(r"(\w+) *= *\1", each)]
        name = self._parts[line.value][side]
        return [] if text == [name] else [f"{name} = {text[0]}"]

    def _apart(self, line: Line) -> tuple[list[str], dict[tree.Expression, str], dict[tree.Expression, str]]:
        """The lines that learn, and what stands for each spot in the training part's line and in the test part's."""
        code, recipe = self._code, self._recipe
        training, held_out = recipe.writer(self._train), recipe.writer(self._test)
        setup, train, test = [], {}, {}
        for spot in recipe.spots_in(line):
            if isinstance(spot, Figure):
                name = code.fresh(spot.name, code.text(spot.node))
                train[spot.node], test[spot.node] = spot.applied(name, training), spot.applied(name, held_out)
                setup.append(f"{name} = {spot.learned(training)}")
            elif isinstance(spot, Fitting):
                name = made = spot.maker(self._edits)
                if not made.isidentifier():
                    name = code.fresh(spot.name, spot.node)
                    setup.append(f"{name} = {made}")
                train[spot.node], test[spot.node] = (
                    f"{name}.{spot.at_once(training)}",
                    f"{name}.{spot.transform(held_out)}",
                )
        return list(dict.fromkeys(setup)), train, test

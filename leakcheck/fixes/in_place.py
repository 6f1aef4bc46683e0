"""Code that learns from the training rows of each table, and still applies the result to all its rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.helpers import Helper
from leakcheck.fixes.learners import fitted_on
from leakcheck.fixes.lines import Line, stored_by
from leakcheck.fixes.shapes import mentions, root
from leakcheck.fixes.spots import Figure, Fitting, Rewritten, Spot
from leakcheck.fixes.tables import all_of
from leakcheck.fixes.training_rows import Pick
from leakcheck.fixes.undivided import Undivided
from leakcheck.record.derivations import Columns
from leakcheck.syntax import tree, walk


class InPlace:
    def __init__(
        self,
        code: Code,
        whole: Undivided,
        spots: list[Spot],
        lines: list[Line],
        edits: list[Edit],
        renamed: Mapping[tree.Expression, str] | None = None,
    ) -> None:
        """`lines` only learn, from start to end. `renamed` are other changes to the same lines."""
        self.renamed = renamed or {}
        self._code, self._spots, self._edits = code, spots, edits
        sources = [each for spot in spots for each in spot.sources]
        roots = [each for line in lines for each in line.roots]
        whole.require_any_rows([*sources, *roots], stored_by(lines))
        # What a fit is given are its rows, even where they are lists.
        given = [
            each
            for spot in spots
            for each in (spot.sources if isinstance(spot, Fitting) else fitted_on(code, spot.node))
        ]
        found = [table for each in (*sources, *roots) for table in whole.rows_within(each)]
        found += [each for each in given if not whole.within(each)]
        require(found or not (spots or lines), "the table that it learns from was not followed")
        self._mentions: dict[str, list[tree.Expression]] = defaultdict(list)
        for table in dict.fromkeys(found):
            self._mentions[self._whole(table)].append(table)
        self.tables = [each[0] for each in self._mentions.values()]
        self.setup: dict[tree.Statement, dict[str, None]] = defaultdict(dict)
        """The lines to go before a statement."""
        self.moved: Collection[tree.Statement] = ()
        """Statements that are written out elsewhere, so that such lines can stand only before them, not within."""
        self._training: dict[tree.Expression, str] = {}
        self._pick: Pick | None = None

    def columns(self) -> Columns:
        """Those that are learned from."""
        tables = (each for group in self._mentions.values() for each in group)
        found = all_of(self._code.tables.columns(each) if isinstance(each, tree.Name) else None for each in tables)
        return found if all(isinstance(spot, Figure) for spot in self._spots) else None

    def take(self, parts: list[str], pick: Pick | None) -> None:
        """`parts` are the training rows of `tables`, and `pick` takes them, if one does."""
        self._pick = pick
        for group, part in zip(self._mentions.values(), parts, strict=True):
            if pick and len(group) == 1 and (picked := self._picked(group[0])):
                self._training[picked] = pick.of(self._code, picked, self._whole(picked))
            else:
                is_named = not part.isidentifier() and (len(group) > 1 or self._is_read_often(group[0]))
                self._training |= dict.fromkeys(group, self._named(group, part) if is_named else part)

    def take_in_helper(self, helper: Helper, pick: Pick) -> str:
        """The helper has the positions as its first parameter. Gives what must be put in front of its arguments."""
        code, definition, positions = self._code, helper.definition, pick.rows
        require(not pick.by_label, "the rows are taken by label, which the helper may lack")
        is_passed = code.text(helper.call.arguments[0]) == positions
        if is_passed:
            name = definition.function.parameters[0].name
        else:
            is_taken = positions in {each.name for each in mentions(definition)}.union(helper.given())
            name = code.fresh("training_rows", definition) if is_taken or not positions.isidentifier() else positions
            self._edits.append(code.add_parameter(definition, name))
        self.take([Pick(name).of(code, table) for table in self.tables], Pick(name))
        return "" if is_passed else f"{positions}, "

    def changes(self) -> dict[tree.Expression, str]:
        found = {**self.renamed, **self._training}
        for spot in self._spots:
            if isinstance(spot, Fitting):
                found[spot.node] = f"{self._object(spot)}.{spot.fit(self._part)}.{spot.transform(self._whole)}"
            elif isinstance(spot, Rewritten):
                found[spot.node] = spot.spell(self._part(spot.sources[0]), self._whole(spot.sources[0]))
            elif spot.suffix:
                found[spot.node] = spot.applied(spot.learned(self._part), self._whole)
        return found

    def patches(self, statement: tree.Statement) -> list[str]:
        """An encoder gives each training row a value that comes from the other rows' labels."""
        spots = (spot for spot in self._spots if self._code.bindings.statement(spot.node) is statement)
        return [self._patch(spot, statement) for spot in spots if isinstance(spot, Fitting) and spot.crosses]

    def write(self, lines: list[Line]) -> None:
        """Change the spots and these lines where they stand."""
        code, changes = self._code, self.changes()
        statement = code.bindings.statement(self._spots[0].node)
        patches = self.patches(statement)
        self._edits += [code.before(each, *texts) for each, texts in self.setup.items()]
        for part in (*(spot.node for spot in self._spots), *(each for line in lines for each in line.roots)):
            self._edits += code.changed(part, changes)
        self._edits += [code.after(statement, *patches)] if patches else []

    def _whole(self, node: tree.Expression) -> str:
        return self._code.text(node, self.renamed)

    def _part(self, node: tree.Expression) -> str:
        return self._code.text(node, {**self.renamed, **self._training})

    def _patch(self, spot: Fitting, statement: tree.Statement) -> str:
        match statement:
            case tree.Assign(targets=[tree.Subscript(owner=tree.Name() as owner, index=tree.Constant() as column)]):
                if statement.value is spot.node and spot.suffix and self._pick and not self._pick.by_label:
                    table = self._whole(owner)
                    place = f"{table}.iloc[{self._pick.rows}, {table}.columns.get_loc({self._code.text(column)})]"
                    return f"{place} = {self._object(spot)}.{spot.at_once(self._part)}"
        raise UnsafeError("the encoder treats its own rows differently, so it would have to follow the split")

    def _object(self, spot: Fitting) -> str:
        made = spot.maker(self._edits)
        if made.isidentifier() or not spot.crosses:
            return made
        name = self._code.fresh(spot.name, spot.node)
        self.setup[self._code.bindings.statement(spot.node)][f"{name} = {made}"] = None
        return name

    def _picked(self, table: tree.Expression) -> tree.Expression | None:
        """The columns that a figure reads of a table, whose rows are cheaper to take."""
        tables, pick = self._code.tables, self._code.bindings.parents[table]
        figures = (spot.source for spot in self._spots if isinstance(spot, Figure) and not spot.suffix)
        if (
            not isinstance(pick, tree.Subscript | tree.Attribute)
            or pick.owner is not table
            or pick not in walk(figures)
        ):
            return None
        is_plain = all(each.role in ("item", "attribute") for each in tables.values(pick))
        return pick if is_plain and tables.container(pick) and tables.is_beside(pick, [table]) else None

    def _is_read_often(self, table: tree.Expression) -> bool:
        is_twice = any(isinstance(spot, Rewritten) or getattr(spot, "crosses", False) for spot in self._spots)
        return is_twice or any(isinstance(each, tree.Comprehension) for each in self._code.bindings.ancestors(table))

    def _named(self, group: list[tree.Expression], part: str) -> str:
        """A name for the training rows, if one line can set it for every reader."""
        code, bindings = self._code, self._code.bindings
        spots = {source: spot.node for spot in self._spots for source in walk(spot.sources)}
        readers = sorted((bindings.statement(spots.get(each, each)) for each in group), key=bindings.number)
        around = list(bindings.enclosing(readers[0]))
        for top in [each for each in around if each in self.moved] or around:
            if all(top in bindings.enclosing(each) or bindings.precedes(top, each) for each in readers):
                made = (each for name in mentions(group[0]) for each in bindings.reaching(name.name, name))
                is_within = any(top in bindings.enclosing(each) and top not in readers for each in made)
                if not is_within and all(code.means_the_same(each, top) for each in group):
                    name = code.fresh(f"{getattr(root(group[0]), 'name', 'rows')}_training", group[0])
                    self.setup[top][f"{name} = {part}"] = None
                    return name
                break
        return part

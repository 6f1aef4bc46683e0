"""The lines that lead from undivided tables, through a learning step, to what a split is given."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, require
from leakcheck.fixes.helpers import helper_of, own_steps
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.learners import constructor_of, fits_alike, fitted_on
from leakcheck.fixes.lines import Line, Lines, stored_by
from leakcheck.fixes.reuse import is_pure
from leakcheck.fixes.shapes import mentions, receiver, root
from leakcheck.fixes.spots import Figure, Fitting, Spot, Writer, spots_of
from leakcheck.fixes.undivided import Undivided, is_counted
from leakcheck.syntax import tree, walk

NOT_STRAIGHT = "the step's result does not go straight to the split"


class Recipe:
    """A line either *applies*, by making or editing an undivided table, or only *learns*."""

    def __init__(
        self,
        code: Code,
        leak: Leak,
        ends: list[tree.Expression],
        given: Iterable[tree.Expression],
        until: tree.Statement | None = None,
    ) -> None:
        """`ends` are what it leads to, from `until` or the first of them on. `given` are known to be undivided."""
        self.code, self.leak, self.resamples = code, leak, leak.key.code == "LC201"
        self.ends = [Line.of(code, end) for end in ends]
        self.until = until or self.ends[0].statement
        self.earlier = Lines(code, self.until)
        self.steps = own_steps(code, leak, self.until)
        self._atoms = [table for step in self.steps for table in fitted_on(code, step)]
        self.whole = Undivided(code, leak, [*given, *self._atoms])
        self.helper = None if self.resamples else helper_of(code, leak, self.whole, self.steps)
        self.spots = [] if self.resamples or self.helper else spots_of(code, leak, self.whole, self.steps)
        encoded = any(isinstance(spot, Fitting) and spot.suffix for spot in self.spots)
        means = (self.earlier.at(step) for step in self.steps if encoded)
        self.replaced = [line for line in means if line and not self.spots_in(line)]
        """The lines whose work an encoder takes over."""
        self.lines: list[Line] = []
        self._add(self._between_step_and_ends())
        require(self.reached(), NOT_STRAIGHT)
        if self.resamples:
            self._add_copied_labels()
        if self._reads_within_atoms():
            self._atoms = [atom for atom in self._atoms if not self.whole.within(atom)]

    def reached(self) -> list[Line]:
        """The ends that the step has a part in."""
        return [
            end
            for end in self.ends
            if self.spots_in(end) or any(step in end.nodes for step in self.steps) or any(map(self.supplier, end.reads))
        ]

    def with_ends(self) -> list[Line]:
        return [*self.lines, *self.reached()]

    def other_uses(self) -> list[tree.Name]:
        return [use for line in self.lines for use in self.outside(line)]

    def repeats(self) -> bool:
        """Whether it gives the same result each time that it is run on the same rows."""
        code = self.code
        for call in (node for line in self.with_ends() for node in line.nodes if isinstance(node, tree.Call)):
            owner = receiver(call) if fitted_on(code, call) else None
            if not (fits_alike(code, constructor_of(code, owner)) if owner else is_pure(code, call)):
                return False
        return True

    def supplier(self, read: tree.Node) -> Line | None:
        """The last line that wrote what is read."""
        return next((line for line in reversed(self.lines) if read in line.readers), None)

    def outside(self, line: Line) -> list[tree.Name]:
        """The reads of what a line wrote, other than by the recipe."""
        own = (*self.lines, *self.ends, *self.replaced)
        return [use for use in line.readers if not any(use in each.nodes for each in own)]

    def spots_in(self, line: Line) -> list[Spot]:
        return [spot for spot in self.spots if spot.node in line.nodes]

    def applies(self, line: Line) -> bool:
        return line in self.ends or any(map(self.is_table, (*line.stores, *line.edits)))

    def is_table(self, name: tree.Name) -> bool:
        line = self.earlier.at(name)
        if not line or name not in line.stores:
            return name in self.whole
        made = self.code.tables.after(line.statement).get(name.name)
        is_read_so = any(use.name == name.name and use in self.whole for use in line.readers)
        return is_read_so or bool(made and self.whole.is_whole(made))

    def tables_read(self, line: Line) -> list[tree.Expression]:
        """A fit's argument counts as one table, as long as nothing else reads what it is made of."""
        found = (table for each in line.roots for table in self.whole.within(each, self._atoms))
        return [table for table in found if table not in line.stores or table in line.reads]

    def tables_applied_to(self, line: Line) -> list[tree.Expression]:
        return [table for table in self.tables_read(line) if not self.is_only_learned_from(table)]

    def is_only_learned_from(self, node: tree.Node) -> bool:
        """Whether it lies within the half of a spot that learns, and not within the half that applies."""
        applied = (spot.sources[0] for spot in self.spots if not isinstance(spot, Figure) or spot.fills)
        return node in walk(spot.node for spot in self.spots) and node not in walk(applied)

    def inputs(self) -> dict[str, tree.Expression]:
        """The undivided tables that it starts from, by their code."""
        found: dict[str, tree.Expression] = {}
        bound: set[str] = set()
        for line in self.with_ends():
            for table in self.tables_read(line):
                if getattr(root(table), "name", "") not in bound:
                    found.setdefault(self.code.text(table), table)
            bound.update(name.name for name in line.stores)
        # An encoder's labels may be named only in the lines that it replaces.
        sources = (source for spot in self.spots for source in spot.sources if self.earlier.at(source) in self.replaced)
        for table in (table for source in sources for table in self.whole.within(source)):
            found.setdefault(self.code.text(table), table)
        return found

    def renamed(self, line: Line, names: Mapping[str, str]) -> dict[tree.Expression, str]:
        """The changes that give a line's tables other names. `names` knows each table by its code."""
        tables = (*self.tables_read(line), *filter(self.is_table, line.stores))
        return {table: names[text] for table in tables if (text := self.code.text(table)) in names}

    def writer(self, names: Mapping[str, str]) -> Writer:
        def written(node: tree.Expression) -> str:
            return self.code.text(node, self.renamed(Line.of(self.code, node), names))

        return written

    def pull(self, read: tree.Name) -> None:
        """Take in the lines that made a name's value."""
        writers = self.earlier.writers(read)
        require(read.name in stored_by(writers), f"`{read.name}` is made in another function or branch")
        self._add(writers)

    def dead(self, lines: list[Line], served: Collection[tree.Name] = ()) -> list[Line]:
        """Those that nothing reads once the recipe is rewritten, with the lines that would print their results."""
        found = [line for line in lines if not line.may_be_read_unseen()]
        while True:
            uses = [use for line in found for use in line.readers if use not in served]
            prints = [line for line in map(self.earlier.at, uses) if line and self._only_prints(line, uses)]
            rewritten = (*self.ends, *(each for each in self.lines if each not in lines))
            live = {use for use in uses if not any(use in each.nodes for each in (*found, *prints, *rewritten))}
            if not live:
                return list(dict.fromkeys([*found, *prints]))
            found = [line for line in found if live.isdisjoint(line.readers)]

    def removal(self, lines: Collection[Line], *, with_comment: bool = False) -> list[Edit]:
        code, edits = self.code, []
        for statement, line in {line.statement: line for line in lines}.items():
            if kept := [each for each in self.earlier.beside(line) if each not in lines]:
                sides = (", ".join(code.text(each.parts[side]) for each in kept) for side in (0, 1))
                edits.append(code.replace(statement, " = ".join(sides)))
            else:
                edits.append(code.remove(statement, with_comment=with_comment))
        return edits

    def _only_prints(self, line: Line, uses: list[tree.Name]) -> bool:
        """Whether it prints these, and no other figure."""
        code = self.code
        draws = any(code.draws(each) for each in code.bindings.places.keys() & line.nodes)
        others = (read for read in line.reads if read not in uses and read not in self.whole)
        return code.only_shows(line.statement) and not draws and not any(map(code.tables.values, others))

    def _between_step_and_ends(self) -> list[Line]:
        starts = [spot.node for spot in self.spots] or self.steps
        pending = [line for line in map(self.earlier.at, starts) if line]
        shaped = set(pending)
        while pending:
            last = pending.pop()
            uses = (use for use in last.readers if not (use in self.whole and is_counted(self.code, use)))
            # Edits of the table's other columns lie on its way too.
            edited = {name.name for name in last.edits if name in self.whole}
            later = (use for name in last.edits for use in self.code.bindings.uses_since(name) if use.name in edited)
            edits = (use for use in later if (line := self.earlier.at(use)) and use in line.edits)
            following = {line for line in map(self.earlier.at, (*uses, *edits)) if line} - shaped
            shaped |= following
            pending += following
        wanted, needed = {read for end in self.ends for read in end.reads}, []
        for line in reversed(self.earlier.in_order(shaped)):
            if not wanted.isdisjoint(line.readers):
                needed.append(line)
                wanted.update(line.reads)
        return needed

    def _add(self, lines: Iterable[Line]) -> None:
        new = [line for line in lines if line not in self.lines]
        self.lines = self.earlier.in_order([*self.lines, *new])
        for line in new:
            for read in line.reads:
                is_filled = read in line.edits and read not in line.fitted and read not in self.whole
                is_replaced = any(read in each.readers for each in self.replaced)
                if not is_replaced and (is_filled or self.whole.is_drawn_on(read) or self._counts_rows(read)):
                    self.pull(read)

    def _counts_rows(self, read: tree.Name) -> bool:
        """How many copies are made must follow from the rows that are copied."""
        if not self.resamples or self.code.tables.values(read) or self.code.qualified(read):
            return False
        lines = (line for line in self.earlier.writers(read) if isinstance(line.statement, tree.Assign))
        return any(self.whole.rows_within(line.statement) or any(map(self._is_from_rows, line.reads)) for line in lines)

    def _is_from_rows(self, read: tree.Name) -> bool:
        return self.whole.is_drawn_on(read) or self._counts_rows(read)

    def _add_copied_labels(self) -> None:
        """They may be copied in a line of their own, as by `np.tile(labels, 5)`."""
        tables = self.code.tables
        for read in (read for end in self.ends for read in end.reads if read in self.whole and not self.supplier(read)):
            for line in self.earlier.writers(read) if not tables.is_beside(read, self.inputs().values()) else ():
                made = (each for each in tables.values(line.value or line.statement) if not each.keeps_rows)
                sources = {source for copies in made for source in copies.inputs}
                if source := next((name for name in line.reads if sources.intersection(tables.values(name))), None):
                    self.whole.admit(source)
                    self.pull(read)

    def _reads_within_atoms(self) -> bool:
        lines = self.with_ends()
        is_made = any(self.supplier(name) for atom in self._atoms for name in mentions(atom) if name is not atom)
        is_edited = any(line.edits.keys() - line.fitted for line in lines)
        return is_made or is_edited or not set(map(self.code.text, self._atoms)).issuperset(self.inputs())

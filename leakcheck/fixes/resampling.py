"""The lines of a recipe that copy rows. Held-out rows go round them."""

from __future__ import annotations

from collections.abc import Mapping

from leakcheck.fixes.edits import UnsafeError, require
from leakcheck.fixes.lines import Line, stored_by
from leakcheck.fixes.portability import require_any_rows, require_movable
from leakcheck.fixes.recipes import Recipe
from leakcheck.fixes.shapes import argument, mentions
from leakcheck.fixes.statistics import column_of, quoted
from leakcheck.fixes.transformers import indented
from leakcheck.record.derivations import Derivation
from leakcheck.syntax import tree

# Roles that would leave the copies unlike the held-out rows.
_RECODING = ("rowwise", "transform", "fit_transform", "rescale", "encode", "apply", "call", "transpose", "merge")


class Copying:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._code = recipe, recipe.code
        self._origins: dict[tuple[Line, str], tree.Expression] = {}
        self.lines = [line for line in recipe.lines if recipe.resamples and recipe.applies(line) and self._copies(line)]
        if recipe.resamples:
            require(self.lines, "the copies are not made in a line of their own")
            self._require_any_size()

    def origin(self, line: Line, name: str) -> tree.Expression | None:
        """The table that a line's result would be, were no rows copied."""
        return self._origins.get((line, name))

    def before(self, node: tree.Expression, raw: Mapping[str, str]) -> str:
        """Code for an expression's value without the step. `raw` spells the recipe's inputs."""
        changes = {}
        for table in self._recipe.tables_read(Line.of(self._code, node)):
            line, name = self._recipe.supplier(table), self._code.text(table)
            earlier = line and (
                self.origin(line, name) or (line.value if len(line.stores) == 1 and not line.edits else None)
            )
            is_input = name in raw and not (line and line.stores)
            require(
                is_input or (earlier and line and not self._recipe.spots_in(line)),
                "the split is stratified by the step's result",
            )
            changes[table] = raw[name] if is_input or not earlier else self.before(earlier, raw)
        return self._code.text(node, changes)

    def as_fit(self, features: tree.Expression, labels: tree.Expression) -> list[str]:
        """The method by which a pipeline copies the rows that it is fitted on, and no others."""
        code, recipe, inputs = self._code, self._recipe, self._recipe.inputs()
        lines = [line for line in recipe.lines if line in self.lines or not recipe.applies(line)]
        require_movable(recipe)
        require_any_rows(recipe, lines)
        raw = [self.before(each, {text: text for text in inputs}) for each in (features, labels)]
        body = [text for line in lines for text in line.text({}, remarks=True)]
        if sorted(raw) == sorted(inputs) and all(map(str.isidentifier, raw)):
            body, given = [text for line in recipe.lines for text in line.text({})], map(code.text, (features, labels))
            return [f"def fit(self, {', '.join(raw)}):", *indented([*body, f"return super().fit({', '.join(given)})"])]
        table, copies, column = self._one_frame(lines, labels)
        parameters = [code.fresh(name, "a parameter") for name in ("features", "labels")]
        start = [f"{table} = {parameters[0]}.copy()", f"{table}[{column}] = {parameters[1]}"]
        end = f"return super().fit({copies}.drop(columns={column}), {copies}[{column}])"
        require(code.tables.container(features) == "pandas", "the features are no longer a frame")
        return [f"def fit(self, {', '.join(parameters)}):", *indented([*start, *body, end])]

    def _one_frame(self, lines: list[Line], labels: tree.Expression) -> tuple[str, str, str]:
        """The frame whose rows are copied by their labels alone, the name of the copies, and the labels' column."""
        code, inputs = self._code, list(self._recipe.inputs())
        copies, column = column_of(code.bindings.value(labels))
        reason = "the rows are copied by hand, from more than the features and the labels"
        if len(inputs) != 1 or not isinstance(copies, tree.Name) or self._recipe.supplier(copies) is not lines[-1]:
            raise UnsafeError(reason)
        read = (value.name for line in lines for node in line.nodes for value in code.tables.values(node))
        require(set(read) <= {None, column} and inputs[0].isidentifier(), reason)
        return inputs[0], copies.name, quoted(column)

    def _copies(self, line: Line) -> bool:
        code, recipe = self._code, self._recipe
        read = recipe.tables_read(line)
        after = code.tables.after(line.statement)
        made = {name.name: after.get(name.name) for name in (*line.stores, *line.edits) if recipe.is_table(name)}
        lineups = {each.lineup for table in read for each in code.tables.values(table)}
        is_noisy = any(each.role == "noise" for node in line.nodes for each in code.tables.values(node) if node.is_call)
        if not is_noisy and all(table and table.rows and table.lineup in lineups for table in made.values()):
            return False
        require(
            all(name in line.stores for name in line.edits.keys() - line.fitted), "rows are added to a table in place"
        )
        for position, (name, table) in enumerate(made.items()):
            self._origins[line, name] = self._origin(line, position, table)
        return True

    def _origin(self, line: Line, position: int, table: Derivation | None) -> tree.Expression:
        code, recipe = self._code, self._recipe
        if isinstance(line.value, tree.Call) and code.libraries.role(line.value) == "resample":
            given = argument(line.value, position, "y" if position else "X")
            assert given is not None
            return given
        lines = recipe.lines[: recipe.lines.index(line) + 1]
        reached, step = [table for each in lines for table in recipe.tables_read(each)], table
        between: list[Derivation] = []
        while step:
            if source := next(
                (each for each in reached if step in code.tables.values(each) and step is not table), None
            ):
                self._require_alike(table, step, between)
                return source
            between.append(step)
            step = next((each for each in step.inputs if each.rows), next(iter(step.inputs), None))
        raise UnsafeError("which table the copies come from is not known")

    def _require_alike(self, copies: Derivation | None, source: Derivation, between: list[Derivation]) -> None:
        assert copies is not None
        is_alike = (copies.dropped, copies.container) == (source.dropped, source.container) and (
            copies.only == source.only or copies.form != "frame"
        )
        require(is_alike and not any(each.role in _RECODING for each in between), "the copies are also recoded")

    def _require_any_size(self) -> None:
        """Noise and labels for the copies must be sized by the table, since there will be fewer rows."""
        code, recipe = self._code, self._recipe
        own = stored_by(recipe.lines)
        for line in recipe.lines:
            for node in line.nodes:
                values = code.tables.values(node) if isinstance(node, tree.Call) else ()
                if any(each.role in ("noise", "blank") for each in values):
                    is_sized = recipe.whole.within(node) or any(name.name in own for name in mentions(node))
                    require(is_sized, "the number of copies is typed in")

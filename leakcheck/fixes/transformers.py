"""A scikit-learn transformer made of the user's own lines: `fit` has those that learn, `transform` the others."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.helpers import Helper
from leakcheck.fixes.lines import Line, stored_by
from leakcheck.fixes.portability import require_any_rows, require_by_row, require_movable
from leakcheck.fixes.recipes import Recipe
from leakcheck.fixes.shapes import called, mentions
from leakcheck.fixes.spots import Figure, Fitting
from leakcheck.syntax import tree

_MOST_LINES = 12
_ONE_TABLE = "it reads several tables, and a pipeline takes one"


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def methods(table: str, labels: str, fit: list[str], transform: list[str]) -> list[str]:
    fit = [f"def fit(self, {table}, {labels}):", *indented([*fit, "return self"])]
    return [*fit, "", f"def transform(self, {table}):", *indented(transform)]


def define(code: Code, at: tree.Statement, lines: list[str]) -> Edit:
    """With blank lines around it."""
    gap = [""] * (1 if code.bindings.places[at].parent else 2)
    edit = code.before(at, *lines, *gap, above_remarks=True)
    above = code.between(edit._replace(start=0))
    blank = len(above) - len(above.rstrip("\n")) - 1
    return edit._replace(text="\n" * (len(gap) - blank) + edit.text) if above else edit


def define_transformer(code: Code, at: tree.Statement, name: str, body: list[str], edits: list[Edit]) -> None:
    bases = [code.imported("sklearn.base", base, at, edits) for base in ("TransformerMixin", "BaseEstimator")]
    edits.append(define(code, at, [f"class {name}({', '.join(bases)}):", *indented(body)]))


class Transformer:
    def __init__(self, recipe: Recipe, labels: tree.Expression | None, edits: list[Edit]) -> None:
        self._recipe, self._code, self._edits, self._end = recipe, recipe.code, edits, recipe.ends[0]
        self._labels = recipe.code.text(labels) if labels else ""
        self.data = self._one_input()
        """What the pipeline is to be given."""
        self.is_turned = recipe.whole.has_samples_in_columns(self.data)
        self._input = recipe.code.text(self.data)
        self._settings: dict[tree.Expression, str] = {}
        """Code for the names that a helper took as parameters."""
        wanted = {self._labels: "labels", self._input: "features"}
        self._names = {text: text if text.isidentifier() else self._free(name) for text, name in wanted.items()}

    @staticmethod
    def of_helper(recipe: Recipe, helper: Helper, labels: tree.Expression | None, edits: list[Edit]) -> Transformer:
        """The helper's body becomes the class, where its result goes straight to the cross-validation."""
        code, given, result = recipe.code, helper.given(), helper.definition.function.body[-1]
        values = [line.value for line in (*recipe.lines, recipe.ends[0]) if not isinstance(line.value, tree.Name)]
        if values != [helper.call] or not isinstance(result, tree.Return) or not result.value:
            raise UnsafeError(f"the result of `{called(helper.call)}` does not go straight to the split")
        reads = (name for name in mentions(helper.definition) if name.name in given)
        passed = {
            name: given[name.name] for name in reads if code.bindings.reaching(name.name, name) == [helper.definition]
        }
        tables = {name: value for name, value in passed.items() if value and recipe.whole.within(value)}
        inner = Recipe(code, recipe.leak, [result.value], tables)
        while local := next((read for line in inner.lines for read in line.reads if _is_missing(inner, read)), None):
            inner.pull(local)
        own = (name for name, value in tables.items() if labels and code.text(value) == code.text(labels))
        made = Transformer(inner, next(own, None), edits)
        for name, value in passed.items():
            if name not in tables:
                require(isinstance(value, tree.Constant), f"`{called(helper.call)}` is given a setting that may change")
                made._settings[name] = code.text(value or name)
        require(made._input in given, _ONE_TABLE)
        made.data = given[made._input] or made.data
        return made

    def methods(self, at: tree.Statement) -> list[str]:
        """`at` is where the class is to stand."""
        fit, (*body, result) = self.halves(at)
        applying, learning = self._lines()
        running = [line for line in learning if self._runs_in_fit(line, learning)]
        if body and body[-1].partition("=")[0].strip() == result and len(applying[-2].text({})) == 1:
            result = body.pop().partition("=")[2].strip()
        table = self._free("samples") if self.is_turned else self._names[self._input]
        fit, body = [*self._start(table, running), *fit], [*self._start(table, applying), *body, f"return {result}"]
        return methods(table, self._labels_parameter(), fit, body)

    def halves(self, at: tree.Statement) -> tuple[list[str], list[str]]:
        """The lines that learn, and those that apply what was learned, ending in the result."""
        applying, learning = self._lines()
        changes = self._changes(applying)
        fit = [f"{changes[name]} = {self._clone(at)}({name.name})" for name in self._cloned()]
        running = [line for line in learning if self._runs_in_fit(line, learning)]
        for line in learning:
            fit += [*self._learned(line, changes), *(line.text(changes, remarks=True) if line in running else ())]
        return fit, [text for line in applying for text in line.text(changes, remarks=line not in running)]

    def scoring(self, name: str, scores: tree.Expression, sign: str) -> list[str]:
        """A function of the lines that lead to an expression, as `SelectKBest` takes it."""
        self._lines()
        lines = self._leading_to([Line.of(self._code, scores)])
        require(not any(self._recipe.applies(line) or line.fitted for line in lines), "it does more than score")
        changes = self._settings | self._renamed()
        body = [text for line in lines for text in line.text(changes, remarks=True)]
        header = f"def {name}({self._names[self._input]}, {self._labels_parameter()}):"
        return [header, *indented([*body, f"return {sign}{self._code.text(scores, changes)}"])]

    def _all(self) -> list[Line]:
        return [*self._recipe.lines, self._end]

    def _labels_parameter(self) -> str:
        return self._names[self._labels] if self._labels in self._recipe.inputs() else f"{self._free('y')}=None"

    def _free(self, wanted: str) -> str:
        is_taken = any(name.name == wanted for line in self._all() for name in line.names)
        return self._code.fresh(wanted, "a parameter") if is_taken else wanted

    def _start(self, parameter: str, lines: list[Line]) -> list[str]:
        table = self._names[self._input]
        is_edited = any(name.name == table for line in lines for name in line.edits)
        text = parameter + (".T" if self.is_turned else "") + (".copy()" if is_edited else "")
        return [] if text == table else [f"{table} = {text}"]

    def _one_input(self) -> tree.Expression:
        """Take in earlier lines until all that is read comes from one table and the labels."""
        recipe, earlier = self._recipe, self._recipe.earlier
        while True:
            inputs = recipe.inputs()
            if len(inputs) > 1 and (labels := inputs.pop(self._labels, None)):
                require(recipe.code.means_the_same(labels, recipe.until), "the labels change after the step")
            if len(inputs) == 1:
                return inputs.popitem()[1]
            names = (each for each in inputs.values() if isinstance(each, tree.Name))
            made = {earlier.order[lines[0]]: name for name in names if (lines := earlier.writers(name))}
            count = len(recipe.lines)
            if made:
                recipe.pull(made[max(made)])
            require(count < len(recipe.lines) <= _MOST_LINES, _ONE_TABLE)

    def _lines(self) -> tuple[list[Line], list[Line]]:
        """Those of `transform`, and those that `fit` learns from."""
        recipe, code = self._recipe, self._code
        lines = self._all()
        require(len(recipe.lines) <= _MOST_LINES, "too many lines lie between the step and the split")
        require(all(name.name != "self" for line in lines for name in line.names), "its lines read another `self`")
        applying = [*self._leading_to([self._end], only_tables=True), self._end]
        steps = [line for line in lines if not recipe.applies(line) or recipe.spots_in(line)]
        require_movable(recipe)
        require_any_rows(recipe, [line for line in steps if not recipe.applies(line)])
        for line in applying:
            is_blind = self._labels not in map(code.text, recipe.tables_applied_to(line))
            require(is_blind, "the labels of held-out rows would be needed to prepare them")
            # A new frame has a new index, which nothing later may be aligned with.
            is_last = line in applying[-2:] and not any(each.edits for each in applying[-2:])
            require_by_row(recipe, line, ("frame",) if is_last else ())
        needed = {*steps, *self._leading_to(steps)}
        return applying, [line for line in lines if line in needed]

    def _leading_to(self, ends: list[Line], only_tables: bool = False) -> list[Line]:
        recipe, found = self._recipe, []
        reads = {read for end in ends for read in end.reads}
        for line in reversed(recipe.lines):
            if not reads.isdisjoint(line.readers) and (recipe.applies(line) or not only_tables):
                found.append(line)
                reads.update(line.reads)
        return found[::-1]

    def _runs_in_fit(self, line: Line, learning: list[Line]) -> bool:
        return not self._recipe.applies(line) or any(read in line.readers for each in learning for read in each.reads)

    def _renamed(self) -> dict[tree.Expression, str]:
        return {node: text for line in self._all() for node, text in self._recipe.renamed(line, self._names).items()}

    def _changes(self, applying: list[Line]) -> dict[tree.Expression, str]:
        """What `transform` needs of `fit` is kept on the object."""
        recipe = self._recipe
        reads = [read for line in applying for read in line.reads if not recipe.is_only_learned_from(read)]
        kept = {read.name for read in reads if recipe.supplier(read) not in (None, *applying)}
        kept |= {name.name for name in self._cloned()}
        for read in (each for each in reads if each.name in kept):
            stores = [line for line in recipe.lines if any(name.name == read.name for name in line.stores)]
            require(not stores or read in stores[-1].readers, f"`{read.name}` has two meanings")
        names = (name for line in self._all() for name in line.names if name.name in kept)
        return self._settings | {name: f"self.{name.name.strip('_')}_" for name in names} | self._renamed()

    def _cloned(self) -> list[tree.Name]:
        """The objects that are made elsewhere, and fitted here."""
        made = stored_by(self._all())
        return list({name.name: name for line in self._all() for name in line.fitted if name.name not in made}.values())

    def _clone(self, at: tree.Statement) -> str:
        require(all(called(each) != "fit_on_texts" for each in self._recipe.steps), "its object cannot be cloned")
        return self._code.imported("sklearn.base", "clone", at, self._edits)

    def _learned(self, line: Line, changes: dict[tree.Expression, str]) -> list[str]:
        """The learning half of each spot in a line that also applies it. The other half goes into `changes`."""
        code, found = self._code, []
        before: Mapping[tree.Expression, str] = dict(changes)

        def written(node: tree.Expression) -> str:
            return code.text(node, before)

        for spot in self._recipe.spots_in(line) if self._recipe.applies(line) else ():
            if isinstance(spot, Figure):
                name = f"self.{code.fresh(spot.name, code.text(spot.node))}_"
                changes[spot.node] = spot.applied(name, written)
                found.append(f"{name} = {spot.learned(written)}")
            elif isinstance(spot, Fitting) and not spot.crosses:
                made = spot.maker(self._edits)
                owner = next((changes[each] for each in line.fitted if each.name == made and each in changes), None)
                name = owner or f"self.{code.fresh(spot.name, spot.node)}_"
                found.append(f"{name}.{spot.fit(written)}" if owner else f"{name} = {made}.{spot.fit(written)}")
                changes[spot.node] = f"{name}.{spot.transform(written)}"
            else:
                raise UnsafeError("the step needs the whole training table, which a transformer does not keep")
        return list(dict.fromkeys(found))


def _is_missing(recipe: Recipe, read: tree.Name) -> bool:
    """Whether a helper's line reads what another of its lines made, which is not yet in the recipe."""
    return any(line not in recipe.lines for line in recipe.earlier.writers(read))

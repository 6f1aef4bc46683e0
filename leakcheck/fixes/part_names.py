"""Names for the training part and the test part of each table in a recipe that moves after a split."""

from __future__ import annotations

from leakcheck.fixes.lines import Line
from leakcheck.fixes.recipes import Recipe
from leakcheck.fixes.resampling import Copying
from leakcheck.fixes.undivided import is_header
from leakcheck.syntax import tree

Parts = tuple[str, str]


def part_names(recipe: Recipe, copying: Copying, parts: dict[tree.Expression, Parts]) -> dict[str, Parts]:
    """By each table's code. One that only leads to an argument of the split borrows that argument's names."""
    code, inputs = recipe.code, recipe.inputs()
    ends = {end.parts[0]: end for end in recipe.reached() if end.value in parts}
    names = {
        text: parts[given]
        for given in parts.keys() - ends.keys()
        if (text := code.text(given)) in inputs and code.means_the_same(inputs[text], recipe.until)
    }
    chains = {given: _chain(recipe, copying, end) for given, end in ends.items()}
    links = [name for chain in chains.values() for name in set(chain)]
    can_borrow = len(set(links) - names.keys()) == len(links) and all(
        _is_linear(recipe, each) for each in chains.values()
    )
    for given, chain in chains.items():
        names |= dict.fromkeys(
            chain if can_borrow else [given.name] if isinstance(given, tree.Name) else [], parts[given]
        )
    for line in (*recipe.lines, *ends.values()):
        for text in map(code.text, (*recipe.tables_read(line), *filter(recipe.is_table, line.stores))):
            stem = text if text.isidentifier() else "rows"
            names[text] = names.get(text) or (code.fresh(f"{stem}_train", text), code.fresh(f"{stem}_test", text))
    return names


def _chain(recipe: Recipe, copying: Copying, line: Line) -> list[str]:
    """The tables that a line's is made from, one from the other, back to an input."""
    found, table = [], _subject(recipe, line)
    while table:
        found.append(name := recipe.code.text(table))
        earlier = recipe.supplier(table)
        if not earlier or earlier is line:
            break
        line = earlier
        edited = next((each for each in line.edits if each.name == name), None)
        table = copying.origin(line, name) or edited or _subject(recipe, line)
    return found


def _subject(recipe: Recipe, line: Line) -> tree.Expression | None:
    return next((each for each in recipe.tables_applied_to(line) if not is_header(recipe.code, each)), None)


def _is_linear(recipe: Recipe, chain: list[str]) -> bool:
    """Whether no table of a chain is read once the next has been made."""
    current = chain[-1] if chain else ""
    for line in recipe.with_ends():
        if any(text in chain and text != current for text in map(recipe.code.text, recipe.tables_read(line))):
            return False
        current = next((name.name for name in line.stores if name.name in chain), current)
    return True

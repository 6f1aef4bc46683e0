"""What the loops around a score make of its many values."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from leakcheck.record.events import Fit, Score
from leakcheck.record.places import Loop, Site
from leakcheck.syntax import Module, tree, walk

Repetition = Literal["folds", "candidates", "other"]


class Level(NamedTuple):
    """A loop that gives one figure each time it is run through."""

    kind: Literal["batches", "best epoch", "last epoch"]
    start: Site | None
    """What is evaluated whenever the loop begins; None if it begins only once."""


class _Written(NamedTuple):
    start: Site | None
    adds_up: bool
    """The statement within it that leads to the score adds to a total."""


def loops_around(site: Site, score: Score, fit: Fit) -> tuple[list[Level], Repetition]:
    """The levels, innermost first, and what the values that they leave stand for."""
    within = sum(len(node.clauses) for node in walk([site.node]) if isinstance(node, tree.Comprehension))
    loops = list(score.at.loops[: max(0, len(score.at.loops) - within)])
    levels: list[Level] = []
    for written in _written_loops(site):
        if not loops or (not written.start and len(loops) > 1):
            break
        if loops[-1] not in fit.at.loops and (loops[-1].over != "other" or written.adds_up):
            levels.append(Level("batches", written.start))
        elif _is_over_epochs(loops[-1], fit):
            is_chosen = score.search and (score.search.kind == "epoch" or len(loops) == 1)
            levels.append(Level("best epoch" if is_chosen else "last epoch", written.start))
        else:
            break
        loops.pop()
    if any(loop.over != "other" for loop in loops):
        return levels, "folds"
    is_candidate = score.search and not (score.search.by_library and score.search.at.site.node is site.node)
    return levels, "candidates" if is_candidate else "other"


def _is_over_epochs(loop: Loop, fit: Fit) -> bool:
    return loop.over == "other" and loop in fit.at.loops and fit.model.is_network and fit.model.born < loop.began


def _written_loops(site: Site) -> Iterator[_Written]:
    """Innermost first, through the calls that lead here."""
    adds_up = False
    for place in (site, *reversed(site.calls())):
        adds_up |= _adds_up(place.module, place.module.statement_of(place.node))
        for node in around(place.module, place.node):
            if isinstance(node, tree.Comprehension):
                starts: list[tree.Node | None] = [clause.iterable for clause in reversed(node.clauses)]
            else:
                starts = [node.iterable] if isinstance(node, tree.For) else [None] * isinstance(node, tree.While)
            for start in starts:
                yield _Written(place._replace(node=start) if start else None, adds_up)
                adds_up = False


def _adds_up(module: Module, statement: tree.Statement) -> bool:
    if isinstance(statement, tree.Assign) and isinstance(value := statement.value, tree.Binary):
        return module.text(statement.targets[0]) in (module.text(value.left), module.text(value.right))
    return isinstance(statement, tree.AugmentedAssign)


def around(module: Module, node: tree.Node) -> list[tree.Node]:
    """The loops, branches and functions that hold a node, innermost first."""
    kinds = tree.For | tree.While | tree.Comprehension | tree.If | tree.Try | tree.Function
    found: list[tree.Node] = [each for each in walk(module.body) if isinstance(each, kinds) and node in walk([each])]
    return found[::-1]

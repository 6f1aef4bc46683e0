"""Simulated features are often made from the labels, as in `X = noise + y[:, None]`.

Labels that were permuted before that would get their signal back, and it would pass for a leak.
"""

from leakcheck.harness.measure.program import Program
from leakcheck.harness.measure.sites import callee
from leakcheck.harness.measure.tracing import Entry, statements_after
from leakcheck.syntax import tree, walk

_DRAWS = ("normal", "multivariate_normal", "binomial", "poisson", "uniform", "gauss", "where")


def after_simulation(program: Program, trail: list[Entry]) -> list[Entry]:
    """The trail, earliest first, without the places from which the labels go on to shape the features."""
    record = program.evaluations.record
    sites = [event.at.site for event in (*record.steps, *record.fits, *record.scores)]
    learning = {each.node for site in sites for each in (site, *site.calls())}
    for at in reversed(range(len(trail))):
        if (later := _later_place(trail[at], learning)) is not None:
            return [*later, *trail[at + 1 :]]
    return trail


def _later_place(entry: Entry, learning: set[tree.Node]) -> list[Entry] | None:
    """The variable's first use after it last shaped other data; None if it shapes none."""
    found: list[Entry] | None = None
    for statement in statements_after(entry) if entry.variable and not entry.keys else ():
        if not (uses := _uses(statement, entry.variable)):
            continue
        learns = not learning.isdisjoint(walk([statement]))
        if not learns and _shapes_other_data(statement, entry.variable):
            found = []
        elif found == [] and isinstance(statement, tree.Assign | tree.Evaluate | tree.Return | tree.For):
            found = [Entry(entry.module, uses[0], in_place=True)]
        if learns:
            break
    return found


def _uses(node: tree.Node, variable: str | None) -> list[tree.Node]:
    """Those that read it. Of a loop, only the header counts: its body's statements come in their turn."""
    roots: list[tree.Node] = [node]
    if isinstance(node, tree.Assign):
        roots = [node.value, *(each for each in node.targets if isinstance(each, tree.Subscript))]
    elif isinstance(node, tree.For):
        roots = [node.iterable]
    elif isinstance(node, tree.Statement) and not isinstance(node, tree.AugmentedAssign | tree.Evaluate | tree.Return):
        roots = []
    return [each for each in walk(roots) if isinstance(each, tree.Name) and each.name == variable]


def _shapes_other_data(statement: tree.Statement, variable: str | None) -> bool:
    if isinstance(statement, tree.AugmentedAssign):
        return True
    if not isinstance(statement, tree.Assign):
        return False
    computed = [node for node in walk([statement.value]) if isinstance(node, tree.Binary) or callee(node) in _DRAWS]
    filled = [node.index for node in statement.targets if isinstance(node, tree.Subscript)]
    is_relabelled = any(isinstance(node, tree.Name) and node.name == variable for node in statement.targets)
    return not is_relabelled and any(_uses(node, variable) for node in (*computed, *filled))

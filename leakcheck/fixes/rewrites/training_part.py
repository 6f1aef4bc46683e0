"""A step stays where it is, and learns from only the rows that the split keeps for training.

Every table keeps its name, rows and type, so this suits a step whose result has many uses.
"""

from __future__ import annotations

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, OtherSplitError, require
from leakcheck.fixes.helpers import Helper, helper_of, own_steps
from leakcheck.fixes.in_place import InPlace
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.learners import learner
from leakcheck.fixes.lines import Line, Lines
from leakcheck.fixes.recipes import Recipe
from leakcheck.fixes.shapes import assigned_name, mentions, receiver, root
from leakcheck.fixes.spots import Fitting, spots_of
from leakcheck.fixes.statistics import column_of
from leakcheck.fixes.training_rows import MOVED, is_training, training_pick, training_rows
from leakcheck.fixes.undivided import Undivided
from leakcheck.record.rows import contains
from leakcheck.syntax import tree


def rewrite(code: Code, leak: Leak) -> list[Edit]:
    cuts = [each.cut for each in leak.evaluations if each.cut and not each.cut.is_inner]
    folds = [cut for cut in cuts if cut.kind == "folds" and cut.loop not in leak.steps[0].at.loops]
    # An object can still join a pipeline afterwards. A statistic has to do that first.
    if folds and (folds == cuts or leak.key.code == "LC104"):
        raise OtherSplitError("each fold needs its own")
    splits = [cut.at.site.node for cut in cuts if cut.at.site.module is code.module and cut.kind == "split"]
    if splits and (handed := _handed_to_learn_from(code, leak)):
        return _hand_training_rows(code, leak, handed)
    steps = own_steps(code, leak, splits[0]) if splits else leak.nodes
    whole = Undivided(code, leak, (table for split in splits for table in getattr(split, "arguments", ())))
    helper = helper_of(code, leak, whole, steps)
    spots = spots_of(code, leak, whole, leak.nodes if helper else steps)
    statements = {code.bindings.statement(spot.node) for spot in spots}
    require(len(statements) == 1, "the function that takes the step is called in several places")
    earlier = _parts_taken_earlier(code, whole, [source for spot in spots for source in spot.sources])
    _require_whole_filter(code, leak, whole, {*statements, *(line.statement for line in earlier)})
    edits: list[Edit] = []
    learning = InPlace(code, whole, spots, earlier, edits)
    if helper:
        pick = training_pick(code, leak, learning.tables, helper.call, edits)
        edits.append(code.prepend(helper.call.arguments[0], learning.take_in_helper(helper, pick)))
    else:
        first = earlier[0].statement if earlier else statements.pop()
        learning.take(*training_rows(code, leak, learning.tables, first, edits, learning.columns()))
    learning.write(earlier)
    if any(isinstance(spot, Fitting) and spot.suffix for spot in spots):
        recipe = Recipe(code, leak, [spots[0].node], [])
        edits += recipe.removal(recipe.dead(recipe.replaced))
    return edits


def _require_whole_filter(code: Code, leak: Leak, whole: Undivided, rewritten: set[tree.Statement]) -> None:
    """A filter of several steps has one finding. Were only that step mended, the others might go unreported."""
    steps = {step for mark in leak.origins() for step in mark.chooses if step.kind == "statistic"}
    for site in (step.at.site for step in steps if not any(contains(e.fit.rows, step.rows) for e in leak.evaluations)):
        if site.module is code.module and whole.rows_within(site.node):
            is_rewritten = not rewritten.isdisjoint(code.bindings.enclosing(site.node))
            require(is_rewritten or site.calls(), "other lines of the same filter learn from every row")


def unstacked(code: Code, leak: Leak) -> list[Edit]:
    """A fit that is given the parts stacked is given the training part."""
    step = learner(code, leak.nodes[0])
    stack, at = code.bindings.value(step.data), code.bindings.statement(step.call)
    parts = _stacked(code, stack)
    ours = [part for part in parts if any(is_training(leak, each) for each in code.tables.values(part))]
    if step.transforms or step.target or len(leak.nodes) > 1 or len(parts) < 2 or len(ours) != 1:
        raise OtherSplitError("the step is not fitted on the parts stacked")
    spots_of(code, leak, Undivided(code, leak), leak.nodes)  # What refuses a step does so here too.
    made = code.bindings.statement(stack)
    is_left = not isinstance(step.data, tree.Name) or code.tables.is_intact(step.data, made)
    require(is_left and code.means_the_same(ours[0], at), "the tables change between the step's lines")
    is_dead = (name := assigned_name(made)) and made is not at and code.bindings.uses(name, made) == [step.data]
    return [code.replace(step.data, code.text(ours[0])), *([code.remove(made, with_comment=True)] if is_dead else [])]


def _stacked(code: Code, node: tree.Expression) -> list[tree.Expression]:
    """The tables or the lists that it puts one below the other."""
    match node:
        case tree.Binary(operator="+", left=left, right=right) if not code.tables.container(node):
            return [*_stacked(code, left), *_stacked(code, right)]
        case tree.Call(arguments=[tree.Display(items=parts)]) if code.libraries.role(node) == "concatenate":
            return parts
    return [node]


def _handed_to_learn_from(code: Code, leak: Leak) -> list[tree.Expression | None]:
    """What each call gives for the step's table, if that is a parameter which only gives figures to fill gaps with."""
    bindings, libraries, table = code.bindings, code.libraries, root(leak.nodes[0])
    definition = bindings.scope(leak.nodes[0])
    if not table or not isinstance(definition, tree.FunctionDef) or not code.callers(table):
        return []
    averages = (call for call in code.calls if libraries.option(call, "averages") and not call.arguments)
    fills = {column_of(receiver(call))[0] for call in averages if libraries.option(bindings.parents[call], "fills")}
    if bindings.reaching(table.name, table) != [definition] or not fills >= {*bindings.uses(table.name, definition)}:
        return []
    calls = (bindings.parents[use] for use in bindings.uses(definition.function.name, definition))
    return [Helper(definition, call).given()[table.name] for call in calls if isinstance(call, tree.Call)]


def _hand_training_rows(code: Code, leak: Leak, handed: list[tree.Expression | None]) -> list[Edit]:
    tables = sorted((each for each in handed if isinstance(each, tree.Name)), key=code.bindings.number)
    is_one = all(code.tables.is_beside(e, tables[:1]) and code.bindings.precedes(tables[0], e) for e in tables[1:])
    require(len(tables) == len(handed) and is_one, "it runs on several tables")
    given, read = ([v for e in each for v in code.tables.values(e)] for each in (tables, mentions(leak.nodes[0])))
    require(read == given, "the function edits the table that it learns from")
    edits: list[Edit] = []
    pick = training_pick(code, leak, [tables[0]], code.bindings.statement(tables[0]), edits)
    require(not pick.by_label, MOVED)
    return [*edits, *(code.replace(each, pick.of(code, each)) for each in tables)]


def _parts_taken_earlier(code: Code, whole: Undivided, sources: list[tree.Expression]) -> list[Line]:
    """The lines, such as `cases = table[sick]`, that take the rows or the figures which the step reads."""
    own = [name for source in sources for name in mentions(source)]
    if not (pending := [name for name in own if not code.bindings.binder(name) and whole.is_drawn_on(name)]):
        return []
    earlier = Lines(code, code.bindings.statement(sources[0]))
    found: set[Line] = set()
    while pending:
        lines = set(earlier.writers(pending.pop())) - found
        found |= lines
        pending += [read for line in lines for read in line.reads if whole.is_drawn_on(read)]
    own += [name for line in found for name in line.names]
    for use in (use for line in earlier.in_order(found) for use in line.readers if use not in own):
        statement = code.bindings.statement(use)
        made = code.tables.values(getattr(statement, "value", use))
        is_figure = not any(each.rows and not each.rows.is_kind("groups") and each.form != "index" for each in made)
        require(is_figure or code.only_shows(statement), f"`{use.name}` has other uses")
    return earlier.in_order(found)

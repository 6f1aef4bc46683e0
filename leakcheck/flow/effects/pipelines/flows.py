"""Classes whose steps name their successors and keep their results as attributes, as in Metaflow."""

from __future__ import annotations

from functools import partial

from leakcheck.flow.domain.copies import copied
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import Class, Closure, Instance, Partial
from leakcheck.flow.domain.values import INERT, Arguments, Const, Items, Library, Value
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.pipelines import graph
from leakcheck.flow.effects.pipelines.graph import Ports, Stage, Store
from leakcheck.flow.language import iteration, scoring
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.syntax import tree, walk


@effect("step", "Decorates a method that is a stage of its class.", "function:0", "transition")
def _step(call: Invocation) -> Value:
    step, run, transition = call.given("function"), call.run, str(call.constant("transition"))
    if type(step) is not Closure:
        return step or INERT
    steps = run.remember(("steps", run.scope), dict[str, tuple[Stage, tree.Call | None]])
    calls = (node for node in walk(step.function.body) if type(node) is tree.Call)
    onwards = next((c for c in calls if type(c.function) is tree.Attribute and c.function.name == transition), None)
    store = run.remember(("flow", run.scope), lambda: Store(run, f"flow{run.now().serial}"))
    inputs: Ports = {}
    work = partial(_take_step, run, step, transition, onwards)
    steps[step.function.name] = graph.declare(run, Stage(store, work, inputs, {None: step.function.name})), onwards
    for name, (stage, _) in steps.items():
        stage.inputs.update({other: other for other, (_, each) in steps.items() if name in _successors(each)})
        stage.inputs.pop(name, None)
    return step


def _successors(onwards: tree.Call | None) -> set[str]:
    return {node.name for node in walk(onwards.arguments) if type(node) is tree.Attribute} if onwards else set()


def _take_step(run: Interpreter, step: Closure, transition: str, onwards: tree.Call | None, given: Arguments) -> Value:
    if step.owner is None:
        return INERT
    step.owner.instantiated = True
    earlier = {name: each for name, each in given.keywords.items() if type(each) is Instance}
    flow = Instance(step.owner, run.serial, Arguments.of())
    for name in dict.fromkeys(name for each in earlier.values() for name in each.attributes):
        versions = [each.attributes[name] for each in earlier.values() if name in each.attributes]
        flow.attributes[name] = copied(join(versions) if len(step.function.parameters) == 1 else versions[0])
    flow.attributes[transition] = INERT
    run.call(step, Arguments.of(flow, _branches(run, earlier) if len(step.function.parameters) > 1 else None))
    _fan_out(run, flow, onwards)
    artifacts = [*flow.attributes.values()]
    run.show(artifacts)
    if onwards is None:
        scoring.hand_over(run, artifacts)
    return flow


def _branches(run: Interpreter, earlier: dict[str, Instance]) -> Value:
    """What a join is given: the branches by name, which can also be gone through."""
    listed = Items([*earlier.values()], exact=len(earlier) > 1)
    methods: dict[str, Value] = {"__iter__": Partial(Library("builtins.list"), Arguments.of(listed))}
    branches = Instance(Class("inputs", [], methods, [*earlier]), run.serial, Arguments.of())
    branches.attributes.update(earlier)
    return branches if len(earlier) > 1 else listed


def _fan_out(run: Interpreter, flow: Instance, onwards: tree.Call | None) -> None:
    """The next step runs for each item of the attribute that `foreach` names."""
    name = dict(onwards.keywords).get("foreach") if onwards else None
    if type(name) is tree.Constant and (items := flow.attributes.get(str(name.value))):
        flow.attributes["input"] = join(iteration.elements(run, items).items or [INERT])


@effect("parameter", "Declares a setting that a run may override.", "default")
def _parameter(call: Invocation) -> Value:
    default = call.given("default")
    return default.widened() if type(default) is Const else default or call.run.unknown("dynamic", "a parameter")

"""Decorated functions that a pipeline calls as Python would, and those that it calls by their names."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial, reduce

from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.objects import Class, Closure, Partial
from leakcheck.flow.domain.values import (
    INERT,
    NONE,
    Arguments,
    Const,
    Handle,
    Items,
    Library,
    Mapping,
    Value,
    flattened,
    text_of,
)
from leakcheck.flow.effects import handoffs
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.pipelines import graph
from leakcheck.flow.effects.pipelines.graph import Ports, Stage, Store
from leakcheck.flow.effects.stores import artifact
from leakcheck.flow.language import hints, iteration
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.provenance import NO_MARKS

_RESULT = "return_value"
_PULL = re.compile(r"\{\{\s*\w+\.xcom_pull\((.*)\)\s*\}\}")
_PULLED = re.compile(r"""(?:(\w+)\s*=\s*)?['"]([^'"]*)['"]""")
_ASSET = "context resources"
_FILE_ENDINGS = ("_path", "_file")


def _closure_of(function: Value | None) -> Closure | None:
    function = function.function if type(function) is Partial else function
    return function if type(function) is Closure else None


@effect(
    "task", "Decorates a function of a pipeline.", "function:0:func name", "context artifacts injected wires resources"
)
@effect("asset", "Decorates a function that is given others' results.", "function:0 name ins deps outs", _ASSET)
def _task(call: Invocation, function: Value | None = None) -> Value:
    """Without a function, it makes the decorator."""
    function = function or call.given("function")
    if not isinstance(function, Closure | Partial | Class):
        return Handle(call, "task")
    closure = _closure_of(function)
    if closure and call.flag("wires"):
        call.run.remember("pipelines", set[Closure]).add(closure)
    name = call.given("name") or Const(closure.function.name if closure else "")
    task = Handle(call, "task", function=function, name=name)
    if closure and call.entry.role == "asset":
        _declare_asset(call, task, closure)
    return task


@effect("run_task", "Calls a decorated function.", "", "future maps binds", ("task",))
def _run_task(call: Invocation) -> Value:
    run, task, arguments = call.run, call.handle(), _resolved(call.arguments)
    if "function" not in task.state:
        return _task(task.made, next(iter(arguments.positional), None))
    if call.flag("binds") or (task.made.flag("injected") and _only_configures(run, arguments)):
        return Handle(task.made, "task", **task.state | {"function": _bound(task.state["function"], arguments)})
    if call.flag("maps"):
        with run.loop() as loop:
            each = _mapped(arguments, lambda v: iteration.iterate(run, v, loop)[0] if v.children() else v)
            return Items([_perform(task, each)], exact=False)
    if task.made.flag("artifacts"):
        return _perform_component(task, arguments)
    result = _perform(task, arguments)
    return Handle(call, "outcome", output=result) if call.flag("future") else result


def _mapped(arguments: Arguments, change: Callable[[Value], Value]) -> Arguments:
    keywords = {name: change(value) for name, value in arguments.keywords.items()}
    return Arguments([change(value) for value in arguments.positional], keywords, arguments.spread)


def _resolved(arguments: Arguments) -> Arguments:
    return _mapped(arguments, lambda v: v.state["output"] if type(v) is Handle and v.role == "outcome" else v)


def _only_configures(run: Interpreter, arguments: Arguments) -> bool:
    """Outside a pipeline's own function, a call without data makes the step that a pipeline will be handed."""
    pipelines = run.remember("pipelines", set[Closure])
    has_data = any(isinstance(value, Data) for value in arguments.values())
    return not has_data and not any(frame.closure in pipelines for frame in run.frames)


def _bound(function: Value, arguments: Arguments) -> Value:
    return Partial(function, arguments) if arguments.values() else function


def _perform(task: Handle, arguments: Arguments) -> Value:
    run, function = task.made.run, task.state["function"]
    closure = _closure_of(function)
    if type(function) is Partial and task.made.flag("injected"):
        arguments, function = _around(function, arguments), function.function
    run.remember("running task", list[Handle])[:] = [task]
    if closure:
        arguments = _with_resources(task, closure, _with_context(task, closure, arguments))
    result = run.call(function, arguments)
    if closure and closure.function.is_generator and type(result) is Items:
        results = [item for item in result.items if item is not INERT]
        result = results[0] if len(results) == 1 else Items(results, "tuple", result.exact)
    run.show([result])  # A pipeline keeps what its steps return.
    if task.made.constant("context"):
        _store(task).write(f"{text_of(task.state['name'])}/{_RESULT}", result)
    return result


def _resources(task: Handle, closure: Closure) -> dict[str, Class]:
    """The parameters that the framework fills with an object of the class that they are annotated with."""
    bases, found = task.made.words("resources"), {}
    for parameter in closure.function.parameters if bases else ():
        of = next(hints.meanings(task.made.run, closure.scope, parameter.annotation), None)
        if type(of) is Class and any(type(b) is Library and b.name.split(".")[-1] in bases for b in of.foreign_bases):
            found[parameter.name] = of
    return found


def _with_resources(task: Handle, closure: Closure, arguments: Arguments) -> Arguments:
    resources = _resources(task, closure)
    if not resources or len(arguments.values()) >= len(closure.function.parameters):
        return arguments
    made = {name: task.made.run.call(of, Arguments([], {}, NO_MARKS)) for name, of in resources.items()}
    return _around(Partial(closure, Arguments([], made | arguments.keywords)), arguments)


def _around(step: Partial, arguments: Arguments) -> Arguments:
    """A step's settings are given by keyword, or fill the parameters that its inputs leave."""
    settings = step.arguments
    names = [each.name for each in step.function.function.parameters] if type(step.function) is Closure else []
    free = [name for name in names if name not in settings.keywords and name not in arguments.keywords]
    placed = dict(zip(free, [*arguments.positional, *settings.positional], strict=False))
    return Arguments([], placed | settings.keywords | arguments.keywords)


def _with_context(task: Handle, closure: Closure, arguments: Arguments) -> Arguments:
    """The framework fills the parameters that ask for its context."""
    names, parameters = task.made.words("context"), closure.function.parameters
    context = Handle(task.made, "context", name=task.state["name"])
    if parameters and parameters[0].name in names and len(arguments.values()) < len(parameters):
        arguments = arguments if parameters[0].name in arguments.keywords else arguments.after(context)
    later = parameters[len(arguments.positional) :]
    wanted = [name for name in names if any(each.name == name or each.kind == "**" for each in later)]
    return arguments._replace(keywords=dict.fromkeys(wanted, context) | arguments.keywords)


def _perform_component(task: Handle, arguments: Arguments) -> Value:
    """Each parameter that the pipeline does not give is a file to write."""
    run, closure = task.made.run, _closure_of(task.state["function"])
    given, outputs = dict(arguments.keywords), Mapping()
    folder = f"{task.made.entry.library}{handoffs.STORE}{run.now().serial}"
    for parameter in closure.function.parameters[len(arguments.positional) :] if closure else ():
        name = parameter.name
        short = name.rpartition("_")[0] if name.endswith(_FILE_ENDINGS) else name
        if name not in given and short in given:
            given[name] = given.pop(short)
        elif name not in given and not parameter.default and parameter.kind in ("positional", "keyword"):
            given[name] = outputs.entries[name] = outputs.entries[short] = artifact(task.made, f"{folder}/{name}")
    result = _perform(task, arguments._replace(keywords=given))
    files = set(outputs.entries.values())
    outputs.entries |= {"Output": result, **getattr(result, "attributes", {})}
    return Handle(task.made, "outcome", output=files.pop() if len(files) == 1 else result, outputs=outputs)


@effect("result", "What a task gave, or the function that it decorates.", "", "gives_files", ("outcome", "task"))
def _result(call: Invocation) -> Value:
    if call.flag("gives_files"):  # A copy, since an output stays the same data when it is given another place.
        files = call.handle().state.get("outputs")
        return Mapping(dict(files.entries)) if type(files) is Mapping else INERT
    return call.handle().state.get("function" if call.handle().role == "task" else "output", INERT)


def _store(task: Handle) -> Store:
    return Store(task.made.run, task.made.entry.library)


def _names(value: Value | None) -> list[str]:
    leaves = flattened(value) if value else []
    return list(filter(None, (text_of(each.state.get("name") if type(each) is Handle else each) for each in leaves)))


def _declare_asset(call: Invocation, task: Handle, closure: Closure) -> None:
    ins, outs = call.given("ins"), call.given("outs")
    renamed = {key: _names(each) for key, each in ins.entries.items()} if type(ins) is Mapping else {}
    inputs: Ports = {
        each.name: (renamed.get(each.name) or [each.name])[-1]
        for each in closure.function.parameters
        if each.name != call.constant("context") and each.kind in ("positional", "keyword")
        if each.name not in _resources(task, closure)
    }
    names = [*map(str, outs.entries)] if type(outs) is Mapping else _names(outs) or _names(task)
    outputs: Ports = dict(enumerate(names)) if len(names) > 1 else dict(zip([None], names, strict=False))
    stage = graph.declare(call.run, Stage(_store(task), partial(_perform, task), inputs, outputs))
    stage.after = _names(call.given("deps"))


@effect(
    "operator",
    "Makes a stage that calls a function.",
    "function:python_callable name:task_id positional:op_args keywords:op_kwargs",
    "context",
)
def _operator(call: Invocation) -> Value:
    function, name = call.given("function") or INERT, call.given("name") or Const(str(call.run.now().serial))
    positional, keywords = call.given("positional"), call.given("keywords")
    named = {str(key): each for key, each in keywords.entries.items()} if type(keywords) is Mapping else {}
    arguments = Arguments(list(positional.items) if type(positional) is Items else [], named)
    task = Handle(call, "task", function=function, name=name)
    stage = Stage(_store(task), lambda _: _perform(task, _mapped(arguments, partial(_result_of, task))), {}, {})
    stage.outputs[None] = handoffs.path_of(call.run, name)
    graph.chain(Items(arguments.values()), stage)
    return Handle(call, "operator", stage=graph.declare(call.run, stage))


def _result_of(task: Handle, value: Value) -> Value:
    """A stage that is given as an argument stands for what it returned, and so does a template that pulls it."""
    if pull := _PULL.fullmatch(text_of(value) or ""):
        named = {name or "task_ids": text for name, text in _PULLED.findall(pull[1])}
        return _store(task).read(f"{named.get('task_ids')}/{named.get('key', _RESULT)}") or Rowless()
    stages = graph.stages_in(value) if type(value) is Handle else []
    return next(filter(None, (stage.store.read(stage.outputs[None]) for stage in stages)), value)


@effect("order", "Makes stages run one after another.", "", "backwards")
def _order(call: Invocation) -> Value:
    stages = [call.receiver or INERT, *call.arguments.positional]
    return reduce(graph.chain, stages[::-1] if call.flag("backwards") else stages)


@effect("current_context", "The context of the task that is running.", "", "context")
def _current_context(call: Invocation) -> Value:
    tasks = call.run.remember("running task", list[Handle])
    context = Handle(call, "context", name=tasks[0].state["name"] if tasks else NONE)
    return Mapping(dict.fromkeys(call.words("context"), context), exact=False)


@effect("push", "Leaves a value for later tasks.", "key:0:key data:1:value", "", ("context",))
def _push(call: Invocation) -> Value:
    value, task = call.given("data") or NONE, text_of(call.handle().state["name"])
    _store(call.handle()).write(f"{task}/{handoffs.path_of(call.run, call.given('key'))}", value)
    call.run.show([value])
    return NONE


@effect("pull", "Takes what an earlier task left.", "task:0:task_ids key:2:key", "", ("context",))
def _pull(call: Invocation) -> Value:
    run, store, tasks = call.run, _store(call.handle()), call.given("task")
    key = handoffs.path_of(run, call.given("key") or Const(_RESULT))

    def left_by(task: Value | None) -> Value:
        name = text_of(task)
        # A task of a group has the group's name before its own.
        found = store.read(f"{name.rpartition('.')[2] if name else handoffs.path_of(run, task)}/{key}")
        return found or run.unknown("unknown_input", call.name)

    return Items([left_by(task) for task in tasks.items]) if type(tasks) is Items else left_by(tasks)

"""Command lines with named inputs and outputs, which a pipeline calls as functions, as in Azure ML and Kubeflow."""

from __future__ import annotations

import re
import shlex
from functools import partial

from leakcheck.flow.domain.values import INERT, NONE, Arguments, Const, Handle, Mapping, Value, text_of
from leakcheck.flow.effects import handoffs
from leakcheck.flow.effects.basics import logged
from leakcheck.flow.effects.configuration import content
from leakcheck.flow.effects.configuration.interpolation import child
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.pipelines import graph, jobs
from leakcheck.flow.effects.stores import artifact
from leakcheck.flow.language import choosing
from leakcheck.flow.language.imports import normalised
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.builder import amend
from leakcheck.record.events import Score
from leakcheck.record.provenance import events

_FIELDS = ("command", "code", "inputs", "outputs")


@effect("component", "Makes a job of a command line, or of a file that has one.", " ".join(_FIELDS), "path")
def _component(call: Invocation) -> Value:
    run, component = call.run, Handle(call)
    component.call = partial(_run_component, component)
    component.state = {name: value for name in _FIELDS if (value := call.given(name))}
    for path in jobs.places(run, call.given("path")) if call.given("path") else ():
        if type(fields := content.read(run, path)) is Mapping:
            fields = _of_container(fields) if "implementation" in fields.entries else fields
            component.state = {name: fields.entries[name] for name in _FIELDS if name in fields.entries}
            code = normalised(path.parent / (text_of(component.state.get("code")) or "."))
            component.state["code"] = Const(code.as_posix())
            break
    if call.given("path"):
        return component
    # A command that no pipeline calls is submitted as it is.
    stage = graph.Stage(graph.Store(run, call.entry.library), partial(_launch, component), {}, {})
    component.state["stage"] = graph.declare(run, stage)
    return component


def _of_container(fields: Mapping) -> Mapping:
    """Kubeflow lists the ports, and the words of the command with a placeholder such as `{inputPath: Rows}`."""

    def word(given: Value) -> str:
        if type(given) is not Mapping:
            return shlex.quote(text_of(given) or "")
        return "".join(
            f"${{{{{'out' if str(kind).startswith('out') else 'in'}puts.{_identifier(name)}}}}}"
            for kind, name in given.entries.items()
        )

    container = child(child(fields, "implementation"), "container")
    words = (each for key in ("command", "args") for each in (child(container, key) or NONE).children())
    found = Mapping({"command": Const(" ".join(map(word, words)))})
    for kind in ("inputs", "outputs"):
        listed = (child(fields, kind) or NONE).children()
        found.entries[kind] = Mapping({_identifier(child(port, "name")): port for port in listed})
    return found


def _identifier(name: Value | None) -> str:
    return re.sub(r"\W+", "_", (text_of(name) or "").lower())


def _run_component(component: Handle, arguments: Arguments) -> Value:
    run = component.made.run
    run.stages = [stage for stage in run.stages if stage is not component.state.get("stage")]
    return _launch(component, arguments)


def _launch(component: Handle, arguments: Arguments) -> Value:
    made, run, began = component.made, component.made.run, component.made.run.now().serial
    given = _ports(component, "inputs")
    given |= dict(zip(given, arguments.positional, strict=False)) | arguments.keywords
    inputs = {name: jobs.word_of(run, value) for name, value in given.items()}
    store = f"{made.entry.library}{handoffs.STORE}{began}"
    outputs = {name: text_of(value) or f"{store}/{name}" for name, value in _ports(component, "outputs").items()}
    line, ports = text_of(component.state.get("command")) or "", {"inputs": inputs, "outputs": outputs}
    folders = jobs.places(run, component.state.get("code"))
    jobs.start(run, (run.project.command_line(line, folder, ports) for folder in folders))
    files = Mapping({name: artifact(made, path) for name, path in outputs.items()})
    outcome = Handle(made, "outcome", outputs=files, began=Const(began), ended=Const(run.serial))
    outcome.state["output"] = next(iter(files.entries.values()), INERT)
    declared = component.state.get("outputs")
    for name, port in declared.entries.items() if type(declared) is Mapping else ():
        files.entries[text_of(child(port, "name")) or name] = files.entries[str(name)]
    return outcome


def _ports(component: Handle, kind: str) -> dict[str, Value]:
    ports = component.state.get(kind)

    def value(port: Value) -> Value:
        found = port.entries.get("path") or port.entries.get("default") if type(port) is Mapping else port
        return found or Value()

    return {str(name): value(port) for name, port in ports.entries.items()} if type(ports) is Mapping else {}


@effect("sweep", "Runs a job with many settings, and keeps the best.", "objective", "", ("component", "outcome"))
def _sweep(call: Invocation) -> Value:
    job = call.receiver or INERT
    job = call.run.call(job, Arguments.of()) if type(job) is Handle and job.role == "component" else job
    began, ended = (getattr(job, "state", {}).get(name, NONE) for name in ("began", "ended"))
    if type(began.value) is int and (objective := text_of(call.given("objective"))):
        sweep(call.run, objective, began.value, ended.value)
    return job


def sweep(run: Interpreter, objective: str, began: int, ended: int) -> None:
    """A service picks one of many runs by the figure that the script logged in that time."""
    for at, marks in [each for each in logged(run, objective) if began < each[0].serial <= ended][-1:]:
        if scores := [each for each in events(marks, Score) if each.prediction.fits and not each.prediction.trains]:
            choice = choosing.choose(run, scores, "the sweep", of_settings=True)
            # It dates from the start, since whatever else the run scores is a score of the winner.
            amend(choice, by_library=True, at=at._replace(serial=began), reported=at)

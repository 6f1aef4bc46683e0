"""Scripts that Python code launches: MLflow's projects, SageMaker's jobs and command lines."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from leakcheck.flow.domain.data import Table
from leakcheck.flow.domain.values import (
    HOLE,
    INERT,
    Arguments,
    Const,
    Handle,
    Items,
    Mapping,
    Span,
    Value,
    flattened,
    text_of,
)
from leakcheck.flow.effects import handoffs
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.stores import artifact
from leakcheck.flow.language import paths, subscripts
from leakcheck.flow.language.imports import normalised
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import spelled
from leakcheck.settings import Command

_JOB = "script source_folder arguments settings inputs outputs channels launcher"
_NUMBER = re.compile(r"(?:\S*=)?-?\d[\d.e-]*")
_MOST_RUNS = 12


def start(run: Interpreter, readings: Iterable[Sequence[Command]], mounts: dict[str, str] | None = None) -> None:
    """Runs the first reading of a command line that names a script. The evaluations are this program's own."""
    readings = list(readings)
    for commands in chain(readings, (_moved(run, each) for each in readings[:1])):
        found = [(command, module) for command in commands if (module := run.project.module(command.script))]
        for command, module in found:
            if command.script not in run.unfinished and _is_new(run, command, mounts):
                with run.in_new_process(mounts=mounts or {}):
                    run.run_script(module, [command])
        if found:
            return


def _moved(run: Interpreter, commands: Sequence[Command]) -> list[Command]:
    """A container or a bucket has the project's scripts under folders of its own, such as `/app`."""
    found = ((each, run.project.script_like(each.script)) for each in commands if each.script.stem != "__main__")
    return [each._replace(script=script, folder=paths.project_root(run)) for each, script in found if script]


def _is_new(run: Interpreter, command: Command, mounts: dict[str, str] | None) -> bool:
    """Runs that differ only in a number are one. The script is also analysed by itself, with any arguments."""
    earlier = run.remember(("launched", run.trial, command.script), set[str])
    kind = str([word for word in command.arguments if not _NUMBER.fullmatch(word)]) + str(mounts)
    if kind in earlier:
        return False
    if len(earlier) == _MOST_RUNS:
        run.leave_out(f"`{command.script.name}` is launched in over {_MOST_RUNS} ways")
        return False
    earlier.add(kind)
    return True


def places(run: Interpreter, *parts: Value | None) -> list[Path]:
    """A relative path may be meant from the script's folder, or from one above it."""
    path = "/".join(handoffs.path_of(run, part) for part in parts if part)
    path = path.rpartition(HOLE)[2].lstrip("/") if HOLE in path else path
    return list(dict.fromkeys(normalised(folder / path) for folder in run.scope.module.path.parents[:3]))


def word_of(run: Interpreter, value: Value) -> str:
    return handoffs.path_of(run, value) if type(value) is Handle else spelled(run, value)


def words_of(run: Interpreter, listed: Value | None) -> list[str]:
    return [word_of(run, word) for word in listed.items] if type(listed) is Items else []


def _texts(run: Interpreter, settings: Value | None) -> dict[str, str]:
    return {str(k): spelled(run, each) for k, each in settings.entries.items()} if type(settings) is Mapping else {}


@effect("run_project", "Runs a project's entry point.", "folder:0:uri entry_point:1:entry_point parameters")
def _run_project(call: Invocation) -> Value:
    run, name = call.run, text_of(call.get("entry_point")) or ""
    parameters = _texts(run, call.given("parameters"))
    folders = places(run, call.given("folder"))
    start(run, (run.project.entry_point(folder, name, parameters) for folder in folders))
    return INERT


@effect("run_command", "Runs a command line.", "command:0 folder:cwd arguments")
def _run_command(call: Invocation) -> Value:
    run, given = call.run, call.given("command") or INERT
    line = shlex.join(words_of(run, given)) if type(given) is Items else spelled(run, given)
    line += " " + shlex.join(words_of(run, call.given("arguments")))
    start(run, (run.project.command_line(line, folder) for folder in places(run, call.given("folder"))))
    return run.libraries.call_unknown(run, f"{call.entry.library}.{call.name}", call.arguments)


@effect("launcher", "Makes an object that starts jobs.", "", f"{_JOB} image algorithm model_file")
def _describe(call: Invocation) -> Value:
    return Handle(call)


@effect("job", "Runs a script with folders mounted.", "", f"{_JOB} channel_folder model_folder")
def _job(call: Invocation) -> Value:
    run, launcher = call.run, call.receiver or call.given("launcher")

    def given(slot: str) -> Value | None:
        return call.given(slot) or (launcher.made.given(slot) if type(launcher) is Handle else None)

    store = f"{call.entry.library}{handoffs.STORE}{run.now().serial}"
    mounts = {str(call.constant("model_folder")): f"{store}/model"} | _channels(call, given("channels"))
    outputs = Mapping()
    for index, mount in enumerate(flattened(Items([given("inputs") or INERT, given("outputs") or INERT]))):
        if type(mount) is Handle and mount.made.entry.places("inner"):
            outer = handoffs.path_of(run, place) if (place := mount.made.given("outer")) else f"{store}/{index}"
            mounts[handoffs.path_of(run, mount.made.given("inner"))] = outer
            outputs.entries[text_of(mount.made.given("name")) or index] = artifact(call, outer)
    words = words_of(run, given("arguments"))
    words += [word for key, text in _texts(run, given("settings")).items() for word in (f"--{key}", text)]
    if script := given("script"):
        files = [*places(run, given("source_folder"), script), *places(run, script)]
        start(run, ([Command(path, tuple(words), path.parent)] for path in files), mounts)
    elif type(launcher) is Handle and launcher.made.constant("algorithm"):
        _train_built_in(launcher, mounts.get(f"{call.constant('channel_folder')}/train", ""), f"{store}/model")
    return Handle(call, "outcome", outputs=outputs, output=artifact(call, f"{store}/model"))


def _train_built_in(launcher: Handle, folder: str, output: str) -> None:
    """The service's own algorithm takes the first column of the training channel for the target."""
    run, made = launcher.made.run, launcher.made
    table = handoffs.saved(run, folder)
    if type(table) is Table:
        table = run.call_method(table, "to_numpy", Arguments.of())
        features, labels = (Items([Span(None, None), key], "tuple") for key in (Span(Const(1), None), Const(0)))
        given = (subscripts.read(run, table, key) for key in (features, labels))
        model = launcher.state["model"] = run.call_library(str(made.constant("algorithm")), Arguments.of())
        run.call_method(model, "fit", Arguments.of(*given))
        handoffs.save(run, f"{output}/{made.constant('model_file')}", model)


@effect("deployed", "The model that a job has trained.", "", "", ("launcher",))
def _deployed(call: Invocation) -> Value:
    return call.handle().state.get("model") or call.run.unknown("unknown_model", call.name)


def _channels(call: Invocation, channels: Value | None) -> dict[str, str]:
    named = channels.entries if type(channels) is Mapping else {"training": channels} if channels else {}
    return {f"{call.constant('channel_folder')}/{name}": handoffs.path_of(call.run, at) for name, at in named.items()}

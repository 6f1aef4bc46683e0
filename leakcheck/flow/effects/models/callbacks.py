"""What a network's fit tells the program: it calls the program's own callbacks, and keeps each epoch's figures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext

from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import Arguments, Handle, Items, Number, Value, flattened, text_of
from leakcheck.flow.effects.invocation import Invocation
from leakcheck.flow.effects.models import stopping
from leakcheck.flow.effects.tables.columns import HELD_OUT_FIGURES
from leakcheck.flow.language import attributes
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.amounts import Amount
from leakcheck.record.events import Choice, Clue, Report, Score
from leakcheck.record.provenance import Marks, events


@contextmanager
def calling_back(call: Invocation, network: Estimator, watched: list[Data]) -> Iterator[None]:
    """The project's own callbacks make the fit a loop over epochs, with their methods before, in and after it."""
    run, node = call.run, call.run.node
    before, each_epoch, after = (run.knowledge.words(f"{when}_training") for when in ("before", "while", "after"))
    given = flattened(Items(call.arguments.values())) if network.role == "network" else []
    callbacks = [leaf for leaf in given if _hooks(run, leaf, each_epoch)]

    def notify(hooks: Iterable[str], *arguments: Value) -> None:
        for callback in callbacks:
            _equip(call, callback, network)
            for hook in _hooks(run, callback, hooks):
                run.call(hook, Arguments.of(*arguments))
                run.node = node

    notify(before, Rowless())
    with run.loop() if callbacks else nullcontext() as loop:
        yield
        if loop:
            scores = (score for each in stopping.scored_sets(call, network, watched) for score in each.scores)
            notify(each_epoch, Number(Amount.unknown(loop)), logs := _figures(frozenset(scores)))
            _steer_by_logs(run, network, given, logs)
    notify(after, Rowless())


def _hooks(run: Interpreter, callback: Value, names: Iterable[str]) -> list[Value]:
    """Methods of a class of the project's, or functions that a library's callback was handed."""
    if type(callback) is Instance:
        return [run.attribute(callback, name) for name in sorted(names) if callback.of.find(name)]
    given = callback.made.arguments.keywords if type(callback) is Handle else {}
    return [given[name] for name in sorted(names) if name in given]


def _equip(call: Invocation, callback: Value, network: Estimator) -> None:
    if type(callback) is Instance and (name := call.constant("callback_model")):
        attributes.write(call.run, callback, str(name), network)
        name = str(call.constant("callback_rows"))
        if (rows := call.given("validation")) and name not in callback.attributes:
            attributes.write(call.run, callback, name, rows)


def _steer_by_logs(run: Interpreter, network: Estimator, callbacks: list[Value], logs: Data) -> None:
    """A library's callback may watch a figure that one of the project's has added."""
    for watcher in stopping.watchers(callbacks):
        name = text_of(watcher.made.get("monitor"))
        marks = logs.marks_of(name) if name in logs.columns else frozenset()
        if scores := events(marks, Score) + run.scores_of(marks, network.fits.__contains__):
            stopping.steer_by(run, network, [watcher], scores)


def _figures(held_out: Marks) -> Data:
    figures = Rowless(form="frame")
    figures.write(HELD_OUT_FIGURES, held_out, None)
    return figures


def history(call: Invocation, network: Estimator) -> Data:
    """Each epoch's figures, of which the validation ones can be reported as the result."""
    run, result, name = call.run, Rowless(), str(call.constant("history"))
    steered = [Report(choice.at, choice) for choice in events(network.own, Choice) if choice.kind == "epoch"]
    latest = (score for score in run.record.scores[-1:] if score.monitored)
    watched = tuple(score for score in latest if score.prediction.fits[-1:] == network.fits[-1:])
    clue = Clue(run.now(), "history", "each epoch's figures", scores=watched)
    result.members, network.settings[name] = {name: _figures(frozenset([*steered, clue]))}, result
    return result

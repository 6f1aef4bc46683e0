"""A base class for data sets that prepare their rows once and keep them in files, as PyTorch Geometric's does."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from leakcheck.flow.domain.data import Rowless
from leakcheck.flow.domain.objects import Closure, Instance
from leakcheck.flow.domain.values import NONE, Arguments, Const, Handle, Items, Lazy, Value
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter


@effect("stored_dataset", "Gives a data set its paths, and has it fill them.", "root:0:root", "saver loader")
def _stored_dataset(call: Invocation) -> Value:
    run, dataset, root = call.run, call.receiver, call.given("root")
    if type(dataset) is not Instance:
        return call.data()

    def collate(arguments: Arguments) -> Value:
        return Items([as_data(run, next(iter(arguments.values()), NONE)), Rowless()], "tuple")

    def save(arguments: Arguments) -> Value:
        return run.call_library(str(call.constant("saver")), Arguments.of(collate(arguments), *arguments.values()[1:]))

    def load(arguments: Arguments) -> Value:
        stored = run.call_library(str(call.constant("loader")), arguments)
        run.bind(dataset.attributes, "data", stored.items[0] if type(stored) is Items and stored.items else stored)
        return NONE

    added: dict[str, Value] = {each.__name__: _method(call, each) for each in (collate, save, load)}
    for stage in ("raw", "processed") if root else ():
        added[f"{stage}_dir"] = folder = _joined(run, root, Const(stage))
        added[f"{stage}_paths"] = Lazy(partial(_paths, run, dataset, folder, f"{stage}_file_names"))
    for name, value in {**added, "root": root, "pre_filter": NONE, "pre_transform": NONE}.items():
        if value and not dataset.of.find(name):
            run.bind(dataset.attributes, name, value)
    if root and type(dataset.of.find("process")) is Closure and not dataset.of.find("_process"):
        run.call_method(dataset, "process", Arguments.of())
    return dataset


def _method(call: Invocation, body: Callable[[Arguments], Value]) -> Handle:
    method = Handle(call)
    method.call = body
    return method


def _joined(run: Interpreter, folder: Value | None, name: Value) -> Value:
    return run.call_library("os.path.join", Arguments.of(folder, name))


def _paths(run: Interpreter, dataset: Instance, folder: Value, listing: str) -> Value:
    names = run.attribute(dataset, listing)
    listed = names if type(names) is Items else Items([names])
    return Items([_joined(run, folder, name) for name in listed.items], exact=listed.exact)

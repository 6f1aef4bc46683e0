"""Modules that a program finds as it runs."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from pathlib import Path

from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import Class
from leakcheck.flow.domain.values import (
    HOLE,
    INERT,
    NONE,
    Arguments,
    Const,
    Items,
    Namespace,
    Value,
    flattened,
    text_of,
)
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.language import imports, modules
from leakcheck.flow.language.interpreter import Interpreter

_MOST_MODULES = 64


@effect("import", "Imports a module, or one of its members, by name.", "name:0:name package:1:package", "member top")
def _import(call: Invocation) -> Value:
    names = (text_of(each) or "?" for each in flattened(call.given("name") or NONE))
    found = [each for name in names for each in _imported(call, name)]
    for each in found:
        if type(each) is Namespace:
            each.scope()
    return join(found) if found else call.run.unknown("dynamic", "the name of a module")


def _imported(call: Invocation, name: str) -> list[Value]:
    run, dotted = call.run, name.lstrip(".")
    level, package = len(name) - len(dotted), text_of(call.given("package"))
    if level and package and package != "__main__":
        dotted, level = f"{package.rsplit('.', level - 1)[0]}.{dotted}", 0
    if call.flag("member"):
        return [imports.locate(run, dotted)]
    parent, _, last = dotted.rpartition(".")
    if not all(map(str.isidentifier, (parent if HOLE in last else dotted).split("."))):
        return []
    if HOLE in last:
        return _any_module(run, modules.resolve(run, parent, level), re.sub(f"{HOLE}.*{HOLE}", "*", last))
    is_top = call.flag("top") and len(call.arguments.values()) == 1
    return [modules.resolve(run, dotted.partition(".")[0] if is_top else dotted, level)]


def _any_module(run: Interpreter, package: Value, pattern: str) -> list[Value]:
    if type(package) is not Namespace:
        return []
    names = [name for name in _names_in(run, run.attribute(package, "__path__")) if fnmatchcase(name, pattern)]
    if len(names) > _MOST_MODULES:
        run.leave_out(f"a computed import may mean more than {_MOST_MODULES} modules")
    return list(filter(None, map(package.submodule, names[:_MOST_MODULES])))


@effect("modules", "Lists the modules of a package.", "path:0 prefix:1:prefix")
def _modules(call: Invocation) -> Value:
    run, prefix = call.run, text_of(call.given("prefix")) or ""
    described = Class("a module", [], {}, ["module_finder", "name", "ispkg"])
    names = _names_in(run, call.given("path") or NONE)
    return Items([run.call(described, Arguments.of(INERT, Const(prefix + name), Const(False))) for name in names])


def _names_in(run: Interpreter, listed: Value) -> list[str]:
    folders = filter(None, map(text_of, flattened(listed)))
    return [name for folder in folders if HOLE not in folder for name in run.project.modules_in(Path(folder))]


@effect("search_path", "`sys.path`.", "")
def _search_path(call: Invocation) -> Value:
    return modules.search_path(call.run)

"""Imports. A module of the project runs when one of its names is first needed."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from leakcheck.flow import assumptions
from leakcheck.flow.domain.objects import Scope
from leakcheck.flow.domain.values import Const, Lazy, Library, Namespace, Value
from leakcheck.flow.journal import Exit
from leakcheck.flow.language import attributes, targets
from leakcheck.flow.language.declarations import outline
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.syntax import Module, tree


def import_module(run: Interpreter, node: tree.Import) -> Exit:
    first = node.module.partition(".")[0]
    module = _resolve(run, node.module, 0)
    if node.alias or first == node.module:
        targets.bind_name(run, node.alias or first, module)
    else:
        targets.bind_name(run, first, _resolve(run, first, 0) if type(module) is Namespace else Library(first))
    return None


def import_names(run: Interpreter, node: tree.ImportFrom) -> Exit:
    module = _resolve(run, node.module, node.level)
    for name, alias in node.names:
        if name == "*":
            run.scope.top.starred.append(module)
        elif type(module) is Namespace:
            targets.bind_name(run, alias or name, Lazy(partial(run.attribute, module, name)))
        else:
            targets.bind_name(run, alias or name, run.attribute(module, name))
    return None


def run_file(run: Interpreter, node: tree.Run) -> Exit:
    path = run.scope.module.path.parent / node.path
    candidates = [path] if path.suffix else [path.with_name(path.name + suffix) for suffix in (".py", ".ipynb")]
    for candidate in candidates:
        if module := run.project.module(normalised(candidate)):
            scope = run_module(run, module, "__main__", dict(run.scope.names))
            for name, value in scope.names.items():
                if not name.startswith("__"):
                    targets.bind_name(run, name, value)
            run.scope.top.starred += scope.starred
            break
    return None


def normalised(path: Path) -> Path:
    parts: list[str] = []
    for part in path.parts:
        if part == ".." and len(parts) > 1:
            parts.pop()
        else:
            parts.append(part)
    return Path(*parts)


def free_name(run: Interpreter, name: str) -> Value:
    """A name that nothing bound: from a star import, built in, or unknown."""
    top = run.scope.top
    value = attributes.starred(run, top.starred, name) if top.starred else None
    if value is None and (qualified := run.knowledge.implicit(name)):
        module, _, member = qualified.rpartition(".")
        value = run.libraries.get_attribute(run, Library(module), member) if module else Library(qualified)
    if value is None:
        value = unknown = run.unknown("undefined_name", name)
        assumptions.name_source(run, unknown, name)
    top.names[name] = value
    return value


def run_module(run: Interpreter, module: Module, name: str, names: dict[str, Value] | None = None) -> Scope:
    if module.path in run.modules:
        return run.modules[module.path]
    scope = run.modules[module.path] = Scope(module)
    scope.names = (names or {}) | {"__name__": Const(name), "__file__": Const(module.path.as_posix())}
    # Whenever it is first needed, it runs as if at the start of the program.
    declared, statements = ({}, module.body) if name == "__main__" else outline(module)
    scope.names |= declared
    with run.from_the_top(scope=scope, node=run.node):
        for statement in statements:
            # In a notebook, and in a script exported from one, the next cell runs even after an error.
            run.execute([statement])
    return scope


def _resolve(run: Interpreter, dotted: str, level: int) -> Value:
    here = run.scope.module.path
    parts = dotted.split(".") if dotted else []
    if level:
        folder = here.parents[min(level, len(here.parents)) - 1]
        found = _find(run, folder, parts, dotted)
    elif run.knowledge.is_library(parts[0]):
        found = None
    else:
        roots = dict.fromkeys([*run.project.import_roots(run.script), here.parent])
        found = next((module for root in roots if (module := _find(run, root, parts, dotted))), None)
    if type(found) is Namespace and here == run.entry.path:
        run.imported.append(found.scope)
    return found or (run.unknown("missing_module", dotted) if level else Library(dotted))


def _find(run: Interpreter, folder: Path, parts: list[str], dotted: str) -> Namespace | None:
    path = folder.joinpath(*parts)
    is_folder = run.project.is_folder(path)
    module = run.project.module(path / "__init__.py") if is_folder else None
    if module is None and parts:
        module = run.project.module(path.with_name(path.name + ".py"))
    if module is run.scope.module and parts and not is_folder:
        return None  # a script named after the library that it imports
    if module is None and not is_folder:
        return None
    return Namespace(
        dotted,
        lambda: run_module(run, module, dotted) if module else None,
        lambda name: _find(run, path, [name], f"{dotted}.{name}") if is_folder else None,
    )

"""Finding and running the project's modules. One runs when one of its names is first needed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from weakref import WeakKeyDictionary

from leakcheck.flow.domain.objects import Scope
from leakcheck.flow.domain.values import Const, Items, Library, Namespace, Value, flattened, text_of
from leakcheck.flow.language import paths
from leakcheck.flow.language.declarations import held, loading, outline
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.syntax import Module, tree

_MOST_REGISTERING = 300
"""Modules that are run only because they may add to a registry."""
_MOST_IMPORTED = 3_000_000
"""Characters in the modules of one program."""
_edits_path: WeakKeyDictionary[Module, bool] = WeakKeyDictionary()


def run_module(run: Interpreter, module: Module, name: str, names: dict[str, Value] | None = None) -> Scope:
    if module.path in run.modules:
        return run.modules[module.path]
    scope = run.modules[module.path] = Scope(module)
    scope.names = (names or {}) | {"__name__": Const(name), "__file__": Const(module.path.as_posix())}
    if name == "__main__":
        _execute(run, scope, module.body)
        return scope
    is_package = module.path.stem == "__init__"
    scope.names["__package__"] = Const(name if is_package else name.rpartition(".")[0])
    scope.names |= {"__path__": Items([Const(module.path.parent.as_posix())])} if is_package else {}
    declared, statements, keeps_registry = outline(module)
    scope.names |= declared
    with loading(run):
        _execute(run, scope, statements)
        if keeps_registry and not run.has_registry:
            run.has_registry = True
            run.due += [*run.found, *(partial(_import_all, run, each) for each in run.modules.values())]
        elif run.has_registry:
            run.due.append(partial(_import_all, run, scope))
    return scope


def _execute(run: Interpreter, scope: Scope, statements: list[tree.Statement]) -> None:
    """Whenever a module is first needed, it runs as if at the start of the program."""
    with run.from_the_top(scope=scope, node=run.node):
        for statement in statements:
            # In a notebook, and in a script exported from one, the next cell runs even after an error.
            run.execute([statement])


def _may_register(run: Interpreter) -> bool:
    if len(run.modules) < _MOST_REGISTERING:
        return True
    run.remember("registries", partial(run.leave_out, f"more than {_MOST_REGISTERING} modules may add to a registry"))
    return False


def _import_all(run: Interpreter, scope: Scope) -> None:
    """Any module may add to a registry, though none of its names is ever used."""
    for name, value in list(scope.names.items()) if _may_register(run) else ():
        statement = getattr(value, "statement", None)
        if isinstance(statement, tree.Import | tree.ImportFrom) or hasattr(value, "force"):
            found = held(run, scope, name)
            if type(found) is Namespace:
                found.scope()
        elif type(statement) is tree.ClassDef and statement.bases:
            held(run, scope, name)


def resolve(run: Interpreter, dotted: str, level: int = 0) -> Value:
    here = run.scope.module.path
    parts = dotted.split(".") if dotted else []
    if library := _vendored(run, parts):
        return library
    if level:
        folder = here.parents[min(level, len(here.parents)) - 1]
        found = _find(run, folder, parts, ".".join([*_package(run, folder, level), *parts]))
    else:
        found = next((module for root in _roots(run, parts[0]) if (module := _find(run, root, parts, dotted))), None)
        found = found or in_own_folder(run, parts)
    if found and here == run.entry.path:
        run.imported.append(found.scope)
    return found or (run.unknown("missing_module", dotted) if level else Library(dotted))


def in_own_folder(run: Interpreter, parts: list[str]) -> Namespace | None:
    """A repository may be the package that its code imports, and be cloned under a longer name, such as `net-main`."""
    if len(parts) < 2 or run.knowledge.is_known(parts[0]) or run.knowledge.is_library(parts[0]):
        return None
    for root in run.project.import_roots(run.script):
        if f"_{parts[0].lower()}_" in re.sub(r"\W", "_", f"_{root.name.lower()}_"):
            return _find(run, root, parts[1:], ".".join(parts))
    return None


def search_path(run: Interpreter) -> Items:
    """`sys.path`."""
    return run.remember(("search path", run.script), lambda: Items([Const(run.script.parent.as_posix())]))


def _roots(run: Interpreter, package: str) -> Iterator[Path]:
    if run.knowledge.is_library(package):
        return
    added = tuple(filter(None, map(text_of, flattened(search_path(run)))))
    here = run.scope.module.path.parent

    def listed() -> dict[Path, None]:
        places = (place for text in added for place in paths.places(run, f"{text}/."))
        return dict.fromkeys([*places, *run.project.import_roots(run.script), here])

    for root in run.remember(("roots", run.script, here, added), listed):
        if not _is_source_of_library(run, root, package):
            yield root
    if not run.knowledge.is_known(package) and (elsewhere := run.project.package_root(package)):
        yield elsewhere


def _is_source_of_library(run: Interpreter, root: Path, package: str) -> bool:
    """A project's own `datasets` has no version, and the library's has."""
    if package not in run.knowledge.words("project_names"):
        return False
    module = run.project.module(_spellings(root, package)[1])
    return bool(module and any("__version__" in cell.text for cell in module.document.cells))


def _vendored(run: Interpreter, parts: list[str]) -> Library | None:
    for index, part in enumerate(parts[1:], 1):
        if parts[index - 1] in run.knowledge.words("vendor_folders") and run.knowledge.is_library(part):
            return Library(".".join(parts[index:]))
    return None


def _package(run: Interpreter, folder: Path, level: int) -> list[str]:
    """The full name of the package that a relative import starts from."""
    name = text_of(run.scope.top.names.get("__name__")) or "__main__"
    if name != "__main__":
        parts = name.split(".")
        return parts[: max(len(parts) - level + (run.scope.module.path.name == "__init__.py"), 0)]
    parts = [folder.name]
    while folder != folder.parent and run.project.module((folder := folder.parent) / "__init__.py"):
        parts.insert(0, folder.name)
    return parts


def _find(run: Interpreter, folder: Path, parts: list[str], dotted: str) -> Namespace | None:
    path, initialiser, file = _spellings(folder, *parts)
    is_folder = run.project.is_folder(path)
    module = _read(run, initialiser) if is_folder else None
    if module is None and parts:
        module = _read(run, file)
    if module is run.scope.module and parts and not is_folder:
        return None  # a script named after the library that it imports
    if module is None and not is_folder:
        return None
    own: dict[str, Value] = {"__name__": Const(dotted), "__path__": Items([Const(path.as_posix())])}
    found = Namespace(
        dotted,
        lambda: run_module(run, module, dotted) if module else None,
        lambda name: own.get(name) or _find(run, path, [name], f"{dotted}.{name}") if is_folder else None,
    )
    _note(run, found, module)
    if len(parts) > 1:
        _note_effect(run, lambda: _find(run, folder, parts[:-1], dotted.rpartition(".")[0]))
    return found


@lru_cache(8192)
def _spellings(folder: Path, *parts: str) -> tuple[Path, Path, Path]:
    """As a folder, a package and a module. Making paths would be most of the work of an import."""
    path = folder.joinpath(*parts)
    return path, path / "__init__.py", path.parent / f"{path.name}.py"


def _read(run: Interpreter, path: Path) -> Module | None:
    if path in run.parsed:
        return run.project.module(path)
    if run.parsed_size > _MOST_IMPORTED:
        run.leave_out(f"the program imports over {_MOST_IMPORTED // 1_000_000} MB of the project")
        return None
    if module := run.project.module(path):
        run.parsed.add(path)
        run.parsed_size += sum(len(cell.text) for cell in module.document.cells)
    return module


def _note(run: Interpreter, found: Namespace, module: Module | None) -> None:
    if module is None or module.path in run.modules:
        return
    if module not in _edits_path:
        _edits_path[module] = any("sys.path" in cell.text for cell in module.document.cells)
    if _edits_path[module] and not run.loading:
        found.scope()
    else:
        _note_effect(run, found.scope)


def _note_effect(run: Interpreter, effect: Callable[[], object]) -> None:
    """What an import does besides binding names. It matters only in a program with a registry."""
    if not run.has_registry:
        run.found.append(effect)
    elif _may_register(run):
        with loading(run):
            run.due.append(effect)

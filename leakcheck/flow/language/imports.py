"""Import statements, and names that none of them binds."""

from __future__ import annotations

import builtins
from functools import partial
from pathlib import Path

from leakcheck.flow import assumptions
from leakcheck.flow.domain.values import Lazy, Library, Namespace, Value
from leakcheck.flow.journal import Exit
from leakcheck.flow.language import attributes, targets
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.modules import in_own_folder, resolve, run_module
from leakcheck.record.losses import Cause
from leakcheck.syntax import tree


def import_module(run: Interpreter, node: tree.Import) -> Exit:
    first = node.module.partition(".")[0]
    module = resolve(run, node.module, 0)
    if node.alias or first == node.module:
        targets.bind_name(run, node.alias or first, module)
    else:
        targets.bind_name(run, first, resolve(run, first, 0) if type(module) is Namespace else Library(first))
    return None


def import_names(run: Interpreter, node: tree.ImportFrom) -> Exit:
    module = resolve(run, node.module, node.level)
    for name, alias in node.names:
        if name == "*":
            run.scope.top.starred.append(module)
        elif type(module) is Namespace:
            targets.bind_name(run, alias or name, Lazy(partial(run.attribute, module, name)))
        else:
            own = in_own_folder(run, [node.module, name]) if type(module) is Library else None
            targets.bind_name(run, alias or name, own or run.attribute(module, name))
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
        value = unknown = run.unknown(*_why_unbound(run, name))
        assumptions.name_source(run, unknown, name)
    top.names[name] = value
    return value


def _why_unbound(run: Interpreter, name: str) -> tuple[Cause, str]:
    if hasattr(builtins, name):
        return "dynamic", f"`{name}`"
    starred = (each.name for each in reversed(run.scope.top.starred) if type(each) is Library)
    unread = next((each for each in starred if not run.knowledge.is_known(each)), None)
    return ("starred_name", f"`{name}`, which may come from `{unread}`") if unread else ("undefined_name", name)


def locate(run: Interpreter, dotted: str) -> Value:
    """What a full name, such as `models.linear.Net`, stands for."""
    parts = dotted.replace(":", ".").split(".")
    if not all(map(str.isidentifier, parts)):
        return run.unknown("dynamic", "a name")
    for count in range(max(len(parts) - 1, 1), 0, -1):
        value = resolve(run, ".".join(parts[:count]))
        if type(value) is Namespace or count == 1:
            break
    for name in parts[count:]:
        value = run.attribute(value, name)
    return value

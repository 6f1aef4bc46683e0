"""What an annotation adds: the class of a record's field, and the library of a table."""

from __future__ import annotations

from collections.abc import Iterator

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.objects import Scope
from leakcheck.flow.domain.values import Library, Namespace, Value
from leakcheck.flow.language.declarations import held
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.syntax import tree


def meanings(run: Interpreter, scope: Scope, annotation: tree.Annotation) -> Iterator[Value]:
    """Of those of its names that are bound."""
    for dotted in annotation:
        first, *rest = dotted.split(".")
        home: Scope | None = scope
        while home and first not in home.names:
            home = home.parent
        value = held(run, home, first) if home else None
        for name in rest:
            value = run.attribute(value, name) if isinstance(value, Library | Namespace) else None
        if value:
            yield value


def typed(run: Interpreter, scope: Scope, annotation: tree.Annotation, value: Value) -> Value:
    """A table whose library is not known takes the one that its annotation names."""
    if not annotation or not isinstance(value, Data) or not value.rows or (value.library and value.form != "unknown"):
        return value
    words, method = run.knowledge.words, run.knowledge.data_method
    names = tuple(name for name in annotation if name.rpartition(".")[2] not in words("optional_types"))
    is_table = len(names) == 1 and names[0].rpartition(".")[2] in words("table_types")
    found = next(meanings(run, scope, names), None) if is_table else None
    libraries = list(filter(run.knowledge.is_library, found.name.split("."))) if type(found) is Library else []
    # Where the table already has that library's methods, the annotation says nothing new.
    if libraries and method(libraries[-1], "drop") != method(value.library, "drop"):
        run.edit(value).become(value.derive(library=libraries[-1], form="frame"))
    return value

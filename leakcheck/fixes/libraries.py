"""What the library tables say of the names that a module uses."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from leakcheck.fixes.bindings import Bindings
from leakcheck.fixes.shapes import argument_at, constant
from leakcheck.knowledge import Entry, Knowledge
from leakcheck.syntax import tree


class Libraries:
    def __init__(self, knowledge: Knowledge, bindings: Bindings, qualified: Callable[[tree.Expression], str]) -> None:
        self.knowledge = knowledge
        self._bindings = bindings
        self._qualified = qualified
        self._found: dict[tree.Node, Entry | None] = {}

    def entry(self, node: tree.Node) -> Entry | None:
        """Of a call, or of a name or attribute that is not called. None for the program's own functions."""
        if node not in self._found:
            call = node if isinstance(node, tree.Call) else None
            candidates = self._entries(call.function if call else node, is_called=bool(call))
            self._found[node] = next((entry for entry in candidates if _applies(entry, call)), None)
        return self._found[node]

    def role(self, node: tree.Node) -> str:
        return entry.role if (entry := self.entry(node)) else ""

    def option(self, node: tree.Node, name: str) -> object:
        return entry.defaults.get(name) if (entry := self.entry(node)) else None

    def vouches(self, node: tree.Node, option: str) -> bool:
        """Whether a call is sure to have this option: it is the entry's own library, and not one modelled on it."""
        entry, name = self.entry(node), self._qualified(node.function) if isinstance(node, tree.Call) else ""
        return bool(entry and entry.defaults.get(option) and name.startswith(f"{entry.library}."))

    def indexed(self, pick: tree.Subscript) -> tree.Expression:
        """The table of `table[rows]` or `table.iloc[rows]`."""
        owner = pick.owner
        return owner.owner if isinstance(owner, tree.Attribute) and self.role(owner) == "indexer" else owner

    def _entries(self, node: tree.Node, is_called: bool) -> Iterator[Entry]:
        knowledge = self.knowledge
        if not isinstance(node, tree.Name | tree.Attribute):
            return
        if name := self._qualified(node):
            yield from knowledge.function(name)
        elif isinstance(node, tree.Name):
            yield from () if self._bindings.binding(node.name) else knowledge.function(self._unbound(node.name))
        else:
            for library in sorted(knowledge.words("usual_tables")):
                yield from knowledge.data_method(library, node.name, not is_called)
            for library in (*sorted(knowledge.words("usual_estimators")), *sorted(knowledge.words("usual_networks"))):
                yield from knowledge.object_method(library, ("estimator", "search", "file"), node.name, not is_called)

    def _unbound(self, name: str) -> str:
        stars = (each.module for each in self._bindings.binding("*") if isinstance(each, tree.ImportFrom))
        module = next((each for each in stars if self.knowledge.exports(each, name)), None)
        return f"{module}.{name}" if module else self.knowledge.implicit(name) or ""


def _applies(entry: Entry, call: tree.Call | None) -> bool:
    """A condition counts only where its argument is written out."""
    for slot, wanted in entry.when.items():
        given = call and argument_at(call, entry.places(slot))
        if constant(given) not in wanted and type(constant(given)).__name__ not in wanted:
            return False
    return True

"""Short ways to parse code and to see what came of it."""

from pathlib import Path

from leakcheck.sources import document_from_cells, document_from_text
from leakcheck.syntax import parse, tree, walk


def script(text):
    return parse(document_from_text(Path("a.py"), text))


def cells(*sources):
    return parse(document_from_cells(Path("a.ipynb"), sources))


def outline(item):
    """Nodes as `Kind(fields)`, the fields in the constructor's order. Names and constants stand bare."""
    if isinstance(item, tree.Name):
        return item.name
    if isinstance(item, tree.Constant):
        return repr(item.value)
    if isinstance(item, tree.Node):
        fields = list(getattr(item.__init__, "__annotations__", ()))[:-1]
        return f"{type(item).__name__}({', '.join(outline(getattr(item, field)) for field in fields)})"
    if isinstance(item, list | tuple):
        return f"[{', '.join(map(outline, item))}]"
    return "-" if item is None else str(item)


def program(module):
    assert module.problems == []
    return "; ".join(map(outline, module.body))


def underlined(place):
    """The user's text at a location."""
    text = "\n".join(place.lines)
    return text[place.column - 1 : len(text) - len(place.lines[-1]) + place.end_column - 1]


def find(module, kind):
    return next(node for node in walk(module.body) if isinstance(node, kind))

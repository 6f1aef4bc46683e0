"""Code in a form that can be compared between tables."""

import re
from typing import NamedTuple

from leakcheck.fixes.shapes import root
from leakcheck.syntax import Module, tree

_BRACKETS = {"list": "[%s]", "tuple": "(%s)", "set": "{%s}"}


def spelled(module: Module, node: tree.Node, table: tree.Expression | None = None) -> str:
    """Without the name of the table that it works on, and without differences of layout."""
    return _Spelling(module, name.name if (name := root(table)) else None, table).of(node)


class _Spelling(NamedTuple):
    module: Module
    table: str | None
    """Its name is written as `_`."""
    subject: tree.Expression | None

    def of(self, part: tree.Node | None) -> str:
        """The common kinds of node are written out, which is cheaper than locating their text."""
        match part:
            case tree.Node() if part is self.subject:
                return "_"
            case tree.Name():
                return "_" if part.name == self.table else part.name
            case tree.Constant():
                return repr(part.value)
            case tree.Subscript():
                return f"{self.of(part.owner)}[{self.of(part.index)}]"
            case tree.Attribute():
                return f"{self.of(part.owner)}.{part.name}"
            case tree.Call():
                keywords = [f"{key or '**'}={self.of(value)}" for key, value in part.keywords]
                return f"{self.of(part.function)}({','.join([*map(self.of, part.arguments), *keywords])})"
            case tree.Display():
                return _BRACKETS[part.kind] % ",".join(map(self.of, part.items))
            case tree.DictDisplay():
                return "{" + ",".join(f"{self.of(key)}:{self.of(value)}" for key, value in part.entries) + "}"
            case tree.Binary() | tree.Compare() | tree.Logical():
                return f"({self.of(part.left)} {part.operator} {self.of(part.right)})"
            case tree.Unary(operator="-" | "~"):
                return part.operator + self.of(part.operand)
            case tree.Slice():
                return ":".join(map(self.of, (part.lower, part.upper, part.step)))
            case None:
                return ""
        text = part.origin[0].code if isinstance(part, tree.Statement) else self.module.text(part)
        text = re.sub(rf"\b{self.table}\b", "_", text) if self.table else text
        return "".join(text.replace('"', "'").split())

"""Code in a form that can be compared between tables."""

import re

from leakcheck.syntax import Module, tree

_BRACKETS = {"list": "[%s]", "tuple": "(%s)", "set": "{%s}"}


def spelling(module: Module, node: tree.Node, table: str | None) -> str:
    """With `_` for the table's name. The common kinds of node are written out, which is cheaper than locating them."""

    def spell(part: tree.Node | None) -> str:
        match part:
            case tree.Name():
                return "_" if part.name == table else part.name
            case tree.Constant():
                return repr(part.value)
            case tree.Subscript():
                return f"{spell(part.owner)}[{spell(part.index)}]"
            case tree.Attribute():
                return f"{spell(part.owner)}.{part.name}"
            case tree.Call():
                keywords = [f"{key or '**'}={spell(value)}" for key, value in part.keywords]
                return f"{spell(part.function)}({','.join([*map(spell, part.arguments), *keywords])})"
            case tree.Display():
                return _BRACKETS[part.kind] % ",".join(map(spell, part.items))
            case tree.DictDisplay():
                return "{" + ",".join(f"{spell(key)}:{spell(value)}" for key, value in part.entries) + "}"
            case tree.Binary() | tree.Compare() | tree.Logical():
                return f"({spell(part.left)} {part.operator} {spell(part.right)})"
            case tree.Unary(operator="-" | "~"):
                return part.operator + spell(part.operand)
            case tree.Slice():
                return ":".join(map(spell, (part.lower, part.upper, part.step)))
            case None:
                return ""
        text = part.origin[0].code if isinstance(part, tree.Statement) else module.text(part)
        text = re.sub(rf"\b{table}\b", "_", text) if table else text
        return "".join(text.replace('"', "'").split())

    return spell(node)

"""Hold the lowered tree's nodes, values and positions against those of Python's own parser."""

import ast
import sys
import warnings
from pathlib import Path

from leakcheck.sources import document_from_text
from leakcheck.syntax import parse, tree, walk

COUNTERPARTS = {
    ast.Name: tree.Name,
    ast.Constant: tree.Constant,
    ast.Attribute: tree.Attribute,
    ast.Subscript: tree.Subscript,
    ast.Slice: tree.Slice,
    ast.Starred: tree.Starred,
    ast.Call: tree.Call,
    ast.List: tree.Display,
    ast.Tuple: tree.Display,
    ast.Set: tree.Display,
    ast.Dict: tree.DictDisplay,
    ast.BinOp: tree.Binary,
    ast.BoolOp: tree.Logical,
    ast.UnaryOp: tree.Unary,
    ast.IfExp: tree.Conditional,
    ast.JoinedStr: tree.Formatted,
    ast.NamedExpr: tree.Walrus,
    ast.Yield: tree.Yield,
    ast.YieldFrom: tree.Yield,
    ast.ListComp: tree.Comprehension,
    ast.SetComp: tree.Comprehension,
    ast.DictComp: tree.Comprehension,
    ast.GeneratorExp: tree.Comprehension,
    ast.Lambda: tree.Function,
    ast.Compare: tree.Compare,
    ast.Expr: tree.Evaluate,
    ast.Assert: tree.Evaluate,
    ast.Assign: tree.Assign,
    ast.AnnAssign: tree.Assign,
    ast.AugAssign: tree.AugmentedAssign,
    ast.Delete: tree.Delete,
    ast.Return: tree.Return,
    ast.Raise: tree.Jump,
    ast.Break: tree.Jump,
    ast.Continue: tree.Jump,
    ast.Import: tree.Import,
    ast.ImportFrom: tree.ImportFrom,
    ast.Global: tree.Declare,
    ast.Nonlocal: tree.Declare,
}
HEADERS = {
    ast.If: tree.If,
    ast.For: tree.For,
    ast.AsyncFor: tree.For,
    ast.While: tree.While,
    ast.With: tree.With,
    ast.AsyncWith: tree.With,
    ast.Try: tree.Try,
    ast.FunctionDef: tree.FunctionDef,
    ast.AsyncFunctionDef: tree.FunctionDef,
    ast.ClassDef: tree.ClassDef,
}
DROPPED_FIELDS = {"annotation", "returns", "format_spec", "exc", "cause", "msg", "type", "pattern", "type_params"}


def kept_nodes(node):
    """The nodes that lowering keeps."""
    if isinstance(node, ast.AnnAssign) and node.value is None:
        return
    if isinstance(node, ast.Expr | ast.Assign) and ast.unparse(node.value).startswith("get_ipython()"):
        return
    yield node
    if isinstance(node, ast.JoinedStr) and sys.version_info < (3, 12):
        return  # Positions within f-strings were not exact then.
    for field, value in ast.iter_fields(node):
        if field in DROPPED_FIELDS or (type(node), field) in ((ast.ClassDef, "keywords"), (ast.NamedExpr, "target")):
            continue
        for child in value if isinstance(value, list) else [value]:
            if isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant):
                continue
            if isinstance(child, ast.AST) and not (field == "bases" and isinstance(child, ast.Starred)):
                yield from kept_nodes(child)


def disagreements(source):
    """The number of nodes compared, and those of `ast` that have no counterpart of the same kind, value and place."""
    module = parse(document_from_text(Path("script.py"), source))
    assert module.problems == []
    ours = set()
    for node in walk(module.body):
        place = module.locate(node)
        detail = repr(node.value) if isinstance(node, tree.Constant) else getattr(node, "name", None)
        ours.add((type(node), place.line, place.column, place.end_line, place.end_column, detail))
        ours.add((type(node), place.line, place.column, place.end_line, place.end_column, None))
        ours.add((type(node), place.line, place.column))
    lines = module.document.cells[0].lines

    def column(line, offset):
        return len(lines[line - 1].encode()[:offset].decode()) + 1

    with warnings.catch_warnings(action="ignore"):
        theirs = [node for node in kept_nodes(ast.parse(source)) if type(node) in COUNTERPARTS or type(node) in HEADERS]
    missing = []
    for node in theirs:
        start = node.lineno, column(node.lineno, node.col_offset)
        end = node.end_lineno, column(node.end_lineno, node.end_col_offset)
        detail = (
            repr(node.value) if isinstance(node, ast.Constant) else getattr(node, "id", getattr(node, "attr", None))
        )
        if type(node) in HEADERS:
            found = (HEADERS[type(node)], *start) in ours
        elif isinstance(node, ast.Compare) and len(node.ops) > 1:
            found = (tree.Logical, *start, *end, None) in ours
        else:
            found = (COUNTERPARTS[type(node)], *start, *end, detail) in ours
        if not found and isinstance(node, ast.GeneratorExp):
            # As a call's only argument it has no parentheses of its own.
            found = any(key[0] is tree.Comprehension and start < key[1:3] < end for key in ours)
        if not found:
            missing.append((type(node).__name__, start, end))
    return len(theirs), missing

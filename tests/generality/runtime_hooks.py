"""Rewrites a program's syntax tree so that its operations go through `_recorder`."""

import ast

_OPERATORS = {
    **{"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "FloorDiv": "floordiv", "Mod": "mod"},
    **{"Pow": "pow", "MatMult": "matmul", "BitAnd": "and_", "USub": "neg", "Invert": "invert"},
    **{"Eq": "eq", "NotEq": "ne", "Lt": "lt", "LtE": "le", "Gt": "gt", "GtE": "ge"},
}


def instrumented(tree):
    return compile(ast.fix_missing_locations(_Instrument().visit(tree)), "<program>", "exec")


def _hook(name, node, *arguments, keywords=()):
    function = ast.Attribute(ast.Name("_recorder", ast.Load()), name, ast.Load())
    return ast.copy_location(ast.Call(function, list(arguments), list(keywords)), node)


def _operation(hook, node, operator, *operands):
    return _hook(hook, node, ast.Constant(node.lineno), ast.Constant(_OPERATORS[type(operator).__name__]), *operands)


class _Instrument(ast.NodeTransformer):
    def visit_Call(self, node):
        if getattr(node.func, "id", "") == "super":  # It looks at the frame that calls it.
            return node
        function = self.generic_visit(node.func)
        arguments, keywords = map(self.visit, node.args), map(self.visit, node.keywords)
        return _hook("call", node, ast.Constant(node.lineno), function, *arguments, keywords=keywords)

    def visit_Subscript(self, node):
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            node.value = _hook("store", node, node.value)
            return node
        key = ast.Subscript(_hook("keys", node), node.slice, ast.Load())
        return _hook("item", node, node.value, key)

    def visit_Attribute(self, node):
        self.generic_visit(node)
        is_read = isinstance(node.ctx, ast.Load)
        return _hook("attribute", node, node.value, ast.Constant(node.attr)) if is_read else node

    def visit_BinOp(self, node):
        self.generic_visit(node)
        return _operation("arithmetic", node, node.op, node.left, node.right)

    def visit_UnaryOp(self, node):
        self.generic_visit(node)
        return _operation("arithmetic", node, node.op, node.operand)

    def visit_Compare(self, node):
        self.generic_visit(node)
        [operator], [right] = node.ops, node.comparators
        is_membership = isinstance(operator, ast.In | ast.NotIn)
        return node if is_membership else _operation("comparison", node, operator, node.left, right)

    def visit_If(self, node):
        self.generic_visit(node)
        node.test = _hook("decide", node, node.test)
        return ast.copy_location(ast.With([ast.withitem(_hook("deciding", node))], [node]), node)

    def visit_ListComp(self, node):
        self.generic_visit(node)
        for clause in node.generators:
            clause.ifs = [_hook("decide", node, test) for test in clause.ifs]
        return _hook("collect", node, ast.Lambda(ast.arguments([], [], None, [], [], None, []), node))

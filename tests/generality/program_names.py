"""What the names in a syntax tree stand for, as far as the rewrites need to know."""

import ast
import builtins
import inspect
import pkgutil
import re
import symtable
import warnings
from collections import defaultdict

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# The only packages that are ever imported for their signatures. The program's own imports may be anyone's code.
_LIBRARIES = ("sklearn", "imblearn", "pandas", "numpy", "scipy")
_LIBRARY_PARTS_THAT_RUN = ("tests", "conftest", "setup", "f2py", "distutils")


def nodes(tree, *kinds):
    return [node for node in ast.walk(tree) if isinstance(node, kinds)]


def bound_name(alias):
    return alias.asname or alias.name.partition(".")[0]


def bindings(tree):
    """Each name that is bound other than by an import, with the nodes that bind it."""
    found = defaultdict(list)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            found[node.id].append(node)
        elif isinstance(node, ast.arg):
            found[node.arg].append(node)
        elif isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.ExceptHandler, ast.MatchAs, ast.MatchStar)) and node.name:
            found[node.name].append(node)
    return dict(found)


def imports(tree):
    """Each imported name, with the qualified names that it is given."""
    found = defaultdict(set)
    for node in nodes(tree, ast.Import, ast.ImportFrom):
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                found[bound_name(alias)].add(f"{'.' * node.level}{node.module or ''}.{alias.name}")
            else:
                found[bound_name(alias)].add(alias.name if alias.asname else bound_name(alias))
    return dict(found)


def steady_imports(tree):
    """The imported names that mean one thing throughout."""
    rebound = {*bindings(tree), *dir(builtins), "*", "annotations"}
    return {name: min(targets) for name, targets in imports(tree).items() if len(targets) == 1 and name not in rebound}


def free_names(expression):
    def read_in(table):
        own = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global() and symbol.is_referenced()}
        return own.union(*map(read_in, table.get_children()))

    return read_in(symtable.symtable(f"({ast.unparse(expression)})", "<expression>", "eval"))


def looks_names_up(tree):
    """Whether variables are reached through text, which no rewrite of names or scopes can follow."""
    runs_text = r"(eval|exec|globals|locals|vars)\(|get_ipython\(\)\.(run_cell_magic|(run_line_)?magic\('time)"
    return any(re.match(runs_text, ast.unparse(call)) for call in nodes(tree, ast.Call))


class Signatures:
    """The parameters of the calls whose callee is certain: the program's functions, and installed libraries."""

    def __init__(self, tree):
        self.imported, self.bound = steady_imports(tree), bindings(tree)
        self.functions = {node.name: node for node in tree.body if isinstance(node, FUNCTIONS)}
        self.assigned = {target: node.value for node in nodes(tree, ast.Assign) for target in node.targets}

    def parameters(self, callee):
        """The leading parameters that can be given either way, or None."""
        if isinstance(callee, ast.Name) and (function := self.functions.get(callee.id)):
            is_plain = len(self.bound[callee.id]) == 1 and not function.decorator_list
            is_plain = is_plain and not function.args.posonlyargs and not function.args.vararg
            return [each.arg for each in function.args.args] if is_plain else None
        if function := self.library_object(callee):
            return _parameters(function)
        if not isinstance(callee, ast.Attribute):
            return None
        options = [_parameters(getattr(kind, callee.attr, None)) for kind in self.classes(callee.value)]
        is_agreed = options and options[0] and options[0][0] == "self" and options.count(options[0]) == len(options)
        return options[0][1:] if is_agreed else None

    def classes(self, receiver):
        places = self.bound.get(receiver.id, []) if isinstance(receiver, ast.Name) else None
        values = [receiver] if places is None else [self.assigned.get(place) for place in places]
        made = [self.library_object(value.func) if isinstance(value, ast.Call) else None for value in values]
        return made if all(map(inspect.isclass, made)) else []

    def library_object(self, expression):
        first, *rest = ast.unparse(expression).split(".")
        path = [*self.imported.get(first, "").split("."), *rest]
        is_public = all(part.isidentifier() and part[0] != "_" and part not in _LIBRARY_PARTS_THAT_RUN for part in path)
        if path[0] not in _LIBRARIES or not is_public:
            return None
        try:
            with warnings.catch_warnings(action="ignore"):
                return pkgutil.resolve_name(".".join(path))
        except (ImportError, AttributeError):
            return None


def _parameters(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    if any(each.kind in (each.POSITIONAL_ONLY, each.VAR_POSITIONAL) for each in parameters):
        return None
    return [each.name for each in parameters if each.kind == each.POSITIONAL_OR_KEYWORD]

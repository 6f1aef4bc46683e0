"""Changes to a program that leave what it does, and so its findings, as they were.

Each takes a syntax tree that it may alter, and gives the files of the new program by name. Statements keep their
`lineno`, which is how a finding is traced back.
"""

import ast
import builtins
import functools
import re

from program_names import (
    FUNCTIONS,
    Signatures,
    bindings,
    bound_name,
    free_names,
    imports,
    looks_names_up,
    nodes,
    steady_imports,
)

SCRIPT, NOTEBOOK, HELPERS = "program.py", "program.ipynb", "moved_steps.py"
_TELLS_PURPOSE = re.compile(r"train|trn|test|tst|val|holdout|heldout", re.IGNORECASE)
_LOADS = re.compile(r"read|load|open|fetch|dataset|folder|flow_from", re.IGNORECASE)


def _moves_names(rewrite):
    """Such a rewrite would break a program that reaches its variables through text, so it leaves those alone."""
    return functools.wraps(rewrite)(lambda tree: reformat(tree) if looks_names_up(tree) else rewrite(tree))


def reformat(tree):
    return {SCRIPT: tree}


@_moves_names
def rename_variables(tree):
    bound = bindings(tree)
    kept = {*imports(tree), *dir(builtins), *_known_by_name_alone(tree), *_named_from_outside(tree, bound)}
    names = {name: f"v{number}_" for number, name in enumerate(bound) if name not in kept and name[:2] != "__"}
    _rename(tree, names)
    return {SCRIPT: tree}


def _uncalled(tree):
    used = {name.id for name in nodes(tree, ast.Name)}
    return [function for function in nodes(tree, *FUNCTIONS) if function.name not in used]


def _known_by_name_alone(tree):
    """Variables for tables that arrive from outside, with nothing but the name to say what they are for."""
    arrivals = [function.args for function in _uncalled(tree)]
    for assignment in nodes(tree, ast.Assign):
        is_loaded = any(_LOADS.search(ast.unparse(call.func)) for call in nodes(assignment.value, ast.Call))
        texts = [str(each.value) for each in nodes(assignment.value, ast.Constant)]
        if is_loaded and not any(map(_TELLS_PURPOSE.search, texts)):
            arrivals += assignment.targets
    return {name for arrival in arrivals for name in bindings(arrival) if _TELLS_PURPOSE.search(name)}


def _named_from_outside(tree, bound):
    """Names that are also spelled as an attribute, as a keyword, or in a query."""
    texts = [each.value for each in nodes(tree, ast.Constant) if isinstance(each.value, str)]
    keywords = {each.arg for each in nodes(tree, ast.keyword)}
    keywords |= set(texts) if None in keywords else set()
    yield from (name for name in keywords if any(isinstance(node, ast.arg) for node in bound.get(name, ())))
    yield from re.findall(r"@(\w+)", " ".join(texts))
    for member in (member for kind in nodes(tree, ast.ClassDef) for member in kind.body):
        yield from [member.name] if isinstance(member, FUNCTIONS) else bindings(member)


def _rename(tree, names):
    for node in ast.walk(tree):
        if isinstance(node, ast.Global | ast.Nonlocal):
            node.names = [names.get(name, name) for name in node.names]
        elif not isinstance(node, ast.alias | ast.keyword):
            for field in ("id", "arg", "name"):
                if getattr(node, field, None) in names:
                    setattr(node, field, names[getattr(node, field)])


@_moves_names
def alias_imports(tree):
    aliases = nodes(tree, ast.alias)
    dotted = {bound_name(alias) for alias in aliases if "." in alias.name and not alias.asname}
    names = {name: f"i{number}_" for number, name in enumerate(steady_imports(tree)) if name not in dotted}
    for alias in aliases:
        alias.asname = names.get(bound_name(alias), alias.asname)
    _rename(tree, names)
    return {SCRIPT: tree}


@_moves_names
def qualify_imports(tree):
    """`from a.b import c` becomes `import a.b as m`, and `c` becomes `m.c`."""
    steady, homes = steady_imports(tree), {}

    class Imports(ast.NodeTransformer):
        def visit_ImportFrom(self, node):
            if node.level or node.module == "__future__" or any(bound_name(each) not in steady for each in node.names):
                return node
            module = "m_" + node.module.replace(".", "_")
            homes.update({bound_name(each): (module, each.name) for each in node.names})
            return ast.copy_location(ast.Import([ast.alias(node.module, module)]), node)

    class Uses(ast.NodeTransformer):
        def visit_Name(self, node):
            return ast.parse(".".join(homes[node.id]), mode="eval").body if node.id in homes else node

    return {SCRIPT: Uses().visit(Imports().visit(tree))}


def _calls_with_parameters(tree):
    signatures = Signatures(tree)
    for call in nodes(tree, ast.Call):
        parameters = signatures.parameters(call.func)
        if parameters and len(call.args) <= len(parameters) and not any(type(a) is ast.Starred for a in call.args):
            yield call, parameters


def pass_by_keyword(tree):
    for call, parameters in _calls_with_parameters(tree):
        call.keywords[:0] = map(ast.keyword, parameters, call.args)
        call.args = []
    return {SCRIPT: tree}


def pass_by_position(tree):
    for call, parameters in _calls_with_parameters(tree):
        given = {keyword.arg: keyword for keyword in call.keywords}
        for name in parameters[len(call.args) :]:
            if name not in given:
                break
            call.args.append(given[name].value)
            call.keywords.remove(given[name])
    return {SCRIPT: tree}


def _must_be_at_top(node):
    return isinstance(node, ast.ImportFrom) and (node.module == "__future__" or node.names[0].name == "*")


@_moves_names
def wrap_in_main(tree):
    if any(_must_be_at_top(node) and node not in tree.body for node in ast.walk(tree)):
        return {SCRIPT: tree}
    wrapper = ast.parse('def main_():\n    pass\nif __name__ == "__main__":\n    main_()')
    # A notebook, or a script exported from one, shows the value of a bare expression. A function has to ask for that.
    for echo in (node for node in tree.body if isinstance(node, ast.Expr)):
        if not ast.unparse(echo).startswith("print("):
            echo.value = ast.Call(ast.Name("display", ast.Load()), [echo.value], [])
    # Functions that the program never calls are there to be imported, so they stay outside with what they use.
    offered = [node for node in _uncalled(tree) if node in tree.body]
    shared = {name.id for function in offered for name in nodes(function, ast.Name)} | {*dir(builtins)}
    shared &= {*bindings(tree), *imports(tree)}
    shared |= {name for node in nodes(tree, ast.Global) for name in node.names}
    inside = [node for node in tree.body if not (_must_be_at_top(node) or type(node) is ast.Global or node in offered)]
    wrapper.body[0].body += [ast.Global(sorted(shared)), *inside] if shared else inside
    wrapper.body += offered
    wrapper.body[:0] = filter(_must_be_at_top, tree.body)
    return {SCRIPT: wrapper}


def _extract_steps(tree, visible):
    """Replace each computed value by a call to a new function, which is passed every variable not in `visible`."""
    variables, helpers = {*bindings(tree), *imports(tree)} - visible, []
    # A call may rebind these before the expression reads them, so they cannot be passed up front.
    unsteady = {"super", *(name for node in nodes(tree, ast.Global, ast.Nonlocal) for name in node.names)}
    for statement in nodes(tree, ast.Assign, ast.Expr):
        value = statement.value
        if not nodes(value, ast.Call) or nodes(value, ast.Yield, ast.YieldFrom, ast.Await, ast.NamedExpr):
            continue
        names = free_names(value)
        if names & unsteady or re.search(r"@\w|\.__\w+[^_\W]\b", ast.unparse(value)):
            continue
        call = f"step{len(helpers)}_({', '.join(sorted(names & variables))})"
        helper = ast.parse(f"def {call}: return").body[0]
        helper.body[0].value, statement.value = value, ast.parse(call, mode="eval").body
        helper.lineno = helper.body[0].lineno = statement.lineno
        helpers.append(helper)
    return helpers


def _top_imports(tree):
    return ast.Module([node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)], [])


def _insert_first(tree, statements):
    futures = [place for place, node in enumerate(tree.body, 1) if getattr(node, "module", "") == "__future__"]
    tree.body[max(futures, default=0) : max(futures, default=0)] = statements


@_moves_names
def move_steps_to_helpers(tree):
    _insert_first(tree, _extract_steps(tree, {*steady_imports(tree)} & {*imports(_top_imports(tree))}))
    return {SCRIPT: tree}


@_moves_names
def move_steps_to_module(tree):
    module = _top_imports(tree)
    helpers = _extract_steps(tree, {*steady_imports(tree)} & {*imports(module)})
    module.body += helpers
    if helpers:
        _insert_first(tree, ast.parse(f"from {HELPERS[:-3]} import {', '.join(each.name for each in helpers)}").body)
    return {SCRIPT: tree, HELPERS: module}


def cut_into_cells(tree):
    return {NOTEBOOK: tree}


REWRITES = {
    rewrite.__name__: rewrite
    for rewrite in (
        reformat,
        rename_variables,
        alias_imports,
        qualify_imports,
        pass_by_keyword,
        pass_by_position,
        wrap_in_main,
        move_steps_to_helpers,
        move_steps_to_module,
        cut_into_cells,
    )
}

"""What common NumPy and pandas expressions do to a table's rows and columns. Anything else may do anything."""

from __future__ import annotations

from collections.abc import Callable

from leakcheck.fixes.bindings import Bindings
from leakcheck.fixes.shapes import argument, called, constant, is_spread, receiver, root
from leakcheck.fixes.versions import Change, Columns, Form, Kind, Version
from leakcheck.syntax import tree, walk

Lookup = Callable[[str], Version]

_FILTERS = {"dropna", "drop_duplicates", "sort_values", "sort_index", "sample", "query", "head", "tail", "drop"}
_ROW_KEEPING_METHODS: dict[str, Form | None] = {
    **dict.fromkeys(("astype", "fillna", "replace", "map", "rename", "round", "clip", "abs", "assign", "set_index")),
    **dict.fromkeys(("reset_index", "select_dtypes", "infer_objects")),
    **dict.fromkeys(("to_numpy", "toarray", "todense"), "array"),
    **dict.fromkeys(("ravel", "tolist", "to_list"), "unknown"),
}
_ROW_KEEPING_FUNCTIONS: dict[str, Form | None] = {
    **dict.fromkeys(("log", "log1p", "sqrt")),
    **dict.fromkeys(("DataFrame", "get_dummies"), "frame"),
    **dict.fromkeys(("array", "asarray", "scale", "normalize", "pad_sequences", "to_categorical"), "array"),
    **dict.fromkeys(("transform", "fit_transform", "texts_to_sequences", "texts_to_matrix"), "unknown"),
}
_AS_NUMPY: dict[Form, Form] = {"frame": "array", "column": "vector"}
_NOT_COLUMNS = {"T", "index", "columns", "shape", "dtypes", "size", "data", "str", "dt"}
_INDEXERS = {"loc", "iloc", "at", "iat", "ix"}
_ARRAY_MAKERS = {"normal", "standard_normal", "randn", "rand", "random", "uniform", "loadtxt", "column_stack", "vstack"}


class Derivations:
    def __init__(self, bindings: Bindings, spelling: Callable[[tree.Node, tree.Name | None], str]) -> None:
        self._bindings = bindings
        self._spelling = spelling

    def version(self, node: tree.Expression, named: Lookup) -> Version:
        match node:
            case tree.Name():
                return named(node.name)
            case tree.Attribute():
                return self._attribute(self.version(node.owner, named), node)
            case tree.Subscript():
                return self._subscript(self.version(node.owner, named), node)
            case tree.Call():
                return self._call(node, named)
            case tree.Binary(operator="+" | "-" | "*" | "/" | "**"):
                left = self.version(node.left, named)
                if left.form != "unknown":
                    return left.changed(Change(self._spelling(node, _first_name(node))))
        return Version.new(node)

    def parts(self, node: tree.Expression, count: int, named: Lookup) -> list[Version] | None:
        """The tables that an expression is unpacked into."""
        if isinstance(node, tree.Display) and len(node.items) == count:
            return [self.version(item, named) for item in node.items]
        if not isinstance(node, tree.Call) or is_spread(node):
            return None
        if called(node) == "train_test_split" and count == 2 * len(node.arguments):
            return [
                table._replace(origin=(*table.origin, (node, side)), rows=(node, side))
                for table in (self.version(each, named) for each in node.arguments)
                for side in (0, 1)
            ]
        if called(node).startswith("make_") or argument(node, None, "return_X_y"):
            form = _loaded_form(node)
            return [Version(((node, index),), node, "unknown" if index else form) for index in range(count)]
        return None

    def edited(self, table: Version, edit: tree.Expression, statement: tree.Statement) -> Version:
        """The table after an assignment to part of it, or a call that works in place."""
        subject = receiver(edit) if isinstance(edit, tree.Call) else edit
        if isinstance(edit, tree.Call) and isinstance(subject, tree.Name):
            return self._method(table, edit)._replace(form=table.form)
        columns = self._columns_of(subject)
        if isinstance(statement, tree.Delete):
            return table.changed(self._dropped(columns, edit))
        code = self._spelling(statement, root(edit))
        loops = [each for each in self._bindings.loops(statement) if isinstance(each, tree.For)]
        if columns is None and loops:
            code += self._spelling(loops[0].iterable, root(edit))
        return table.changed(Change(code, columns, kind=self._kind(edit, statement, columns)))

    def columns(self, index: tree.Expression) -> Columns:
        """The names that a column's name, a list of them, or a variable that loops over one can stand for."""
        value = self._bindings.value(index)
        if isinstance(value, tree.Name) and (iterable := self._looped_over(value)):
            index, value = iterable, self._bindings.value(iterable)
        for use in self._bindings.loads(index.name) if isinstance(index, tree.Name) else ():
            if getattr(self._bindings.parents[use], "name", "") in ("append", "extend", "insert"):
                return None
        items = [constant(each) for each in (value.items if isinstance(value, tree.Display) else [value])]
        names = frozenset(item for item in items if isinstance(item, str))
        return names if items and len(names) == len(set(items)) else None

    def _looped_over(self, name: tree.Name) -> tree.Expression | None:
        if binder := self._bindings.binder(name):
            return binder.iterable if isinstance(binder, tree.Clause) else None
        match self._bindings.reaching(name.name, name):
            case [tree.For(target=tree.Name(), iterable=iterable)]:
                return iterable
        return None

    def _picks_columns(self, index: tree.Expression, depth: int = 0) -> bool:
        """Whether `frame[index]` is sure to keep every row."""
        value = self._bindings.value(index)
        if isinstance(value, tree.Name):
            iterable = self._looped_over(value)
            return bool(iterable and depth < 3 and self._picks_columns(iterable, depth + 1))
        if isinstance(value, tree.Compare | tree.Unary | tree.Slice):
            return False
        if isinstance(value, tree.Display) and all(isinstance(each, tree.Name) for each in value.items):
            return True
        is_header = any(isinstance(each, tree.Attribute) and each.name == "columns" for each in walk([value]))
        return is_header or self.columns(value) is not None

    def _columns_of(self, target: tree.Expression | None) -> Columns:
        """The columns of its table that a target lies within."""
        while isinstance(target, tree.Subscript | tree.Attribute):
            match target:
                case tree.Subscript(owner=tree.Name(), index=index):
                    return self.columns(index)
                case tree.Subscript(owner=tree.Attribute(owner=tree.Name(), name="loc"), index=tree.Display() as both):
                    return self.columns(both.items[-1])
                case tree.Attribute(owner=tree.Name(), name=name):
                    return None if name in _INDEXERS | _NOT_COLUMNS | {"values"} else frozenset([name])
            target = target.owner
        return None

    def _kind(self, edit: tree.Expression, statement: tree.Statement, columns: Columns) -> Kind:
        value = statement.value if isinstance(statement, tree.Assign) else edit
        if isinstance(edit, tree.Subscript) and not isinstance(value, tree.Constant | tree.Unary):
            rows = edit.index.items[0] if isinstance(edit.index, tree.Display) and edit.index.items else edit.index
            if isinstance(rows, tree.Call) and called(rows) in ("isnull", "isna", "isnan"):
                tested = argument(rows, 0) or receiver(rows)
                return "fill" if columns and self._columns_of(tested) == columns else "other"
        kinds: list[Kind] = []
        source: tree.Expression | None = value
        while isinstance(source, tree.Call):
            kinds.append(_kind_of(source))
            source = receiver(source)
        table, own = root(edit), root(source)
        if not (kinds and table and own and own.name == table.name) or "other" in kinds:
            return "other"
        is_grouped = isinstance(source, tree.Subscript) and called(source.owner) == "groupby"
        read = (
            self.columns(source.index)
            if is_grouped and isinstance(source, tree.Subscript)
            else self._columns_of(source)
        )
        return "other" if read != columns else "cast" if "cast" in kinds else "fill"

    def _attribute(self, table: Version, node: tree.Attribute) -> Version:
        if node.name in _INDEXERS:
            return table
        if node.name == "values":
            return table.changed(Change("values"), _AS_NUMPY.get(table.form, table.form))
        loader = self._bindings.value(node.owner)
        if node.name in ("data", "target") and isinstance(loader, tree.Call) and called(loader).startswith("load_"):
            return table.changed(Change(node.name), _loaded_form(loader) if node.name == "data" else "unknown")
        if node.name in _NOT_COLUMNS or table.form != "frame":
            return table.changed(Change(node.name), "unknown").refiltered(node)
        return table.narrowed(frozenset([node.name]), f"'{node.name}'", "column")

    def _subscript(self, table: Version, node: tree.Subscript) -> Version:
        index = node.index
        if isinstance(index, tree.Display) and index.kind == "tuple" and len(index.items) == 2:
            rows, index = index.items
            is_all = isinstance(rows, tree.Slice) and not (rows.lower or rows.upper or rows.step)
            table = table if is_all else table.refiltered(node)
        elif isinstance(index, tree.Slice | tree.Compare | tree.Unary | tree.Binary):
            is_sum = isinstance(index, tree.Binary) and index.operator == "+"
            return (table.changed(Change(self._spelling(index, root(node)))) if is_sum else table).refiltered(node)
        elif not self._picks_columns(index) or getattr(node.owner, "name", "") in _INDEXERS:
            form: Form = table.form if called(index).startswith(("is", "not")) else "unknown"
            return table.changed(Change(self._spelling(index, root(node))), form).refiltered(node)
        is_wide = isinstance(self._bindings.value(index), tree.Display | tree.Slice)
        columns = self.columns(index)
        form = table.form if is_wide else "column" if isinstance(index, tree.Constant) else "unknown"
        return table.narrowed(columns, self._spelling(index, root(node)), "frame" if is_wide and columns else form)

    def _call(self, call: tree.Call, named: Lookup) -> Version:
        name, owner, first = called(call), receiver(call), argument(call, 0, "data", "X")
        table = self.version(owner, named) if owner else None
        if name in _ROW_KEEPING_FUNCTIONS and first and not (table and table.form != "unknown"):
            given = self.version(first, named)
            form = _ROW_KEEPING_FUNCTIONS[name]
            form = "unknown" if form == "array" and given.form not in ("frame", "array") else form
            if name.endswith("transform") and given.form == "array":
                form = "array"
            return given.changed(Change(self._spelling(call, root(first)).replace("fit_transform", "transform")), form)
        if name == "concat" and constant(argument(call, 1, "axis")) == 1 and isinstance(first, tree.Display):
            tables = [self.version(each, named) for each in first.items]
            if len({each.rows for each in tables}) == 1:
                return tables[0].changed(Change(self._spelling(call, root(first.items[0]))), "frame")
        if name.startswith("read_") or name in ("DataFrame", "concat", "merge"):
            return Version.new(call, "frame")
        if name in _ARRAY_MAKERS:
            return Version.new(call, "array")
        is_module = isinstance(owner, tree.Name) and table == Version.new(owner.name) and not self._is_parameter(owner)
        return Version.new(call) if table is None or is_module else self._method(table, call)

    def _is_parameter(self, name: tree.Name) -> bool:
        return any(isinstance(each, tree.FunctionDef) for each in self._bindings.reaching(name.name, name))

    def _method(self, table: Version, call: tree.Call) -> Version:
        name = called(call)
        by_column = constant(argument(call, 1 if name == "drop" else None, "axis")) in (1, "columns")
        if name == "copy" or (name == "reset_index" and constant(argument(call, None, "drop"))):
            return table
        if name in ("drop", "pop") and (by_column or name == "pop" or argument(call, None, "columns")):
            labels = argument(call, 0, "columns", "labels")
            if name == "pop" and not isinstance(self._bindings.parents[call], tree.Evaluate) and labels:
                # As a value it is the column; `edited` wants the table that is left.
                return table.changed(self._dropped(self.columns(labels), labels), "unknown")
            return table.changed(self._dropped(self.columns(labels) if labels else None, labels or call))
        if name == "join":
            return table.changed(Change(name)).refiltered(call)
        if name in _FILTERS and not by_column:
            return table.refiltered(call)
        code = self._spelling(call, root(call)).rpartition(f".{name}(")[2].replace(",inplace=True", "")
        change = Change(f"{name}({code}", kind=_kind_of(call))
        if name == "reshape" and code in ("-1,1)", "(-1,1))"):
            return table.changed(change, "array")
        if name in _ROW_KEEPING_METHODS or (
            name == "apply" and (by_column or table.form == "column" or code == "zscore)")
        ):
            form = _AS_NUMPY.get(table.form) if name == "to_numpy" else _ROW_KEEPING_METHODS.get(name)
            return table.changed(change, form)
        return table.changed(change, "unknown").refiltered(call)

    def _dropped(self, columns: Columns, labels: tree.Expression) -> Change:
        return Change(
            f"drop {sorted(columns) if columns else self._spelling(labels, root(labels))}", columns, kind="removal"
        )


def _kind_of(call: tree.Call) -> Kind:
    given = argument(call, 0, "value")
    if called(call) == "transform" and isinstance(given, tree.Function):
        result = getattr(given.body[0], "value", None)
        return (
            _kind_of(result) if isinstance(result, tree.Call) and isinstance(receiver(result), tree.Name) else "other"
        )
    if called(call) == "astype":
        return "cast" if isinstance(given, tree.Name) and given.name in ("int", "float") else "other"
    is_fill = called(call) == "fillna" and given and not isinstance(given, tree.Constant | tree.Unary)
    return "fill" if is_fill else "other"


def _loaded_form(call: tree.Call) -> Form:
    as_frame = argument(call, None, "as_frame")
    if as_frame or called(call).startswith("fetch_"):
        return "frame" if constant(as_frame) is True else "unknown"
    return "array" if argument(call, None, "return_X_y") or called(call) in _SKLEARN_DATA else "unknown"


_SKLEARN_DATA = {
    *("make_classification", "make_regression", "make_blobs", "make_moons", "make_circles", "make_friedman1"),
    *("load_iris", "load_wine", "load_digits", "load_diabetes", "load_breast_cancer"),
}


def _first_name(node: tree.Binary) -> tree.Name | None:
    left: tree.Expression = node
    while isinstance(left, tree.Binary):
        left = left.left
    return root(left)

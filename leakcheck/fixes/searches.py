"""Keeping a search's grid and results right when its model becomes the last step of a pipeline."""

from __future__ import annotations

import re
from collections.abc import Callable, Container
from contextlib import suppress
from typing import NamedTuple

from leakcheck.fixes.bindings import names_in
from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.learners import method_call
from leakcheck.fixes.shapes import argument, assigned_name, called, constant, is_spread, receiver
from leakcheck.syntax import tree

PREFIX = "model"


def prefixed(code: Code, key: tree.Expression | None) -> Edit:
    text = code.text(key) if key else ""
    if not key or not isinstance(constant(key), str) or not re.fullmatch(r"""(['"])\w+\1""", text):
        raise UnsafeError("a setting's name is computed")
    return code.replace(key, f"{text[0]}{PREFIX}__{text[1:]}")


class Search(NamedTuple):
    code: Code
    constructor: tree.Call
    fit: tree.Call | None
    model: tree.Expression

    @staticmethod
    def fitted_by(code: Code, fit: tree.Call) -> Search | None:
        owner = receiver(fit)
        return Search.named(code, owner, fit) if owner and called(fit) == "fit" else None

    @staticmethod
    def named(code: Code, search: tree.Expression, fit: tree.Call | None = None) -> Search | None:
        made = code.bindings.value(search)
        if not isinstance(made, tree.Call) or code.libraries.role(made) != "search":
            return None
        model = argument(made, 0, "estimator")
        return Search(code, made, fit, model) if model and code.libraries.option(made, "takes_pipeline") else None

    def adapted(
        self,
        repeats: bool,
        is_new: bool,
        served: Container[tree.Node],
        untransform: Callable[[tree.Expression], None] | None,
    ) -> list[Edit]:
        """`repeats` says that the step comes out in the pipeline as it did before, and `is_new` that the pipeline is
        new. `untransform` is None where the step leaves new rows as they are."""
        code = self.code
        require(not is_spread(self.constructor), "its arguments are not known")
        require(not argument(self.constructor, None, "resource"), "it addresses the model itself")
        edits = self._grid() if is_new else []
        for use in (each for each in self._uses() if each not in served):
            attribute = self.code.bindings.parents[use]
            if isinstance(attribute, tree.Evaluate) or is_shown(self.code, use):
                continue
            if not isinstance(attribute, tree.Attribute):
                raise UnsafeError("the search is passed on")
            call = method_call(code, use)
            role = code.libraries.role(call or attribute)
            if call and role in ("predict", "score") and call.arguments:
                edits += self._prediction(call, untransform, repeats and is_new) if untransform else []
            elif role == "tuned_settings" and not call:
                edits += self._best_settings(attribute) if is_new else []
            elif role == "best_model":
                if not (untransform and self._predicts_originals(attribute, untransform)):
                    edits += self._best_model(attribute, repeats or not untransform, is_new)
            elif role == "all_scores":
                edits += self._all_scores(attribute) if is_new else []
            else:
                require(
                    attribute.name in code.libraries.knowledge.words("search_summaries"), "the search has other uses"
                )
        return edits

    def _prediction(self, call: tree.Call, untransform: Callable[[tree.Expression], None], repeats: bool) -> list[Edit]:
        """Prepared rows whose original is not known go straight to the pipeline's model."""
        try:
            untransform(call.arguments[0])
        except UnsafeError:
            has_own_score = self.code.libraries.role(call) == "score" and argument(self.constructor, None, "scoring")
            if has_own_score or not repeats:
                raise
            return [self.code.rename_method(call, f"best_estimator_[-1].{called(call)}")]
        return []

    def _predicts_originals(self, best: tree.Attribute, untransform: Callable[[tree.Expression], None]) -> bool:
        call = method_call(self.code, best)
        if call and self.code.libraries.role(call) in ("predict", "score") and call.arguments:
            with suppress(UnsafeError):
                untransform(call.arguments[0])
                return True
        return False

    def _uses(self) -> list[tree.Expression]:
        """Of the search, under its own name and under that of its fit."""
        bindings = self.code.bindings
        found: list[tree.Expression] = []
        for value in filter(None, (self.constructor, self.fit)):
            parent = bindings.parents[value]
            if isinstance(parent, tree.Assign) and (name := assigned_name(parent)):
                require(name not in self.code.hidden_reads, "it may be read where that cannot be seen")
                uses = bindings.uses(name, parent)
                require(all(bindings.reaching(name, use) == [parent] for use in uses), "another search may be meant")
                found += uses
            else:
                found.append(value)
        return found

    def _grid(self) -> list[Edit]:
        code = self.code
        given = argument(self.constructor, 1, "param_grid", "param_distributions")
        if not given:
            raise UnsafeError("it has no grid")
        value = code.bindings.value(given)
        grids = value.items if isinstance(value, tree.Display) else [value]
        definition = code.bindings.statement(value)
        is_private = value is given or (
            isinstance(given, tree.Name)
            and assigned_name(definition) == given.name
            and code.bindings.uses(given.name, definition) == [given]
        )
        written = [grid for grid in grids if isinstance(grid, tree.DictDisplay)]
        if is_private and len(written) == len(grids):
            return [prefixed(code, key) for grid in written for key, _ in grid.entries]
        require(isinstance(value, tree.DictDisplay) or called(value) == "dict", "the grid may be a list")
        return [code.replace(given, f'{{f"{PREFIX}__{{key}}": values for key, values in {code.text(given)}.items()}}')]

    def _best_settings(self, node: tree.Attribute) -> list[Edit]:
        code, parent = self.code, self.code.bindings.parents[node]
        if isinstance(parent, tree.Subscript) and isinstance(parent.index, tree.Constant):
            return [prefixed(code, parent.index)]
        if is_shown(self.code, node):
            return []
        text = f'{{key.removeprefix("{PREFIX}__"): value for key, value in {code.text(node)}.items()}}'
        return [code.replace(node, text)]

    def _best_model(self, node: tree.Attribute, repeats: bool, is_new: bool) -> list[Edit]:
        """The pipeline's last step takes the rows that the model used to, if the step comes out as it did before."""
        code, parent = self.code, self.code.bindings.parents[node]
        if is_shown(self.code, node):
            return []
        require(repeats, "the step may come out differently in the pipeline")
        if is_new:
            return [code.append(node, "[-1]")]
        require(isinstance(parent, tree.Subscript) and code.text(parent.index) == "-1", "its steps have moved")
        return []

    def _all_scores(self, results: tree.Attribute) -> list[Edit]:
        """Each setting has a column, and each candidate a dictionary of settings, which may only be shown."""
        code, bindings = self.code, self.code.bindings
        pick = bindings.parents[results]
        column = constant(pick.index) if isinstance(pick, tree.Subscript) else None
        words = {
            each: each.name if isinstance(each, tree.Attribute) else str(constant(each))
            for each in (bindings.parents if column is None else [getattr(pick, "index", pick)])
        }
        for node in (each for each, word in words.items() if word == "params"):
            listed = bindings.parents[node] if isinstance(node, tree.Constant) else node
            loop, item = bindings.statement(node), bindings.parents.get(listed)
            if isinstance(loop, tree.For):
                uses = (use for each in names_in(loop.target) for use in bindings.uses(each.name, loop))
                is_idle = all(is_shown(code, use) or _is_arithmetic(bindings.parents[use]) for use in uses)
            else:
                is_idle = isinstance(item, tree.Subscript) and is_shown(code, item)
            require(is_idle, "each candidate's settings are read")
        if not any(re.search(r"\bparam_(?!grid|dist)", word) for word in words.values()):
            return []
        if isinstance(pick, tree.Subscript) and column is not None:
            return [code.replace(pick.index, code.text(pick.index).replace("param_", f"param_{PREFIX}__", 1))]
        renamed = f'key.replace("param_{PREFIX}__", "param_"): column'
        return [code.replace(results, f"{{{renamed} for key, column in {code.text(results)}.items()}}")]


def is_shown(code: Code, node: tree.Expression) -> bool:
    """As a whole: a template may pick from what it is given."""
    parent = code.bindings.parents[node]
    match parent:
        case tree.Display():
            return is_shown(code, parent)
        case tree.Binary(operator="%", left=tree.Constant(value=str(template))):
            return "%(" not in template
        case tree.Call() if (None, node) in parent.keywords:
            return False
        case tree.Call(function=tree.Attribute(name="format", owner=tree.Constant(value=str(template)))):
            return not re.search(r"\{\w*[.\[]", template)
        case tree.Call(function=tree.Name(name="print" | "display" as name)):
            return name not in code.bindings.functions
        case tree.Call(function=tree.Name(name="str")):
            is_joined = isinstance(code.bindings.parents[parent], tree.Binary)
            return is_joined or is_shown(code, parent)
    return isinstance(parent, tree.Formatted | tree.Evaluate)


def _is_arithmetic(node: tree.Node) -> bool:
    return isinstance(node, tree.Binary) and node.operator in ("+", "-", "*", "/")

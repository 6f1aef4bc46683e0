"""A learning step as it is written: the object that learns, and the rows that it is given."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.shapes import argument, assigned_name, called, constant, is_spread, receiver
from leakcheck.syntax import tree, walk

RESAMPLING = ("fit_resample", "fit_sample")
_FITTING = ("fit", "fit_transform", "fit_on_texts", *RESAMPLING)
_LIBRARIES = (
    "sklearn_pandas",
    "feature_engine",
    "boruta",
    "sklearn",
    "imblearn",
    "category_encoders",
    "keras",
    "tensorflow",
    "xgboost",
    "lightgbm",
    "umap",
)
_WITHOUT_TRANSFORM = ("TSNE", "MDS", "ClassicalMDS", "SpectralEmbedding", "DBSCAN", "AgglomerativeClustering")
_KNOW_ONLY_SEEN_VALUES = ("OneHotEncoder", "OrdinalEncoder", "LabelEncoder", "MissingIndicator")
_WIDTH_DEPENDS_ON_ROWS = ("Vectorizer", "Threshold", "Encoder", "FromModel", "RFECV", "Fpr", "Fdr", "Fwe")
_ONE_FOR_EACH_ROW = (
    *("labels_", "embedding_", "sample_indices_", "oob_prediction_", "oob_decision_function_"),
    *("x_scores_", "y_scores_"),
)
_NAMES = {
    **{word: word.lower() for word in ("Scaler", "Imputer", "Vectorizer", "Encoder", "PCA", "Sampler")},
    **{"Select": "selector", "RFE": "selector", "SMOTE": "sampler", "ADASYN": "sampler"},
}


class Learner(NamedTuple):
    call: tree.Call
    owner: tree.Expression | None
    """None for the function `scale`."""
    constructor: tree.Call | None
    data: tree.Expression
    target: tree.Expression | None

    @property
    def method(self) -> str:
        return called(self.call)

    def spelled(self, code: Code, edits: list[Edit]) -> str:
        if self.owner:
            return code.text(self.owner)
        return code.imported("sklearn.preprocessing", "StandardScaler", self.call, edits) + "()"

    def wanted_name(self) -> str:
        kind = called(self.constructor) or "Scaler"
        return next((name for word, name in _NAMES.items() if word in kind), "transformer")


class Output(NamedTuple):
    """A step whose result is given a name and nothing more."""

    statement: tree.Assign
    names: list[str]
    """The features, then the labels if the step resamples."""
    suffix: str
    """Such as `.toarray()`."""
    fit: tree.Statement | None
    """The statement that fits, if that is another one."""


def only_learner(code: Code, leak: Leak) -> Learner:
    require(len(leak.nodes) == 1, "the line has several steps")
    found = learner(code, leak.nodes[0])
    is_network = any(each.fit.model.is_network for each in leak.evaluations)
    if is_network and called(found.constructor).endswith(_WIDTH_DEPENDS_ON_ROWS):
        require(not _has_typed_width(code), "the network's input width is typed in")
    return found


def learner(code: Code, call: tree.Node) -> Learner:
    if not isinstance(call, tree.Call) or is_spread(call) or not (data := argument(call, 0, "X")):
        raise UnsafeError("it is not a plain call")
    target, owner = argument(call, 1, "y"), receiver(call)
    require(len(call.arguments) + len(call.keywords) == 1 + bool(target), "it takes further arguments")
    if code.is_library_call(call, "sklearn", "scale") and not target:
        require(_is_matrix(code, data), "a scaler takes only two dimensions")
        return Learner(call, None, None, data, None)
    if not owner or called(call) not in _FITTING:
        raise UnsafeError("it is not the fit of an object")
    require(isinstance(owner, tree.Name | tree.Call), "the object may be used under another name")
    constructor = constructor_of(code, owner)
    for part in constructors_within(code, constructor):
        _require_applicable(code, part)
    gives_pair = called(call) == "fit_transform" and transforms_target(code, constructor)
    require(not gives_pair, "it gives the target's scores too")
    for each in code.attributes(*_ONE_FOR_EACH_ROW):
        is_same = code.text(each.owner) == code.text(owner) or code.bindings.value(each.owner) is call
        require(not is_same, "the program reads a value for each fitted row")
    return Learner(call, owner, constructor, data, target)


def transforms_target(code: Code, constructor: tree.Call | None) -> bool:
    """Whether `fit_transform` gives a pair, where `transform` gives one table."""
    if not constructor:
        return False
    is_chain = code.libraries.role(constructor) in ("pipeline", "union")
    parts = constructors_within(code, constructor) if is_chain else [constructor]
    return any(code.libraries.option(part, "transforms_target") for part in parts)


def constructor_of(code: Code, node: tree.Expression) -> tree.Call:
    value = code.bindings.value(node)
    if not isinstance(value, tree.Call):
        raise UnsafeError("where the object is made is not known")
    owner = receiver(value)
    return constructor_of(code, owner) if owner and called(value) == "fit" else value


def constructors_within(code: Code, node: tree.Expression) -> Iterator[tree.Call]:
    """An object's own constructor, and those of its parts."""
    for each in walk([node]):
        if isinstance(each, tree.Call) and (each is node or called(each)[:1].isupper()):
            yield each
        elif isinstance(each, tree.Name) and (value := code.bindings.value(each)) is not each:
            is_part = called(value)[:1].isupper() or called(value).startswith("make_")
            if is_part or isinstance(value, tree.Display):
                yield from constructors_within(code, value)


def output(code: Code, step: Learner) -> Output:
    bindings = code.bindings
    statement, call, fit = bindings.statement(step.call), step.call, None
    if step.method == "fit":
        call = _application(code, step)
        if bindings.statement(call) is not statement:
            statement, fit = bindings.statement(call), statement
    require(called(call) != "fit_on_texts", "it returns nothing")
    if not isinstance(statement, tree.Assign) or len(statement.targets) > 1:
        raise UnsafeError("its result has no name")
    value, target = statement.value, statement.targets[0]
    suffix = ""
    if isinstance(value, tree.Call) and code.libraries.role(value) == "layout" and receiver(value) is call:
        value, suffix = call, code.text(value).removeprefix(code.text(call))
    items = target.items if isinstance(target, tree.Display) else [target]
    names = [each.name for each in items if isinstance(each, tree.Name)]
    require(value is call and len(items) == len(names) == 1 + (step.method in RESAMPLING), "its result is reworked")
    return Output(statement, names, suffix, fit)


def other_uses(code: Code, step: Learner, made: Output) -> list[tree.Name]:
    """Of the fitted object, outside the step's own statements."""
    bindings, kept = code.bindings, made.fit and assigned_name(made.fit)
    uses = bindings.uses_since(step.owner) if isinstance(step.owner, tree.Name) else []
    uses += bindings.uses(kept, made.fit) if kept and made.fit else []
    return [use for use in uses if bindings.statement(use) is not made.statement]


def _application(code: Code, step: Learner) -> tree.Call:
    """The `transform` of the very rows that were fitted on."""
    statement = code.bindings.statement(step.call)
    users: list[tree.Expression] = [step.call]
    if isinstance(statement, tree.Evaluate) and statement.value is step.call and isinstance(step.owner, tree.Name):
        users += code.bindings.uses_since(step.owner)[:1]
    elif isinstance(statement, tree.Assign) and statement.value is step.call and (name := assigned_name(statement)):
        users += code.bindings.uses(name, statement)[:1]
    call = method_call(code, users[-1])
    if not call or called(call) != "transform" or len(call.arguments) != 1 or call.keywords:
        raise UnsafeError("the fit is not followed by a transform")
    require(code.text(call.arguments[0]) == code.text(step.data), "other rows are transformed")
    require(code.means_the_same(step.data, code.bindings.statement(call)), "the rows change after the fit")
    require(code.bindings.place(call).block is code.bindings.place(step.call).block, "it may not be applied")
    return call


def method_call(code: Code, node: tree.Expression) -> tree.Call | None:
    """The call of which this node is the receiver."""
    call = code.bindings.parents.get(code.bindings.parents[node])
    return call if isinstance(call, tree.Call) and receiver(call) is node else None


def _require_applicable(code: Code, constructor: tree.Call) -> None:
    """To rows that it was not fitted on."""
    name = called(constructor)
    require(code.qualified(constructor.function).partition(".")[0] in _LIBRARIES, "its class is not known")
    require(name not in _WITHOUT_TRANSFORM, "it has no transform")
    tolerates = constant(argument(constructor, None, "handle_unknown")) not in (None, "error")
    require(name not in _KNOW_ONLY_SEEN_VALUES or tolerates, "an unseen category would raise an error")
    copies = argument(constructor, None, "copy")
    require(not copies or constant(copies) is True, "it overwrites its input")
    require(not argument(constructor, None, "prefit", "warm_start"), "it depends on what came before")
    require(all(constant(value) != "precomputed" for _, value in constructor.keywords), "its columns are rows too")
    require(not is_spread(constructor), "its settings are not known")


def _is_matrix(code: Code, table: tree.Expression) -> bool:
    """A data set's labels are an array too."""
    calls = [call for call in code.calls("") if code.libraries.role(call) in ("fit", "split")]
    is_labels = any(argument(call, 1, "y") is use for call in calls for use in _same(code, table))
    return code.tables.form(table) == "frame" or (code.tables.form(table) == "array" and not is_labels)


def _same(code: Code, node: tree.Expression) -> list[tree.Name]:
    """Every read of the name that an expression is, or that its statement assigns."""
    names = {getattr(node, "name", ""), assigned_name(code.bindings.statement(node)) or ""}
    return [use for name in names for use in code.bindings.loads(name)]


def _has_typed_width(code: Code) -> bool:
    calls = code.calls("")
    widths = (argument(call, 0 if called(call) in ("Linear", "Input") else None, *_WIDTHS) for call in calls)
    return any(width and "shape" not in code.text(code.bindings.value(width)) for width in widths)


_WIDTHS = ("input_dim", "input_shape", "shape", "in_features")

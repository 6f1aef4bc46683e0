"""A learning step as it is written: the object that learns, and the rows that it is given."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.shapes import argument, assigned_name, called, constant, is_spread, receiver
from leakcheck.syntax import tree, walk

RESAMPLING = ("fit_resample", "fit_sample")
FITTING = ("fit", "fit_transform", "fit_on_texts", *RESAMPLING)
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

    def width_varies(self) -> bool:
        return called(self.constructor).endswith(_WIDTH_DEPENDS_ON_ROWS)

    def wanted_name(self) -> str:
        kind = called(self.constructor) or "Scaler"
        return next((name for word, name in _NAMES.items() if word in kind), "transformer")


def learner(code: Code, call: tree.Node) -> Learner:
    if not isinstance(call, tree.Call) or is_spread(call) or not (data := argument(call, 0, "X")):
        raise UnsafeError("it is not a plain call")
    target, owner = argument(call, 1, "y"), receiver(call)
    require(len(call.arguments) + len(call.keywords) == 1 + bool(target), "it takes further arguments")
    if code.is_library_call(call, "sklearn", "scale") and not target:
        require(_is_matrix(code, data), "a scaler takes only two dimensions")
        return Learner(call, None, None, data, None)
    if not owner or called(call) not in FITTING:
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


def fitted_on(call: tree.Node) -> list[tree.Expression]:
    """The tables that a fit is given. Empty for anything else."""
    is_fit = isinstance(call, tree.Call) and called(call) in FITTING
    return (
        [each for each in (argument(call, 0, "X"), argument(call, 1, "y")) if each]
        if is_fit and isinstance(call, tree.Call)
        else []
    )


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


def has_typed_width(code: Code) -> bool:
    calls = code.calls("")
    widths = (argument(call, 0 if called(call) in ("Linear", "Input") else None, *_WIDTHS) for call in calls)
    return any(width and "shape" not in code.text(code.bindings.value(width)) for width in widths)


_WIDTHS = ("input_dim", "input_shape", "shape", "in_features")

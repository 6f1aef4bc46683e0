"""The tables for scikit-learn and imbalanced-learn, held against the installed packages."""

import importlib
import inspect

import numpy as np
import pytest
from imblearn.utils.testing import all_estimators as all_imblearn_estimators
from scipy import sparse
from sklearn import model_selection
from sklearn.base import clone
from sklearn.experimental import enable_halving_search_cv, enable_iterative_imputer  # noqa: F401
from sklearn.utils import all_estimators

from leakcheck.knowledge import load
from leakcheck.knowledge.entries import shipped_table

pytestmark = pytest.mark.filterwarnings("ignore")

ESTIMATORS = dict(all_estimators() + all_imblearn_estimators())
ENTRIES = [entry for name in ("sklearn", "imblearn") for entry in shipped_table(name).entries]
# Gone from the library, but still in users' notebooks.
REMOVED = {"Imputer", "RandomizedPCA", "plot_confusion_matrix", "plot_roc_curve", "plot_precision_recall_curve"}
CLASS_METHODS = {"from_predictions", "from_estimator"}
NEEDED = ("model", "splitter", "target", "shuffle", "stratify", "seed", "test_size", "train_size")
METHODS_OF_ROLE = {
    "model": ["fit"],
    "pipeline": ["fit"],
    "search": ["fit"],
    "wrapper": ["fit"],
    "encoder": ["fit"],
    "resampler": ["fit_resample"],
    **{role: ["fit", "fit_transform"] for role in ("transformer", "selector", "stateless", "union")},
}
SETTINGS = {
    "GaussianRandomProjection": {"n_components": 2},
    "SparseRandomProjection": {"n_components": 2},
    "SparseCoder": {"dictionary": np.eye(4)},
    "MissingIndicator": {"features": "all"},
    "PatchExtractor": {"patch_size": (2, 2)},
    "FeatureHasher": {"n_features": 8},
    "HashingVectorizer": {"n_features": 8},
    "TSNE": {"perplexity": 5, "method": "exact", "max_iter": 250},
    "DictionaryLearning": {"max_iter": 2},
    "MiniBatchDictionaryLearning": {"max_iter": 2},
    "SparsePCA": {"max_iter": 2},
    "MiniBatchSparsePCA": {"max_iter": 2},
}


def entry_of(name):
    public = ESTIMATORS[name].__module__.partition("._")[0]
    return next((e for e in load().function(f"{public}.{name}") if not e.when and not e.is_wildcard), None)


def with_role(role):
    return [name for name in ESTIMATORS if (entry := entry_of(name)) and entry.role == role]


def made(name, **settings):
    estimator = ESTIMATORS[name](**SETTINGS.get(name, {}), **settings)
    return estimator.set_params(random_state=0) if "random_state" in estimator.get_params() else estimator


def sample(name, seed):
    """Rows of the kind that the estimator takes. Every sample has the same categories, in different amounts."""
    generator = np.random.default_rng(seed)
    codes = np.vstack([np.tile([[0], [1], [2]], 4), generator.integers(3, size=(27, 4))])
    words = np.array(["ash", "elm", "oak"])[codes]
    if name in ("LabelEncoder", "LabelBinarizer"):
        return words[:, 0]
    if name in ("OneHotEncoder", "OrdinalEncoder", "MultiLabelBinarizer"):
        return words
    if name in ("DictVectorizer", "FeatureHasher"):
        return [dict(zip("abcd", row, strict=True)) for row in codes.tolist()]
    if name.endswith("Vectorizer"):
        return [" ".join(row) for row in words]
    if name == "PatchExtractor":
        return generator.random((30, 3, 3))
    values = generator.random((30, 4)) * (seed + 1)
    if name.endswith(("Imputer", "Indicator")):
        values[seed, 0] = np.nan
    return values @ values.T if name == "KernelCenterer" else values


def dense(output):
    return output.toarray() if sparse.issparse(output) else output


def ignores_fitted_rows(estimator, name):
    first, second = (dense(clone(estimator).fit(sample(name, seed)).transform(sample(name, 0))) for seed in (1, 2))
    return np.array_equal(first, second)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimator_has_a_role_that_suits_its_methods(name):
    entry = entry_of(name)
    assert entry, "no entry"
    assert all(hasattr(ESTIMATORS[name], method) for method in METHODS_OF_ROLE[entry.role])
    assert (entry.role == "resampler") == (hasattr(ESTIMATORS[name], "fit_resample") and entry.role != "pipeline")


@pytest.mark.parametrize("name", with_role("stateless"))
def test_stateless_estimator_ignores_the_rows_it_was_fitted_on(name):
    assert ignores_fitted_rows(made(name), name)


@pytest.mark.parametrize(
    ("name", "settings"), [("SimpleImputer", {"strategy": "constant"}), ("TfidfTransformer", {"use_idf": False})]
)
def test_setting_makes_a_transformer_stateless(name, settings):
    assert ignores_fitted_rows(made(name, **settings), name)
    assert any(entry.role == "stateless" and name in entry.names and entry.when for entry in ENTRIES)


def test_scaler_would_fail_the_stateless_test():
    assert not ignores_fitted_rows(made("StandardScaler"), "StandardScaler")


@pytest.mark.parametrize("name", with_role("transformer"))
def test_transformer_does_not_use_the_target(name):
    labels = np.arange(30) % 2, np.arange(30) // 10
    first, second = (dense(made(name).fit_transform(sample(name, 1), y)) for y in labels)
    np.testing.assert_allclose(first, second, atol=1e-8)


@pytest.mark.parametrize("name", with_role("resampler"))
def test_resampler_copies_rows_if_it_oversamples(name):
    assert entry_of(name).defaults.get("copies", False) == (ESTIMATORS[name]._sampling_type == "over-sampling")


def installed():
    for entry in ENTRIES:
        if entry.module and not entry.is_wildcard and entry.module != "sklearn.cross_validation":
            for name in sorted(set(entry.names) - REMOVED - CLASS_METHODS):
                yield pytest.param(entry, name, id=f"{entry.role}-{name}")


@pytest.mark.parametrize(("entry", "name"), list(installed()))
def test_name_exists_and_argument_places_agree_with_its_signature(entry, name):
    parameters = inspect.signature(getattr(importlib.import_module(entry.module), name)).parameters
    positional = [key for key, each in parameters.items() if each.kind is each.POSITIONAL_OR_KEYWORD]
    for slot, places in entry.args.items():
        keywords = [place for place in places if place in parameters]
        positions = [place for place in places if isinstance(place, int)]
        for keyword in keywords:
            # A keyword-only argument may keep the position that it had in old versions.
            if positions and keyword in positional:
                assert positional.index(keyword) in positions, slot
            default = parameters[keyword].default
            if isinstance(default, bool) and slot not in entry.when:
                assert entry.defaults.get(slot, False) == default, slot
        if slot in entry.when or (places and entry.role in ("split", "cross_validation", "search") and slot in NEEDED):
            assert keywords, slot


SPLITTERS = [name for name in model_selection.__all__ if hasattr(getattr(model_selection, name), "split")]


@pytest.mark.parametrize("name", [name for name in SPLITTERS if not name.startswith("Base")])
def test_splitter_is_grouped_or_forward_only_if_its_folds_are(name):
    (entry,) = load().function(f"sklearn.model_selection.{name}")
    rows = np.arange(30)
    groups = rows % 6
    required = {"LeavePOut": [2], "LeavePGroupsOut": [2], "PredefinedSplit": [rows % 5]}
    folds = list(getattr(model_selection, name)(*required.get(name, [])).split(rows, rows // 15, groups))
    assert entry.role == "splitter"
    assert entry.defaults.get("grouped", False) == all(set(groups[a]).isdisjoint(groups[b]) for a, b in folds)
    assert entry.defaults.get("forward", False) == all(a.max() < b.min() for a, b in folds)

"""The names and argument places in the tables for data frames, boosters and PyTorch, held against the packages."""

import inspect
import pkgutil

import pytest

from leakcheck.knowledge.entries import shipped_table

# The classes whose methods an entry can describe, by its `on`.
OWNERS = {
    "pandas": {
        "data": "DataFrame Series Index CategoricalIndex api.typing.DataFrameGroupBy Series.str",
        "file": "ExcelFile",
    },
    "polars": {
        "data": "DataFrame LazyFrame Expr Series dataframe.group_by.GroupBy expr.whenthen.When expr.whenthen.Then"
    },
    "xgboost": {"data": "DMatrix", "estimator": "XGBRegressor Booster"},
    "lightgbm": {"data": "Dataset", "estimator": "LGBMRegressor Booster"},
    "torch": {
        "data": "Tensor",
        "network": "nn.Linear",
        "optimiser": "optim.SGD",
        "scheduler": "optim.lr_scheduler.ReduceLROnPlateau",
    },
}
# Where else a module's names are found. An entry covers its module's classes and submodules.
INSIDE = {
    "pandas": "pandas.DataFrame",
    "torch": "torch.nn torch.nn.parallel torch.cuda torch.autograd",
    "torch.optim": "torch.optim.lr_scheduler",
}
# Gone from the library, but still in users' notebooks.
REMOVED = {
    "pandas": "read_gbq _append as_matrix ix backfill mad applymap iteritems",
    "polars": "groupby with_row_count",
    "xgboost": "DeviceQuantileDMatrix",
}
SET_ON_INSTANCES = {"lightgbm": "best_score"}
# The table for pandas also serves for arrays, sparse matrices, and frames of libraries that are not known.
BORROWED = {
    "pandas": "flatten toarray todense compute from_pandas to_pandas toPandas pandas_api to_pandas_on_spark to_polars "
    "to_spark progress_apply progress_map parallel_apply",
    "torch": "copy",  # of a state dict, which stands for its network
}


def names():
    for library in OWNERS:
        absent = " ".join(each.get(library, "") for each in (REMOVED, SET_ON_INSTANCES, BORROWED)).split()
        for entry in shipped_table(library).entries:
            for name in entry.names:
                if name not in (*absent, "*"):
                    yield pytest.param(library, entry, name, id=f"{library}-{entry.role}-{name}")


def definitions(library, entry, name):
    """Each thing of that name, with the number of parameters that come before the table's position 0."""
    if library == "torch":
        pytest.importorskip("torch")
    modules = f"{entry.module or ''} {INSIDE.get(entry.module, '')}".split()
    classes = [f"{library}.{owner}" for owner in OWNERS[library].get(entry.on, "").split()]
    holders = [(pkgutil.resolve_name(path), int(path in classes and entry.on != "data")) for path in modules + classes]
    return [(getattr(holder, name), skipped) for holder, skipped in holders if hasattr(holder, name)]


def parameters_of(function):
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):  # an attribute, or a function in C
        return {}


@pytest.mark.parametrize(("library", "entry", "name"), list(names()))
def test_name_exists_and_argument_places_agree_with_its_signature(library, entry, name):
    found = definitions(library, entry, name)
    assert found
    function, skipped = found[0]
    parameters = parameters_of(function)
    positional = [key for key, each in parameters.items() if each.kind is each.POSITIONAL_OR_KEYWORD][skipped:]
    for slot, places in entry.args.items():
        keywords = [place for place in places if place in parameters]
        positions = [place for place in places if isinstance(place, int)]
        if positions and keywords and keywords[0] in positional:
            assert positional.index(keywords[0]) in positions, slot
        if slot == "path" and positional:
            assert keywords, slot
        for default in (parameters[keyword].default for keyword in keywords):
            if isinstance(default, bool) and slot not in entry.when:
                assert entry.defaults.get(slot, False) == default, slot

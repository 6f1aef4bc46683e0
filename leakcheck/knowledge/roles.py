"""The closed list of roles that a table entry can have.

`arguments` gives each argument's usual places as `slot:position:keyword`; a bare slot is a keyword of that name.
`options` have no usual place: an entry sets them in `defaults`, or ties them to an argument in `args`.
"""

from typing import NamedTuple

ESTIMATORS = ("estimator", "model", "network", "layer", "pipeline", "union", "search", "resampler", "unknown")
HANDLES = (
    "optimiser",
    "splitter",
    "generator",
    "study",
    "file",
    "feeder",
    "parser",
    "scorer",
    "scheduler",
    "settings",
    "trainer",
)
RECEIVERS = ("data", *ESTIMATORS, *HANDLES)


class Role(NamedTuple):
    summary: str
    arguments: str = "data:0"
    options: str = ""
    receivers: tuple[str, ...] = ()
    """Where the role makes sense only as a method, what it can be a method of."""

    def places(self) -> dict[str, tuple[int | str, ...]]:
        slots = (argument.split(":") for argument in f"{self.arguments} inplace".split())
        return {slot: tuple(int(p) if p.isdigit() else p for p in places) or (slot,) for slot, *places in slots}


_MADE = (
    "class_weight accumulates inference unsupervised keeps_columns keeps_frame columns holds_data "
    "fits_at_once formula function data target fits_copy adds_columns input_columns output_columns label_column "
    "bounds shifts limited iterates transforms_target"
)
_FIT = "data:0:X:x target:1:y"
_STEERED = "validation watched stops mode validation_share class_weight"
_SPLITTER = "shuffle grouped stratified forward predefined"
_LOAD = "form columns index limit skip part trains subset seed image recording raster pairs generates reshuffles"
_HOOKS = "model module validation data_hook validation_hook prepare stops predicts checkpoint"
_NETWORK = ("network", "layer", "estimator")

ROLES = {
    # Estimators
    "model": Role("Makes an estimator that predicts.", "class_weight", _MADE),
    "transformer": Role("Makes an estimator that learns from features alone.", "", _MADE),
    "selector": Role("Makes an estimator that chooses features by the target.", "", _MADE),
    "encoder": Role("Makes an estimator that computes features from the target.", "", _MADE),
    "stateless": Role("Makes an estimator that learns nothing, or only the categories.", "", _MADE),
    "resampler": Role("Makes an estimator that adds or removes rows.", "", "copies"),
    "pipeline": Role("Makes a chain of estimators.", "parts:0:steps", f"spread {_MADE}"),
    "union": Role("Makes estimators side by side.", "parts:0:transformers remainder", "spread columns_first"),
    "search": Role("Makes a cross-validated search.", "model:0:estimator grid:1:param_grid splitter:cv", _MADE),
    "network": Role("Makes a model whose training accumulates.", "trainable", "weightless"),
    "layer": Role("Makes weights that networks can share.", "trainable", "weightless"),
    "train": Role("Makes a model and fits it.", _FIT, _STEERED),
    "clone": Role("An unfitted copy."),
    "fit": Role("Learns from rows.", f"{_FIT} groups class_weight", f"{_STEERED} adds", ESTIMATORS),
    "transform": Role("Applies what was learned.", _FIT, "", ESTIMATORS),
    "fit_transform": Role("Learns from rows and applies it to them.", _FIT, "", ESTIMATORS),
    "inverse": Role("Undoes a transformation."),
    "predict": Role("Predicts for rows.", _FIT, "fits", ESTIMATORS),
    "score": Role("Predicts for rows and scores that.", _FIT, "", ESTIMATORS),
    "resample": Role("Applies a resampler.", _FIT, "", ESTIMATORS),
    "configure": Role("Changes settings.", "", "resets", ESTIMATORS),
    "own_output": Role("A value for each fitted row.", "", "", ESTIMATORS),
    "own_score": Role("A score on rows that the estimator held out itself.", "", "", ESTIMATORS),
    "parts": Role("The estimators inside.", "", "by_name", ESTIMATORS),
    "importance": Role("Ranks features by running a model.", "model:0:estimator data:1:X target:2:y"),
    # Networks
    "as_network": Role("Shows that an unknown object is a network.", "data:0", "library switches_mode"),
    "add_layer": Role("Adds a layer.", "", "", _NETWORK),
    "layers": Role("A network's layers.", "", "", _NETWORK),
    "tensor": Role("A network's symbolic input or output.", "", "", _NETWORK),
    "trainable": Role("The switch that freezes weights.", "data:0", "", _NETWORK),
    "adapt": Role("Fits a preprocessing layer.", "data:0:data", "", _NETWORK),
    "state": Role("A copy of the weights.", "", "", _NETWORK),
    "restore": Role("Loads weights.", "data:0:filepath", "", _NETWORK),
    "optimiser": Role("Makes an optimiser."),
    "update": Role("Applies the last gradient."),
    "backward": Role("Takes a gradient step on a loss."),
    "stopper": Role("Makes a callback that steers training.", "monitor", "watches"),
    "checkpoint": Role("Makes a callback that saves weights.", "monitor", "path best_only"),
    "scheduler": Role("Makes a learning-rate schedule that is told the scores."),
    "steer": Role("Tells a schedule an epoch's score."),
    "trainer": Role("Makes an object that runs the training loop.", "", "model data validation"),
    "trainer_fit": Role("Trains.", "", f"data {_HOOKS}", ("trainer",)),
    "trainer_score": Role("Scores or predicts.", "", f"data {_HOOKS}", ("trainer",)),
    # Splits and scores
    "split": Role(
        "Splits each table in two.",
        "data:0 shuffle stratify test_size train_size seed:random_state",
        "spread named_parts",
    ),
    "split_parts": Role("Splits a table at random into parts of given sizes.", "data:0 sizes:1 seed"),
    "split_at": Role("Cuts a table at given positions.", "data:0 points:1:indices_or_sections axis:2:axis"),
    "splitter": Role("Makes an object that yields folds.", "count:0:n_splits seed:random_state", _SPLITTER),
    "old_splitter": Role("Makes folds at once.", "data:0:y:n count:n_folds seed:random_state", _SPLITTER),
    "folds": Role("Yields a splitter's folds.", f"{_FIT} groups:2:groups", "", ("splitter",)),
    "cross_validation": Role(
        "Fits and scores a model in each fold.",
        "model:0:estimator data:1:X target:2:y splitter:cv groups",
        "predicts curve",
    ),
    "metric": Role("Scores predictions.", "", "curve shows takes_model limited"),
    "scorer": Role("Makes a callable metric or loss."),
    "best_model": Role("A search's winner.", "", "", ESTIMATORS),
    "best_score": Role("The score that chose a search's winner.", "", "", (*ESTIMATORS, "study", "data")),
    "all_scores": Role("Every candidate's score.", "", "", ESTIMATORS),
    "tuned_settings": Role("The winning settings.", "", "", (*ESTIMATORS, "study")),
    "settings_grid": Role("Combinations of settings."),
    "study": Role("Makes an optimiser.", "", "objective"),
    "optimise": Role(
        "Searches for an objective's best value.",
        "objective:0 arguments:args rounds:n_trials:max_evals",
        "by_name prints_best logs_score",
    ),
    # Statistics
    "reduction": Role(
        "Summarises each column.",
        "data:0 axis:1:axis:dim",
        "key picks lowest gives_position variadic iterates only_grouped with_positions spread standard_error",
    ),
    "association": Role(
        "Summarises several columns together.", "axis", "assumes_independence variables_in_rows limited"
    ),
    "product": Role("A matrix product."),
    "frequencies": Role("Counts each value."),
    "rescale": Role(
        "Learns from rows and applies it to them.", "data:0:X:x axis", "kind target with_state selects into limited"
    ),
    "cross_table": Role("Summarises by two keys.", "data:0:data rows:index columns values"),
    "group": Role("Groups rows.", "data:0 keys:1:by axis", "by_time spread"),
    "one_group": Role("The rows of one group.", "data:0 key:1"),
    "aggregate": Role("Applies named summaries.", "data:0 function:func axis", "keeps_rows gives_frame"),
    "apply": Role("Applies the user's function.", "data:0 function:1:func:arg axis arguments:args", "elementwise"),
    "map_rows": Role("Applies the user's function to each row of a data set.", "data:0 function:1:function:map_func"),
    "within_row": Role("Makes the following methods work within each row."),
    "deduplicate": Role("Leaves one row for each value of the keys.", "data:0 keys:1:subset", "widens"),
    "own_state": Role("What an estimator learned.", "", "", ESTIMATORS),
    "tune": Role(
        "Trains many networks, and keeps the best by the watched rows.",
        f"{_FIT} validation:validation_data validation_share:validation_split",
        "library",
        ("study",),
    ),
    "best_models": Role("A study's winners.", "", "", ("study",)),
    "pipe": Role("Calls a function with the table."),
    # Series
    "shift": Role("Reads an earlier row.", "data:0 periods:1:periods axis", "keeps_own leads"),
    "rolling": Role("A moving window.", "data:0 centred:center closed axis", "summarises"),
    "backfill": Role("Fills gaps from later rows.", "data:0 axis"),
    "windows": Role("Cuts a series into overlapping windows.", "data:0", "target of_recordings"),
    "evidence": Role("Shows that rows are ordered in time or laid out in space.", "data:0", "kind"),
    # Rows
    "indexer": Role("Indexes by row, then column.", "data:0", "by_position"),
    "index": Role("The rows' labels."),
    "take": Role("The rows at given positions.", "data:0 rows:1:indices axis:2:axis", "batches"),
    "head": Role("A run of rows.", "data:0 count:1:n", "last start"),
    "filter": Role("The rows where a condition holds.", "data:0 test:1:expr"),
    "missing": Role("Where values are missing.", "data:0", "negated"),
    "member": Role("Where values are among others.", "data:0 values:1:values"),
    "comparison": Role("A comparison, as a method.", "data:0 other:1", "sign upper"),
    "negation": Role("The opposite condition."),
    "where": Role("The positions where a condition holds, or a row-wise choice.", "data:0", "wrapped"),
    "difference": Role("Positions that are not among others.", "data:0 other:1"),
    "categories": Role("The distinct values."),
    "shuffle": Role("Reorders rows at random.", "data:0 seed:random_state", "spread reshuffles"),
    "sample": Role(
        "Draws rows at random.",
        "data:0:a:population size:1:n:size fraction:frac replace seed:random_state axis",
        "spread",
    ),
    "repeat": Role("Repeats rows.", "data:0 axis:2:axis"),
    "sort": Role("Sorts rows.", "data:0 keys:1:by ascending", "axis count keeps_top gives_positions"),
    "concatenate": Role(
        "Stacks tables.", "data:0:objs axis:1:axis:dim keys", "form pairwise flat_is_stacked makes_rows"
    ),
    "merge": Role("Adds another table's columns.", "data:0:left other:1:right:other keys:on how"),
    "bundle": Role("Holds features and target together.", "data:0 target:1", "spread subset seed hides_target"),
    "feeder": Role("Makes an object whose methods bundle or load data."),
    # Columns
    "frame": Role("Makes a table.", "data:0:data index:1:index columns:2:columns name", "series"),
    "labels": Role("The column names.", "data:0", "or_entries"),
    "select": Role("Some columns, by name or expression."),
    "narrow": Role("Some columns, by type or pattern."),
    "drop": Role(
        "Drops columns or rows.", "data:0 labels:1:labels axis:2:axis columns rows:index", "spread by_position form"
    ),
    "annotation": Role("What earlier steps stored on a table, beside its values.", "data:0", "name"),
    "pop": Role("Removes a column and gives it.", "data:0 columns:1:item"),
    "assign": Role("Adds or replaces columns.", "data:0", "name value"),
    "rename": Role("Renames columns.", "data:0 columns", "old"),
    "reindex": Role("Moves columns into the index or out of it.", "data:0 name drop", "columns"),
    "encode": Role("Indicator columns.", "data:0:data"),
    "expression": Role("A column expression.", "", "names literal several"),
    "over": Role("Evaluates a column expression within groups."),
    "window_frame": Role("Orders a window specification.", "", "", ("settings",)),
    # Values
    "same": Role("Gives back its argument or receiver.", "data:0", "spread"),
    "copy": Role("A copy."),
    "layout": Role("The same values in another container, type or shape.", "data:0", "form gives_list"),
    "transpose": Role("Swaps rows and columns."),
    "rowwise": Role("Computes each row from that row of its arguments.", "data:0", "compares root limited"),
    "passthrough": Role("Keeps the rows, learns nothing, and may drop columns."),
    "shape": Role("A size, type or test that is no statistic."),
    "length": Role("The number of rows."),
    "dimensions": Role("All sizes, rows first.", "data:0", "axis"),
    "number": Role("A number, rounded or converted.", "data:0", "whole"),
    "instant": Role("A date or duration.", "data:0:arg"),
    "blank": Role("An array to be filled in.", "data:0:shape"),
    "noise": Role("Random numbers."),
    "seed": Role("Seeds the global generator.", "seed:0:seed"),
    "generator": Role("Makes a random generator.", "seed:0:seed"),
    "settings": Role("Makes an object that only holds settings.", "", "partitions"),
    "namespace": Role("Gives an object whose methods are a module's functions.", "", "name"),
    "display": Role("Shows its arguments to the user."),
    "ignored": Role("Has no effect on data."),
    # Files
    "load": Role("Reads a table or a saved object.", "path:0", _LOAD),
    "read": Role("Reads an open file.", "path:0", _LOAD, ("file",)),
    "save": Role("Writes a table or an object.", "data:0 path:1", "archive suffix as_frame columns"),
    "file": Role("Opens a file.", "path:0:file"),
    "listing": Role("Lists a folder.", "path:0"),
    "text": Role("Makes a string or a path of its arguments.", "", "separator"),
    "folder": Role("A path's folder, or its last name.", "data:0", "gives_name"),
    # Python itself
    "sequence": Role("`list`."),
    "sorted": Role("`sorted`.", "data:0 key"),
    "dictionary": Role("`dict`."),
    "range": Role("`range`.", "step:2:step"),
    "zip": Role("`zip`.", "", "counts crossed"),
    "map": Role("`map`.", "", "filters"),
    "next": Role("`next`."),
    "rows_of": Role("Iterates over a table.", "data:0", "labelled records columns"),
    "type_test": Role("`isinstance`."),
    "get_attribute": Role("`getattr`."),
    "set_attribute": Role("`setattr`."),
    "super": Role("`super`."),
    "partial": Role("`functools.partial`."),
    "record_type": Role("`namedtuple`.", "fields:1:field_names"),
    "record": Role("`SimpleNamespace`."),
    "parser": Role("Makes a command-line parser."),
    "option": Role("Declares a command-line option.", "name:dest default", "", ("parser",)),
}

EVALUATING_ROLES = ("fit", "fit_transform", "train", "cross_validation", "backward", "trainer_fit")

# Roles whose effect lies wholly in the value that they return.
LOOKING_ROLES = frozenset(
    """
    ignored display shape length dimensions number text layout transpose rowwise passthrough categories labels narrow
    reduction association frequencies cross_table group head missing member sort frame reindex sequence range
    """.split()  # noqa: SIM905
)

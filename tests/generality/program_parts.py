"""The parts that generated programs are made of. No part says whether it leaks: only running the program does."""

from typing import NamedTuple

# The forms that features take: a frame that still holds the label, one with its original columns, any frame, an array.
JOINED, NAMED, FRAME, ARRAY = "joined", "named", "frame", "array"
BY_NAME, PANDAS, APART = (JOINED, NAMED), (NAMED, FRAME), (NAMED, FRAME, ARRAY)

IMPORTS = {
    "imblearn.over_sampling": "RandomOverSampler SMOTE",
    "imblearn.pipeline": "Pipeline",
    "imblearn.under_sampling": "RandomUnderSampler",
    "scipy": "stats",
    "scipy.stats": "mannwhitneyu pearsonr ttest_ind zscore",
    "sklearn.compose": "ColumnTransformer",
    "sklearn.datasets": "make_classification",
    "sklearn.decomposition": "PCA TruncatedSVD",
    "sklearn.discriminant_analysis": "LinearDiscriminantAnalysis",
    "sklearn.feature_selection": "RFE SelectFromModel SelectKBest VarianceThreshold f_classif",
    "sklearn.impute": "SimpleImputer",
    "sklearn.linear_model": "Ridge",
    "sklearn.metrics": "accuracy_score f1_score roc_auc_score",
    "sklearn.model_selection": "GridSearchCV GroupKFold KFold LeaveOneOut RepeatedKFold ShuffleSplit StratifiedKFold "
    "StratifiedShuffleSplit TimeSeriesSplit cross_val_predict cross_val_score cross_validate learning_curve "
    "train_test_split",
    "sklearn.naive_bayes": "GaussianNB",
    "sklearn.neighbors": "KNeighborsClassifier",
    "sklearn.pipeline": "make_pipeline",
    "sklearn.preprocessing": "MaxAbsScaler MinMaxScaler Normalizer StandardScaler TargetEncoder minmax_scale scale",
    "sklearn.svm": "SVC",
    "sklearn.tree": "DecisionTreeClassifier ExtraTreeClassifier",
    "sklearn.utils": "resample shuffle",
}

MODELS = {
    "GaussianNB()": ("var_smoothing", "[1e-9, 1e-3]"),
    "DecisionTreeClassifier(random_state=0)": ("max_depth", "[1, 2]"),
    "SVC(gamma=0.1)": ("C", "[1, 10]"),
}
TRANSFORMERS = (
    "StandardScaler()",
    "MinMaxScaler()",
    "MaxAbsScaler()",
    "SimpleImputer()",
    "Normalizer()",
    "PCA(n_components=2)",
    "VarianceThreshold()",
)
SELECTORS = (
    "SelectKBest(k=2)",
    "SelectKBest(f_classif, k=2)",
    "RFE(Ridge(), n_features_to_select=2, step=9)",
    "SelectFromModel(Ridge(), max_features=2, threshold=-np.inf)",
)
SAMPLERS = (
    "RandomOverSampler(random_state=0)",
    "SMOTE(k_neighbors=2, random_state=0)",
    "RandomUnderSampler(random_state=0)",
)


class Recipe(NamedTuple):
    """A way to prepare features. `{X}` and `{y}` are the rows at hand; `{s}` and `{t}` keep what was learned."""

    takes: tuple
    learn: str
    apply: str
    """An expression for the new table, or for `column` of it."""
    column: str = ""
    gives: str = ""
    """The form of the result, if that changes."""
    at_once: str = ""
    """Learns and applies in one expression."""
    keeps_columns: bool = True


def _library(made, labels=""):
    learn, at_once = f"{{s}} = {made}\n{{s}}.fit({{X}}{labels})", f"{made}.fit_transform({{X}}{labels})"
    return Recipe(APART, learn, "{s}.transform({X})", gives=ARRAY, at_once=at_once, keeps_columns=False)


def _picking(takes, learn, apply, gives=FRAME):
    return Recipe(takes, learn, apply, gives=gives, keeps_columns=False)


def _new_column(takes, learn, apply, at_once=""):
    return Recipe(takes, learn, apply, '"extra"', at_once=at_once, keeps_columns=False)


_CITY = '{X}["city"].map({s})'
RECIPES = (
    *map(_library, TRANSFORMERS),
    *(_library(made, ", {y}") for made in SELECTORS),
    _library("make_pipeline(SimpleImputer(), StandardScaler())"),
    _library("make_pipeline(StandardScaler(), SelectKBest(k=2))", ", {y}"),
    _library('ColumnTransformer([("n", StandardScaler(), ["a", "b"])], remainder="passthrough")')._replace(
        takes=(NAMED,)
    ),
    _picking(APART, "{s} = LinearDiscriminantAnalysis().fit({X}, {y})", "np.hstack([{X}, {s}.transform({X})])", ARRAY),
    _picking(APART, "{s} = TruncatedSVD(1, n_iter=1).fit({X})", "np.column_stack([{X}, {s}.transform({X})])", ARRAY),
    Recipe(PANDAS, "{s} = StandardScaler().fit({X})", "pd.DataFrame({s}.transform({X}), index={X}.index)", gives=FRAME,
           keeps_columns=False),
    Recipe(BY_NAME, '{s} = MinMaxScaler().fit({X}[["a", "b"]])', '{s}.transform({X}[["a", "b"]])', '["a", "b"]',
           at_once='MinMaxScaler().fit_transform({X}[["a", "b"]])'),
    *(Recipe(APART, "", f"{name}({{X}})", gives=ARRAY, keeps_columns=False) for name in ("scale", "minmax_scale")),
    Recipe((ARRAY,), "", "zscore({X})"),
    # Statistics by hand.
    Recipe(PANDAS, "{s} = {X}.mean()\n{t} = {X}.std()", "({X} - {s}) / {t}", gives=FRAME,
           at_once="({X} - {X}.mean()) / {X}.std()"),
    Recipe(PANDAS, "{s}, {t} = {X}.min(), {X}.max()", "({X} - {s}) / ({t} - {s})", gives=FRAME),
    Recipe(PANDAS, "{s} = {X}.median()", "{X}.fillna({s})", at_once="{X}.fillna({X}.median())"),
    Recipe((ARRAY,), "{s} = {X}.mean(axis=0)\n{t} = {X}.std(axis=0)", "({X} - {s}) / {t}"),
    Recipe((ARRAY,), "{s} = np.abs({X}).max()", "{X} / {s}", at_once="{X} / np.abs({X}).max()"),
    Recipe((ARRAY,), "{s} = np.nanmean({X}, axis=0)", "np.where(np.isnan({X}), {s}, {X})"),
    Recipe((ARRAY,), "{s} = np.percentile({X}, 99, axis=0)", "np.clip({X}, None, {s})"),
    Recipe(BY_NAME, '{s} = {X}["a"].mean()', '{X}["a"].fillna({s})', '"a"', at_once='{X}["a"].fillna({X}["a"].mean())'),
    Recipe(BY_NAME, "{s} = {X}.b.quantile(0.95)", "{X}.b.clip(upper={s})", '"b"'),
    _new_column(BY_NAME, "", 'pd.qcut({X}["c"], 3, labels=False, duplicates="drop")'),
    _new_column(BY_NAME, '{s} = {X}["city"].value_counts()', _CITY),
    _new_column(BY_NAME, '{s} = {X}.groupby("city")["a"].mean()', _CITY, '{X}.groupby("city")["a"].transform("mean")'),
    Recipe(BY_NAME, '{s} = {{name: {X}[name].median() for name in ["a", "b"]}}', "{X}.fillna({s})"),
    Recipe(PANDAS, "{s} = {X}.mean()\n{t} = {X}.std()", "{X}.sub({s}).div({t})", gives=FRAME),
    Recipe(PANDAS, "", "{X}.apply(lambda column: column - column.mean())", gives=FRAME),
    Recipe(PANDAS, "{s} = {X}.max()", "{X}.pipe(lambda table: table / {s})", gives=FRAME),
    Recipe(BY_NAME, '{s} = np.mean({X}["b"])', '{X}.assign(b={X}["b"] - {s})'),
    Recipe((ARRAY,), "{s} = np.max(np.abs({X}), 0)", "np.divide({X}, {s})"),
    # Row by row.
    Recipe(PANDAS, "", "{X}.apply(lambda column: column * 2)", gives=FRAME),
    Recipe(APART, "", "np.log1p(np.abs({X}))", gives=FRAME),
    Recipe(APART, "", "{X} / 255", gives=FRAME),
    Recipe((JOINED, *PANDAS), "", "{X}.fillna(0)"),
    Recipe((ARRAY,), "", "{X} - {X}.mean(axis=1, keepdims=True) / 2"),
    _new_column(BY_NAME, "", '{X}[["a", "b"]].mean(axis=1)'),
    _new_column(BY_NAME, "", '{X}["a"] * {X}["b"]'),
    # With the labels.
    _new_column((JOINED,), '{s} = {X}.groupby("city")["label"].mean()', _CITY,
                '{X}.groupby("city")["label"].transform("mean")'),
    _new_column((JOINED,), '{s} = {X}.groupby("city").label.mean().to_dict()', _CITY),
    _new_column((NAMED,), '{s} = {y}.groupby({X}["city"]).mean()', _CITY),
    _new_column((NAMED,), '{s} = TargetEncoder().fit({X}[["city"]], {y})', '{s}.transform({X}[["city"]])'),
    Recipe((JOINED,), "", '{X}["a"].fillna({X}.groupby("label")["a"].transform("median"))', '"a"'),
    _picking(PANDAS, "{s} = {X}.corrwith({y}).abs().nlargest(2).index", "{X}[{s}]"),
    _picking(PANDAS, "{t} = SelectKBest(k=2).fit({X}, {y})\n{s} = {X}.columns[{t}.get_support()]", "{X}[list({s})]"),
    _picking(PANDAS, "{t} = ExtraTreeClassifier(random_state=0).fit({X}, {y})\n"
             "{s} = pd.Series({t}.feature_importances_, index={X}.columns).sort_values().index[-2:]",
             "{X}.loc[:, {s}]"),
    _picking((ARRAY,), "{t} = f_classif({X}, {y})[0]\n{s} = np.argsort({t})[-2:]", "{X}[:, {s}]", ARRAY),
    _picking((ARRAY,), "{t} = Ridge().fit({X}, {y})\n{s} = np.abs({t}.coef_).argsort()[::-1][:2]", "{X}[:, {s}]",
             ARRAY),
    _picking((ARRAY,), "{s} = np.argsort({X}.var(axis=0))[-2:]", "{X}[:, {s}]", ARRAY),
)  # fmt: skip

# Each gives the lines that come first, then what picks the training rows and the held-out rows by position.
POSITIONS = (
    ("n = int(len({X}) * 0.75)", ":n", "n:"),
    ("", ":24", "24:"),
    ("", ":-10", "-10:"),
    ("", ":28", "20:"),
    ("", "::2", "1::2"),
    ("n = len({X}) // 4", "n:", ":n"),
    ("n = len({X}) // 4", "0:3 * n", "3 * n:len({X})"),
    (
        "out = np.random.default_rng(0).choice(len({X}), 12, replace=False)\n"
        "kept = np.setdiff1d(np.arange(len({X})), out)",
        "kept",
        "out",
    ),
    ("out = list(range(0, len({X}), 4))\nkept = [i for i in range(len({X})) if i not in out]", "kept", "out"),
    ("kept, out = np.split(np.random.default_rng(0).permutation(len({X})), [24])", "kept", "out"),
    ("order = np.arange(len({X}))\nnp.random.default_rng(0).shuffle(order)", "order[:-12]", "order[-12:]"),
    ("kept, out = list(KFold(4, shuffle=True, random_state=0).split({X}))[0]", "kept", "out"),
    ("order = np.random.default_rng(0).permutation(len({X}))", "order[:24]", "order[24:]"),
    ("order = np.random.RandomState(0).permutation(len({X}))\nkept, out = order[10:], order[:10]", "kept", "out"),
    ("kept, out = train_test_split(np.arange(len({X})), random_state=0)", "kept", "out"),
    ("kept, out = next(ShuffleSplit(1, test_size=0.3, random_state=0).split({X}))", "kept", "out"),
    ("kept, out = next(StratifiedShuffleSplit(1, test_size=0.3, random_state=0).split({X}, {y}))", "kept", "out"),
)
# The same for masks.
MASKS = (
    ("mask = np.random.RandomState(0).rand(len({X})) < 0.7", "mask", "~mask"),
    ("mask = np.arange(len({X})) % 4 == 0", "~mask", "mask"),
    ("mask = np.zeros(len({X}), dtype=bool)\nmask[:12] = True", "~mask", "mask"),
    ("draw = np.random.default_rng(0).random(len({X}))", "draw < 0.7", "draw >= 0.7"),
)
CUT_OFFS = (
    ('late = {X}["year"].isin([2021])', "~late", "late"),
    ("", "{X}.year != 2021", "{X}.year == 2021"),
    ('early = {X}["year"] < 2021', "early", "~early"),
    ("", '{X}["year"] < 2021', '{X}["year"] >= 2021'),
)
SPLITTERS = (
    "KFold(2)",
    "KFold(n_splits=2, shuffle=True, random_state=0)",
    "StratifiedKFold(2, shuffle=True, random_state=0)",
    "ShuffleSplit(2, test_size=0.3, random_state=0)",
    "TimeSeriesSplit(2)",
    "RepeatedKFold(n_splits=2, n_repeats=1, random_state=0)",
)
CROSS_VALIDATIONS = (
    "print(learning_curve({model}, {X}, {y}, cv={cv}, train_sizes=[1.0])[2])",
    "print(cross_val_score({model}, {X}, {y}, cv={cv}).mean())",
    'print(cross_validate({model}, {X}, {y}, cv={cv})["test_score"])',
    "print(accuracy_score({y}, cross_val_predict({model}, {X}, {y}, cv=2)))",
)
SCORES = (
    "print({model}.score({X}, {y}))",
    "print(accuracy_score({y}, {model}.predict({X})))",
    "guess = {model}.predict({X})\nprint(f1_score({y}, guess))",
)

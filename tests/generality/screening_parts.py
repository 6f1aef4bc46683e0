"""The parts of programs that screen a matrix of measurements by hand. No part says whether it leaks."""

from typing import NamedTuple


class Layout(NamedTuple):
    """How a matrix lies, and so how code takes its samples and its genes."""

    is_frame: bool
    is_transposed: bool
    """Genes by samples."""

    def samples(self, table, key):
        return self._along(table, key, self.is_transposed)

    def genes(self, table, key, indexer="iloc"):
        return self._along(table, key, not self.is_transposed, indexer)

    def for_model(self, table):
        return f"{table}.T" if self.is_transposed else table

    def words(self, table):
        """What the templates below are filled with."""
        axis = int(self.is_transposed)
        return {
            "X": table,
            "axis": axis,
            "other_axis": 1 - axis,
            "width": f"{table}.shape[{1 - axis}]",
            "gene": self.genes(table, "j"),
            "upright": self.for_model(table),
            "each_gene": f"{table}{'.values' if self.is_frame else ''}{'' if self.is_transposed else '.T'}",
            "names": f"{table}.index" if self.is_transposed else f"{table}.columns",
        }

    def _along(self, table, key, is_second, indexer="iloc"):
        return f"{table}{f'.{indexer}' if self.is_frame else ''}[{':, ' if is_second else ''}{key}]"


ARRAY, FRAME = Layout(False, False), Layout(True, False)
TURNED_ARRAY, TURNED_FRAME = Layout(False, True), Layout(True, True)
ARRAYS, FRAMES = (ARRAY, TURNED_ARRAY), (FRAME, TURNED_FRAME)
ANY = (*ARRAYS, *FRAMES)

SOURCES = (
    (ARRAY, "np.random.default_rng(0).normal(size=(30, 4))"),
    (ARRAY, "np.random.RandomState(0).randn(30, 4)"),
    (ARRAY, 'np.load("assay.npy")'),
    (ARRAY, 'pd.read_csv("assay.csv", index_col=0).values'),
    (ARRAY, 'np.loadtxt("counts.txt").T'),
    (FRAME, 'pd.read_csv("assay.csv", index_col=0)'),
    (FRAME, 'pd.read_csv("counts.csv", index_col=0).T'),
    (FRAME, "pd.DataFrame(np.random.default_rng(0).standard_normal((30, 4)))"),
    (TURNED_ARRAY, 'np.load("counts.npy")'),
    (TURNED_ARRAY, 'pd.read_csv("counts.csv", index_col=0).to_numpy()'),
    (TURNED_ARRAY, "np.random.default_rng(0).normal(size=(4, 30))"),
    (TURNED_FRAME, 'pd.read_csv("counts.csv", index_col=0)'),
    (TURNED_FRAME, 'pd.read_csv("counts.tsv", sep="\\t", index_col=0)'),
)


class Labels(NamedTuple):
    lines: str
    """They bind `y`."""
    case: str = "{y} == 1"
    control: str = "{y} == 0"
    as_numbers: str = "{y}"


_WORDS = ('{y} == "case"', '{y} == "control"', '({y} == "case").astype(int)')
_FLAGS = ("{y}", "~{y}", "{y}.astype(int)")
_SHEET = 'sheet = pd.read_csv("samples.csv", index_col=0)\n'
LABELS = (
    Labels("y = np.array([0] * 15 + [1] * 15)"),
    Labels("y = np.array([1] * 12 + [0] * 18)", control="{y} != 1"),
    Labels("n_controls, n_cases = 16, 14\ny = np.asarray(n_controls * [0] + n_cases * [1])"),
    Labels("labels = [0] * 15\nlabels.extend([1] * 15)\ny = np.array(labels)"),
    Labels("y = np.repeat([0, 1], 15)"),
    Labels("y = np.repeat([0, 1], [18, 12])"),
    Labels("y = np.tile([0, 1], 15)"),
    Labels("y = np.r_[np.zeros(15), np.ones(15)]"),
    Labels("y = np.r_[[0] * 15, [1] * 15]"),
    Labels("y = np.concatenate([np.zeros(15), np.ones(15)])"),
    Labels("y = np.hstack((np.ones(14, dtype=int), np.zeros(16, dtype=int)))"),
    Labels("y = np.append(np.full(15, 0), np.full(15, 1))"),
    Labels("y = np.concatenate([np.ones(15), -np.ones(15)])", "{y} > 0", "{y} < 0"),
    Labels("y = np.zeros(30, dtype=int)\ny[15:] = 1"),
    Labels("y = np.arange(30) % 2"),
    Labels("y = (np.arange(30) >= 15).astype(int)"),
    Labels("y = np.where(np.arange(30) < 15, 0, 1)"),
    Labels("y = np.array([0 if i < 15 else 1 for i in range(30)])"),
    Labels(f"y = np.array({[0, 1, 1, 0, 1, 0] * 5})"),
    Labels("y = np.random.default_rng(1).permutation(np.repeat([0, 1], 15))"),
    Labels("y = np.random.default_rng(1).integers(0, 2, 30)"),
    Labels("y = np.array([False] * 15 + [True] * 15)", *_FLAGS),
    Labels('y = np.array(["control"] * 15 + ["case"] * 15)', *_WORDS),
    Labels('y = np.repeat(["case", "control"], 15)', *_WORDS),
    Labels(_SHEET + 'y = (sheet["condition"] == "case").astype(int).values'),
    Labels(_SHEET + 'y = (sheet.condition == "case").to_numpy()', *_FLAGS),
)
FROM_COLUMN_NAMES = Labels('y = np.array([int(name.startswith("T")) for name in X.columns])')


class Part(NamedTuple):
    lines: str
    takes: tuple = ANY


PREPARATIONS = (
    Part("np.log2(np.abs({X}) + 1)"),
    Part("{X} / np.abs({X}).sum(axis={other_axis}, keepdims=True)", ARRAYS),
    Part("{X} / {X}.abs().sum()", (TURNED_FRAME,)),
    Part("{X} - {X}.mean(axis={axis}, keepdims=True)", ARRAYS),
    Part("{X}.sub({X}.mean(axis={axis}), axis={other_axis})", FRAMES),
    Part("zscore({X}, axis={axis})", ARRAYS),
    Part("StandardScaler().fit_transform({X})", (ARRAY,)),
    Part("StandardScaler().fit_transform({X}.T).T", (TURNED_ARRAY,)),
)

# Each binds `p`, which is low for a good gene. `{cases}` and `{controls}` are the matrix's samples of one class.
TESTS = (
    Part("t, p = stats.ttest_ind({cases}, {controls}, axis={axis})"),
    Part("p = ttest_ind({cases}, {controls}, axis={axis}, equal_var=False).pvalue"),
    Part("p = ttest_ind({cases}, {controls})[1]", (ARRAY, FRAME)),
    Part("ill, well = {cases}, {controls}\n_, p = mannwhitneyu(ill, well, axis={axis})"),
    Part("p = stats.f_oneway({cases}, {controls}, axis={axis}).pvalue"),
    Part("p = np.array([ttest_ind(g[{case}], g[{control}]).pvalue for g in {each_gene}])"),
    Part(
        "p = np.ones({width})\nfor j in range({width}):\n    g = {gene}\n"
        "    p[j] = ttest_ind(g[{case}], g[{control}])[1]"
    ),
    Part("p = np.array([pearsonr({gene}, {numbers})[1] for j in range({width})])"),
    Part("_, p = f_classif({upright}, {y})"),
)
# Each binds `merit`, which is high for a good gene.
MERITS = (
    # Fold changes, and t-statistics by hand.
    Part("merit = np.abs({cases}.mean(axis={axis}) - {controls}.mean(axis={axis}))"),
    Part("ill = {cases}.mean(axis={axis})\nwell = {controls}.mean(axis={axis})\nmerit = abs(ill - well)"),
    Part("ratio = np.mean({cases}, axis={axis}) / np.mean({controls}, axis={axis})\nmerit = np.abs(np.log2(ratio**2))"),
    Part(
        "ill, well = {cases}, {controls}\ngap = ill.mean(axis={axis}) - well.mean(axis={axis})\n"
        "noise = np.sqrt(ill.var(axis={axis}) + well.var(axis={axis}))\nmerit = np.abs(gap / noise)"
    ),
    Part("gap = {cases}.mean({axis}) - {controls}.mean({axis})\nmerit = gap**2 / {X}.var({axis})", ARRAYS),
    Part("means = {upright}.groupby({y}).mean()\nmerit = (means.iloc[1] - means.iloc[0]).abs()", FRAMES),
    Part("merit = np.array([abs(g[{case}].mean() - g[{control}].mean()) for g in {each_gene}])"),
    Part("merit = np.abs(ttest_ind({cases}, {controls}, axis={axis}).statistic)"),
    # Correlations.
    Part("merit = np.abs([np.corrcoef({gene}, {numbers})[0, 1] for j in range({width})])"),
    Part("r = []\nfor g in {each_gene}:\n    r.append(stats.spearmanr(g, {numbers})[0])\nmerit = np.abs(np.array(r))"),
    Part("merit = np.abs(np.corrcoef({upright}, {numbers}, rowvar=False)[-1, :-1])"),
    Part("merit = {upright}.corrwith(pd.Series({numbers}, index={upright}.index)).abs()", FRAMES),
    Part("merit = {X}.apply(lambda g: abs(pearsonr(g, {numbers})[0]), axis={axis})", FRAMES),
    Part(
        "centred = {upright} - {upright}.mean(axis=0)\ncontrast = {numbers} - np.mean({numbers})\n"
        "merit = np.abs(centred.T @ contrast)",
        ARRAYS,
    ),
    # The area under each gene's own curve.
    Part("merit = np.array([roc_auc_score({y}, {gene}) for j in range({width})])"),
    Part("auc = [roc_auc_score({y}, g) for g in {each_gene}]\nmerit = np.abs(np.array(auc) - 0.5)"),
    Part("merit = np.zeros({width})\nfor j in range({width}):\n    merit[j] = roc_auc_score({y}, {gene})"),
    Part("merit = {X}.apply(lambda g: roc_auc_score({y}, g), axis={axis})", FRAMES),
    # Without the labels.
    Part("merit = {X}.var(axis={axis})"),
    Part("merit = np.std({X}, axis={axis}) / np.mean({X}, axis={axis})"),
)


class Choice(NamedTuple):
    lines: str
    """They bind `top`."""
    takes: tuple = ANY
    indexer: str = "iloc"


BY_TEST = (
    Choice("top = np.argsort(p)[:2]"),
    Choice("top = p.argsort()[:2]"),
    Choice("top = p < 0.9"),
    Choice("top = np.where(p < 0.9)[0]"),
    Choice("top = [j for j in range(len(p)) if p[j] < 0.9]"),
    Choice("top = []\nfor j in range(len(p)):\n    if p[j] < 0.9:\n        top.append(j)"),
    Choice("top = sorted(range(len(p)), key=lambda j: p[j])[:2]"),
    Choice("top = {names}[np.argsort(p)[:2]]", FRAMES, "loc"),
    Choice("top = pd.Series(p, index={names}).nsmallest(2).index", FRAMES, "loc"),
)
BY_MERIT = (
    Choice("top = np.argsort(-merit)[:2]"),
    Choice("top = np.argsort(merit)[::-1][:2]"),
    Choice("top = np.argpartition(np.asarray(merit), -2)[-2:]"),
    Choice("top = merit >= np.median(merit)", indexer="loc"),
    Choice("top = np.flatnonzero(merit >= np.percentile(merit, 50))"),
    Choice("top = pd.Series(merit, index={names}).sort_values(ascending=False).index[:2]", FRAMES, "loc"),
)


class Folds(NamedTuple):
    """`n` is the number of samples."""

    lines: str
    """Up to the loop's header, or all of a single split."""
    inside: str = ""
    kept: str = "kept"
    out: str = "out"
    """A `kept` of None is every sample but these, by `np.delete`."""


_PARTS = "parts = np.array_split(np.random.default_rng(0).permutation(n), 5)\n"
BY_HAND = (
    Folds(_PARTS + "for out in parts:", "kept = np.setdiff1d(np.arange(n), out)"),
    Folds(_PARTS + "for out in parts:", kept=None),
    Folds(_PARTS + "for k, out in enumerate(parts):", "kept = np.concatenate(parts[:k] + parts[k + 1 :])"),
    Folds(_PARTS + "for k in range(5):", "kept = np.hstack([parts[m] for m in range(5) if m != k])", out="parts[k]"),
    Folds("for out in np.array_split(np.arange(n), 5):", "kept = ~np.isin(np.arange(n), out)"),
    Folds("for out in np.array_split(np.arange(n), 5):", "kept = np.delete(np.arange(n), out)"),
    Folds("fold = np.arange(n) % 5\nfor k in range(5):", "", "fold != k", "fold == k"),
    Folds(
        "fold = np.random.default_rng(0).permutation(n) % 5\nfor k in np.unique(fold):", "", "fold != k", "fold == k"
    ),
    Folds("for k in range(5):", "out = np.arange(n) % 5 == k", "~out"),
    Folds(
        "for k in range(5):", "kept = [i for i in range(n) if i % 5 != k]\nout = [i for i in range(n) if i % 5 == k]"
    ),
    Folds("for k in range(5):", "out = np.arange(k, n, 5)\nkept = np.setdiff1d(np.arange(n), out)"),
    Folds("for start in range(0, n, 6):", "kept = np.r_[0:start, start + 6 : n]", out="start : start + 6"),
    Folds("for i in range(n):", kept=None, out="[i]"),
    Folds("for i in range(n):", "kept = np.delete(np.arange(n), i)", out="i : i + 1"),
    Folds("for i in range(n):", "kept = np.arange(n) != i", out="~kept"),
    Folds("for i in range(n):", "kept = np.ones(n, dtype=bool)\nkept[i] = False", out="[i]"),
)
BY_LIBRARY = (
    Folds("for kept, out in StratifiedKFold(5).split(np.zeros(n), y):"),
    Folds("for kept, out in KFold(5, shuffle=True, random_state=0).split({upright}):"),
    Folds("for kept, out in LeaveOneOut().split({upright}):"),
)
HOLD_OUTS = (
    Folds("kept, out = train_test_split(np.arange(n), stratify=y, random_state=0)"),
    Folds("order = np.random.default_rng(0).permutation(n)", "", "order[:24]", "order[24:]"),
    Folds("out = np.arange(n) % 5 == 0", "", "~out"),
)

# What comes before the folds, what each does, and what comes after.
SCORES = (
    ("scores = []", "scores.append(model.score({X}, {y}))", "print(np.mean(scores))"),
    ("", "print(accuracy_score({y}, model.predict({X})))", ""),
    ("hits = 0", "hits += np.sum(model.predict({X}) == {y})", "print(hits / n)"),
    ("guess = np.empty_like(y)", "guess[{out}] = model.predict({X})", "print((guess == y).mean())"),
    ("guess = np.empty_like(y)", "guess[{out}] = model.predict({X})", "print(accuracy_score(y, guess))"),
    (
        "truth, guess = [], []",
        "truth.extend({y})\nguess.extend(model.predict({X}))",
        "print(accuracy_score(truth, guess))",
    ),
)

"""Plain K-fold can leave a fold with no rare row, where recall and AUC are undefined."""

from numpy.random import Generator
from sklearn.model_selection import KFold, StratifiedKFold

from leakcheck.harness.options import Options
from leakcheck.harness.results import SHARE, Panel, Report, Trial, Trials
from leakcheck.harness.synthetic import labels


def trial(rng: Generator, samples: int, rare: float, folds: int) -> Trial:
    y = labels(rng, samples, rare)
    splitters = {"plain": KFold(folds), "stratified": StratifiedKFold(folds)}
    return {key: any(not y[test].any() for _, test in splitter.split(y, y)) for key, splitter in splitters.items()}


def report(trials: Trials, options: Options) -> Report:
    panel = Panel.of("Some fold has no rare row", SHARE, trials, {"plain": "KFold", "stratified": "StratifiedKFold"})
    plain, stratified = SHARE.show(panel.mean("plain")), SHARE.show(panel.mean("stratified"))
    return Report(
        f"KFold leaves a fold with no rare row in {plain} of the data sets, and StratifiedKFold in {stratified}. "
        "Recall and AUC are undefined on such a fold.",
        f"a fold has no rare row in {plain} of data sets; stratified, in {stratified}",
        [panel],
    )

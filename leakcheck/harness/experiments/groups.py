"""With one subject's rows on both sides, a model scores well by recognising the subject."""

from numpy.random import Generator
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_score

from leakcheck.harness.catalogue import FRESH_ROWS
from leakcheck.harness.leak import leak_report
from leakcheck.harness.models import Model, classifier
from leakcheck.harness.options import Options
from leakcheck.harness.results import Array, Report, Trial, Trials
from leakcheck.harness.synthetic import two_classes


def leaky(data: dict[str, Array], model: Model, folds: int) -> float:
    X, y = data["features"], data["label"]
    cv = StratifiedKFold(folds, shuffle=True, random_state=0)
    every_subject_in_every_fold = cv.split(X, data["subject"])
    return 1 - float(cross_val_score(model, X, y, cv=every_subject_in_every_fold).mean())


def honest(data: dict[str, Array], model: Model, folds: int) -> float:
    X, y = data["features"], data["label"]
    scores = cross_val_score(model, X, y, groups=data["subject"], cv=GroupKFold(folds))
    return 1 - float(scores.mean())


def draw(rng: Generator, samples: int, subjects: int, features: int) -> dict[str, Array]:
    traits, label = two_classes(rng, subjects, features)
    subject = rng.permutation(samples) % subjects
    noise = 0.7 * rng.standard_normal((samples, features))
    return {"features": traits[subject] + noise, "label": label[subject], "subject": subject}


def trial(rng: Generator, samples: int, subjects: int, features: int, folds: int, model: str) -> Trial:
    data = draw(rng, samples, subjects, features)
    strangers = draw(rng, FRESH_ROWS, FRESH_ROWS, features)
    final = classifier(model).fit(data["features"], data["label"])
    return {
        "leaky": leaky(data, classifier(model), folds),
        "honest": honest(data, classifier(model), folds),
        "truth": 1 - final.score(strangers["features"], strangers["label"]),
    }


def report(trials: Trials, options: Options) -> Report:
    return leak_report(
        trials, [leaky, honest], leaky="split by row", honest="subjects left out", truth="on new subjects"
    )

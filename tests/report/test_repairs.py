"""The help spells the repair in the program's own names."""

import pytest

from leakcheck import Options, check_source

START = """\
import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
homes = pd.read_csv("homes.csv")
sold = homes.pop("sold")
svm, scaler = SVC(), StandardScaler()
"""
SCALE = "ready = scaler.fit_transform(homes)\n"
FILL = 'ready = homes.fillna(homes["age"].mean())\n'
COPY = "ready, sold = SMOTE().fit_resample(homes, sold)\n"
HOLD_OUT = "old, new, a, b = train_test_split(ready, sold)\nprint(svm.fit(old, a).score(new, b))\n"
CV = "print(cross_val_score(svm, ready, sold))\n"
LOOP = "for i, j in KFold().split(ready):\n    print(svm.fit(ready[i], sold[i]).score(ready[j], sold[j]))\n"
PARTS = "only the rows that become `old`, and apply it unchanged to those of `new`"

CASES = {
    SCALE + HOLD_OUT: f"split first, then fit `scaler` on {PARTS}",
    FILL + HOLD_OUT: f'split first, then compute `homes["age"].mean()` from {PARTS}',
    COPY + HOLD_OUT: "give `SMOTE()` only the rows that become `old`, and leave those of `new` as they are",
    SCALE + CV: "cross-validate make_pipeline(scaler, svm) on the untransformed `homes`",
    SCALE + LOOP: "within each fold, fit `scaler` on only the rows that become `ready[i]`",
    FILL + CV: 'move `homes["age"].mean()` into the `fit` of a transformer, and cross-validate make_pipeline(',
    COPY + CV: "imbalanced-learn's make_pipeline(SMOTE(), svm) on the original `homes`",
    SCALE + "print(GridSearchCV(svm, {}).fit(ready, sold).best_score_)\n": "search over make_pipeline(scaler, SVC(",
    "first = SVC()\nfirst.fit(homes, sold)\nready = first.predict_proba(homes)\n" + CV: (
        "cross_val_predict(first, homes, sold)"
    ),
    "ready = homes\n"
    + HOLD_OUT.replace("(old,", "(scaler.fit_transform(old),\n").replace(
        "(new,", "(scaler.fit_transform(new),"
    ): "fit `scaler` on the training rows only, and call its `transform` on `new`",
}


@pytest.mark.parametrize("source", CASES)
def test_the_help_names_the_step_and_its_rows(source, tmp_path):
    options = Options(isolated=True, cache=False, select=["LC1", "LC201"])
    [finding] = check_source(START + source, tmp_path / "program.py", options).findings
    assert CASES[source] in finding.help

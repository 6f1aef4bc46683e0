"""The classifiers behind `--model`."""

from typing import Any, TypeAlias

from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

Model: TypeAlias = Any
"""A scikit-learn estimator; the library ships no types."""


def classifier(name: str) -> Model:
    if name == "forest":
        from sklearn.ensemble import RandomForestClassifier  # slow to import, and no experiment's default

        return RandomForestClassifier(n_estimators=30, random_state=0)
    return {
        "centroid": NearestCentroid(),
        "knn": KNeighborsClassifier(n_neighbors=3),
        "logistic": LogisticRegression(max_iter=1000),
        "svm": SVC(),
        "tree": DecisionTreeClassifier(random_state=0),
    }[name]

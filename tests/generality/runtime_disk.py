"""Stands in for the files that generated programs read."""

import numpy as np
import pandas as pd
from row_identity import Cell

ROWS = 48
SAMPLES, GENES = 30, 4
LOADERS = {"read_csv", "read_parquet", "load", "loadtxt", "make_classification"}
_SAMPLE_NAMES = [f"{'T' if number >= SAMPLES // 2 else 'N'}{number}" for number in range(SAMPLES)]


class Disk:
    def __init__(self, ledger):
        self.ledger = ledger
        self.files = {}

    def load(self, loader, path=""):
        stem = path.partition(".")[0]
        if stem == "samples":
            conditions = ["case" if name[0] == "T" else "control" for name in _SAMPLE_NAMES]
            return pd.DataFrame({"condition": conditions}, _SAMPLE_NAMES)
        if stem not in ("assay", "counts"):
            return self.records(loader, path)
        values = self.measurements(np.random.default_rng(0).gamma(9, size=(SAMPLES, GENES)))
        if loader.startswith("read_"):
            values = pd.DataFrame(values, _SAMPLE_NAMES, [f"gene{number}" for number in range(GENES)])
        return values.T if stem == "counts" else values

    def measurements(self, values):
        """A matrix whose samples get an identity. They lie along its longer axis."""
        if len(values) != SAMPLES:
            return self.measurements(values.T).T
        return self.ledger.stamp(values, [Cell(row) for row in self.new_rows(SAMPLES) for _ in range(GENES)])

    def records(self, loader, path):
        """Files whose names differ only in a leading `X` or `y` hold the same rows."""
        key = path.lstrip("Xy")
        if key not in self.files:
            random, rows = np.random.default_rng(len(self.files)), self.new_rows(ROWS)
            order = np.arange(ROWS)
            label = order % 3 == 0
            values = np.c_[random.normal(5, 1, (ROWS, 3)) + label[:, None], 2018 + order // 12, order % 4, label]
            self.files[key] = self.ledger.stamp(values, [Cell(row, place == 5) for row in rows for place in range(6)])
        values = self.files[key].copy()
        if loader.startswith("read_"):
            return pd.DataFrame(values, columns=["a", "b", "c", "year", "city", "label"])
        X, y = values[:, :-1], values[:, -1]
        return {"load": X if path.startswith("X") else y, "loadtxt": values, "make_classification": (X, y)}[loader]

    def new_rows(self, count):
        return [self.ledger.new_row() for _ in range(count)]

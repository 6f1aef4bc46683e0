"""The oracle's own truth about hand-written filters and folds, where the right answer is plain from the order."""

from random import Random

import pytest
import screening_parts as parts
from runtime_verdict import observe
from screening_generator import ScreeningWriter

SOURCE = dict(reversed(parts.SOURCES))
UNSUPERVISED = parts.MERITS[-2:]


class Scripted(ScreeningWriter):
    def __init__(self, learns_from, layout=parts.ARRAY, labels=parts.LABELS[0], folds=parts.HOLD_OUTS[0], screen=None):
        super().__init__(Random(0))
        self.learns_from, self.layout, self.labels, self.folds = learns_from, layout, labels, folds
        self.ranking, self.choice = screen or (parts.MERITS[1], parts.BY_MERIT[0])

    def study(self):
        layout = self.layout
        self.write(f"X = {SOURCE[layout]}", self.labels.lines, "n = 30", self.folds.lines.format(**layout.words("X")))
        self.depth += self.folds.lines.endswith(":")
        self.deal(self.folds)
        self.rank(self.ranking, self.choice, *self.learns_from)
        self.narrow(self.choice.indexer, "X_fit", "X_out")
        self.write(f"GaussianNB().fit({layout.for_model('X_fit')}, y_fit).score({layout.for_model('X_out')}, y_out)")


def rules(**settings):
    """Those that are broken when the filter learns from all samples, and from the training samples."""
    programs = (Scripted(rows, **settings).program() for rows in (("X", "y"), ("X_fit", "y_fit")))
    return [[code for _, code in observe(program)[0]] for program in programs]


SCREENS = [
    (ranking, choice)
    for rankings, choices in ((parts.TESTS, parts.BY_TEST), (parts.MERITS, parts.BY_MERIT))
    for ranking, choice in [*((each, choices[0]) for each in rankings), *((rankings[0], each) for each in choices[1:])]
]


@pytest.mark.parametrize("screen", SCREENS)
def test_each_filter_is_one_leak_whichever_way_the_table_lies(screen):
    ranking, choice = screen
    for layout in set(ranking.takes).intersection(choice.takes):
        assert rules(layout=layout, screen=screen) == [["LC104" if ranking in UNSUPERVISED else "LC101"], []]


@pytest.mark.parametrize("labels", parts.LABELS)
def test_a_fold_change_uses_the_labels_however_they_were_built(labels):
    assert rules(labels=labels) == [["LC101"], []]


@pytest.mark.parametrize("layout", [parts.ARRAY, parts.TURNED_FRAME])
@pytest.mark.parametrize("folds", [*parts.BY_HAND, *parts.HOLD_OUTS])
def test_each_way_of_dealing_holds_rows_out(folds, layout):
    assert rules(folds=folds, layout=layout) == [["LC101"], []]


def test_a_filter_of_two_statistics_may_be_named_by_either_but_not_both():
    program = Scripted(("X", "y")).program()
    first, second = ((number, "LC101") for number, line in enumerate(program.splitlines(), 1) if ".mean(" in line)
    assert observe(program, frozenset([second]))[0] == {second}
    assert observe(program, frozenset([first, second]))[0] == {first}

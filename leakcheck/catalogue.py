"""The list of rules, and where their pages and the library tables are."""

from pathlib import Path
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]

_PACKAGE = Path(__file__).parent
# A wheel carries `rules/` inside the package; a checkout has it alongside.
RULES_FOLDER = _PACKAGE / "rules" if (_PACKAGE / "rules").is_dir() else _PACKAGE.parent / "rules"


class Rule(NamedTuple):
    code: str
    name: str
    severity: Severity
    experiment: str | None = None
    """The `leakcheck reproduce` experiment that shows the flaw."""
    on_by_default: bool = True

    def page(self) -> str:
        return (RULES_FOLDER / f"{self.code}.md").read_text(encoding="utf-8")

    def summary(self) -> str:
        """The sentence under the page's title."""
        return self.page().split("\n\n")[1].replace("\n", " ")


RULES = {
    rule.code: rule
    for rule in (
        Rule("LC001", "unreadable", "warning"),
        Rule("LC002", "unused-suppression", "warning"),
        Rule("LC003", "lost-track", "warning", on_by_default=False),
        Rule("LC101", "selection-outside-fold", "error", "selection"),
        Rule("LC102", "target-encoding-outside-fold", "error", "target-encoding"),
        Rule("LC103", "transformer-outside-fold", "warning", "scaling"),
        Rule("LC104", "statistic-outside-fold", "warning", "imputation"),
        Rule("LC105", "refit-on-held-out", "warning", "scaling"),
        Rule("LC201", "resampling-before-split", "error", "oversampling"),
        Rule("LC202", "trained-on-held-out", "error", "training-score"),
        Rule("LC203", "training-score-only", "warning", "training-score"),
        Rule("LC204", "target-in-features", "error", "target-encoding"),
        Rule("LC301", "non-nested-cv", "warning", "tuning"),
        Rule("LC302", "tuned-on-held-out", "warning", "test-reuse"),
        Rule("LC303", "early-stopping-on-held-out", "warning", "test-reuse"),
        Rule("LC401", "shuffled-time-series", "error", "time-series"),
        Rule("LC402", "future-in-features", "error", "time-series"),
        Rule("LC403", "groups-split-apart", "error", "groups"),
        Rule("LC404", "spatial-random-split", "warning", "spatial"),
        Rule("LC501", "fold-scores-as-independent", "warning", "coverage", on_by_default=False),
        Rule("LC502", "unstratified-rare-class", "warning", "stratification", on_by_default=False),
        Rule("LC601", "copies-across-split", "error", "oversampling"),
        Rule("LC602", "subjects-across-split", "error", "groups"),
        Rule("LC603", "feature-gives-away-target", "warning"),
    )
}

DATA_RULES = frozenset(code for code in RULES if code.startswith("LC6"))
"""Those that look at the data, so that only `measure` reports them."""

FIXABLE_RULES = frozenset(("LC101", "LC102", "LC103", "LC104", "LC105", "LC201", "LC401", "LC403"))
"""Those for which `leakcheck.fixes` has a rewrite."""

"""What a role is: the meaning that a table's entry gives to a name.

`arguments` gives each argument's usual places as `slot:position:keyword`; a bare slot is a keyword of that name.
`options` have no usual place: an entry sets them in `defaults`, or ties them to an argument in `args`.
"""

from functools import cache
from typing import NamedTuple

ESTIMATORS = ("estimator", "model", "network", "layer", "pipeline", "union", "search", "resampler", "unknown")
HANDLES = (
    "engine",
    "differentiate",
    "graph",
    "stopper",
    "checkpoint",
    "compile_graph",
    "pool",
    "optimiser",
    "splitter",
    "generator",
    "study",
    "file",
    "parser",
    "command",
    "scorer",
    "settings",
    "trainer",
    "artifact",
    "task",
    "outcome",
    "context",
    "launcher",
    "component",
    "operator",
    "experiment",
)
RECEIVERS = ("data", *ESTIMATORS, *HANDLES)


class Role(NamedTuple):
    summary: str
    arguments: str = "data:0"
    options: str = ""
    receivers: tuple[str, ...] = ()
    """Where the role makes sense only as a method, what it can be a method of."""
    looks: bool = False
    """Its effect lies wholly in the value that it returns."""


ROLES: dict[str, Role] = {}
"""Filled as `leakcheck.flow.effects` is imported: each role is declared beside its effect."""

EVALUATING_ROLES = (
    "fit",
    "fit_transform",
    "train",
    "cross_validation",
    "backward",
    "trainer_fit",
    "experiment_fit",
    "backtest",
    "engine",
    "differentiate",
    "train_by_specifications",
)


@cache
def usual_places(role: str) -> dict[str, tuple[int | str, ...]]:
    slots = (argument.split(":") for argument in f"{ROLES[role].arguments} inplace".split())
    return {slot: tuple(int(p) if p.isdigit() else p for p in places) or (slot,) for slot, *places in slots}

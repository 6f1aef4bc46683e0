"""Analyse the program that starts at one module."""

from typing import NamedTuple

from leakcheck.findings import Finding
from leakcheck.settings import AnalysisSettings, Project
from leakcheck.syntax import Module


class Analysis(NamedTuple):
    findings: list[Finding]
    """Of every rule, opt-in ones included, wherever in the program they stand."""
    evaluated: bool
    """Whether a model was seen to be scored or to predict."""


def analyse(entry: Module, project: Project, settings: AnalysisSettings) -> Analysis:
    raise NotImplementedError


def describe_flow(entry: Module, project: Project, settings: AnalysisSettings) -> str:
    raise NotImplementedError

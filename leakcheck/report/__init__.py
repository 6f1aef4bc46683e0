"""Write a result in one of the output formats. Every rendering is empty or ends with a newline."""

from collections import Counter
from importlib import import_module
from pathlib import Path

from leakcheck.catalogue import RULES
from leakcheck.report.result import Result, Summary

__all__ = ["FORMATS", "Result", "Summary", "render", "render_statistics"]

FORMATS = ("full", "concise", "json", "github", "sarif", "gitlab", "junit")
"""Those that need only the result. The audit in `markdown` needs more."""


def render(format_name: str, result: Result, *, root: Path, colour: bool = False) -> str:
    """Paths are written relative to `root`. Only `full` uses colour; it and `json` include the summary."""
    if format_name not in FORMATS:
        raise ValueError(f"unknown format {format_name!r}; choose from {', '.join(FORMATS)}")
    module = import_module(f"{__name__}.{format_name}")
    text: str = module.render(result, root, colour=colour) if format_name == "full" else module.render(result, root)
    return text


def render_statistics(result: Result) -> str:
    """The number of findings of each rule, most frequent first."""
    counts = Counter(finding.code for finding in result.findings)
    width = len(str(max(counts.values(), default=0)))
    ranked = sorted(counts, key=lambda code: (-counts[code], code))
    return "".join(f"{counts[code]:>{width}}  {code}  {RULES[code].name}\n" for code in ranked)

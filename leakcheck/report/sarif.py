"""SARIF 2.1.0, with everything that GitHub code scanning requires."""

import json
import os
from pathlib import Path
from urllib.parse import quote

from leakcheck.catalogue import RULES, Rule
from leakcheck.findings import Finding, Location
from leakcheck.report import fingerprints
from leakcheck.report.json import dump
from leakcheck.report.result import Result
from leakcheck.report.summary import coverage
from leakcheck.report.text import printable, relative_path, with_cell
from leakcheck.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(result: Result, root: Path) -> str:
    codes = sorted({finding.code for finding in result.findings})
    digests = fingerprints.fingerprints(result.findings, root)
    driver = {"name": "leakcheck", "version": __version__, "rules": [_rule(RULES[code]) for code in codes]}
    results = [
        _result(finding, codes.index(finding.code), digest, root)
        for finding, digest in zip(result.findings, digests, strict=True)
    ]
    notice = {"level": "note", "message": {"text": coverage(result.summary)}}
    invocation = {"executionSuccessful": True, "toolExecutionNotifications": [notice]}
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return dump({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule) -> dict[str, object]:
    page = rule.page()
    # A page opens with its title, a one-sentence summary, a heading and a description.
    _, summary, _, description, *_ = (paragraph.replace("\n", " ") for paragraph in page.split("\n\n"))
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": description},
        "help": {"text": page, "markdown": page},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(finding: Finding, rule_index: int, fingerprint: str, root: Path) -> dict[str, object]:
    text = f"{finding.message}. Help: {finding.help}" if finding.help else finding.message
    entry: dict[str, object] = {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _message(text, finding.location),
        "locations": [_location(finding.location, root)],
        # GitHub's upload action adds `primaryLocationLineHash` itself, and warns about any other value there.
        "partialFingerprints": {f"leakcheck/v{fingerprints.VERSION}": fingerprint},
    }
    if finding.trace:
        steps = [
            {"location": {**_location(step.location, root), "message": _message(step.label, step.location)}}
            for step in finding.trace
        ]
        entry["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return entry


def _message(text: str, location: Location) -> dict[str, str]:
    """In a SARIF message `{0}` is a placeholder and `[text](target)` a link."""
    text = printable(with_cell(text, location)).replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", r"\[").replace("]", r"\]")
    return {"text": text}


def _location(location: Location, root: Path) -> dict[str, object]:
    start, end = location.column, location.end_column
    if location.cell is not None:
        # A cell's columns are not those of the JSON. Mark from the margin, no further than the line is sure to reach.
        start, end = 1, 1 + len(json.dumps("".join(location.lines[-1:]), ensure_ascii=False))
    region = {
        "startLine": location.file_line,
        "startColumn": start,
        "endLine": location.file_end_line,
        "endColumn": end,
    }
    uri = quote(os.fsencode(relative_path(location.path.resolve(), root.resolve())))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}

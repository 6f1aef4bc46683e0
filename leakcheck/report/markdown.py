"""The audit: a run told to a reviewer who does not know leakcheck."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from leakcheck.audit import Account
from leakcheck.catalogue import RULES
from leakcheck.findings import Finding
from leakcheck.report.narrative import Narrator, Topic
from leakcheck.report.result import Result, Status
from leakcheck.report.summary import HIDDEN, extent, scope, verdict
from leakcheck.report.text import counted, printable, relative_path
from leakcheck.version import __version__

_LONGEST_QUOTATION = 160
_PREFACE = (
    "Data leakage is information from the rows that a model is scored on reaching it beforehand, which makes the score"
    " too good. leakcheck {}. Each line where a model is scored, or where an unscored one predicts, counts as one"
    " evaluation. Where the data were not followed, a leak could pass unseen; so could one that was made before the"
    " files were loaded."
)
_READ, _RAN = "read this code without running it or opening its data", "read this code, and then ran it"
# A quotation, a call, or a word that Markdown, HTML or GitHub's links and mentions could give a meaning.
_SPECIAL = re.compile(
    r"(?:`[^`]*`|[^\s`]*:cell \d+:\d+|\b[\w.]+\([^`]*\)|[^\s`]*(?:[\\*_\[\]<>&~|$@#]|(?!\d\.\d)\w[:.][\w/])[^\s`]*|`)+"
)


class Chapter(NamedTuple):
    """One program."""

    path: Path
    accounts: Sequence[Account]
    findings: Sequence[tuple[Finding, Status]]
    """Hidden ones too: a reviewer must know of them."""


class Audit(NamedTuple):
    result: Result
    chapters: Sequence[Chapter]
    rules: Mapping[str, bool]
    """Those checked, and whether in every file."""
    hashes: Mapping[Path, str | None]
    measured: Sequence[Sequence[str]] = ()
    """What running the program showed: statements, each followed by its details."""


def render(audit: Audit, root: Path) -> str:
    result = audit.result
    blocks = [
        "# Data leakage audit",
        f"**{verdict(result)}** {scope(result.summary)} {extent(result.summary)}.",
        _PREFACE.format(_RAN if audit.measured else _READ),
        *_findings(result.findings, root),
        *_measured(audit.measured),
        *(block for chapter in audit.chapters for block in _chapter(chapter, root)),
        *_record(audit, root),
    ]
    return "\n\n".join(blocks) + "\n"


def _findings(findings: Sequence[Finding], root: Path) -> Iterator[str]:
    if findings:
        yield "## Findings"
        words = Narrator(root, root, (), _code, _prose)
        yield "\n".join(
            f"- {_finding(each, 'reported', words)}\n  - Code: {_code(_quotation(each))}\n"
            f"  - Remedy: {_prose(each.help)}."
            for each in findings
        )


def _measured(statements: Sequence[Sequence[str]]) -> Iterator[str]:
    if statements:
        yield "## Measured"
        yield "\n".join("- " + "\n  - ".join(map(_prose, each)) for each in statements)


def _quotation(finding: Finding) -> str:
    text = " ".join(line.strip() for line in finding.location.lines)
    return f"{text[:_LONGEST_QUOTATION]} ..." if text[_LONGEST_QUOTATION:] else text


def _finding(finding: Finding, status: Status, words: Narrator) -> str:
    hidden = f" ({HIDDEN[status]})" if status in HIDDEN else ""
    heading = f"**{finding.severity.capitalize()} {finding.code}**{hidden}"
    return f"{heading} at {words.place(finding.location)}: {_prose(finding.message)}."


def _chapter(chapter: Chapter, root: Path) -> Iterator[str]:
    words = Narrator(chapter.path, root, chapter.accounts, _code, _prose)
    yield f"## {_code(relative_path(chapter.path, root))}"
    by_account = [[pair for pair in chapter.findings if _concerns(pair[0], each)] for each in chapter.accounts]
    others = [pair for pair in chapter.findings if not any(pair in own for own in by_account)]
    for account, own in zip(chapter.accounts, by_account, strict=True):
        none = "None" + " in the part that was followed" * bool(account.losses)
        none += ", but see this program's other findings." if others else "."
        findings = Topic("Findings", list(dict.fromkeys(_finding(*pair, words) for pair in own)) or [none])
        yield f"### {words.title(account)}"
        yield "\n".join(map(_topic, [*words.topics(account), findings]))
    if others:
        yield "### Other findings"
        yield "\n".join(dict.fromkeys(f"- {_finding(*pair, words)}" for pair in others))


def _concerns(finding: Finding, account: Account) -> bool:
    """A trace names one of the scores that a mistake affects, and the others share its step or its split."""
    ends = [spot for use in account.uses for spot in (*use.scored_at, *use.predicts_at)]
    causes = [step.at for step in account.steps if step.saw in ("both", "scored", "unknown")]
    causes = [*causes, *([account.split.at] if account.split else [])] if account.relation == "held_out" else []
    causes += (choice.at for use in account.uses for choice in use.serves)
    return any(spot.is_on(finding) for spot in (*ends, *(s for s in causes if s.location == finding.location)))


def _topic(topic: Topic) -> str:
    return f"- **{topic.label}:**" + ("\n  - " if topic.items[1:] else " ") + "\n  - ".join(topic.items)


def _record(audit: Audit, root: Path) -> Iterator[str]:
    yield "## What was checked"
    yield f"leakcheck {__version__}, with {counted(len(audit.rules), 'rule')} on {counted(len(audit.hashes), 'file')}."
    rules = (
        f"- {code}{'' if everywhere else ' (in some files)'}: {_prose(RULES[code].summary())}"
        for code, everywhere in audit.rules.items()
    )
    yield from _folded("Rules", "\n".join(rules))
    if off := [f"{code} ({rule.name})" for code, rule in RULES.items() if code not in audit.rules and code >= "LC1"]:
        yield f"Not checked: {', '.join(off)}."
    files = (f"- {_code(relative_path(path, root))}: {digest or 'not read'}" for path, digest in audit.hashes.items())
    yield from _folded("Files, with the first 32 digits of their SHA-256", "\n".join(files))


def _folded(title: str, body: str) -> list[str]:
    return [f"<details><summary>{title}</summary>", body, "</details>"] if body else []


def _code(text: str) -> str:
    """A code span, which only a run of backticks as long as its own can end."""
    text = printable(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text or not text else f"{fence}{text}{fence}"


def _prose(message: str) -> str:
    def span(match: re.Match[str]) -> str:
        quoted = re.fullmatch(r"`([^`]+)`", match[0])
        text = match[0].rstrip(",.:") or match[0]
        return _code(quoted[1]) if quoted else _code(text) + match[0][len(text) :]

    return _SPECIAL.sub(span, printable(message))

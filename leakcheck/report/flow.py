"""`--show-flow`: what was understood of each program, taken by itself."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

from leakcheck.audit import Account, Flow, Spot
from leakcheck.findings import Finding
from leakcheck.report.json import dump, encode_finding, encode_location
from leakcheck.report.narrative import Narrator, Topic
from leakcheck.report.text import relative_path, shown_path


def render_text(flows: Mapping[Path, Flow], root: Path) -> str:
    return "\n".join(
        (f"== {shown_path(program, root)}\n" if len(flows) > 1 else "")
        + (
            "\n".join(_blocks(flow, Narrator(program, root, flow.accounts)))
            or "No learning step, fit or score was recognised.\n"
        )
        for program, flow in flows.items()
    )


def _blocks(flow: Flow, words: Narrator) -> Iterator[str]:
    if flow.problems:
        yield _block("Not analysed", map(words.loss, flow.problems))
    for account in flow.accounts:
        yield _block(words.title(account), (line for topic in words.topics(account) for line in _lines(topic)))
    if flow.unused_steps:
        yield _block(
            "Steps that reach no model", dict.fromkeys(words.step(step, Account()) for step in flow.unused_steps)
        )


def _block(title: str, lines: Iterable[str]) -> str:
    return "\n  ".join([title, *lines]) + "\n"


def _lines(topic: Topic) -> list[str]:
    return [f"{'' if index else topic.label:16}{item}" for index, item in enumerate(topic.items)]


def render_json(flows: Mapping[Path, Flow], root: Path) -> str:
    def fields(value: NamedTuple) -> dict[str, object]:
        return {name: plain(field) for name, field in value._asdict().items() if name != "trails"}

    def plain(value: Any) -> object:
        if isinstance(value, Spot):
            calls = [encode_location(call, root) for call in value.calls]
            return encode_location(value.location, root) | {"calls": calls}
        if isinstance(value, Finding):
            return encode_finding(value, root)
        if isinstance(value, tuple):
            return fields(cast("NamedTuple", value)) if hasattr(value, "_fields") else list(map(plain, value))
        return value

    programs = [{"path": relative_path(path, root), **fields(flow)} for path, flow in flows.items()]
    return dump({"version": 1, "programs": programs})

"""Words such as `data.path=raw.csv` and `+seed=1`, which change a configuration from the command line."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

REMOVED = object()
_WORDS = {"true": True, "false": False, "null": None}


def parsed(words: Iterable[str]) -> dict[str, object]:
    pairs = (word.partition("=") for word in words if ("=" in word or word[:1] == "~") and word[0] != "-")
    return {key.lstrip("+~"): REMOVED if key[:1] == "~" else _literal(text) for key, _, text in pairs}


def _literal(text: str) -> object:
    if text[:1] == "[":
        return [_literal(part.strip()) for part in text.strip("[]").replace("[", "").split(",") if part]
    if re.fullmatch(r"-?\d{1,15}(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    return _WORDS.get(text.lower(), text.strip("'\""))


def applied(data: dict[Any, Any], changes: dict[str, object]) -> dict[Any, Any]:
    for key, value in changes.items():
        data = merged(data, nested(key, value))
    return data


def nested(dotted: str, value: Any) -> Any:
    for key in reversed(dotted.split(".") if dotted else ()):
        value = {key: value}
    return value


def merged(base: Any, added: Any) -> Any:
    if not isinstance(added, dict):
        return added
    base = base if isinstance(base, dict) else {}
    result = base | {key: merged(base.get(key), value) for key, value in added.items()}
    return {key: value for key, value in result.items() if value is not REMOVED}

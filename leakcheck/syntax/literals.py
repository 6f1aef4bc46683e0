"""The values of string literals."""

import re

from leakcheck.sources.tokens import BYTES_ESCAPE, TEXT_ESCAPE, unescape


def string_value(literal: str) -> str | bytes:
    quoted = literal.lstrip("rRbBuU")
    width = 3 if len(quoted) > 5 and quoted[0] == quoted[1] else 1
    body = quoted[width:-width]
    if len(quoted) == len(literal) and "\\" not in body:
        return body
    prefix = literal[: -len(quoted)].lower()
    if "r" not in prefix:
        body = re.sub(BYTES_ESCAPE if "b" in prefix else TEXT_ESCAPE, unescape, body)
    return body.encode("latin-1", "replace") if "b" in prefix else body


def formatted_text_value(text: str, opening: str) -> str:
    """The value of a literal part of an f-string that starts with `opening`."""
    text = text.replace("{{", "{").replace("}}", "}")
    return text if "\\" not in text or "r" in opening.lower() else re.sub(TEXT_ESCAPE, unescape, text)

"""A guess at the names that code binds, for code that does not parse."""

import re

_NAME = r"[^\W\d]\w*+"
_BINDING = (
    r"(?m)^[ \t]*+(?:(?:%time|>>>) )?(?:"
    rf"(?:def|class)[ \t]+(?P<defined>{_NAME})"
    r"|for\b(?P<looped>[^\n]*?)\bin\b"
    r"|(?P<assigned>(?:[\w \t,*()\[\]]++=(?!=))+)"
    rf"|(?P<edited>{_NAME})(?:[ \t]*[-+*/|&]=|[.\[:][^\n=(]*+=(?!=)|\.[^\n]*\binplace[ \t]*=[ \t]*True))"
)


def names_seemingly_assigned(text: str) -> list[str]:
    """Targets of assignments and loops, definitions, and objects that are edited in place."""
    names: dict[str, None] = {}
    for match in re.finditer(_BINDING, text):
        targets = match[match.lastgroup or 0]
        # `f(a, b=` is a call. In `table[key] =` only the table changes.
        if not re.search(r"[\w\])][ \t]?\(", targets):
            names.update(dict.fromkeys(re.findall(rf"\b{_NAME}", re.sub(r"(?<=\w)\[[^\]=]*\]?", "", targets))))
    return list(names)

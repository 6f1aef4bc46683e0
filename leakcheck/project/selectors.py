"""Turn codes, prefixes and rule names into sets of rules."""

from collections.abc import Iterable

from leakcheck.catalogue import RULES
from leakcheck.errors import UsageError, nearest_spelling

DEFAULT_RULES = frozenset(code for code, rule in RULES.items() if rule.on_by_default)
_CODES_BY_NAME = {rule.name: code for code, rule in RULES.items()}


def _prefix(selector: str) -> str:
    return "LC" if selector.upper() == "ALL" else _CODES_BY_NAME.get(selector.lower(), selector.upper())


def specificity(selector: str) -> int:
    return len(_prefix(selector))


def codes_of(selectors: Iterable[str]) -> frozenset[str]:
    codes: set[str] = set()
    for selector in selectors:
        prefix = _prefix(selector)
        matching = [code for code in RULES if code.startswith(prefix)]
        if not matching or not prefix.startswith("LC"):
            raise unknown_rule(selector)
        codes.update(matching)
    return frozenset(codes)


def unknown_rule(selector: str) -> UsageError:
    return UsageError(
        f"unknown rule {selector!r}; did you mean {nearest_spelling(selector, [*RULES, *_CODES_BY_NAME])!r}?"
    )


def select_rules(
    inherited: frozenset[str], select: Iterable[str] | None, extend_select: Iterable[str], ignore: Iterable[str]
) -> frozenset[str]:
    """As in Ruff, the more specific selector wins, and `ignore` wins a tie."""
    # LC001 outlasts `select`: silence about a file that could not be read would pass for a clean result.
    enabled = inherited if select is None else inherited & {"LC001"}
    steps = [(specificity(selector), False, selector) for selector in (*(select or ()), *extend_select)]
    steps += [(specificity(selector), True, selector) for selector in ignore]
    for _, ignored, selector in sorted(steps):
        enabled = enabled - codes_of([selector]) if ignored else enabled | codes_of([selector])
    return enabled

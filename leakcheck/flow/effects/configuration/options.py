"""Command-line options, whichever library declares them, and what they get from a script's arguments."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import NamedTuple

from leakcheck.flow.domain.data import Rowless
from leakcheck.flow.domain.values import HOLE, Const, Items, Value, identity, text_of
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import note_default


class Option(NamedTuple):
    name: str
    flags: tuple[str, ...]
    default: Value | None = None
    is_positional: bool = False
    takes: int | None = 1
    """How many words; None for any number."""
    is_text: bool = True


def parse(
    run: Interpreter, options: Sequence[Option], words: Sequence[str] | None, commands: Container[str] = ()
) -> tuple[dict[str, Value], list[str]]:
    """Each option's value, and the words from the name of one of the `commands` on."""
    by_flag = {flag: option for option in options for flag in option.flags}
    given: dict[str, list[str]] = {}
    free: list[str] = []
    rest = list(words or ())
    while rest and rest[0] not in commands:
        word = rest.pop(0)
        if not _is_flag(word):
            free.append(word)
            continue
        flag, has_value, value = word.partition("=")
        option = by_flag.get(flag, Option("", ()))
        taken = [value] if has_value else []
        while (
            rest and not _is_flag(rest[0]) and rest[0] not in commands and len(taken) != option.takes and not has_value
        ):
            taken.append(rest.pop(0))
        given.setdefault(option.name, []).extend(taken)
    for option in options:
        if option.is_positional and option.name not in given and free:
            given[option.name], free = free[: option.takes], free[option.takes or len(free) :]
    return {option.name: _value(run, option, given.get(option.name)) for option in options}, rest


def _is_flag(word: str) -> bool:
    return word[:1] == "-" and word.strip("-")[:1].isalpha()


def _value(run: Interpreter, option: Option, words: list[str] | None) -> Value:
    """It tells which file or column is meant, but decides no branch."""
    if words and option.is_text:
        texts = [Const(word) if option.is_positional and not option.flags else Const(word).widened() for word in words]
        return texts[-1] if option.takes == 1 else Items([*texts])
    default = None if words else option.default
    if type(default) is Items and default.items and all(map(text_of, default.items)):
        return Items([Const(text_of(item)).widened() for item in default.items], default.kind)
    if type(default) is Const and text_of(default):
        return default.widened()
    # No data come from a number.
    value = run.unknown("option", option.name.replace(HOLE, "")) if option.is_text else Rowless()
    if not option.is_text and option.takes == 1:
        # Scripts that share an option, such as a seed, are taken to be given the same number.
        value = run.remember(("option", option.name, identity(default), tuple(words or ())), Rowless)
        value.is_number = True
    if type(default) is Const and type(default.value) is int:
        note_default(run, value, default)
    return value

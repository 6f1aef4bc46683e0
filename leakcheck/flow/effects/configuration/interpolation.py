"""OmegaConf's `${a.b}`. No resolver is run: what one would give is an unknown part of the text."""

from __future__ import annotations

import re
from collections.abc import Hashable

from leakcheck.flow.domain.values import HOLE, Const, Items, Mapping, Value, text_of
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import concatenated, spelled

DEEPEST = 10
LONGEST = 2000
_INNERMOST = re.compile(r"(?<!\\)\$\{([^{}]*)\}")
_WITH_DEFAULT = re.compile(r"""(?:oc\.)?env:[^,]*,\s*['"]?([^'"]*)['"]?""")
_WORKING_FOLDER = "hydra:runtime.cwd"
_MANDATORY = "???"

_Place = tuple[Hashable, ...]


def resolved(run: Interpreter, root: Value) -> Value:
    """A copy. Its values remember their templates, so that a merge can resolve them anew."""
    return _Resolver(run, root).at((), root, 0)


def child(node: Value | None, key: Hashable) -> Value | None:
    if type(node) is Items and str(key).isdecimal() and int(str(key)[:9]) < len(node.items):
        return node.items[int(str(key)[:9])]
    return node.entries.get(key) if type(node) is Mapping else None


def keys_of(dotted: str) -> list[str]:
    return re.findall(r"[^.\[\]\s]+", dotted)


class _Resolver:
    def __init__(self, run: Interpreter, root: Value) -> None:
        self._run = run
        self._root = root
        self._templates: dict[Value, Const] = run.remember("templates", dict)
        self._done: dict[_Place, Value | None] = {}
        self._by_node: dict[Value, Value] = {}

    def at(self, place: _Place, node: Value, depth: int) -> Value:
        if place not in self._done and depth <= DEEPEST and len(place) <= 5 * DEEPEST:
            self._done[place] = None  # What refers to itself is unknown.
            self._done[place] = self._by_node.get(node) or self._resolve(place, node, depth)
        return self._done.get(place) or self._unknown(place)

    def _resolve(self, place: _Place, node: Value, depth: int) -> Value:
        made: Items | Mapping
        if type(node) is Mapping:
            made = Mapping({key: self.at((*place, key), each, depth) for key, each in node.entries.items()})
        elif type(node) is Items:
            made = Items([self.at((*place, str(n)), each, depth) for n, each in enumerate(node.items)], node.kind)
        else:
            return self._scalar(place, self._templates.get(node, node), depth)
        made.exact, made.own = node.exact, node.own
        self._by_node[node] = made
        return made

    def _scalar(self, place: _Place, template: Value, depth: int) -> Value:
        text = text_of(template) or ""
        if type(template) is not Const or not (text == _MANDATORY or "${" in text):
            return template
        value = self._filled(place, text, depth) if text != _MANDATORY else self._unknown(place)
        if type(value) is Const:
            value = value.widened() if value.assumed or template.assumed else Const(value.value)
            self._templates[value] = template
        return value

    def _filled(self, place: _Place, text: str, depth: int) -> Value:
        filled = Const(text)
        for _ in range(DEEPEST * 2):
            if not (match := _INNERMOST.search(text)):
                return filled
            value = self._referred(place, match[1].strip(), depth + 1)
            if match[0] == text:
                return value.widened() if filled.assumed and type(value) is Const else value
            before = Const(text[: match.start()])
            before.assumed = filled.assumed
            joined = concatenated(self._run, [before, value, Const(text[match.end() :])])
            filled = joined if type(joined) is Const else self._unknown(place)
            text = str(filled.value)
        return self._unknown(place)

    def _referred(self, place: _Place, reference: str, depth: int) -> Value:
        if default := _WITH_DEFAULT.fullmatch(reference):
            return Const(default[1]).widened() if default[1] not in ("", "null") else self._unknown(reference)
        if ":" in reference or HOLE in reference:
            return Const(".") if reference == _WORKING_FOLDER else self._unknown(reference)
        dots = len(reference) - len(reference.lstrip("."))
        node: Value | None = self._root
        reached: _Place = ()
        for key in (*(place[:-dots] if dots else ()), *keys_of(reference)):
            if type(node) is Const:
                node = self.at(reached, node, depth)
            node, reached = child(node, key), (*reached, key)
        return self.at(reached, node, depth) if node else self._unknown(reference)

    def _unknown(self, key: Hashable) -> Const:
        return Const(spelled(self._run, self._run.remember(("interpolation", key), Value))).widened()

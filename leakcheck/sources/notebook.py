"""The Python cells of an `.ipynb` file.

`json.loads` would give no line numbers and would build every output in memory. So the few levels that lead to a
cell's source are walked here, and `json` decodes or skips each value.
"""

import codecs
import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from leakcheck.sources.document import CONFLICT, CONFLICT_MARKER, Cell, UnreadableError, undecodable
from leakcheck.sources.patterns import any_run_of

_SPACE = re.compile(r"[ \t\r\n]*")
_STRING = r'"[^"\\]*+' + any_run_of(r'\\.[^"\\]*+') + '"'
_DECODER = json.JSONDecoder(strict=False)
_LARGE = 1_000_000


def _container_pattern(depth: int) -> str:
    inner = [_container_pattern(depth - 1)] if depth else []
    return r"[\[{]" + any_run_of(r"[ \t\r\n,:0-9a-zA-Z.+-]++", _STRING, *inner) + r"[\]}]"


class _RawCell(NamedTuple):
    fields: dict[str, Any]
    source_json: str
    source_line: int


class _Reader:
    def __init__(self, data: bytes) -> None:
        # Latin-1 takes one byte a character, where a single emoji would make UTF-8 text take four.
        self.text = data.decode("latin-1")
        self.at = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
        self._container = re.compile(_container_pattern(12)) if len(data) > _LARGE else None
        self._counted, self._line = 0, 1

    def peek(self) -> str:
        """The next character that is not white space."""
        space = _SPACE.match(self.text, self.at)
        self.at = space.end() if space else self.at
        return self.text[self.at : self.at + 1]

    def line(self) -> int:
        self._line += self.text.count("\n", self._counted, self.at)
        self._counted = self.at
        return self._line

    def expect(self, characters: str) -> str:
        found = self.peek()
        if not found or found not in characters:
            raise json.JSONDecodeError("Expecting " + " or ".join(map(repr, characters)), self.text, self.at)
        self.at += 1
        return found

    def items(self, brackets: str = "[]") -> Iterator[None]:
        """Stop before each item, which the caller must consume."""
        self.expect(brackets[0])
        if self.peek() == brackets[1]:
            self.at += 1
            return
        yield
        while self.expect("," + brackets[1]) == ",":
            yield

    def keys(self) -> Iterator[str]:
        for _ in self.items("{}"):
            self.expect('"')
            key, self.at = _DECODER.raw_decode(self.text, self.at - 1)
            self.expect(":")
            self.peek()
            yield key

    def skip(self) -> None:
        container = self._container and self._container.match(self.text, self.at)
        self.at = container.end() if container else _DECODER.raw_decode(self.text, self.at)[1]

    def value_json(self) -> str:
        start, line = self.at, self.line()
        self.skip()
        try:
            return self.text[start : self.at].encode("latin-1").decode()
        except UnicodeDecodeError as error:
            raise undecodable(error, line) from None

    def cell(self) -> _RawCell:
        fields, source_json, source_line = {}, '""', self.line()
        for key in self.keys():
            if key in ("source", "input"):
                source_line = self.line()
                source_json = self.value_json()
            elif key in ("cell_type", "metadata"):
                fields[key] = _DECODER.decode(self.value_json())
            else:
                self.skip()
        return _RawCell(fields, source_json, source_line)

    def notebook(self) -> tuple[list[_RawCell] | None, object]:
        """The cells and the metadata. A worksheet of format 3 has the shape of a notebook."""
        cells: list[_RawCell] | None = None
        metadata = None
        for key in self.keys():
            if key == "cells" and self.peek() == "[":
                cells = [self.cell() for _ in self.items()]
            elif key == "worksheets" and self.peek() == "[":
                cells = [cell for _ in self.items() for cell in self.notebook()[0] or ()]
            elif key == "metadata":
                metadata = self.language_metadata()
            else:
                self.skip()
        return cells, metadata

    def language_metadata(self) -> dict[str, object]:
        """Widget state also lives in the metadata, and can be as large as the outputs."""
        found: dict[str, object] = {}
        if self.peek() != "{":
            self.skip()
            return found
        for key in self.keys():
            if key in ("kernelspec", "language_info"):
                found[key] = _DECODER.decode(self.value_json())
            else:
                self.skip()
        return found


def read_cells(data: bytes) -> list[Cell]:
    reader = _Reader(data if b"\n" in data else data.replace(b"\r", b"\n"))
    if not reader.peek():
        return []
    try:
        cells, metadata = reader.notebook()
        if reader.peek():
            raise json.JSONDecodeError("Extra data", reader.text, reader.at)
        if cells is None:
            raise UnreadableError("its JSON is not a notebook, for it has no list of cells")
        return list(_python_cells(cells, metadata))
    except json.JSONDecodeError as error:
        raise _invalid_json(error, reader) from None
    except RecursionError:
        raise UnreadableError("its JSON is nested too deeply") from None
    except ValueError:
        raise UnreadableError("its JSON holds a number that is too long") from None


def _invalid_json(error: json.JSONDecodeError, reader: _Reader) -> UnreadableError:
    text = reader.text
    if "<<<<<<<" in text and (conflict := re.search(CONFLICT_MARKER, text)):
        return UnreadableError(CONFLICT, text.count("\n", 0, conflict.start()) + 1)
    line = error.lineno if error.doc is text else reader.line()
    stops_in_last_word = error.pos and re.compile(r"[\w.+-]*\s*\Z").match(error.doc, error.pos)
    if stops_in_last_word or error.msg.startswith("Unterminated"):
        return UnreadableError("its JSON is truncated", line)
    return UnreadableError(f"it is not valid notebook JSON ({error.msg.removesuffix(' at')})", line)


def _python_cells(cells: list[_RawCell], metadata: object) -> Iterator[Cell]:
    kernel_is_python = _is_python(_field(metadata, "language_info", "name"), _field(metadata, "kernelspec", "language"))
    for number, (fields, source_json, line) in enumerate(cells, 1):
        language = _field(fields, "metadata", "vscode", "languageId")
        if fields.get("cell_type") != "code" or not (_is_python(language) if language else kernel_is_python):
            continue
        source = _DECODER.decode(source_json) or ""
        parts = source if isinstance(source, list) else [source]
        if not all(isinstance(part, str) for part in parts):
            raise UnreadableError(f"the source of cell {number} is not text", line)
        tags = _field(fields, "metadata", "tags")
        names = tuple(tag for tag in tags if isinstance(tag, str)) if isinstance(tags, list) else ()
        yield Cell("".join(parts), number, names, partial(_file_lines, source_json, line))


def _field(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _is_python(*languages: object) -> bool:
    """Whether any of the names is Python's, or none is given."""
    named = [language.lower() for language in languages if isinstance(language, str) and language]
    return not named or any("python" in name or name == "pyspark" for name in named)


def _file_lines(source_json: str, line: int) -> list[int]:
    """For each line of a cell, the line of the JSON string in which it starts."""
    found: list[int] = []
    counted, previous_end = 0, "\n"
    for string in re.finditer(_STRING, source_json):
        line += source_json.count("\n", counted, string.start())
        counted = string.start()
        part = _DECODER.decode(string[0])
        if previous_end == "\r" and part.startswith("\n"):
            part, previous_end = part[1:], "\n"
        if part:
            found += [line] * ((previous_end in "\r\n") + len(re.findall(r"(?:\r\n|\r(?!\n)|\n)(?!\Z)", part)))
            previous_end = part[-1]
    return found or [line]

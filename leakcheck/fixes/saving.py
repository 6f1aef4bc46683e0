"""A fixed document as bytes, in which everything but the changed lines is as it was."""

import codecs
import io
import json
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from tokenize import detect_encoding

from leakcheck.fixes.edits import UnsafeError, require
from leakcheck.sources import Document, document_from_bytes

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SOURCE_KEY = re.compile(r'(?<!\\)"(?:source|input)"\s*:\s*(?=["\[])')
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_DECODER = json.JSONDecoder(strict=False)


def saved(data: bytes, document: Document, texts: Sequence[str]) -> bytes:
    """`data` is the document's file, and `texts` are its cells after the fix."""
    try:
        result = _notebook(data, document, texts) if document.kind == "notebook" else _script(data, texts[0])
    except UnicodeError:
        raise UnsafeError("the new code cannot be written in the file's encoding") from None
    reread = document_from_bytes(document.path, result)
    require([cell.text for cell in reread.cells] == list(texts), "the file would not read back as it was fixed")
    return result


def lines_of(text: str) -> list[str]:
    return _LINE.findall(text)


def _encoding(data: bytes) -> str:
    return detect_encoding(io.BytesIO(data).readline)[0]


def _script(data: bytes, text: str) -> bytes:
    old = data.decode(_encoding(data))
    require(old.encode(_encoding(data)) == data, "the file's encoding would change other bytes")
    return "".join(with_old_line_ends(old, text)).encode(_encoding(data))


def with_old_line_ends(old: str, new: str) -> list[str]:
    before, after = lines_of(old), lines_of(new)
    ends = [line[len(line.rstrip("\r\n")) :] for line in before]
    usual = next(filter(None, ends), "\n")
    bare = [[line.rstrip("\r\n") for line in each] for each in (before, after)]
    matcher = SequenceMatcher(None, bare[0], bare[1])
    result = []
    for _, start, _, first, last in matcher.get_opcodes():
        for offset, line in enumerate(after[first:last]):
            nearest = ends[min(start + offset, len(ends) - 1)]
            result.append(line.replace("\n", nearest or usual))
    return result


def _notebook(data: bytes, document: Document, texts: Sequence[str]) -> bytes:
    # Latin-1 keeps every byte, and its offsets are the file's.
    text = data.decode("latin-1")
    escapes = data.removeprefix(codecs.BOM_UTF8).isascii()
    pieces, copied, at = [], 0, 0
    for cell, new in zip(document.cells, texts, strict=True):
        start, at, old = _next_source(text, at, cell.text)
        if new != cell.text:
            pieces += [text[copied:start], _source_json(text, start, at, with_old_line_ends(old, new), escapes)]
            copied = at
    return "".join([*pieces, text[copied:]]).encode("latin-1")


def _next_source(text: str, at: int, wanted: str) -> tuple[int, int, str]:
    """Where the JSON of a cell's source starts and ends, and the source with its own line ends."""
    for key in _SOURCE_KEY.finditer(text, at):
        end = _DECODER.raw_decode(text, key.end())[1]
        parts = _decoded(text[key.end() : end])
        source = "".join(map(str, parts)) if isinstance(parts, list) else str(parts)
        if re.sub(r"\r\n?", "\n", source) == wanted:
            return key.end(), end, source
    raise UnsafeError("a cell's source was not found in the JSON")


def _decoded(value: str) -> object:
    return _DECODER.decode(value.encode("latin-1").decode())


def _source_json(text: str, start: int, end: int, lines: list[str], escapes: bool) -> str:
    old = text[start:end]

    def spelled(value: str) -> str:
        return json.dumps(value, ensure_ascii=escapes).encode().decode("latin-1")

    strings = list(_STRING.finditer(old))
    if old.startswith('"'):
        return spelled("".join(lines))
    if not lines:
        return "[]"
    known = {_decoded(each[0]): each[0] for each in strings}
    opening, closing = old[: strings[0].start()], old[strings[-1].end() :]
    separator = old[strings[0].end() : strings[1].start()] if len(strings) > 1 else f",{opening[1:]}"
    return opening + separator.join(known.get(line) or spelled(line) for line in lines) + closing

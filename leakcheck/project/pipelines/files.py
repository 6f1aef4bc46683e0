"""Which of a project's files declare pipelines, and what its files of settings say, judged from their text."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

_KINDS = {
    "dvc": r"dvc\.yaml",
    "mlflow": r"(?i:mlproject)",
    "make": r"(?:GNUm|[Mm])akefile(?:\..*)?|.*\.(?:mk|mak|make)",
    "snakemake": r"Snakefile|.*\.(?:smk|snakefile)",
    "shell": r".*\.(?:sh|bash|slurm|sbatch)",
    "yaml": r".*\.ya?ml",
    "settings": r".*\.(?:json|toml|ini|cfg|conf)",
}
_NAME = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
_TEMPLATE = re.compile(r"/([\w-]*+)\$?\{[\w.]++\}([\w-]*+\.\w+)")
MOST_FILES = 300
_MOST_NAMESAKES = 20


def kind_of(name: str) -> str | None:
    match = _NAME.fullmatch(name)
    return match.lastgroup if match else None


def _is_pipeline(kind: str | None, text: str) -> bool:
    """Azure ML's jobs have no name of their own, and spell their fields as GitHub's workflows do."""
    if kind == "yaml":
        return "runs-on" not in text and bool(re.search(r"\$\{\{\s*(?:parent|inputs|outputs|search_space)\.", text))
    return kind != "settings"


class PipelineFiles:
    def __init__(self, find: Callable[[], Sequence[Path]], read: Callable[[Path], str]) -> None:
        self._find = find
        self._read = read

    @cached_property
    def _paths(self) -> list[Path]:
        """A folder of data may hold any number of JSON files, so those come last."""

        def order(path: Path) -> tuple[object, ...]:
            return path.suffix == ".json", kind_of(path.name) in ("yaml", "settings"), len(path.parts), path

        return sorted(self._find(), key=order)

    @cached_property
    def _texts(self) -> dict[Path, str]:
        return {path: self._read(path) for path in self._paths[:MOST_FILES]}

    @cached_property
    def is_cut_short(self) -> bool:
        """JSON files, and those that share one name, as a tracker's records of its runs do, are taken for data."""
        left_out = Counter(path.name for path in self._paths[MOST_FILES:] if path.suffix != ".json")
        known = Counter(path.name for path in self._paths) if left_out else left_out
        return any(known[name] <= _MOST_NAMESAKES for name in left_out)

    @cached_property
    def _pipelines(self) -> dict[Path, str]:
        return {path: text for path, text in self._texts.items() if _is_pipeline(kind_of(path.name), text)}

    def naming(self, script: Path) -> list[Path]:
        """Those that may run the script, and those that may say how."""
        name = script.parent.name if script.stem == "__main__" else script.stem
        found = [path for path, text in self._pipelines.items() if name in text]
        kinds = {kind_of(path.name) for path in found} & {"yaml", "snakemake"}
        return [path for path in self._pipelines if path in found or kind_of(path.name) in kinds]

    def mention(self, name: str) -> bool:
        """Whether it is a word, or a part of a path, in any of the files, or fits a name such as `{site}.csv` there."""
        return name in self.words or any(fnmatchcase(name, template) for template in self._templates)

    @cached_property
    def _templates(self) -> frozenset[str]:
        texts = (text for path, text in self._texts.items() if kind_of(path.name) != "settings")
        return frozenset(f"{start}*{end}" for text in texts for start, end in _TEMPLATE.findall(text))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"[\w.-]+", "\n".join(self._texts.values())))

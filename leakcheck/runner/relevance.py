"""Tell, without parsing, which programs cannot have a finding."""

import re
from pathlib import Path

from leakcheck.project.handoffs import Handoffs
from leakcheck.project.imports import Reach, imported_names
from leakcheck.project.mentions import OPPOSITE
from leakcheck.project.prose import without_strings
from leakcheck.project.vocabulary import Vocabulary
from leakcheck.project.workspace import Workspace
from leakcheck.settings import Direction

_PYTHON = re.compile(r"""['" ]python[\d.]*['" ]|sys\.executable""")
_SCRIPT = re.compile(r"""\.py['" ]|-m['", ]+(?!pip|pytest)\w""")


def names_evaluation(code: str, vocabulary: Vocabulary) -> bool:
    """Whether live code has a function or method that may fit or apply a model, and not a mere variable so named."""
    names, packages = vocabulary.evaluating.among(code), vocabulary.evaluating.packages
    if not names and not packages:
        return False
    bare = without_strings(code) if names else ""
    is_starred = re.search(r"import\s*\*", bare)
    for name in names:
        word = rf"{name}(?<!\w{name})\b"
        if re.search(word if is_starred else rf"{word}\s*\(", bare) or re.search(rf"\.[\s\\]*{name}\b", bare):
            return True
    if not {name.rpartition(".")[2] for name in imported_names(code)}.isdisjoint((*names, *packages)):
        return True
    is_quoted = any(f"'{name}'" in code or f'"{name}"' in code for name in names)
    return is_quoted and bool(vocabulary.calling_by_name.among(bare))


class Relevance:
    """For one set of library tables."""

    def __init__(self, workspace: Workspace, vocabulary: Vocabulary) -> None:
        self._workspace = workspace
        self._vocabulary = vocabulary
        self.tables_digest = vocabulary.digest
        self._reach = Reach(workspace.graph, self.evaluates)
        self._has_model: dict[Handoffs, bool] = {}
        self._fruitful: dict[Direction, set[Path]] = {}
        self._fruitless: dict[tuple[Handoffs, Direction], set[str]] = {}

    def evaluates(self, file: Path) -> bool:
        return self._workspace.files.fact(file, self._evaluates, f"words {self.tables_digest}")

    def matters(self, entry: Path) -> bool:
        """Whether the program may evaluate a model, save data for one that does, or load what one has saved."""
        is_evident = self._leads_to_model(entry, "save") or self._leads_to_model(entry, "load")
        return is_evident or self._saves_blindly(entry) or self._imports_blindly(entry) or self.launches(entry)

    def launches(self, entry: Path) -> bool:
        """Whether it may run a script through a command line, in a project that may evaluate a model."""
        return self._workspace.files.fact(entry, self._spawns, f"spawns {self.tables_digest}") and self._is_near_model(
            entry
        )

    def _spawns(self, code: str) -> bool:
        return bool(self._vocabulary.spawning.among(code) and _PYTHON.search(code) and _SCRIPT.search(code))

    def only_prepares(self, entry: Path) -> bool:
        """Whether no model is in it or before it, so that its leaks are for a later program to find."""
        return not self._leads_to_model(entry, "load") and not (self._imports_blindly(entry) or self.launches(entry))

    def _imports_blindly(self, entry: Path) -> bool:
        """Whether it imports what only its analysis can find, in a project that may evaluate a model."""
        files, name = self._workspace.files, f"imports blindly {self.tables_digest}"
        modules = (entry, *self._workspace.graph.imports(entry))
        return any(files.fact(each, self._hides_imports, name) for each in modules) and self._is_near_model(entry)

    def _hides_imports(self, code: str) -> bool:
        names = self._vocabulary.importing_by_name.among(code)
        return "sys.path" in code or any(f"{name}(" in code for name in names)

    def _saves_blindly(self, entry: Path) -> bool:
        """Whether it saves under a name that only its analysis can tell, in a project that may evaluate a model."""
        if not self._workspace.handoffs(entry).text.computed_paths(entry)["save"]:
            return False
        return self._workspace.files.fact(entry, self._saves, f"saves {self.tables_digest}") and self._is_near_model(
            entry
        )

    def _saves(self, code: str) -> bool:
        return bool(self._vocabulary.moving["save"].among(code) or self._vocabulary.by_name["save"].among(code))

    def _is_near_model(self, entry: Path) -> bool:
        around = self._workspace.handoffs(entry)
        if around not in self._has_model:
            self._has_model[around] = any(map(self.evaluates, around.programs))
        return self._has_model[around]

    def _leads_to_model(self, entry: Path, direction: Direction) -> bool:
        around = self._workspace.handoffs(entry)
        fruitless = self._fruitless.setdefault((around, direction), set())
        fruitful = self._fruitful.setdefault(direction, set())
        reached_from: dict[Path, Path | None] = {entry: None}
        waiting, followed = [entry], set[str]()
        for program in waiting:
            if program in fruitful or self._reach.from_entry(program):
                step: Path | None = program
                while step:
                    fruitful.add(step)
                    step = reached_from[step]
                return True
            for name in around.names(program, direction, evidently=True) - followed - fruitless:
                followed.add(name)
                partners = around.movers(name, OPPOSITE[direction]).difference(reached_from)
                reached_from |= dict.fromkeys(partners, program)
                waiting += partners
        fruitless |= followed
        return False

    def _evaluates(self, code: str) -> bool:
        # What a merge left unresolved is for the parser to report, whatever the file is about.
        is_unmerged = "\n<<<<<<< " in f"\n{code}"
        return is_unmerged or names_evaluation(code, self._vocabulary) or bool(self._vocabulary.launching.among(code))

"""The commands of pipeline files of every kind."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from leakcheck.project.pipelines import declared, make, shell, snakemake
from leakcheck.project.pipelines.files import kind_of
from leakcheck.settings import Command

_DECLARED = {"dvc": declared.dvc_stages, "mlflow": declared.mlflow_entry_points}


def commands_of(texts: Mapping[Path, str], read: declared.Read) -> Iterator[Command]:
    snakefile = next((text for path, text in texts.items() if path.name == "Snakefile"), "")
    for path, text in texts.items():
        kind = kind_of(path.name)
        if kind in _DECLARED:
            yield from _DECLARED[kind](path, read)
        elif kind == "yaml":
            yield from declared.azure_jobs(path, read, [each for each in texts if kind_of(each.name) == kind])
        elif kind == "make":
            yield from make.recipes(path, text)
        elif kind == "snakemake":
            yield from snakemake.rules(path, text, snakefile, read)
        else:
            # A launcher in a folder of its own is often run from the one above.
            for folder in (path.parent, path.parent.parent):
                yield from shell.commands_in(text, folder)

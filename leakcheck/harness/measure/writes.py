"""Which calls read or write a path that must be redirected, and which write in ways that cannot be."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from leakcheck.fixes.shapes import called, imported_by, receiver
from leakcheck.harness.measure.program import Program
from leakcheck.knowledge import Entry, load
from leakcheck.syntax import Module, tree, walk, walk_statements

Places = tuple[int | str, ...]


class PathArgument(NamedTuple):
    path_at: Places
    mode: str = "w"
    """As for `open`."""
    mode_at: Places = ()


_PATH = PathArgument((0, "path", "file", "fname", "filename", "filepath"))
# Compiled code that the library tables, which follow only tables and models, have no need to list.
_FUNCTIONS = {
    "h5py.File": PathArgument((0, "name"), "r", (1, "mode")),
    "tables.open_file": PathArgument((0, "filename"), "r", (1, "mode")),
    "pandas.HDFStore": PathArgument((0, "path"), "a", (1, "mode")),
    "pyarrow.parquet.write_table": PathArgument((1, "where")),
    "pyarrow.parquet.read_table": PathArgument((0, "source"), "r"),
    "pyarrow.feather.write_feather": PathArgument((1, "dest")),
    "lightgbm.Booster": PathArgument(("model_file",), "r"),
    "xgboost.Booster": PathArgument(("model_file",), "r"),
    "cv2.imwrite": _PATH,
}
_METHODS = {
    "to_hdf": PathArgument((0, "path_or_buf"), "a", ("mode",)),
    "load_model": _PATH._replace(mode="r"),
    "load_weights": _PATH._replace(mode="r"),
    "save_pretrained": PathArgument((0, "save_directory")),
    **dict.fromkeys(("write_json", "write_ndjson", "write_avro", "sink_csv", "sink_ipc", "save_binary"), _PATH),
}
_TABLE_LIBRARIES = ("pandas", "polars")
_MODEL_LIBRARIES = ("keras", "xgboost", "lightgbm", "catboost")

_LAUNCHES = re.compile(
    r"subprocess\.(run|call|check_call|check_output|Popen|getoutput|getstatusoutput)"
    r"|os\.(system|popen|startfile|(exec|spawn|posix_spawn)[lvpe]*)"
)
_TRACKERS = re.compile(r"wandb\.(init|log|save)|mlflow\.(\w+\.)?(log_\w+|autolog|start_run|register_model)")
_UPLOADS = (
    "to_sql", "to_gbq", "write_database", "saveAsTable", "insertInto", "push_to_hub", "put_object",
    "upload_file", "upload_fileobj", "upload_folder", "upload_from_filename", "upload_from_string",
    "upload_blob",
)  # fmt: skip


class Calls:
    """The calls of one module, by what its imports say that they are."""

    def __init__(self, program: Program, module: Module) -> None:
        self._knowledge = load(program.settings.library_tables)
        self._calls = [node for node in walk(module.body) if isinstance(node, tree.Call)]
        self._imported: dict[str, str] = {}
        self.imports: list[str] = []
        for statement in walk_statements(module.body):
            if isinstance(statement, tree.Import) or (isinstance(statement, tree.ImportFrom) and not statement.level):
                self._imported |= (names := imported_by(statement))
                self.imports += [statement.module, *names.values()]

    def qualified(self, node: tree.Node) -> str | None:
        if isinstance(node, tree.Attribute):
            return (owner := self.qualified(node.owner)) and f"{owner}.{node.name}"
        return self._imported.get(node.name) if isinstance(node, tree.Name) else None

    def with_paths(self) -> Iterator[tuple[tree.Call, PathArgument]]:
        for call in self._calls:
            name, qualified = called(call), self.qualified(call.function)
            if qualified:
                found = _FUNCTIONS.get(qualified) or _path_argument(self._knowledge.function(qualified))
            elif isinstance(call.function, tree.Attribute):
                found = _METHODS.get(name) or _path_argument(self._methods(name))
            else:
                continue
            if found:
                yield call, found

    def _methods(self, name: str) -> tuple[Entry, ...]:
        tables = [self._knowledge.data_method(library, name) for library in _TABLE_LIBRARIES]
        kinds = ("estimator", "model", "network")
        models = [self._knowledge.object_method(library, kinds, name, False) for library in _MODEL_LIBRARIES]
        return tuple(entry for entries in tables + models for entry in entries)

    def beyond_reach(self) -> Iterator[tuple[tree.Call, str]]:
        for call in self._calls:
            qualified = self.qualified(call.function) or ""
            if _LAUNCHES.fullmatch(qualified):
                yield call, "starts another program"
            elif _TRACKERS.fullmatch(qualified) or called(call) in _UPLOADS or _is_spark_write(call):
                yield call, "writes to a database or a service"


def _path_argument(entries: tuple[Entry, ...]) -> PathArgument | None:
    for entry in entries:
        # A data set's or a query's name is no path, whatever the tables call it.
        if entry.role in ("save", "checkpoint", "load") and not entry.is_wildcard and "sql" not in entry.places("path"):
            return PathArgument(entry.written_places("path"), "r" if entry.role == "load" else "w")
    return None


def _is_spark_write(call: tree.Call) -> bool:
    """`table.write.parquet(...)`, which another process carries out."""
    owner = receiver(call)
    return isinstance(owner, tree.Attribute) and owner.name in ("write", "writeStream")

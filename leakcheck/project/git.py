"""Ask Git which files it tracks, and what they held before."""

import io
import os
import subprocess
from bisect import bisect_left
from collections.abc import Callable, Iterable
from pathlib import Path

from leakcheck.errors import UsageError

# Git sets these for a hook, and they would point every nested repository at the outer one.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class GitError(Exception):
    """Git is missing or has refused. The message is its own, and may be empty."""


class Index:
    def __init__(self, repository: Path) -> None:
        self._prefix = os.path.join(repository, "")
        self._names: list[bytes] | None
        try:
            self._names = _git(repository, "ls-files", "-z").split(b"\0")[:-1]  # Sorted.
        except GitError:
            is_empty = (repository / ".git").is_dir() and not (repository / ".git" / "index").exists()
            self._names = [] if is_empty else None

    def may_track(self, path: str) -> bool:
        """Whether it tracks the file or anything in the folder. Where Git cannot say, it may."""
        if self._names is None:
            return True
        name = self._name(path)
        # What is in the folder sorts between its name with `/` and with the next character.
        return self.has(path) or bisect_left(self._names, name + b"/") < bisect_left(self._names, name + b"0")

    def has(self, path: str) -> bool:
        """Whether it is a tracked file or a submodule."""
        names, name = self._names or [], self._name(path)
        index = bisect_left(names, name)
        return name in names[index : index + 1]

    def _name(self, path: str) -> bytes:
        return os.fsencode(path.removeprefix(self._prefix).replace(os.sep, "/"))


def versions_before_commit(repository: Path, files: Iterable[Path]) -> dict[Path, bytes | None]:
    """Empty where Git has nothing to compare with."""
    try:
        # pre-commit sets this when it checks a range of commits, as it does before a push.
        return _versions(repository, _commit(repository, os.environ.get("PRE_COMMIT_FROM_REF", "HEAD")), files)
    except GitError:
        return {}


def versions_at_merge_base(
    repository: Path, reference: str, checked: list[Path], matters: Callable[[Path], bool]
) -> dict[Path, bytes | None]:
    """Of the files that differ in the work tree. A checked file that Git does not track is new, even if ignored."""
    try:
        base = _merge_base(repository, reference)
        changed = _paths(
            repository, "diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", base, "--"
        )
        untracked = _paths(repository, "ls-files", "-z", "--others", "--exclude-standard")
        index = Index(repository)
        outside = [file for file in checked if not index.has(str(file))]
        # A submodule's files count as new unless the whole submodule is unchanged.
        unknown = [file for file in outside if not any(index.has(str(up)) and up not in changed for up in file.parents)]
        return _versions(repository, base, {*filter(matters, changed | untracked), *unknown})
    except GitError as error:
        raise UsageError(f"--since: {error}") from None


def _merge_base(repository: Path, reference: str) -> str:
    try:
        return _git(repository, "merge-base", _commit(repository, reference), "HEAD").decode().strip()
    except GitError as error:
        cause = str(error) or f"{reference} and HEAD have no commit in common"
    if _git(repository, "rev-parse", "--is-shallow-repository").startswith(b"true"):
        cause += "; this clone is shallow: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
    raise GitError(cause)


def _commit(repository: Path, reference: str) -> str:
    try:
        found = _git(repository, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{reference}^{{commit}}")
    except GitError as error:
        raise GitError(str(error) or f"there is no branch, tag or commit named {reference!r}") from None
    return found.decode().strip()


def _paths(repository: Path, *arguments: str) -> set[Path]:
    return {repository / os.fsdecode(name) for name in _git(repository, *arguments).split(b"\0")[:-1]}


def _versions(repository: Path, commit: str, files: Iterable[Path]) -> dict[Path, bytes | None]:
    """None for a file that is not in the commit, or whose name cannot be asked for."""
    versions: dict[Path, bytes | None] = dict.fromkeys(file for file in files if file.is_relative_to(repository))
    wanted = [file for file in versions if "\n" not in str(file)]
    names = [f"{commit}:{file.relative_to(repository).as_posix()}" for file in wanted]
    stream = io.BytesIO(_git(repository, "cat-file", "--batch", lines=names))
    return versions | {file: _next_object(stream) for file in wanted}


def _next_object(stream: io.BytesIO) -> bytes | None:
    size = stream.readline().split()[-1]
    return stream.read(int(size) + 1)[:-1] if size.isdigit() else None


def _git(repository: Path, *arguments: str, lines: Iterable[str] = ()) -> bytes:
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=", *arguments],  # A monitor is a program that the repository names.
            input=b"".join(os.fsencode(line) + b"\n" for line in lines),
            cwd=repository,
            env={name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES},
            capture_output=True,
        )
    except OSError as error:
        raise GitError(f"git could not be run: {error.strerror}") from None
    if done.returncode:
        raise GitError(os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: "))
    return done.stdout

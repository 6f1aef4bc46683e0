"""Ask Git which files it tracks, and what they held before."""

import io
import os
import subprocess
from bisect import bisect_left
from collections.abc import Iterable
from pathlib import Path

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
        name = os.fsencode(path.removeprefix(self._prefix).replace(os.sep, "/"))
        exact, inside = (bisect_left(self._names, start) for start in (name, name + b"/"))
        return name in self._names[exact : exact + 1] or inside < bisect_left(self._names, name + b"0")  # After `/`.


def earlier_versions(repository: Path, files: Iterable[Path]) -> dict[Path, bytes | None]:
    """None for a file that is new. Empty where Git has nothing to compare with."""
    # pre-commit sets this when it checks a range of commits, as it does before a push.
    revision = os.environ.get("PRE_COMMIT_FROM_REF", "HEAD")
    wanted = [file for file in files if file.is_relative_to(repository) and "\n" not in str(file)]
    names = [revision, *(f"{revision}:{file.relative_to(repository).as_posix()}" for file in wanted)]
    try:
        stream = io.BytesIO(_git(repository, "cat-file", "--batch", lines=names))
    except GitError:
        return {}
    commit, *contents = [_next_object(stream) for _ in names]
    return {} if commit is None else dict(zip(wanted, contents, strict=True))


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

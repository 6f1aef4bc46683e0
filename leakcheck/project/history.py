"""Read files as they were before the commit that is being made."""

import io
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path


def earlier_versions(repository: Path, files: Iterable[Path]) -> dict[Path, bytes | None]:
    """None for a file that is new. Empty where Git has nothing to compare with."""
    # pre-commit sets this when it checks a range of commits, as it does before a push.
    revision = os.environ.get("PRE_COMMIT_FROM_REF", "HEAD")
    wanted = [file for file in files if file.is_relative_to(repository) and "\n" not in str(file)]
    names = [revision, *(f"{revision}:{file.relative_to(repository).as_posix()}" for file in wanted)]
    try:
        done = subprocess.run(
            ["git", "cat-file", "--batch"],
            input=b"".join(os.fsencode(name) + b"\n" for name in names),
            cwd=repository,
            capture_output=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        return {}
    stream = io.BytesIO(done.stdout)
    commit, *contents = [_next_object(stream) for _ in names]
    return {} if commit is None else dict(zip(wanted, contents, strict=True))


def _next_object(stream: io.BytesIO) -> bytes | None:
    size = stream.readline().split()[-1]
    return stream.read(int(size) + 1)[:-1] if size.isdigit() else None

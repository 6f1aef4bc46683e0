"""Write a file so that a failure does not leave half of it."""

import errno
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

_OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def write_atomically(path: Path, data: bytes) -> None:
    """A link is written through, and an existing file keeps its permissions."""
    target = path.resolve()
    draft = _draft_for(target)
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def rewrite(path: Path, data: bytes) -> None:
    """Change a user's file and nothing about it: in one step where a new file can be made its equal, else in place."""
    target = path.resolve()
    if not _replace_with_equal(target, data):
        _overwrite(target, data)


def _replace_with_equal(target: Path, data: bytes) -> bool:
    status = target.stat()
    # Only Linux shows Python a file's extended attributes, which hold its access control list too.
    if sys.platform != "linux" or status.st_nlink > 1:
        return False
    draft = _draft_for(target)
    try:
        draft.touch(0o600, exist_ok=False)
        draft.write_bytes(data)
        os.chown(draft, status.st_uid, status.st_gid)
        shutil.copystat(target, draft)
        if _metadata(draft) != _metadata(target):
            return False
        os.utime(draft)
        draft.replace(target)
    except OSError as error:
        if error.errno in _OUT_OF_SPACE:
            raise
        return False
    finally:
        with suppress(OSError):
            draft.unlink()
    return True


def _metadata(path: Path) -> tuple[int, dict[str, bytes]]:
    """`copystat` passes over what it may not set."""
    return path.stat().st_mode, {name: os.getxattr(path, name) for name in os.listxattr(path)}


def _overwrite(target: Path, data: bytes) -> None:
    old = target.read_bytes()
    try:
        _write_over(target, data)
    except BaseException:
        _write_over(target, old)
        raise


def _write_over(target: Path, data: bytes) -> None:
    # Truncating last keeps the old content's room on a full disk, so that it can be put back.
    with target.open("r+b") as file:
        file.write(data)
        file.truncate()


def _draft_for(target: Path) -> Path:
    return target.with_name(f".{target.name}.{os.urandom(6).hex()}.tmp")

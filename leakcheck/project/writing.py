"""Replace a file in one step, so that no reader ever sees half of it."""

import os
import shutil
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """A link is written through, and an existing file keeps its permissions."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(6).hex()}.tmp")
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)

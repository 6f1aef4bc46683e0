"""Keep every command working when a standard stream is closed, full, or no longer read."""

import io
import os
import sys
from typing import Any


class _Outlet(io.FileIO):
    """Discards everything after a failure, or Python would fail again when it flushes at exit."""

    _has_failed = False

    def write(self, data: Any, /) -> int:
        try:
            return len(data) if self._has_failed else super().write(data)
        except OSError as error:
            self._has_failed = True
            # A reader that has seen enough is no error, and a failure of standard error has nowhere to be told.
            if isinstance(error, BrokenPipeError) or self.fileno() == 2:
                return len(data)
            raise OSError(f"standard output: {error.strerror}") from None


def guard_streams() -> None:
    # Closed numbers are filled in order, so that no file or pipe opened later takes one. Reading still fails.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:
            number = os.open(os.devnull, os.O_WRONLY)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, mode, errors="backslashreplace", closefd=False))
        elif mode == "w" and stream is getattr(sys, f"__{name}__") and not stream.isatty():
            buffer = io.BufferedWriter(_Outlet(stream.fileno(), mode, closefd=False))
            by_line = stream.line_buffering or stream.write_through
            setattr(sys, name, io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=by_line))

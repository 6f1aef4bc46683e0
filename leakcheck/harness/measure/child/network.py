"""Refuse the connections that Python makes, unless they lead to another process of this run."""

from __future__ import annotations

import hashlib
import os
import sys
from typing import Any, NoReturn

from . import job, overlay
from .imports import after_import

_SENDING = frozenset(("socket.connect", "socket.sendto", "socket.sendmsg"))
_LOOK_UPS = frozenset(("socket.getaddrinfo", "socket.gethostbyname"))
_THIS_MACHINE = ("", "localhost", "127.0.0.1", "0.0.0.0", "::1", "::")
_BOUND = os.path.join(job.FOLDER, "temporary", ".leakcheck-sockets")


def install() -> None:
    if not job.settings["allow_network"]:
        # Or the Hugging Face libraries would ask for a newer version of what they have cached.
        os.environ.setdefault("HF_HUB_OFFLINE", "1")
        after_import("socket", _note_bindings)
        sys.addaudithook(_audit)


def refuse(place: str) -> NoReturn:
    job.refuse(f"it connects to {place}", "--allow-network")


def _note_bindings(module: Any) -> None:
    original = module.socket.bind

    def bind(self: Any, address: Any) -> None:
        original(self, address)
        with overlay.unpatched():
            os.makedirs(_mark(self, self.getsockname()), exist_ok=True)

    module.socket.bind = bind


def _mark(socket: Any, address: Any) -> str:
    """A folder that tells every process of the run that this address is the run's own."""
    name = f"{int(socket.type)} {address[1]}" if isinstance(address, tuple) else address
    return os.path.join(_BOUND, hashlib.sha256(os.fsencode(name)).hexdigest())


def _text(host: Any) -> str:
    return os.fsdecode(bytes(host) if isinstance(host, bytearray) else host or "")


def _is_this_machine(host: Any) -> bool:
    from socket import gethostname

    return _text(host) in (*_THIS_MACHINE, gethostname())


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _SENDING and arguments[1] is not None:
        _check(*arguments)
    elif event in _LOOK_UPS and not _is_this_machine(arguments[0]):
        refuse(_text(arguments[0]))  # Asking for its address already sends the name.
    elif event == "socket.gethostbyaddr" and not _is_this_machine(arguments[0]):
        # `getfqdn` asks this of the machine's own address, and copes without an answer.
        raise OSError("leakcheck measure looks up no address without --allow-network")


def _check(socket: Any, address: Any) -> None:
    if not isinstance(address, tuple):
        name = _text(address)
        with overlay.unpatched():
            is_ours = overlay.is_ours(os.path.realpath(name)) if "\0" not in name else False
        if not is_ours and not os.path.isdir(_mark(socket, name)):
            refuse(name)
    elif isinstance(address[0], int):
        return  # The kernel itself, as through netlink.
    elif not _is_this_machine(address[0]) or not os.path.isdir(_mark(socket, address)):
        refuse(f"{_text(address[0])}:{address[1]}")

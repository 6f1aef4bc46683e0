"""Have Linux itself deny writes and connections, to compiled code and other programs too, as far as it can."""

from __future__ import annotations

import ctypes
import errno
import fcntl
import os
import signal
import socket
import struct
from contextlib import suppress

from . import job, overlay

_libc = ctypes.CDLL(None, use_errno=True)
_WRITABLE = (job.FOLDER, "/dev", "/dev/shm", "/proc")

# From the kernel's headers. These system calls have the same numbers on every common architecture.
_MOUNT_SETATTR, _CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 442, 444, 445, 446
_SET_PARENT_DEATH_SIGNAL, _SET_SECCOMP, _NO_NEW_PRIVILEGES = 1, 22, 38

_NEW_MOUNTS, _NEW_USERS, _NEW_NETWORK = 0x20000, 0x10000000, 0x40000000
_BIND, _RECURSIVE, _PRIVATE = 1 << 12, 1 << 14, 1 << 18
_AT_WORKING_FOLDER, _AT_RECURSIVE, _READ_ONLY = -100, 0x8000, 1
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1

_ASK_VERSION = _PATH_BENEATH = 1
# Landlock's rights, by the version that brought them.
_WRITES = {2: 1 << 1 | 0x1FF0 | 1 << 13, 3: 1 << 14}  # The first version forbids every move between folders.
_NAMED_SOCKETS = {9: 1 << 16}
_TCP_AND_UDP = {4: 1 << 1, 10: 1 << 3}
_ABSTRACT_SOCKETS = {6: 1}

_SOCKET_CALLS = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
"""Seccomp's name for each architecture, and the number of `socket` there."""


def _call(function: str, *arguments: int | bytes) -> int:
    result = getattr(_libc, function)(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))
    if result < 0:
        raise overlay.error(ctypes.get_errno(), function)
    return int(result)


def end_with_parent() -> None:
    _call("prctl", _SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)


def confine() -> bool:
    """Whether writes outside our folder are now denied."""
    deny_writes, deny_network = not job.settings["allow_writes"], not job.settings["allow_network"]
    if not (deny_writes or deny_network):
        return False
    with overlay.unpatched():
        is_apart = _enter_namespaces(_NEW_MOUNTS * deny_writes | _NEW_NETWORK * deny_network)
        is_read_only = is_apart and deny_writes and _mount_read_only()
        _call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        # In a network of their own, the run's processes can still reach each other.
        deny_internet = deny_network and not is_apart
        version = _landlock(deny_writes, deny_network, deny_internet)
    if deny_internet and version < max(_TCP_AND_UDP):
        _deny_internet_sockets(spare_tcp=version >= min(_TCP_AND_UDP))
    return is_read_only or (deny_writes and version >= max(_WRITES))


def _enter_namespaces(kinds: int) -> bool:
    """A fork tries first: some systems let a process in and then deny it the set-up, and there is no way back."""
    for flags in (kinds, kinds | _NEW_USERS):
        trial = os.fork()
        if not trial:
            os._exit(0 if _unshare(flags) else 1)
        if os.waitpid(trial, 0)[1] == 0:
            return _unshare(flags)
    return False


def _unshare(flags: int) -> bool:
    user, group = os.geteuid(), os.getegid()
    identity = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    try:
        _call("unshare", flags)
        for name in identity if flags & _NEW_USERS else ():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(identity[name])
        if flags & _NEW_NETWORK:
            with socket.socket() as any_socket:
                fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    except OSError:
        return False
    return True


def _mount_read_only() -> bool:
    """Unlike Landlock, this also keeps a file's mode, owner and times."""

    def change(path: str, flags: int, added: int, removed: int) -> None:
        attributes = struct.pack("=4Q", added, removed, 0, 0)
        _call("syscall", _MOUNT_SETATTR, _AT_WORKING_FOLDER, os.fsencode(path), flags, attributes, len(attributes))

    try:
        _call("mount", 0, b"/", 0, _RECURSIVE | _PRIVATE, 0)  # Or the next mount would show outside.
        _call("mount", os.fsencode(job.FOLDER), os.fsencode(job.FOLDER), 0, _BIND, 0)
        change("/", _AT_RECURSIVE, _READ_ONLY, 0)
    except OSError:
        return False
    for path in _WRITABLE:
        with suppress(OSError):
            change(path, 0, 0, _READ_ONLY)
    return True


def _landlock(deny_writes: bool, deny_local_sockets: bool, deny_internet: bool) -> int:
    """The version that is in force, or 0."""

    def rights(by_version: dict[int, int], is_wanted: bool) -> int:
        return sum(right for since, right in by_version.items() if is_wanted and since <= version)

    try:
        version = _call("syscall", _CREATE_RULESET, 0, 0, _ASK_VERSION)
        # Moves between folders are forbidden unless a rule allows them, so where writes are free, one must.
        writes = rights(_WRITES, True)
        files = writes | rights(_NAMED_SOCKETS, deny_local_sockets)
        handled = struct.pack(
            "=3Q", files, rights(_TCP_AND_UDP, deny_internet), rights(_ABSTRACT_SOCKETS, deny_local_sockets)
        )
        ruleset = _call("syscall", _CREATE_RULESET, handled, len(handled), 0)
        for folder in filter(os.path.exists, _WRITABLE if deny_writes else ["/"]):
            descriptor = os.open(folder, os.O_PATH)
            _call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", writes, descriptor), 0)
            os.close(descriptor)
        _call("syscall", _RESTRICT_SELF, ruleset, 0)
    except OSError:
        return 0
    os.close(ruleset)
    return version


def _deny_internet_sockets(spare_tcp: bool) -> None:
    """Seccomp cannot read an address, so it denies the socket itself."""
    if os.uname().machine not in _SOCKET_CALLS:
        return
    architecture, number = _SOCKET_CALLS[os.uname().machine]
    load, mask, equals, answer = 0x20, 0x54, 0x15, 0x06
    # The operation, how many to skip if it holds and if not, and its operand.
    instructions = [
        (load, 0, 0, 4),
        (equals, 0, 9, architecture),
        (load, 0, 0, 0),
        (equals, 0, 7, number),
        (load, 0, 0, 16),  # The family.
        (equals, 1, 0, socket.AF_INET),
        (equals, 0, 4, socket.AF_INET6),
        (load, 0, 0, 24),  # The type, with flags.
        (mask, 0, 0, 0xF),
        (equals, int(spare_tcp), 0, socket.SOCK_STREAM),
        (answer, 0, 0, 0x50000 | errno.ENETUNREACH),
        (answer, 0, 0, 0x7FFF0000),  # Allowed.
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in instructions))
    with suppress(OSError):
        _call("prctl", _SET_SECCOMP, 2, struct.pack("HP", len(instructions), ctypes.addressof(code)), 0, 0)

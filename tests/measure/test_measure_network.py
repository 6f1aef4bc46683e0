"""Every connection here is aimed at a server that the test itself has started."""

import socket
import sys
import tempfile
from pathlib import Path

import pytest

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


class Server:
    def __init__(self, family, kind, address):
        self.socket = socket.socket(family, kind)
        self.socket.bind(address)
        self.socket.setblocking(False)
        self.address = self.socket.getsockname()
        if kind == socket.SOCK_STREAM:
            self.socket.listen()

    def arrivals(self):
        count = 0
        while True:
            try:
                self.socket.accept()[0].close() if self.socket.type == socket.SOCK_STREAM else self.socket.recv(9)
            except BlockingIOError:
                return count
            count += 1


@pytest.fixture
def servers():
    with tempfile.TemporaryDirectory() as folder:
        started = {
            "tcp": Server(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            "udp": Server(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            "unix": Server(socket.AF_UNIX, socket.SOCK_STREAM, str(Path(folder, "socket"))),
        }
        yield started
        for server in started.values():
            server.socket.close()


def filled(code, servers):
    addresses = {name: server.address for name, server in servers.items()}
    return code.format(**addresses, url=f"http://127.0.0.1:{addresses['tcp'][1]}/")


def arrivals(servers):
    return {name: count for name, server in servers.items() if (count := server.arrivals())}


@pytest.mark.parametrize("system", ["this one", "not Linux"])
@pytest.mark.parametrize(
    "code",
    [
        "import urllib.request as r; r.build_opener(r.ProxyHandler(dict())).open({url!r}, b'score')",
        "socket.socket().connect_ex({tcp})",
        "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp})",
        "socket.socket(type=socket.SOCK_DGRAM).sendmsg([b'x'], [], 0, {udp})",
        "socket.socket(socket.AF_UNIX).connect({unix!r})",
        "import asyncio; asyncio.run(asyncio.open_connection(*{tcp}))",
    ],
)
def test_a_connection_is_refused_even_if_the_program_would_retry(measurer, on_system, servers, code, system):
    on_system(system)
    code = f"import socket\nwhile True:\n    try:\n        {filled(code, servers)}\n    except:\n        pass\n"
    result = measurer.bare(code, "--timeout", 20)
    assert (result.exit_code, arrivals(servers)) == (2, {})
    assert all(part in result.stderr for part in ("train.py:9", "it connects to", "--allow-network")), result.stderr


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_workers_connection_is_refused_at_once(measurer, servers, method):
    code = (
        "import multiprocessing, socket\ndef send():\n    socket.create_connection({tcp})\n"
        f"if __name__ == '__main__':\n    multiprocessing.get_context({method!r}).Pool(1).apply(send)\n"
    )
    result = measurer.bare(filled(code, servers), "--timeout", 60)
    assert (result.exit_code, arrivals(servers)) == (2, {})
    assert "train.py:8" in result.stderr and "--allow-network" in result.stderr


def test_only_its_own_flag_allows_a_connection(measurer, servers):
    code = filled(
        "import socket\nsocket.create_connection({tcp})\nsocket.socket(socket.AF_UNIX).connect({unix!r})\n", servers
    )
    assert (measurer.bare(code, "--allow-writes").exit_code, arrivals(servers)) == (2, {})
    result = measurer.bare(code + "open('out', 'w')\n", "--allow-network")
    assert (result.exit_code, arrivals(servers)) == (0, {"tcp": 3, "unix": 3})


def test_a_url_is_refused_before_compiled_code_reads_it(measurer, servers):
    files = {
        "leakcheck.toml": 'library-tables = ["fast.toml"]\n',
        "fast.toml": '[[entry]]\nrole = "load"\nmodule = "fast"\nnames = "read"\n',
        "vendor/site-packages/fast.py": "read = len\n",
    }
    code = "import sys\nsys.path.append('vendor/site-packages')\nimport fast\nfast.read({url!r})\n"
    result = measurer.bare(filled(code, servers), files=files)
    assert result.exit_code == 2 and "train.py:9" in result.stderr and "--allow-network" in result.stderr


COMPILED = """\
import ctypes, os, socket, struct
libc = ctypes.CDLL(None, use_errno=True)
def send(kind, port):
    address = struct.pack("=H", socket.AF_INET) + struct.pack("!H4s8x", port, socket.inet_aton("127.0.0.1"))
    descriptor = libc.socket(socket.AF_INET, kind, 0)
    if descriptor < 0 or libc.connect(descriptor, address, 16) or libc.write(descriptor, b"x", 1) < 0:
        raise OSError(os.strerror(ctypes.get_errno()))
"""


@needs_linux
@pytest.mark.parametrize("system", ["this one", "no namespaces", "Landlock for TCP only", "seccomp only"])
def test_linux_denies_compiled_code_and_other_programs(measurer, on_system, servers, system):
    on_system(system)
    sends = filled("send(socket.SOCK_DGRAM, {udp[1]})\n|send(socket.SOCK_STREAM, {tcp[1]})\n", servers).split("|")
    files = {"udp.py": COMPILED + sends[0], "tcp.py": COMPILED + sends[1]}
    code = (
        "import subprocess, sys\n"
        "for name in ('udp.py', 'tcp.py'):\n    subprocess.run([sys.executable, '-I', name])\nimport tcp\n"
    )
    result = measurer.bare(code, "--allow-writes", files=files)
    assert (result.exit_code, arrivals(servers)) == (2, {})
    assert "train.py:9" in result.stderr and "--allow-network" in result.stderr
    assert measurer.bare(code, "--allow-writes", "--allow-network").exit_code == 0
    assert arrivals(servers) == {"tcp": 6, "udp": 3}


@needs_linux
def test_a_recent_linux_denies_compiled_code_a_named_socket(measurer, servers):
    import ctypes

    if ctypes.CDLL(None).syscall(444, None, 0, 1) < 9:
        pytest.skip("needs version 9 of Landlock")
    code = "address = struct.pack('=H108s', 1, {unix!r}.encode())\nlibc.connect(libc.socket(1, 1, 0), address, 110)\n"
    code = COMPILED + filled(code, servers)
    assert (measurer.bare(code).exit_code, arrivals(servers)) == (0, {})
    assert (measurer.bare(code, "--allow-network").exit_code, arrivals(servers)) == (0, {"unix": 3})


@pytest.mark.parametrize("system", ["this one", "no namespaces", "seccomp only", "not Linux"])
def test_workers_still_talk_to_each_other(measurer, on_system, system, monkeypatch, tmp_path_factory):
    on_system(system)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path_factory.mktemp("deep" * 7)))
    code = """\
import asyncio, multiprocessing
if __name__ == "__main__":
    asyncio.run(asyncio.sleep(0))
    for method in ("fork", "spawn", "forkserver"):
        context = multiprocessing.get_context(method)
        with context.Manager() as manager, context.Pool(1) as pool:
            shared = manager.list()
            pool.apply(shared.append, [1])
            assert list(shared) == [1]
"""
    result = measurer.bare(code)
    assert (result.exit_code, "failed" in result.output) == (0, False), result.output


def test_the_program_may_connect_to_itself(measurer, on_system):
    on_system("not Linux")
    code = "import socket\nown = socket.create_server(('127.0.0.1', 0))\nsocket.create_connection(own.getsockname())\n"
    assert measurer.bare(code).exit_code == 0

"""Keeps the Python that ran an emulated host's first module, and runs Ansible's later modules in forks of it.

An emulator translates a program anew in each process, but a fork inherits the translations. Each fork still imports
Ansible and the collection from the module's own payload.
"""

import _signal  # type: ignore[import-not-found]  # `signal` and `socket` would double the cost of a call
import _socket
import marshal
import os
import sys

# These look for their SSH login among their ancestors, which a fork lacks.
NEED_THEIR_LOGIN = (b".modules.ibmca'", b".modules.qeth'")
# A process reads this once, so after a change another one takes over.
OPENSSL_CONFIG = "/etc/ssl/openssl.cnf"
OUTPUT = b"".join(descriptor.to_bytes(4, sys.byteorder) for descriptor in (1, 2))
KILLED = 137


def run(script: bytes) -> int:
    """As Python runs its standard input."""
    try:
        exec(compile(script, "<stdin>", "exec"), vars(sys.modules["__main__"]))
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else bool(end.code and sys.stderr.write(f"{end.code}\n"))
    except BaseException:
        sys.excepthook(*sys.exc_info())
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def hand_over(server: _socket.socket, script: bytes) -> int:
    server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, OUTPUT)])
    server.sendall(marshal.dumps((script, dict(os.environ), os.getcwd(), os.umask(0), os.getgroups())))
    server.shutdown(_socket.SHUT_WR)
    status = server.recv(1)
    return status[0] if status else KILLED


def take_over(connection: _socket.socket) -> None:
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
    os.setsid()
    received = connection.recvmsg(1, _socket.CMSG_SPACE(len(OUTPUT)))[1][0][2]
    for number, descriptor in enumerate(memoryview(received).cast("i"), 1):
        os.dup2(descriptor, number)
        os.close(descriptor)
    script, environment, folder, umask, groups = marshal.loads(b"".join(iter(lambda: connection.recv(1 << 20), b"")))
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    os.umask(umask)
    os.setgroups(groups)
    connection.sendall(bytes([run(script) % 256]))


def serve(address: str) -> None:
    import gc
    import socket

    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for number in (0, 1, 2):
        os.dup2(nowhere, number)
    for name in [name for name in sys.modules if name.startswith("ansible")]:
        del sys.modules[name]
    gc.collect()
    gc.freeze()
    _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)
    os.umask(0o077)
    listener, draft = socket.socket(socket.AF_UNIX), f"{address}.{os.getpid()}"
    listener.bind(draft)
    listener.listen()
    os.rename(draft, address)
    while True:
        with listener.accept()[0] as connection:
            if os.fork() == 0:
                listener.close()
                take_over(connection)
                return


def main() -> int:
    script = sys.stdin.buffer.read()
    if b"_ANSIBALLZ_WRAPPER" not in script or any(name in script for name in NEED_THEIR_LOGIN):
        return run(script)
    address = f"/run/lab-python-{os.stat(OPENSSL_CONFIG).st_ctime_ns if os.path.exists(OPENSSL_CONFIG) else 0}"
    server = _socket.socket(_socket.AF_UNIX)
    if server.connect_ex(address) == 0:
        return hand_over(server, script)
    server.close()
    path = list(sys.path)
    status = run(script)
    if os.fork() == 0:
        sys.path[:] = path
        serve(address)
    return status


if sys.argv == [""] and os.getuid() == 0 and not os.isatty(0):
    os._exit(main())

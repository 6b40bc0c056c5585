"""Runs the modules that Ansible sends to a lab host in forks of a Python that is already warm.

The first call of a payload leaves a process behind that has imported it and run nothing. Later calls of the same
payload and steps are forked from that, and run Ansible's wrapper as usual. The very first call also leaves one that has
only Python's own library, since an emulator translates a program anew in each process, but a fork inherits that work.
"""

import _imp
import _signal  # type: ignore[import-not-found]  # `signal` and `socket` would double the cost of a call
import _socket
import marshal
import os
import sys

# These modules and steps look for their SSH login among their ancestors, which a fork lacks.
NEED_THEIR_LOGIN = (b"ibmca", b"qeth", b"benchmark")
# A process reads these once, so after a change another one takes over. The folder holds the .pth files.
READ_AT_START = ("/etc/ssl/openssl.cnf", "/etc/ld.so.cache", "/usr/lib/python3/dist-packages")
OUTPUT = b"".join(descriptor.to_bytes(4, sys.byteorder) for descriptor in (1, 2))
KILLED = 137
FOLDER, PACKAGE = "/run/lab-python", b"ansible_collections.zlinux.crypto.plugins.modules."
START_OF_ZIP = b"UEsDB"  # in base64
IDLE_SECONDS = 300
CALLERS: list[_socket.socket] = []  # a server must not keep them waiting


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


def quoted(script: bytes, start: bytes) -> bytes:
    """The first string in the script that starts so."""
    at = script.find(start)
    return script[at : script.find(script[at - 1 : at], at)] if at > 0 else b""


def steps_in(script: bytes) -> list[bytes]:
    """The steps that a call of the module `steps` names. Each set gets a server, since each imports other code."""
    parts = script[script.rfind(b'"ANSIBLE_MODULE_ARGS"') :].split(b'", "options": {')[:-1]
    return sorted({each.rpartition(b'"')[2] for each in parts})


def address_for(payload: bytes) -> str:
    settings = max(os.stat(path).st_ctime_ns for path in READ_AT_START if os.path.exists(path))
    return f"{FOLDER}/{settings}-{_imp.source_hash(0, payload).hex()}"


def hand_over(address: str, script: bytes) -> None:
    """Ends this process with the module's status, unless nobody listens there."""
    server = _socket.socket(_socket.AF_UNIX)
    if server.connect_ex(address) != 0:
        server.close()
        return
    server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, OUTPUT)])
    server.sendall(marshal.dumps((script, dict(os.environ), os.getcwd(), os.umask(0), os.getgroups())))
    server.shutdown(_socket.SHUT_WR)
    status = server.recv(1)
    os._exit(status[0] if status else KILLED)


def take_over(connection: _socket.socket) -> bytes:
    """Takes the caller's place, and returns its script."""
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
    return bytes(script)


def leave_server(address: str, is_imported: bool) -> None:
    """Forks twice, so that the module finds no child that it did not start."""
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        return
    try:
        if os.fork() == 0:
            serve(address, is_imported)
    finally:
        os._exit(0)


def serve(address: str, is_imported: bool) -> None:
    import gc
    import socket

    os.setsid()
    os.chdir("/")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for number in (0, 1, 2):
        os.dup2(nowhere, number)
    for caller in CALLERS:
        caller.close()
    gc.collect()
    gc.freeze()
    _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)
    listener, draft = socket.socket(socket.AF_UNIX), f"{address}.{os.getpid()}"
    listener.bind(draft)
    listener.listen()
    listener.settimeout(IDLE_SECONDS)
    os.rename(draft, address)
    while True:
        try:
            connection = listener.accept()[0]
        except TimeoutError:
            # Whoever has found the address by now is still answered.
            os.unlink(address)
            listener.settimeout(10)
            continue
        with connection:
            if os.fork() == 0:
                listener.close()
                CALLERS.append(connection)
                script = take_over(connection)
                connection.sendall(bytes([(run(script) if is_imported else run_first(script)) % 256]))
                return


def run_first(script: bytes) -> int:
    """Imports the payload from a copy that stays, and leaves a server for it."""
    import binascii

    payload = quoted(script, START_OF_ZIP)
    steps = steps_in(script)
    address, name = address_for(payload + b" ".join(steps)), quoted(script, PACKAGE).decode()
    copy = f"{address}.{os.getpid()}.zip"
    with open(copy, "wb") as stream:
        stream.write(binascii.a2b_base64(payload))
    sys.path.insert(0, copy)
    __import__(name)
    del sys.modules[name]
    table = sys.modules.get(name.partition(".modules.")[0] + ".module_utils._jobs.step_table")
    for step in steps if table else ():
        table.load(step.decode())  # type: ignore[union-attr]
    leave_server(address, is_imported=True)
    return run(script)


def main() -> int:
    script = sys.stdin.buffer.read()
    payload, name = quoted(script, START_OF_ZIP), quoted(script, PACKAGE)
    steps = steps_in(script)
    if not payload or not name or {name[len(PACKAGE) :], *steps} & set(NEED_THEIR_LOGIN):
        return run(script)
    hand_over(address_for(payload + b" ".join(steps)), script)
    hand_over(address_for(b""), script)
    os.makedirs(FOLDER, 0o700, exist_ok=True)
    path, hooks = list(sys.path), list(sys.path_hooks)
    status = run_first(script)
    sys.path[:], sys.path_hooks[:] = path, hooks
    for imported in [each for each in sys.modules if each.startswith("ansible")]:
        del sys.modules[imported]
    leave_server(address_for(b""), is_imported=False)
    return status


if sys.argv == [""] and os.getuid() == 0 and not os.isatty(0):
    os._exit(main())

# SPDX-License-Identifier: GPL-3.0-or-later
"""The probe's TLS client. It imports nothing of ours, because it also runs alone in a clean interpreter."""

import contextlib
import json
import re
import socket
import ssl
import sys
from typing import Any, Callable, Dict, Iterator, List, Optional, Tuple, TypeVar

Result = TypeVar("Result")
Answer = Dict[str, Any]

HANDSHAKE_RECORD = 22
CERTIFICATE, SERVER_KEY_EXCHANGE, CERTIFICATE_REQUEST = 11, 12, 13
TRANSFER_LIMIT = 64 * 1024 * 1024
LAST_SMTP_LINE = re.compile(rb"(?m)^\d{3}( .*)?\r?\n")
POSTGRESQL_SSL_REQUEST = bytes.fromhex("0000000804d2162f")


def plain_messages(received: bytes) -> Iterator[Tuple[int, bytes]]:
    """The whole handshake messages that a server sent before it began to encrypt."""
    stream = b""
    while len(received) >= 5 and received[0] == HANDSHAKE_RECORD:
        end = 5 + int.from_bytes(received[3:5], "big")
        stream, received = stream + received[5:end], received[end:]
    while len(stream) >= 4:
        end = 4 + int.from_bytes(stream[1:4], "big")
        if end > len(stream):
            return
        yield stream[0], stream[4:end]
        stream = stream[end:]


def connect(target: Answer) -> socket.socket:
    """Ready for the first byte of TLS."""
    with contextlib.ExitStack() as on_failure:
        link = on_failure.enter_context(socket.create_connection((target["host"], target["port"]), target["timeout"]))
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if target.get("preamble"):
            PREAMBLES[target["preamble"]](link)
        on_failure.pop_all()
    return link


def _send_proxy_header(link: socket.socket) -> None:
    link.sendall(b"PROXY TCP4 127.0.0.1 127.0.0.1 %d %d\r\n" % (link.getsockname()[1], link.getpeername()[1]))


def _start_in_smtp(link: socket.socket) -> None:
    for command, code in ((b"", b"220"), (b"EHLO localhost\r\n", b"250"), (b"STARTTLS\r\n", b"220")):
        link.sendall(command)
        reply = data = link.recv(4096)
        while data and len(reply) < 65536 and reply[:1].isdigit() and not LAST_SMTP_LINE.search(reply):
            data = link.recv(4096)
            reply += data
        if not reply.startswith(code):
            raise ConnectionError("the server does not offer SMTP's STARTTLS")


def _start_in_postgresql(link: socket.socket) -> None:
    link.sendall(POSTGRESQL_SSL_REQUEST)
    if link.recv(1) != b"S":
        raise ConnectionError("the server does not accept PostgreSQL's request for TLS")


# What a server can expect before TLS.
PREAMBLES = {"proxy_protocol": _send_proxy_header, "smtp": _start_in_smtp, "postgresql": _start_in_postgresql}


def lenient_context() -> ssl.SSLContext:
    """The job is to see what is served, so any certificate, protocol and suite is accepted."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    with contextlib.suppress(ssl.SSLError):
        context.set_ciphers("ALL:!aNULL:@SECLEVEL=0")
    with contextlib.suppress(AttributeError, ValueError):
        context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED  # novermin
    return context


class Connection:
    """TLS over memory buffers, which keep the server's first flight even when the handshake then fails."""

    def __init__(self, link: socket.socket, context: ssl.SSLContext, name: Optional[str], session: Any) -> None:
        self._link = link
        self.address = link.getpeername()[0]
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=name, session=session)
        self.first_bytes = b""

    def drive(self, step: Callable[[], Result]) -> Result:
        while True:
            try:
                result = step()
                self._link.sendall(self._outgoing.read())
                return result
            except ssl.SSLWantReadError:
                self._exchange()

    def advance(self) -> bool:
        """Sends nothing. Returns whether the client's side of the handshake is complete."""
        try:
            self.tls.do_handshake()
        except ssl.SSLWantReadError:
            return False
        return True

    def await_signature(self) -> None:
        """Holds back the client's last message where it can, so that a proxy does not yet call its backend."""
        self._exchange()
        while SERVER_KEY_EXCHANGE not in dict(plain_messages(self.first_bytes)) and not self.advance():
            self._exchange()

    def await_end(self) -> None:
        """Completes the client's side of the handshake. In TLS 1.3 its last message goes out with the next step."""
        while not self.advance():
            self._exchange()

    def close(self) -> None:
        """Ends TLS in order. It reads the answer, since `unwrap` would take a fatal alert for the server's close."""
        with contextlib.suppress(ssl.SSLWantReadError):
            self.tls.unwrap()
        self.drive(self.tls.read)

    def _exchange(self) -> None:
        self._link.sendall(self._outgoing.read())
        data = self._link.recv(65536)
        if not data:
            raise ConnectionError("the server closed the connection")
        self.first_bytes += data if len(self.first_bytes) < 65536 else b""
        self._incoming.write(data)


class Client:
    def __init__(self, target: Answer) -> None:
        self._target = target
        self._under_way = self._steps()
        self._context = lenient_context()
        if target.get("client_certificate"):
            self._context.load_cert_chain(target["client_certificate"], target.get("client_key"), password="")

    @contextlib.contextmanager
    def _connect(self, session: Any = None) -> Iterator[Connection]:
        with connect(self._target) as link:
            yield Connection(link, self._context, self._target.get("sni"), session)

    def handshake(self) -> Answer:
        """One full handshake: what was agreed, or the `error` and the start of the `reply`, null for silence."""
        return list(self._steps())[-1]

    def handshakes(self, count: int, at_once: int) -> List[Answer]:
        from concurrent import futures  # it would slow each start of the clean interpreter

        with futures.ThreadPoolExecutor(at_once) as pool:
            return list(pool.map(lambda _number: self.handshake(), range(count)))

    def step(self) -> Answer:
        """A third of a handshake: connecting, getting the signature, or finishing. Only its end gives an answer."""
        answer = next(self._under_way)
        if answer:
            self._under_way = self._steps()
        return answer

    def _steps(self) -> Iterator[Answer]:
        reply = b""
        try:
            with self._connect() as connection:
                connection.advance()
                yield {}
                try:
                    connection.await_signature()
                    yield {}
                    connection.drive(connection.tls.do_handshake)
                    answer = _agreed(connection)
                except OSError as error:
                    reply = connection.first_bytes
                    answer = _turned_away(connection, error)
        except OSError as error:
            is_silent = isinstance(error, socket.timeout) and not reply
            answer = {"error": str(error) or type(error).__name__, "reply": None if is_silent else reply[:3].hex()}
        yield answer

    def resumes(self) -> Optional[bool]:
        """None if no session could be had to offer, as from a server that wants a client's certificate."""
        try:
            with self._connect() as connection:
                connection.drive(connection.tls.do_handshake)
                # TLS 1.3 sends its tickets after the handshake, and a session survives only an orderly close.
                is_tls13, was_cut_off = connection.tls.version() == "TLSv1.3", False
                try:
                    connection.close()
                except (ConnectionError, socket.timeout, ssl.SSLEOFError, ssl.SSLZeroReturnError) as end:
                    was_cut_off = isinstance(end, (BrokenPipeError, ConnectionResetError))
                session = connection.tls.session
            if is_tls13 and was_cut_off and not (session and session.has_ticket):
                return None
            with self._connect(session) as connection:
                connection.drive(connection.tls.do_handshake)
                return bool(connection.tls.session_reused)
        except OSError:
            return None

    def transfer(self, path: str) -> Answer:
        """Fetches `path` over HTTP and counts the bytes."""
        request = f"GET {path} HTTP/1.0\r\nHost: {self._target.get('sni') or 'localhost'}\r\n\r\n".encode()
        size, status = 0, ""
        try:
            with self._connect() as connection:
                connection.drive(connection.tls.do_handshake)
                connection.drive(lambda: connection.tls.write(request))
                with contextlib.suppress(ConnectionError, ssl.SSLZeroReturnError):
                    while size < TRANSFER_LIMIT:
                        data = connection.drive(lambda: connection.tls.read(65536))
                        if not data:
                            break
                        status = status or data.split(b"\r\n")[0][:80].decode("ascii", "replace")
                        size += len(data)
        except OSError as error:
            return {"error": str(error) or type(error).__name__}
        return {"bytes": size, "status": status}


def _agreed(connection: Connection) -> Answer:
    suite = connection.tls.cipher()
    return {
        "certificate": (connection.tls.getpeercert(binary_form=True) or b"").hex(),
        "protocol": connection.tls.version(),
        "suite": suite[0] if suite else None,
        "address": connection.address,
    }


def _turned_away(connection: Connection, error: OSError) -> Answer:
    """Up to TLS 1.2 a server signs, asks for a client certificate, and then turns away a client without one."""
    messages = dict(plain_messages(connection.first_bytes))
    if CERTIFICATE_REQUEST not in messages or CERTIFICATE not in messages:
        raise error
    listed = messages[CERTIFICATE]
    certificate = listed[6:][: int.from_bytes(listed[3:6], "big")]
    return {"certificate": certificate.hex(), "protocol": None, "suite": None, "address": connection.address}


def serve() -> None:
    """Answers one line of [target, method, argument...] with one line of JSON."""
    clients: Dict[str, Client] = {}
    for line in iter(sys.stdin.readline, ""):
        target, method, *arguments = json.loads(line)
        if repr(target) not in clients:
            clients = {repr(target): Client(target)}
        sys.stdout.write(json.dumps(getattr(clients[repr(target)], method)(*arguments)) + "\n")
        sys.stdout.flush()

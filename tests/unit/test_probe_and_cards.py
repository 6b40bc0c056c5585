"""Which cards count for a key, and that probing asks none of them."""

import contextlib
import ctypes
import os
import socket
import ssl
import threading

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509 import certificates
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import mainframe, master_keys
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11.token import Token, unread
from ansible_collections.zlinux.crypto.plugins.module_utils._proof import probe, surroundings
from ansible_collections.zlinux.crypto.plugins.module_utils._system import commands, distributions, listeners
from lab.authority import Authority, key_pem, new_key, pem

IN_OPEN = 0x20


@pytest.fixture(autouse=True)
def on_ibm_z(monkeypatch):
    monkeypatch.setattr(mainframe, "is_ibm_z", lambda: True)


@pytest.mark.parametrize(
    ("token_type", "card", "usable"),
    [("ep11", "CEX8P", 1), ("cca", "CEX8C", 1), ("ica", "CEX8P", 0), ("ep11", "CEX8A", 0)],
)
def test_cards_that_can_sign_with_an_ec_key(plug, monkeypatch, token_type, card, usable):
    plug({"00": {"type": card}})
    token = Token(token_type, "/none", "root", "/none", unread(4, "main"))
    monkeypatch.setattr(surroundings.Surroundings, "holding", lambda _self, _key: [token])
    (served,) = certificates.from_pem(pem(Authority().issue(new_key().public_key())))
    known = surroundings.Surroundings().circumstances(served.public_key, listeners.find("127.0.0.1", 0), False)
    assert (known.usable_cards, known.secure_key) == (usable, token_type != "ica")


@pytest.mark.parametrize("family", [distributions.DEBIAN, distributions.REDHAT], ids=["dpkg", "rpm"])
@pytest.mark.parametrize(
    ("library", "answer", "old"),
    [
        ("engines-1.1/ibmca.so", (0, "1.4.0"), True),
        ("engines-1.1/ibmca.so", (0, "2.0.2"), False),
        ("engines-1.1/ibmca.so", (1, "package openssl-ibmca is not installed"), False),
        ("ossl-modules/ibmca-provider.so", (0, "1.4.0"), False),
    ],
)
def test_only_an_old_ibmca_engine_signs_without_crt(monkeypatch, family, library, answer, old):
    monkeypatch.setattr(distributions, "family", lambda: family)
    monkeypatch.setattr(listeners, "mapped_files", lambda _pids: {f"/usr/lib/{library}": 1})
    monkeypatch.setattr(commands, "run", lambda _argv, check: commands.Finished(answer[0], answer[1].encode(), ""))
    assert surroundings._server(listeners.find("127.0.0.1", 0), ()).signs_without_crt == old


@pytest.fixture
def port(tmp_path):
    key, context = new_key("rsa-2048"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (tmp_path / "pair.pem").write_text(pem(Authority().issue(key.public_key())) + key_pem(key))
    context.load_cert_chain(tmp_path / "pair.pem")

    def serve():
        with contextlib.suppress(OSError):
            while True:
                link = listening.accept()[0]
                with contextlib.suppress(OSError), link, context.wrap_socket(link, server_side=True) as tls:
                    tls.recv(1)

    with socket.create_server(("127.0.0.1", 0)) as listening:
        server = threading.Thread(target=serve)
        server.start()
        yield listening.getsockname()[1]
        listening.shutdown(socket.SHUT_RDWR)
        server.join()


def test_no_process_opens_an_attribute_that_asks_a_card_during_a_probe(plug, port):
    folder = plug({"00": {"type": "CEX8C"}, "01": {"type": "CEX8P"}})
    asking = [path for name in ("mkvps", "serialnr", "op_modes") for path in (folder / "devices").rglob(name)]
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as opened:
        assert [libc.inotify_add_watch(opened.fileno(), bytes(path), IN_OPEN) for path in asking] == [1, 2, 3, 4, 5, 6]
        (probed,) = probe.probe_with_defaults([{"host": "127.0.0.1", "port": port}])
        assert (probed["verdict"], probed["evidence"], opened.read(4096)) == ("software", "cards", None)
        master_keys.read_queues()
        assert opened.read(4096)

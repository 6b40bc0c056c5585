"""The real readers and a real probe, checked against their shapes and judged by the rules."""

import json
import socket
import ssl
import subprocess
import threading
import types
import typing

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.facts import Facts, OptionalInCard
from ansible_collections.zlinux.crypto.plugins.module_utils._base.probed import Probed
from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import TypedDict
from ansible_collections.zlinux.crypto.plugins.module_utils._base.stored import OptionalInEndpoint, OptionalInService
from ansible_collections.zlinux.crypto.plugins.module_utils._engine import control
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import libica, mainframe
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import crypto_facts
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import discovery
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11.token import Token, unread
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import lease, records, registry
from ansible_collections.zlinux.crypto.plugins.module_utils._proof import probe, surroundings
from ansible_collections.zlinux.crypto.plugins.module_utils._rules.host import readable
from ansible_collections.zlinux.crypto.plugins.module_utils._system import commands, processes, systemd
from ansible_collections.zlinux.crypto.plugins.plugin_utils._ciphers import catalogue
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import evaluation, page, result

CARDS = {"00": {"type": "CEX8A"}, "0c": {"type": "CEX8A", "chkstop": True}}
FLAGS = ["TOKEN_INITIALIZED", "USER_PIN_INITIALIZED", "SO_PIN_TO_BE_CHANGED"]
TOKEN = Token("softhsm", "/lib/softhsm.so", "softhsm", "/tokens/main", unread(3, "main")._replace(flags=FLAGS))
DECLARED = {"name": "main", "type": "softhsm", "label": None, "slot": None}
TOOLS = {
    "icainfo": "SHA-1 | no | yes | yes\nAES CBC | no | no | yes\n",
    "icastats": "",
    "cpacfstats": "pai_user: disabled\n",
}
# Each finding on this host, with the subsets that it rests on.
FOUND = {
    "certificate-expiring": [],
    "certificate-self-signed": [],
    "signing-in-software": [],
    "not-post-quantum": [],
    "key-outside-token": [],
    "card-check-stopped": ["hardware", "zcrypt"],
    "single-card": ["hardware", "zcrypt"],
    "polling-with-interrupts": ["zcrypt"],
    "cpacf-not-enabled": ["cpacf"],
    "cpacf-counters-unavailable": ["cpacf"],
    "factory-so-pin": ["pkcs11"],
    "change-pending": ["services"],
    "service-left-cards": ["services", "hardware", "libica"],
    "suite-not-offloaded": ["services", "hardware", "offload"],
}
PROBES = {}  # by port
MAY_LACK = {
    *OptionalInCard.__annotations__,
    *OptionalInService.__annotations__,
    *OptionalInEndpoint.__annotations__,
    *result.OptionalInResult.__annotations__,
}


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    """Of a TLS server with a self-signed RSA certificate that is about to expire."""
    pem = tmp_path_factory.mktemp("server") / "both.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "5", "-subj", "/CN=www"]
    pem.write_bytes(subprocess.run([*request, "-keyout", "-"], check=True, capture_output=True).stdout)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    context.set_ciphers("ECDHE+AESGCM")

    def serve():
        while True:
            try:
                link, _peer = listener.accept()
            except OSError:
                return
            try:
                with context.wrap_socket(link, server_side=True) as tls:
                    tls.unwrap()
            except OSError:
                link.close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def machine(plug, port, tmp_path, monkeypatch):
    """An IBM Z host with one managed service. Its tools, systemd and the token's library are stand-ins."""
    plug(CARDS, {"poll_thread": 1})
    which, run = commands.which, commands.run

    def run_tool(argv, **options):
        return commands.Finished(0, TOOLS[argv[0]].encode(), "") if argv[0] in TOOLS else run(argv, **options)

    unit = types.SimpleNamespace(active=True, enabled=True)
    monkeypatch.setattr(mainframe, "is_ibm_z", lambda: True)
    monkeypatch.setattr(commands, "which", lambda program: program if program in TOOLS else which(program))
    monkeypatch.setattr(commands, "run", run_tool)
    monkeypatch.setattr(libica, "capabilities", libica.capabilities.__wrapped__)
    monkeypatch.setattr(systemd, "status", lambda _name: unit)
    monkeypatch.setattr(control, "find", lambda _name: types.SimpleNamespace(status=lambda: unit))
    monkeypatch.setattr(discovery, "all_tokens", lambda problems: [TOKEN])
    monkeypatch.setattr(surroundings, "readable_tokens", list)
    monkeypatch.setattr(processes, "loading", lambda _library: iter(()))  # not those of the lab's containers
    monkeypatch.setattr(lease, "FOLDER", str(tmp_path / "run"))
    monkeypatch.setattr(records, "ROOT", str(tmp_path / "state"))
    traits = {"role": "apache", "consent": "restart_services", "library": "OpenSSL", "warm_up_seconds": 0}
    traits.update(check_logs_in=False, start_seconds=15)
    endpoint = {"name": "www", "host": "127.0.0.1", "port": port, "server_name": None, "fingerprint": None}
    service = {"unit": "httpd.service", "owner": "apache", "traits": {**traits, "key_store": False}, "user": None}
    service |= {"interface": "ibmca provider", "libica": True, "files": [], "endpoints": [endpoint], "tokens": []}
    (tmp_path / "own.cnf").write_text(
        "openssl_conf = a\n[a]\nproviders = b\n[b]\nibmca = c\n"
        "[c]\nidentity = ibmca\nmodule = ibmca-provider.so\nalgorithms = RSA\nactivate = 1\n"
    )
    records.save(registry.path("httpd.service"), {**service, "files": [str(tmp_path / "own.cnf")]})
    records.save(records.path("pending", "httpd.json"), {"subject": "httpd", "change": "restart", "waits_for": "you"})
    return endpoint


@pytest.fixture
def probed(machine):
    """Once for the server, since a probe takes a second."""
    if machine["port"] not in PROBES:
        unset = dict.fromkeys(("expect", "transfer", "accelerated", "client_certificate", "client_key", "certificate"))
        options = {"endpoints": [{**machine, **unset}], "handshakes": 14, "seconds": 5, "scan": True, "timeout": 5}
        (found,) = over_the_wire(probe.probe_all(options)["endpoints"])
        found["suites"] = {name: list(map(catalogue.iana_name, codes)) for name, codes in found["suites"].items()}
        PROBES[machine["port"]] = {**found, "hybrid": "none"}  # whichever OpenSSL this machine has
    return PROBES[machine["port"]]


def over_the_wire(value):
    return json.loads(json.dumps(value))


def gathered():
    return over_the_wire(crypto_facts.gather(["all"]))


def judged(endpoint):
    return evaluation.evaluate("z1", gathered(), [endpoint], evaluation.Expectations([DECLARED], 30, False), [])


def misfits(value, shape, place):
    """Where a value departs from its declared shape."""
    origin, parts = typing.get_origin(shape), typing.get_args(shape)
    if shape is typing.Any:
        return []
    if origin in (typing.Union, types.UnionType):
        return min((misfits(value, part, place) for part in parts if value is None or part is not type(None)), key=len)
    if origin is list and isinstance(value, list):
        return [misfit for each in value for misfit in misfits(each, parts[0], f"{place}[]")]
    if origin is dict and isinstance(value, dict):
        return [misfit for key, each in value.items() for misfit in misfits(each, parts[1], f"{place}.{key}")]
    if not origin and issubclass(shape, TypedDict) and isinstance(value, dict):
        declared = typing.get_type_hints(shape)
        odd = [f"{place}.{key} is not declared" for key in value.keys() - declared.keys()]
        odd += [f"{place}.{key} is missing" for key in declared.keys() - value.keys() - MAY_LACK]
        shared = value.keys() & declared.keys()
        return odd + [misfit for key in shared for misfit in misfits(value[key], declared[key], f"{place}.{key}")]
    return [] if value.__class__ is shape else [f"{place} is {value!r}"]


def test_facts_probe_and_result_have_their_declared_shapes(probed):
    facts = readable(gathered())
    assert facts["failed"] == {}
    facts.setdefault("kernel_crypto", {})  # not every kernel lists its algorithms
    for subset in facts.values():
        for key in ("available", "reason"):
            subset.pop(key, None)
    assert misfits(facts, Facts, "facts") == []
    assert misfits(probed, Probed, "probe") == []
    assert misfits(judged(probed), result.HostResult, "result") == []


def test_rules_find_what_the_readers_read(probed):
    host = judged(probed)
    assert sorted(each["id"] for each in host["findings"]) == sorted(FOUND)
    assert [step["name"] for step in host["endpoints"][0]["path"]] == [
        *("httpd.service", "ibmca provider", "Place not known", "Not used")
    ]


def break_subset(monkeypatch, name, error):
    def read():
        raise error

    monkeypatch.setitem(crypto_facts.SUBSETS, name, read)


@pytest.mark.parametrize("name", crypto_facts.SUBSETS)
@pytest.mark.parametrize(("error", "seen"), [(HostError("It hung."), "It hung."), (KeyError("id"), "KeyError: 'id'")])
def test_failed_subset_is_one_finding_and_causes_no_other(probed, monkeypatch, name, error, seen):
    break_subset(monkeypatch, name, error)
    findings = judged(probed)["findings"]
    failure = {"pkcs11": ("error", "token-unreadable", None), "services": ("error", "facts-incomplete", name)}
    assert [(each["severity"], each["id"], each["subject"]) for each in findings if each["seen"] == seen] == [
        failure.get(name, ("warning", "facts-incomplete", name))
    ]
    others = sorted(each["id"] for each in findings if each["seen"] != seen)
    assert others == sorted(found for found, needs in FOUND.items() if name not in needs)


@pytest.mark.parametrize(
    ("name", "verdict", "falsehood"),
    [
        ("hardware", "unproven", "No IBM Z hardware"),
        ("hardware", "hardware", "usable: <"),
        ("hardware", "software", "0 Crypto Express cards"),
        ("services", "software", "Not managed here"),
        ("openssl", "software", "OpenSSL None"),
    ],
)
def test_page_claims_nothing_about_a_failed_subset(probed, monkeypatch, name, verdict, falsehood):
    break_subset(monkeypatch, name, OSError("It hung."))
    host = judged({**probed, "verdict": verdict})
    assert falsehood not in page.render({"generated": "2030-01-01T00:00", "summary": {}, "hosts": [host]})


def test_denied_device_is_found_without_the_zcrypt_subset(probed, monkeypatch):
    break_subset(monkeypatch, "zcrypt", OSError("It hung."))
    facts = gathered()
    facts["services"]["services"][0].update(user="apache", may_open_device=False)
    host = evaluation.evaluate("z1", facts, [probed], evaluation.Expectations([], 30, False), [])
    assert "card-device-denied" in [each["id"] for each in host["findings"]]

"""Made-up host results, as large as real ones from IBM Z, for testing and timing the report.

Each has its own names, serial numbers, fingerprints, counters and keys, so that a fleet compresses no better than a
real one. A host's number seeds them.
"""

import hashlib
import random
import string
from pathlib import Path
from typing import Any

from ansible_collections.zlinux.crypto.plugins.module_utils._base import generations
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import evaluation, key_inventory, result, store

from .examples import with_days_left

Record = dict[str, Any]

SUITES = {
    "TLSv1.3": ["TLS_AES_256_GCM_SHA384", "TLS_AES_128_GCM_SHA256", "TLS_CHACHA20_POLY1305_SHA256"],
    "TLSv1.2": [
        f"TLS_ECDHE_RSA_WITH_{cipher}"
        for cipher in ("AES_256_GCM_SHA384", "AES_128_GCM_SHA256", "CHACHA20_POLY1305_SHA256")
    ],
}
WEAK_SUITES = ["TLS_RSA_WITH_AES_128_CBC_SHA", "TLS_RSA_WITH_AES_256_CBC_SHA", "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA"]
RUN = "20300101T000000Z-000000"
CHANGES = [f"write /etc/zlinux-crypto/apache/file-{number}.conf" for number in range(12)]


def save(folder: Path, count: int) -> None:
    for number in range(1, count + 1):
        store.save_result(folder, host(number))


def host(number: int) -> result.HostResult:
    """Of every 20, one each is unreachable, restored, untouched, drifted, in software and about to expire.

    Two have weak suites, and seven have more unmanaged keys.
    """
    name, turn = f"web{number}", number % 20
    run: Any = {"run": RUN, "playbook": "site"}
    if turn == 3:
        return {**result.failed(name, "No route to host.", True, []), **run, "outcome": "unreachable"}
    if turn == 4:
        stopped = result.failed(name, "httpd did not serve after its restart.", False, CHANGES[:2])
        return {**stopped, **run, "outcome": "restored", "undone": CHANGES[:2], "not_undone": ["install openssl"]}
    if turn == 5:
        return result.new(name, [], **run, outcome="untouched")
    if turn == 6:
        return result.new(name, [], **run, outcome="drifted", drift=CHANGES[:1])
    chance = random.Random(number)
    weak = chance.sample(WEAK_SUITES, 2) if turn in (13, 17) else []
    suites = {**SUITES, "TLSv1.2": SUITES["TLSv1.2"] + weak}
    verdict, days = "software" if turn == 7 else "hardware", 9 if turn == 8 else 100 + number % 200
    endpoints: list[Any] = [
        {**_endpoint(name, "www", 443, verdict, days), "suites": suites},
        _endpoint(name, "api", 8443, "hardware", chance.randrange(300, 336)),
    ]
    changes = [*CHANGES, f"generate the key '{_word(chance)}'"] if number % 2 else []
    notes: Record = {"label": None, "token": None, "key": None, "imported": False}
    notes |= {"owner": f"Team {_word(chance)}", "purpose": f"Application {_word(chance)}"}
    declarations = key_inventory.Declarations([{"name": each["name"], **notes} for each in endpoints], {})
    labels = ["payments", *(f"{_word(chance)}-{_word(chance)}" for _key in range(max(0, turn - 12)))]
    facts = {**_facts(chance, endpoints), "key_inventory": _held(name, endpoints, labels)}
    expectations = evaluation.Expectations([], 30, False, declarations=declarations)
    verified = evaluation.evaluate(name, facts, endpoints, expectations, changes)
    return {**verified, **run, "outcome": "changed" if changes else "unchanged"}


def _word(chance: random.Random) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(5, 9)))


def _measured(chance: random.Random) -> Record:
    """The counters of a busy host, on which other clients add to every window."""
    handshakes, idle = chance.randint(20, 40), chance.randint(18, 44)
    counters: list[Record] = []
    for name in ("Card requests", f"Requests of card {chance.randrange(64):02x}", "RSA-CRT in libica"):
        rises, idle_rises = chance.choices((1, 2, 3), (6, 3, 1), k=handshakes), chance.choices((0, 1), (3, 1), k=idle)
        counter = {"source": "cards", "name": name, "place": "hardware", "outcome": "tracked", "total": sum(rises)}
        counters.append({**counter, "rises": rises, "idle_rises": idle_rises})
    busy, quiet = ([counters[0][key].count(rise) for rise in range(4)] for key in ("rises", "idle_rises"))
    chart = {"counter": "card requests", "handshake_windows": busy, "idle_windows": quiet}
    return {
        **{"handshakes": handshakes, "bursts": [1] * handshakes, "counters": counters},
        "reason": f"The count of card requests rose in all {handshakes} handshakes, "
        f"and in {quiet[1]} of the {idle} idle windows between them.",
        "measurement": {"error_rate": 1e-6, "seconds": 0.2, "read_by_tool": [], "shared_with": None, "chart": chart},
    }


def _endpoint(host_name: str, name: str, port: int, verdict: str, days: int) -> Any:
    server_name = f"{name}.{host_name}.example.com"
    chance = random.Random(server_name)
    refuted = "software" if verdict == "hardware" else "hardware"
    names = [server_name, f"{_word(chance)}.{_word(chance)}.example.com"]
    return {
        **dict.fromkeys((*result.ENDPOINT_FIELDS, "chain", "token", "stopped_by", "expected_certificate")),
        **{"name": name, "host": "localhost", "port": port, "server_name": server_name, "key_location": "/key"},
        **{"verdict": verdict, "evidence": "cards"},
        **{"refuted": [refuted], "refutations": {refuted: "A counter says so."}},
        **{"failed_handshakes": 0, "awaiting_certificate": False},
        **{"protocol": "TLSv1.3", "protocols": list(SUITES), "suite": SUITES["TLSv1.3"][0], "suites": SUITES},
        "resumption": True,
        **_measured(chance),
        "certificate": {
            **{"subject": f"CN={server_name}", "issuer": "CN=Example CA", "self_signed": False},
            **{"serial": f"{chance.getrandbits(128):032x}", "names": names, "key": "rsa-3072", "digest": "sha256"},
            **{"fingerprint": _hash(server_name), "key_fingerprint": _hash("key of " + server_name)},
            **with_days_left(days),
        },
    }


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _held(host_name: str, endpoints: list[Record], labels: list[str]) -> Record:
    """The sites' key files, and unmanaged keys in an ICA token."""
    leaves = {f"/etc/zlinux-crypto/certificates/{each['name']}": each["certificate"] for each in endpoints}
    issuer = {**endpoints[1]["certificate"], "subject": "CN=Example CA", "self_signed": True, "names": []}
    issuer |= {"serial": "01", "not_after": "2039-01-01T00:00:00Z"}
    issuer |= {"fingerprint": _hash("CA"), "key_fingerprint": _hash("key of CA")}
    key = {**dict.fromkeys(("token", "id", "generated", "master_key")), "algorithm": "rsa-3072", "symmetric": False}
    ours = {**key, "managed": True, "private_half": "present"}
    theirs = {**key, "managed": False, "private_half": None, "token": "lite", "generated": True}
    return {
        "keys": [
            *({**ours, "name": stem + ".key", "fingerprint": it["key_fingerprint"]} for stem, it in leaves.items()),
            *({**theirs, "name": label, "fingerprint": _hash(host_name + label)} for label in labels),
        ],
        "chains": [
            {"token": None, "name": stem + ".crt", "fingerprints": [it["fingerprint"], issuer["fingerprint"]]}
            for stem, it in leaves.items()
        ],
        "certificates": {each["fingerprint"]: each for each in (*leaves.values(), issuer)},
        "tokens": [{"id": "lite", "type": "ica", "label": "main", "slot": 1, "serial": "", "hidden_objects": 1}],
        "problems": [],
    }


def _facts(chance: random.Random, endpoints: list[Record]) -> Record:
    activity = {"status": "online", "request_count": 0, "pending": 0, "waiting": 0, "masked": False}
    domains = sorted(chance.sample(range(85), 2))
    cards = [
        {"id": f"{number:02x}", "type": "CEX8A", "mode": "accelerator", "largest_rsa": 4096, "depth": 8, **activity}
        | {"queues": [{"domain": domain, **activity} for domain in domains], "request_count": chance.getrandbits(32)}
        for number in sorted(chance.sample(range(64), 4))
    ]
    cpacf = generations.cpacf_of("3931")
    service: Record = {"unit": "httpd.service", "user": "apache", "interface": "ibmca provider", "libica": False}
    service |= {"traits": {"library": "OpenSSL", "role": "apache"}, "missing_groups": [], "logged_errors": []}
    service |= {"may_open_device": True, "ibmca_algorithms": []}
    return {
        "machine": {"distribution": "Example Linux 9", "generation": "z16", "hypervisor": "zvm", "fips_mode": False},
        "hardware": {"architecture": "s390x", "ibm_z": True, "cards": cards},
        "cpacf": {"functions": cpacf, "enabled": True, "cpacfstats": {"pai": {"user": {"status": "enabled"}}}},
        "offload": {"cpacf": cpacf, "openssl_uses_cards": False, "cards": cards}
        | {"ibmca_algorithms": ["RSA"], "system_ibmca_algorithms": []},
        "openssl": {"version": "3.5.0"},
        "services": {
            "services": [{**service, "endpoints": endpoints}],
            "managed": {"certificates": [], "tokens": [], "key_files": [], "removed_key_files": []},
            "pending": [],
            "interrupted": [],
            "wrong_permissions": [],
            "damaged_records": [],
        },
    }

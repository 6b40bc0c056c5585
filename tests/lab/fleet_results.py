"""Made-up host results, as large as real ones from IBM Z, for testing and timing the report."""

from pathlib import Path
from typing import Any

from ansible_collections.zlinux.crypto.plugins.module_utils._base import generations
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import result, store

Record = dict[str, Any]

SUITES = {
    "TLSv1.3": ["TLS_AES_256_GCM_SHA384", "TLS_AES_128_GCM_SHA256", "TLS_CHACHA20_POLY1305_SHA256"],
    "TLSv1.2": [
        f"TLS_ECDHE_RSA_WITH_{cipher}"
        for cipher in ("AES_256_GCM_SHA384", "AES_128_GCM_SHA256", "CHACHA20_POLY1305_SHA256")
    ],
}
MEASUREMENT: Record = {
    **{"error_rate": 1e-6, "seconds": 0.2, "read_by_tool": [], "shared_with": None},
    "chart": {"counter": "card requests", "handshake_windows": [0, 14, 5, 1], "idle_windows": [15, 6, 1, 0]},
}
BURSTS = [3, 5, 4, 8]
RUN = "20300101T000000Z-000000"
CHANGES = [f"write /etc/zlinux-crypto/apache/file-{number}.conf" for number in range(12)]


def save(folder: Path, count: int) -> None:
    for number in range(1, count + 1):
        store.save_result(folder, host(number))


def host(number: int) -> result.HostResult:
    """Of every 20, one each is unreachable, restored, untouched, drifted, in software and about to expire."""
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
    endpoints = [
        _endpoint(name, "www", 443, "software" if turn == 7 else "hardware", 9 if turn == 8 else 100 + number % 200),
        _endpoint(name, "api", 8443, "hardware", 330),
    ]
    changes = CHANGES if number % 2 else []
    verified = result.verified(name, _facts(endpoints), endpoints, result.Expectations([], 30, False), changes)
    return {**verified, **run, "outcome": "changed" if changes else "unchanged"}


def _endpoint(host_name: str, name: str, port: int, verdict: str, days: int) -> Any:
    server_name = f"{name}.{host_name}.example.com"
    refuted = "software" if verdict == "hardware" else "hardware"
    counter = {"source": "cards", "name": "Card requests", "place": "hardware", "outcome": "tracked", "total": 20}
    return {
        **dict.fromkeys((*result.ENDPOINT_FIELDS, "token", "stopped_by", "expected_certificate")),
        **{"name": name, "host": "localhost", "port": port, "server_name": server_name, "key_location": "/key"},
        **{"verdict": verdict, "evidence": "cards", "reason": "The count of card requests followed the handshakes."},
        **{"refuted": [refuted], "refutations": {refuted: "A counter says so."}, "measurement": MEASUREMENT},
        **{"handshakes": 20, "failed_handshakes": 0, "bursts": BURSTS, "awaiting_certificate": False},
        **{"protocol": "TLSv1.3", "protocols": list(SUITES), "suite": SUITES["TLSv1.3"][0], "suites": SUITES},
        "resumption": True,
        "counters": [{**counter, "rises": BURSTS, "idle_rises": [0] * 5}] * 3,
        "certificate": {
            **{"subject": f"CN={server_name}", "issuer": "CN=Example CA", "self_signed": False, "serial": "98c5" * 8},
            **{"names": [server_name], "key": "rsa-3072", "digest": "sha256", "fingerprint": "05a1" * 16},
            **{"days_left": days, "not_after": f"2030-{days // 28 + 1:02}-{days % 28 + 1:02}T00:00:00Z"},
        },
    }


def _facts(endpoints: list[Record]) -> Record:
    activity = {"status": "online", "request_count": 123456, "pending": 0, "waiting": 0, "masked": False}
    cards = [
        {"id": f"{number:02x}", "type": "CEX8A", "mode": "accelerator", "largest_rsa": 4096, "depth": 8, **activity}
        | {"queues": [{"domain": domain, **activity} for domain in (5, 47)]}
        for number in range(4)
    ]
    cpacf = generations.cpacf_of("3931")
    service: Record = {"unit": "httpd.service", "user": "apache", "interface": "ibmca provider", "libica": False}
    service |= {"traits": {"library": "OpenSSL", "role": "apache"}, "missing_groups": [], "logged_errors": []}
    return {
        "machine": {"distribution": "Example Linux 9", "generation": "z16", "hypervisor": "zvm", "fips_mode": False},
        "hardware": {"architecture": "s390x", "ibm_z": True, "cards": cards},
        "cpacf": {"functions": cpacf, "enabled": True, "cpacfstats": {"pai": {"user": {"status": "enabled"}}}},
        "offload": {"cpacf": cpacf, "openssl_uses_cards": False, "cards": cards}
        | {"ibmca_algorithms": ["RSA"], "system_ibmca_algorithms": []},
        "openssl": {"version": "3.5.0"},
        "services": {
            "services": [{**service, "endpoints": endpoints}],
            "pending": [],
            "interrupted": [],
            "wrong_permissions": [],
            "damaged_records": [],
        },
    }

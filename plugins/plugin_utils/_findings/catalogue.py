# SPDX-License-Identifier: GPL-3.0-or-later
"""Every kind of finding, by its stable id. Those about hosts, endpoints and tokens are written here."""

from __future__ import annotations

from ...module_utils._base.shapes import TypedDict
from . import audit_kinds, benchmark_kinds, hardware_kinds, lifecycle_kinds, system_kinds
from .kind import Kind


class Finding(TypedDict):
    id: str
    subject: str | None
    seen: str
    severity: str
    title: str
    why: str
    fix: str


SEVERITIES = ("error", "warning", "info")

ENDPOINT_KINDS = {
    "host-unreachable": Kind(
        "error",
        "The host could not be reached",
        "Nothing is known about its TLS.",
        "Check its address, SSH access and become settings, then run again with --limit.",
    ),
    "run-failed": Kind(
        "error",
        "The run stopped on this host",
        "The host may differ from the inventory, and it was not verified.",
        "Mend the cause that the message names and run again. The next run resumes from this state.",
    ),
    "result-missing": Kind(
        "error",
        "No job has reported on this host",
        "Nothing is known about it. Its slice may have ended before it wrote a result.",
        "Run that slice again, or add its folder to zlinux_report_sources.",
    ),
    "nothing-to-probe": Kind(
        "info",
        "No endpoint is declared",
        "Without an endpoint nothing shows where TLS work runs.",
        "Declare a site in zlinux_apache_sites, or any TLS port in zlinux_endpoints.",
    ),
    "endpoint-down": Kind(
        "error",
        "The endpoint completes no handshake",
        "Clients cannot connect.",
        "Read the service's log and `systemctl status`. Running zlinux.crypto.site starts a service that it manages.",
    ),
    "handshakes-failing": Kind(
        "error",
        "Some handshakes fail",
        "Clients see errors, most of all just after a reload.",
        "Raise the server's TLS log level. Look for workers outside the token's group, or the PKCS#11 provider "
        "under a threaded MPM.",
    ),
    "wrong-certificate": Kind(
        "error",
        "Another certificate is served than the one installed",
        "The verdict then concerns another key, and clients may get an outdated or foreign certificate.",
        "Run zlinux.crypto.site. If that changes nothing, look for another virtual host with this name and port.",
    ),
    "below-expectation": Kind(
        "error",
        "The work does not run where it is expected to",
        "The private-key operation is the costly part of a handshake, and the inventory says where it has to run.",
        "Follow the endpoint's path to the step where it leaves the expected one, or correct `expect`.",
    ),
    "unproven": Kind(
        "info",
        "Nothing shows where the key operation runs",
        "The endpoint may or may not use the token or the hardware.",
        "Verify at a quieter time or with a higher zlinux_verify_handshakes. A key generated in a token can always "
        "be proved.",
    ),
    "signing-in-software": Kind(
        "warning",
        "The key operation runs on the CPUs",
        "Every full handshake costs processor capacity that the crypto hardware would save.",
        "See the findings about cards. For RSA the service needs one, and the ICA token or ibmca to reach it.",
    ),
    "probe-stopped": Kind(
        "warning",
        "The probe stopped to protect a PIN",
        "A handshake can make a server log in, and three failed logins lock the token.",
        "Clear the token's failed logins, as its own finding describes, and verify again.",
    ),
    "certificate-expired": Kind(
        "error",
        "The certificate has expired",
        "Clients refuse it.",
        "Run zlinux.crypto.renew_certificate, or replace a certificate that the collection does not manage.",
    ),
    "certificate-expiring": Kind(
        "warning",
        "The certificate expires soon",
        "Clients will refuse it from that day.",
        "Run zlinux.crypto.renew_certificate, or replace a certificate that the collection does not manage.",
    ),
    "certificate-self-signed": Kind(
        "info",
        "The certificate is self-signed",
        "Clients trust it only if each is told to.",
        "Set `issuer: ca` on the certificate to get a request for your CA.",
    ),
    "certificate-name-mismatch": Kind(
        "warning",
        "The certificate does not cover the server's name",
        "Clients that check the name refuse it.",
        "Add the name to the certificate's `names`, or correct `server_name`.",
    ),
    "certificate-weak": Kind(
        "warning",
        "The certificate has a weak key or signature",
        "Current clients refuse RSA under 2048 bits, SHA-1 and MD5.",
        "Declare a new certificate with a new key, and move the site to it.",
    ),
    "certificate-awaited": Kind(
        "warning",
        "The site waits for its certificate",
        "It is not configured until the CA has answered.",
        "Send the request to the CA, name its answer in `certificate`, and run zlinux.crypto.site.",
    ),
    "key-in-file": Kind(
        "info",
        "The private key is in a file",
        "Whoever reads that file, or a backup of it, can pose as the server.",
        "Declare a certificate with a `token`, and move the site to it.",
    ),
    "key-extractable": Kind(
        "warning",
        "A key can be read out of its token",
        "The token does not protect it. openCryptoki makes such keys unless it is told otherwise.",
        "Declare a certificate with a new name, which gets a protected key, and move the site to it.",
    ),
    "weak-suites": Kind(
        "warning",
        "Weak cipher suites are accepted",
        "With RSA key transport, a stolen key opens all recorded traffic. CBC suites invite padding attacks.",
        "Set zlinux_cipher_policy to intermediate once no client needs them.",
    ),
    "broken-suites": Kind(
        "error",
        "Broken cipher suites are accepted",
        "Traffic under them can be read or forged.",
        "Remove them from the server's configuration, or from zlinux_cipher_policy.",
    ),
    "old-protocols": Kind(
        "warning",
        "Protocols older than TLS 1.2 are accepted",
        "They are withdrawn, and payment card rules forbid them.",
        "Remove them from the server's configuration, or from zlinux_tls_protocols.",
    ),
    "no-resumption": Kind(
        "warning",
        "Sessions are not resumed",
        "Every returning client costs another private-key operation.",
        "Switch the server's session cache on. For httpd that is zlinux_apache_session_cache.",
    ),
    "token-missing": Kind(
        "error",
        "A declared token is not ready",
        "No service can use its keys.",
        "Run zlinux.crypto.site, which sets it up or says why it cannot.",
    ),
    "token-unreadable": Kind(
        "error",
        "A PKCS#11 library cannot list its tokens",
        "Services that use it will fail at their next start.",
        "Mend the cause that the message names.",
    ),
    "pin-failed": Kind(
        "warning",
        "A login to the token has failed",
        "Something has a wrong PIN, and three failures in a row lock the token.",
        "Find what used the wrong PIN. Then run zlinux.crypto.site with `prove_pin: true` on the token.",
    ),
    "pin-final-try": Kind(
        "error",
        "One more wrong PIN locks the token",
        "The collection makes no login in this state, so guarded services cannot restart.",
        "Stop whatever has a wrong PIN, and run zlinux.crypto.unlock_pin. For the SO PIN, log in once by hand.",
    ),
    "pin-locked": Kind(
        "error",
        "A PIN of the token is locked",
        "With the user PIN locked, no service can start. A locked SO PIN cannot be reset.",
        "Run zlinux.crypto.unlock_pin, which keeps the keys. A locked SO PIN needs zlinux.crypto.restore_token.",
    ),
    "factory-so-pin": Kind(
        "warning",
        "The token may still have the factory SO PIN",
        "That PIN is published, and whoever has it can reset the user PIN or erase the token.",
        "Declare the token with an so_pin and run zlinux.crypto.site.",
    ),
    "user-outside-group": Kind(
        "error",
        "A service's user is outside its token's group",
        "The service starts, and then its new workers fail or hang in every handshake.",
        "Run zlinux.crypto.site, which adds the user and restarts the service.",
    ),
    "change-pending": Kind(
        "warning",
        "A change is waiting",
        "The host differs from the inventory, and the verdicts describe the earlier configuration.",
        "Provide what it waits for and run zlinux.crypto.site.",
    ),
    "change-interrupted": Kind(
        "warning",
        "A change was interrupted",
        "Files may have been replaced that no handshake has proved.",
        "Run the playbook that was interrupted again. It completes the change or puts it back.",
    ),
}
BY_TOPIC = {
    "Endpoints, tokens and runs": ENDPOINT_KINDS,
    "Hardware": hardware_kinds.KINDS,
    "Middleware, network and disks": system_kinds.KINDS,
    "Rollout, rollback, rotation and drift": lifecycle_kinds.KINDS,
    "Audits": audit_kinds.KINDS,
    "Benchmarks": benchmark_kinds.KINDS,
}
KINDS = {name: kind for kinds in BY_TOPIC.values() for name, kind in kinds.items()}


def finding(finding_id: str, subject: str | None, seen: str, severity: str | None = None) -> Finding:
    usual, title, why, fix = KINDS[finding_id]
    return Finding(id=finding_id, subject=subject, seen=seen, severity=severity or usual, title=title, why=why, fix=fix)

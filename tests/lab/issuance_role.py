# SPDX-License-Identifier: GPL-3.0-or-later
"""The tasks of the role `issuance`, on a host with key files. The test stands in for the user's own tasks."""

from collections.abc import Callable
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import serialization

from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record

from .acme_ca import URL, AcmeCa, Killed
from .authority import pem
from .folder_controller import FolderController

SHOP = "shop.example.com"


class Failed(AssertionError):
    """A task failed."""


class Issuance:
    """It starts with the certificate `www` declared, from the ACME CA by http-01."""

    def __init__(self, controller: FolderController, ca: AcmeCa) -> None:
        self.controller, self.ca, self.variables = controller, ca, controller.variables
        self.sign_request: Callable[[Record], object] = self.sign
        self.publishes = True
        self.results: Record = {}  # of the last run, by phase
        self.variables.update(zlinux_acme_directory=f"{URL}/directory", zlinux_acme_accept_terms=True)
        self.variables.update(zlinux_certificates={}, zlinux_acme_seconds=5)
        self.declare("www")
        (controller.project / "tasks.yml").write_text("[]\n")

    def declare(self, name: str, *names: str, issuer: str = "acme") -> None:
        self.variables["zlinux_certificates"][name] = {"issuer": issuer, "key": "ec-p256", "names": names or [SHOP]}
        self.variables.update({"zlinux_sign_request": "tasks.yml"} if issuer == "ca" else {})

    def use_dns(self) -> None:
        self.variables.update(zlinux_acme_dns_add="tasks.yml", zlinux_acme_dns_remove="tasks.yml")
        self.variables.update(zlinux_acme_challenge="dns-01")

    def sign(self, request: Record) -> None:
        Path(request["reply_file"]).write_text(pem(self.ca.sign(Path(request["file"]).read_text())))

    def run(self, renewal: bool = False, killed_after: str | None = None) -> str:
        """`site`, or else `renew_certificate`. Returns why certificates were refused."""
        self.results = {}
        try:
            parts = ["issuance", "renewal"] if renewal else ["pkcs11_certificate", "issuance"]
            rest = self._steps({"parts": parts, "renewing": self.controller.inventory.chosen_for_renewal() * renewal})
            if not rest:
                return ""
            order = self._phase("order", work=rest)
            self._steps(self._obtain(order, killed_after))
            closed = self._phase("close", leftovers=order["leftovers"])
        except Killed:
            return "killed"
        finally:
            self.controller.end_run()
        assert closed["failed"] == bool(closed["msg"])
        return str(closed["msg"])

    def installed(self, name: str = "www") -> x509.Certificate | None:
        """It fails the test if the host's key is not the certificate's."""
        stem = f"/etc/zlinux-crypto/certificates/{name}"
        certificate, key = (self.controller.host.path(stem + ending) for ending in (".crt", ".key"))
        if not certificate.exists():
            return None
        found = x509.load_pem_x509_certificate(certificate.read_bytes())
        assert found.public_key() == serialization.load_pem_private_key(key.read_bytes(), None).public_key()
        return found

    def publish(self, order: Record) -> None:
        """Does what the tasks between the phases `order` and `collect` do."""
        for request in order["to_sign"]:
            self.sign_request(request)
        if self.publishes:
            self.ca.published |= {(each["name"], each["value"]) for each in order["records"]}
            for each in order["answers"] if order["web_hosts"] else []:
                self.ca.published.add(
                    (f"http://{each['name']}/.well-known/acme-challenge/{each['token']}", each["text"])
                )

    def _obtain(self, order: Record, killed_after: str | None) -> Record:
        """Returns the work that installs the replies."""
        self.publish(order)
        if killed_after == "order":
            raise Killed
        collected = self._phase("collect", requests=order["requests"], work=order["work"])
        self.ca.published -= {(each["name"], each["value"]) for each in order["leftovers"]["records"]}
        if self.controller.name in order["leftovers"]["web_hosts"]:
            self.ca.published -= {each for each in self.ca.published if each[0].startswith("http:")}
        if killed_after == "collect":
            raise Killed
        return dict(collected["work"])

    def _steps(self, work: Record) -> Record:
        """Returns the rest of the work. The lab's host has no web server, so the services are left out."""
        parts = [each for each in work["parts"] if each not in self.controller.inventory.services]
        result = self.controller.task("steps", {"work": {**work, "parts": parts}})
        if result.get("failed"):
            raise Failed(result["msg"])
        return dict(result["rest"])

    def _phase(self, phase: str, **options: object) -> Record:
        self.results[phase] = self.controller.task("issuance", {"phase": phase, **options})
        if phase != "close" and self.results[phase].get("failed"):
            raise Failed(self.results[phase]["msg"])
        return dict(self.results[phase])

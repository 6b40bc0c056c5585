"""python -m lab.issued_files FOLDER: the files that an administrator would have from a CA, for the scenario `roles`."""

import sys
from pathlib import Path

from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, pkcs12

from .authority import Authority, key_pem, new_key, pem

folder = Path(sys.argv[1])
for_host = folder / "for-host"
for_host.mkdir(parents=True, exist_ok=True)
root = Authority()
issuing = Authority("Issuing CA", root)

key = new_key("rsa-2048")
portal = issuing.issue(key.public_key(), "portal.example.com")
encryption = BestAvailableEncryption(b"p12-secret")
(folder / "portal.p12").write_bytes(
    pkcs12.serialize_key_and_certificates(b"portal", key, portal, [issuing.certificate], encryption)
)
for place in (folder, for_host):
    (place / "ca.pem").write_text(pem(root.certificate))
for name, authority in (("backend", root), ("client", root), ("stranger", Authority("Another root"))):
    key = new_key()
    (for_host / f"{name}.pem").write_text(key_pem(key) + pem(authority.issue(key.public_key(), "localhost")))
(for_host / "hello.txt").write_text("hello")
(for_host / "large.bin").write_bytes(bytes(1024 * 1024))

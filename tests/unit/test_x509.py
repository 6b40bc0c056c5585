"""The host's DER code against the cryptography library, and users' files in the forms that they come in."""

import random

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, pkcs7, pkcs12

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError, ParseError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509 import certificates, issue, keys
from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared import key_material
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from lab.authority import Authority, key_pem, new_key, pem

KEY = new_key()
AUTHORITY = Authority()
LEAF = AUTHORITY.issue(KEY.public_key())
CHAIN = pem(LEAF, AUTHORITY.certificate)
LOCKED = serialization.BestAvailableEncryption(b"secret")

AS_PEOPLE_SAVE_IT = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "indented": lambda text: "".join(f"\t  {line}  \n\n" for line in text.splitlines()).encode(),
    "with-notes": lambda text: f"Bag Attributes: für dich\n{text.strip()}".encode(),
}


def signer(key):
    def sign(message, digest):
        algorithm = getattr(hashes, digest.upper())()
        if isinstance(key, ec.EllipticCurvePrivateKey):
            return key.sign(message, ec.ECDSA(algorithm))
        return key.sign(message, padding.PKCS1v15(), algorithm)

    return sign


@pytest.mark.parametrize("spec", ["rsa-2048", "ec-p256", "ec-p521"])
@pytest.mark.parametrize("days", [1, 20000])
def test_what_the_host_writes_is_what_the_library_reads(spec, days):
    key = new_key(spec)
    public = keys.private_from_pem(key_pem(key)).public
    owner = issue.identity(["A.example.com", "*.b.example.com", "2001:DB8::1"], {"o": "Bänk", "C": "CH"}, "sha384")
    own = issue.self_signed(owner, public, days, signer(key))
    read = x509.load_der_x509_certificate(own.encoded)
    read.verify_directly_issued_by(read)
    assert (public.spec, read.public_key()) == (spec, key.public_key())
    assert own.not_after == read.not_valid_after_utc.timestamp()
    assert (read.not_valid_after_utc - read.not_valid_before_utc).days == days
    assert not read.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
    assert read.extensions.get_extension_for_class(x509.KeyUsage).value.key_encipherment == spec.startswith("rsa")
    assert owner.matches(own)

    request = x509.load_pem_x509_csr(issue.request(owner, public, signer(key)).encode())
    assert request.is_signature_valid
    assert (request.subject, request.extensions[0]) == (read.subject, read.extensions[0])
    assert owner.matches(certificates.parse_request(request.public_bytes(Encoding.DER)))


def test_a_mangled_certificate_is_read_or_refused_but_never_crashes():
    generator, encoded, refused = random.Random(3), LEAF.public_bytes(Encoding.DER), 0
    for _trial in range(3000):
        mangled = bytearray(encoded[: generator.choice([None, None, generator.randrange(1, len(encoded))])])
        mangled[generator.randrange(len(mangled))] = generator.randrange(256)
        try:
            certificates.parse(bytes(mangled)).describe()
        except ParseError:
            refused += 1
    assert 1000 < refused < 3000


@pytest.mark.parametrize(
    ("wanted", "covered"), [("A.example.com", True), ("a.b.example.com", False), ("example.com", False)]
)
def test_wildcard_covers_one_label(wanted, covered):
    assert certificates.covers(["*.example.com"], wanted) == covered


@pytest.mark.parametrize(
    "key", [new_key("rsa-1024"), ec.generate_private_key(ec.SECP256K1()), ed25519.Ed25519PrivateKey.generate()]
)
def test_unfit_key_is_not_imported(key):
    with pytest.raises(HostError, match="RSA"):
        keys.private_from_pem(key_pem(key))


@pytest.mark.parametrize("save", AS_PEOPLE_SAVE_IT.values(), ids=AS_PEOPLE_SAVE_IT)
def test_pem_as_people_save_it(save):
    traditional = KEY.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, LOCKED).decode()
    assert key_material.certificates(save(CHAIN)) == CHAIN
    assert key_material.private_key(save(traditional + CHAIN), "secret") == (key_pem(KEY), CHAIN)


def test_binary_forms():
    assert key_material.certificates(LEAF.public_bytes(Encoding.DER)) == pem(LEAF)
    for encoding in (Encoding.DER, Encoding.PEM):
        assert key_material.certificates(pkcs7.serialize_certificates([LEAF], encoding)) == pem(LEAF)
    bundle = pkcs12.serialize_key_and_certificates(b"x", KEY, LEAF, [AUTHORITY.certificate], LOCKED)
    assert key_material.private_key(bundle, "secret") == (key_pem(KEY), CHAIN)
    assert key_material.private_key(KEY.private_bytes(Encoding.DER, PrivateFormat.PKCS8, LOCKED), "secret")[
        0
    ] == key_pem(KEY)
    with pytest.raises(InputError, match="import_password is wrong"):
        key_material.private_key(bundle, "wrong")


@pytest.mark.parametrize(
    ("read", "data", "cause"),
    [
        (key_material.certificates, b" \n", "empty"),
        (key_material.certificates, b"<html>404</html>", "not a certificate"),
        (key_material.certificates, CHAIN[:-40].encode(), "cut short"),
        (key_material.certificates, key_pem(KEY).encode(), "holds a private key, and no certificate"),
        (key_material.certificates, bytes(2 * 1024 * 1024), "larger than"),
        (lambda data: key_material.private_key(data, None), CHAIN.encode(), "holds 0 private keys"),
        (
            lambda data: key_material.private_key(data, None),
            KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, LOCKED),
            "Set import_password",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_file_names_the_cause(read, data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)

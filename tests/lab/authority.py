"""A throwaway certificate authority."""

import datetime
from collections.abc import Callable, Sequence

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes

PrivateKey = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey
CA_DAYS = 1000


def new_key(spec: str = "ec-p256") -> PrivateKey:
    if spec.startswith("rsa"):
        return rsa.generate_private_key(65537, int(spec[4:]))
    return ec.generate_private_key({"p256": ec.SECP256R1(), "p384": ec.SECP384R1(), "p521": ec.SECP521R1()}[spec[3:]])


def pem(*certificates: x509.Certificate) -> str:
    return "".join(each.public_bytes(serialization.Encoding.PEM).decode() for each in certificates)


def key_pem(key: PrivateKey) -> str:
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*form).decode()


class Authority:
    def __init__(self, name: str = "Test root", parent: "Authority | None" = None, strict: bool = False) -> None:
        """A `strict` one keeps to the rules for public CAs, as scanners demand."""
        self.key, self.strict = new_key(), strict
        self.clock: Callable[[], float] | None = None  # with one, certificates start at its time, and not earlier
        self.name = _named(name)
        is_ca = x509.BasicConstraints(ca=True, path_length=None)
        self.certificate = (parent or self)._sign(self.name, self.key.public_key(), is_ca, CA_DAYS)

    def issue(
        self, key: CertificatePublicKeyTypes, name: str = "shop.example.com", days: int = 90, also: Sequence[str] = ()
    ) -> x509.Certificate:
        return self._sign(_named(name), key, x509.SubjectAlternativeName(map(x509.DNSName, [name, *also])), days)

    def certify(self, other: "Authority", days: int = CA_DAYS) -> x509.Certificate:
        """A further certificate for another CA, as for a renewal or cross-signing."""
        return self._sign(other.name, other.key.public_key(), x509.BasicConstraints(ca=True, path_length=None), days)

    def answer(self, request: str, days: int = 90) -> x509.Certificate:
        parsed = x509.load_pem_x509_csr(request.encode())
        if not parsed.is_signature_valid:
            raise ValueError("The request's signature is not valid.")
        names = parsed.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        return self._sign(parsed.subject, parsed.public_key(), names, days)

    def _sign(
        self, subject: x509.Name, key: CertificatePublicKeyTypes, extension: x509.ExtensionType, days: int
    ) -> x509.Certificate:
        now = datetime.datetime.now(datetime.timezone.utc)
        start, end = now - datetime.timedelta(days=1 if self.strict else 100), now + datetime.timedelta(days=days)
        if self.clock:
            start = datetime.datetime.fromtimestamp(self.clock(), datetime.timezone.utc)
            end = start + datetime.timedelta(days=days)
        builder = x509.CertificateBuilder(self.name, subject, key, x509.random_serial_number(), start, end)
        is_ca = isinstance(extension, x509.BasicConstraints)
        if self.strict:
            usage = x509.KeyUsage(not is_ca, False, False, False, False, is_ca, is_ca, False, False)
            issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key())
            builder = builder.add_extension(usage, True).add_extension(issuer, False)
            builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key), False)
        return builder.add_extension(extension, is_ca).sign(self.key, hashes.SHA256())


def _named(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])

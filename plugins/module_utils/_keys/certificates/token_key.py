# SPDX-License-Identifier: GPL-3.0-or-later
"""A private key that lives in a token."""

import contextlib
import os
from typing import Callable, List, Optional, Sequence, Set, TypeVar

from ..._base import token_types
from ..._base.cache import cached
from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.x509 import certificates
from ..._base.x509.certificates import Certificate
from ..._base.x509.keys import PrivateKey, PublicKey
from ..._ledger.changes import Change
from ..._system import chain_checks
from ..pkcs11 import backup, folders, key_records, key_uris, objects, pins, secure_keys
from ..pkcs11 import constants as ck
from ..pkcs11.binding import Library, Pkcs11Error, Session, Template
from ..pkcs11.token import Token

Result = TypeVar("Result")


@cached
def look(token: Token, label: str) -> objects.Visible:
    """Needs no login."""

    def read(library: Library) -> objects.Visible:
        with library.session(token.info.slot) as session:
            return objects.look(session, label)

    return token.run(read) if token.condition != "new" else objects.Visible(None, None, [])


class TokenKey:
    def __init__(
        self, change: Change, token: Token, pin: bytes, label: str, cleanup: contextlib.ExitStack, key_transport: bool
    ) -> None:
        self._key_transport = key_transport
        self._change = change
        self._token = token
        self._pin = pin
        self._label = label
        self._cleanup = cleanup
        self._protected = False
        self._visible = look(token, label)
        self._record = key_records.load(token).get(label, {})
        self.presence = key_records.presence(token, label)

    def __str__(self) -> str:
        return f"key {self._label!r} in the {self._token}"

    @property
    def public_key(self) -> Optional[PublicKey]:
        return self._visible.known_key

    @property
    def certificate(self) -> Optional[Certificate]:
        return self._visible.certificate

    @property
    def chain(self) -> List[Certificate]:
        """As the token has it, for a host that has lost the file."""
        others = []
        for encoded in self._visible.all_certificates if self.certificate else []:
            with contextlib.suppress(HostError):
                others.append(certificates.parse(encoded))
        # The token's certificates share their issuers, so it does not show how long this one's chain was.
        stored = self._record.get("chain", [])
        if self.certificate and self.certificate.fingerprint in stored:
            others = [each for each in others if each.fingerprint in stored]
        return chain_checks.path_from(self.certificate, others) if self.certificate else []

    @property
    def key_id(self) -> Optional[bytes]:
        return self._visible.key_id

    @property
    def location(self) -> str:
        return self._token.key_uri(self._label)

    def uri(self, label: str) -> str:
        """The key's URI once it has that label."""
        return key_uris.exact(self._token.key_uri(label), self.key_id if self._record.get("named_by_id") else None)

    @property
    def confirmed(self) -> bool:
        known = self.public_key is not None and self._record.get("fingerprint") == self.public_key.fingerprint
        # Earlier releases did not record whether a secure key was made to decrypt.
        is_unread = (
            self._key_transport and token_types.of(self._token.type).signs_only and "decrypts" not in self._record
        )
        return known and self.presence == key_records.PRESENT and not (self.new_master_key or is_unread)

    @property
    def new_master_key(self) -> Optional[str]:
        """The pattern of the cards' master key, if the key was last seen under another."""
        now = secure_keys.current(self._token)
        return None if now == self._record.get("master_key") else now

    def loss(self) -> HostError:
        copy = folders.latest_backup(self._token.id, self._record.get("files", []))
        which = f" The newest backup that has it is {os.path.basename(os.path.dirname(copy))}." if copy else ""
        return HostError(f"The private {self} is gone. Restore the token with zlinux.crypto.restore_token.{which}")

    def note_files(self) -> None:
        """Adds the key's files to a record from 1.0.0, which named none."""
        if "files" not in self._record and not self._change.check_mode:
            self._record["files"] = key_records.possible_files(self._token, self._label)
            key_records.save(self._token, self._label, self._record)

    def provide(self, spec: Optional[str], imported: Optional[PrivateKey]) -> None:
        """Takes the private key that has the label. Only if there is none, imports one or generates `spec`."""
        earlier_backup = folders.latest_backup(self._token.id) if self._record.get("fingerprint") else None
        earlier_files = folders.private_objects(self._token.folder) or set()
        created = self._logged_in(lambda session: self._find_or_create(session, spec, imported))
        if created and earlier_backup:
            self._change.warnings.append(f"The earlier {self} was gone. The token's last backup is {earlier_backup}.")
        self._visible = look(self._token, self._label)
        self._confirm(created, earlier_files if created else set())

    def sign(self, message: bytes, digest: str) -> bytes:
        return self._logged_in(lambda session: self._sign_in(session, message, digest))

    def holds(self, chain: Sequence[Certificate]) -> bool:
        stored, fingerprints = self._visible.all_certificates, [each.fingerprint for each in chain]
        is_recorded = self._record.get("chain", fingerprints) == fingerprints
        return is_recorded and self.certificate == chain[0] and all(issuer.encoded in stored for issuer in chain[1:])

    def store(self, chain: Sequence[Certificate]) -> None:
        key_id = bytes.fromhex(self._record["id"])
        self._logged_in(lambda session: objects.store_chain(session, self._label, key_id, chain))
        self._visible = look(self._token, self._label)
        self._record = {**self._record, "chain": [each.fingerprint for each in chain]}
        key_records.save(self._token, self._label, self._record)
        if not self.holds(chain):
            raise HostError(f"The {self._token} reported success, but a new process does not find the certificate.")

    def spares(self) -> List[str]:
        """What follows this key's label in the labels of its spare keys."""
        start = self._label + "~"
        return [label[len(self._label) :] for label in key_records.load(self._token) if label.startswith(start)]

    def spare_fingerprints(self) -> List[str]:
        return key_records.spare_fingerprints(self._token, self._label)

    def label_spare(self, spare: str, as_this: bool) -> None:
        """Its private half gets this key's label, or its own again."""
        own = self._label + spare
        self._logged_in(lambda session: objects.label_private_half(session, own, self._label if as_this else own))

    def give_way(self, spare: str, aside: str) -> None:
        self._shift(spare, "", aside)

    def relabel_spare(self, spare: str, ending: str) -> None:
        self._shift(spare, ending, ending + "~")

    def _shift(self, *endings: str) -> None:
        labels = [self._label + each for each in endings]
        self._logged_in(lambda session: objects.shift_labels(session, *labels))
        key_records.shift_labels(self._token, *labels)

    def destroy(self) -> None:
        before = folders.object_names(self._token.folder)
        self._logged_in(lambda session: objects.destroy_pair(session, self._label))
        key_records.forget(self._token, self._label, before - folders.object_names(self._token.folder))

    def _logged_in(self, work: Callable[[Session], Result]) -> Result:
        if not self._protected:
            pins.require_unchanged(self._token, pins.USER, self._pin)
            self._cleanup.enter_context(backup.protected(self._change, self._token))
            self._protected = True

        def login_and_work(library: Library) -> Result:
            with pins.logged_in(library, self._token, pins.USER, self._pin) as session:
                return work(session)

        return self._token.run(login_and_work, writes=True)

    def _find_or_create(self, session: Session, spec: Optional[str], imported: Optional[PrivateKey]) -> bool:
        private = objects.find_one(session, ck.CKO_PRIVATE_KEY, self._label)
        public = objects.find_one(session, ck.CKO_PUBLIC_KEY, self._label)
        if private is not None:
            if public is None:
                self._add_public_half(session, private, imported)
            return False
        if public is not None and (session.read(public, ck.CKA_ID) or b"").hex() == self._record.get("creating"):
            session.destroy(public)  # left by our own key generation, which was killed
        elif public is not None or self.certificate:
            raise HostError(
                f"The {self._token} shows a public key or certificate labelled {self._label!r}, but no private key. "
                "Restore the token with zlinux.crypto.restore_token, or declare another label."
            )
        key_id = os.urandom(20)
        key_records.save(self._token, self._label, {"creating": key_id.hex()})
        if imported:
            objects.create_private_key(session, self._label, key_id, imported, self._uses(imported.public.spec))
            objects.create_public_key(session, self._label, key_id, imported.public)
        elif spec:
            objects.generate(session, self._label, key_id, spec, self._uses(spec))
        else:
            raise HostError(
                f"A certificate was supplied, but there is no {self}. Import its key, make a request, or bring the "
                "token back from a backup with zlinux.crypto.restore_token."
            )
        return True

    def _uses(self, spec: str) -> Template:
        return objects.uses_of(self._token.type, spec, self._key_transport)

    def _add_public_half(self, session: Session, private: int, imported: Optional[PrivateKey]) -> None:
        """Later runs, and OpenSSL, know a key by its public object."""
        key = objects.read_public_key(session, private) or self.public_key or (imported.public if imported else None)
        if key is None:
            raise HostError(f"The {self} has no public key or certificate beside it. Add one with the same label.")
        self._require_pair(key, b"pair", objects.sign(session, private, key.algorithm, b"pair", "sha256"), "sha256")
        objects.create_public_key(session, self._label, session.read(private, ck.CKA_ID) or b"", key)

    def _confirm(self, created: bool, other_files: Set[str]) -> None:
        """Reads the key back in a new process: on a full disk openCryptoki reports success and leaves empty files."""

        def read_back(session: Session) -> Record:
            master_key = self._sign_under_master_key(session)
            private = self._private_key(session)
            key_id = session.read(private, ck.CKA_ID) or b""
            with_id = session.find({ck.CKA_CLASS: ck.CKO_PRIVATE_KEY, ck.CKA_ID: key_id}) if key_id else []
            # The services of 1.0.0 name its keys by their labels alone, and are not reloaded for the sake of an id.
            named_by_id = with_id == [private] and key_id == self.key_id
            found = {**objects.read_protection(session, private), "id": key_id.hex(), "named_by_id": named_by_id}
            found["decrypts"] = session.read_flag(private, ck.CKA_DECRYPT)
            return {**found, "master_key": master_key} if master_key else found

        record = self._logged_in(read_back)
        if created and not (record["private"] and record["sensitive"] and record["extractable"] is False):
            raise HostError(f"The {self._token} did not keep the new key private, sensitive and not extractable.")
        if not created and self._record.get("master_key") and record.get("master_key"):
            key_records.note_reenciphered(self._token, self._record["master_key"], record["master_key"])
        # Re-enciphering keeps the files, and those of a key that we made are known exactly.
        is_same = self.presence == key_records.PRESENT and not created and self._record.get("files")
        files = is_same or key_records.possible_files(self._token, self._label, other_files)
        self._record = {**record, "fingerprint": self._require_public_key().fingerprint, "files": files}
        self.presence = key_records.PRESENT
        key_records.save(self._token, self._label, self._record)

    def _sign_under_master_key(self, session: Session) -> Optional[str]:
        """Returns the pattern of the master key that wraps it, which must be the cards' current one."""
        now, was = secure_keys.current(self._token), self._record.get("master_key")
        try:
            self._sign_in(session, os.urandom(32), "sha256")
        except Pkcs11Error:
            if not (now and was and now != was):
                raise
        else:
            blob = session.read(self._private_key(session), ck.CKA_IBM_OPAQUE) if now else None
            was = secure_keys.wrapping(self._token, blob or b"")
        if was != now:
            raise HostError(
                f"The {self} is wrapped by the master key {was}, and the cards now have {now}. The master key was "
                "changed without pkcshsm_mk_change. Have the security officer load the earlier one again, or replace "
                "the key with zlinux.crypto.renew_certificate and zlinux_renew_new_key."
            )
        return now

    def _sign_in(self, session: Session, message: bytes, digest: str) -> bytes:
        key = self._require_public_key()
        signature = objects.sign(session, self._private_key(session), key.algorithm, message, digest)
        self._require_pair(key, message, signature, digest)
        return signature

    def _require_pair(self, key: PublicKey, message: bytes, signature: bytes, digest: str) -> None:
        if not chain_checks.is_signature_of(key, message, digest, signature):
            raise HostError(f"The private {self} does not belong to the public key or certificate with that label.")

    def _require_public_key(self) -> PublicKey:
        if self.public_key is None:
            raise HostError(f"A new process does not find the public key for the {self}. Is its disk full?")
        return self.public_key

    def _private_key(self, session: Session) -> int:
        handle = objects.find_one(session, ck.CKO_PRIVATE_KEY, self._label)
        if handle is None and "fingerprint" in self._record:
            raise self.loss()
        if handle is None:
            raise HostError(f"A new process does not find the private {self}. Is its disk full?")
        return handle

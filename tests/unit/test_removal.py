"""What keeps a key file, and its way back, on real files, processes, OpenSSL and keytool."""

import contextlib
import itertools
import os
import struct
import subprocess

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509 import keys
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.retirement import key_files
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.rollback import key_files as undoing
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.certificates import file_contents, kept_files
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import lease, records
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.changes import Change
from lab import needs
from lab.authority import Authority, key_pem, new_key, pem
from lab.retiring.host import Host

KEY = "etc/ssl/site/shop.key"
SERVER = "opt/wlp/usr/servers/shop"
STORE = f"{SERVER}/resources/security/key.p12"
UNIT = "lib/systemd/system/mail.service"
PRIVATE = new_key()
PUBLIC = keys.private_from_pem(key_pem(PRIVATE)).public
CA = Authority()
LEAF = CA.issue(PRIVATE.public_key())
DH = "-----BEGIN DH PARAMETERS-----\nMAYCARcCAQI=\n-----END DH PARAMETERS-----\n"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    made = Host(tmp_path / "host", monkeypatch)
    made.write({KEY: key_pem(PRIVATE)})
    return made


# The first file of each is the one that has to be named.
USED = {
    "link": {"etc/postfix/main.cf": "key = @/srv/tls.key", "srv/tls.key": f"->@/{KEY}"},
    "link to a link": {"etc/a.cf": "key=@/srv/a", "srv/a": "->b", "srv/b": f"->../{KEY}"},
    "link to its folder": {"etc/a.cf": "key = @/srv/tls/shop.key", "srv/tls": "->../etc/ssl/site"},
    "hard link": {"etc/a.cf": "key = @/srv/copy", "srv/copy": f"==@/{KEY}"},
    "relative": {"etc/mail/conf.d/a.cf": "key = ../ssl/site/shop.key"},
    "relative link": {"etc/mail/a.cf": "key = $config_directory/tls.pem", "etc/mail/tls.pem": f"->@/{KEY}"},
    "relative through a link": {"etc/mail/a.cf": "key tls/shop.key;", "etc/mail/tls": "->../ssl/site"},
    "unknown start": {"etc/a.cf": "key: '${SOMEWHERE}/site/shop.key'"},
    "dots and slashes": {"etc/a.cf": "ssl_key = <@/etc//ssl/./site/../site/shop.key"},
    "URL": {"etc/a.properties": f"key=file://@/{KEY}"},
    "default value": {"etc/a.yml": f"key: ${{KEY:-@/{KEY}}}"},
    "pattern": {"etc/a.yml": "- @/etc/ssl/site/*.key"},
    "by name": {"etc/a.cf": "key = @/etc/ssl/site/${tls_sni}.key"},
    "whole folder": {"etc/haproxy.cfg": "bind :443 ssl crt @/etc/ssl/site/"},
    "beside a certificate": {"etc/haproxy.cfg": "bind :443 ssl crt @/etc/ssl/site/shop"},
    "blank": {"etc/a.cf": 'key "@/srv/my keys/shop.key"', "srv/my keys": "->@/etc/ssl/site"},
    "Windows": {"etc/a.cf": f"\ufeff@/{KEY}\r\n"},
    "linked configuration": {"srv/a": f"key @/{KEY}", "etc/a.cf": "->@/srv/a"},
    "linked folder": {"srv/drbd/mail/tls": f"key @/{KEY}", "etc/mail": "->@/srv/drbd/mail"},
    "JSON": {"etc/a.json": '{"key": "@\\/etc\\/ssl\\/site\\/shop.key"}'},
    "beside much data": {"srv/m/z.ini": f"k=@/{KEY}", "srv/m/a.json": " " * 4194300, UNIT: "WorkingDirectory=@/srv/m"},
    "macro": {"etc/a": "<Macro Site $n> @/etc/ssl/site/${n}.key\n</Macro>", "etc/b": 'use site "shop"'},
    "include": {"srv/mail/tls.conf": f"key @/{KEY}", "etc/a.cf": "include @/srv/mail/*.conf"},
    "unit": {UNIT: f"ExecStart=/bin/mail -k@/{KEY}"},
    "credential": {UNIT: f"LoadCredential=tls:@/{KEY}"},
    "volume": {UNIT: "ExecStart=/bin/podman run -v @/etc/ssl/site:/tls:ro mail"},
    "environment file": {"srv/mail/vars": f"KEY=@/{KEY}", UNIT: "EnvironmentFile=-@/srv/mail/vars"},
    "argument": {"opt/mail/settings": f"key @/{KEY}", UNIT: "ExecStart=/bin/mail --config=@/opt/mail/settings"},
    "working folder": {"srv/mail/conf/app.yml": f"key: @/{KEY}", UNIT: "WorkingDirectory=@/srv/mail"},
    "start script": {"srv/rc": f"key @/{KEY}", "opt/m/run": "#!/bin/sh\nmail @/srv/rc", UNIT: "ExecStart=@/opt/m/run"},
    "program's home": {"opt/m/conf/a.xml": f"<k>@/{KEY}</k>", "opt/m/bin/m": "#!\0", UNIT: "ExecStart=@/opt/m/bin/m"},
    "Tomcat without a unit": {"opt/tomcat/conf/server.xml": f'<Certificate certificateKeyFile="@/{KEY}"/>'},
}
UNUSED = {
    "comments": {"etc/a.cf": f"# @/{KEY}\n;key=@/{KEY}\nport 1 # @/{KEY}\n<!-- a\n@/{KEY} -->"},
    "backups": {"etc/a.cf.bak": f"@/{KEY}", "etc/a.cf~": f"@/{KEY}", "etc/.git/COMMIT_EDITMSG": f"@/{KEY}"},
    "longer name": {"etc/a.cf": f"@/{KEY}.pub @/etc/ssl/site/workshop.key workshop.key"},
    "another of that name": {"etc/m/a.cf": "shop.key $dir/shop.key @/etc/m/shop.key", "etc/m/shop.key": "other"},
    "another folder": {"etc/a.cf": "$dir/private/shop.key"},
    "its folder alone": {"etc/a.cf": "Define TLS @/etc/ssl/site\nSSLCertificateFile ${TLS}/shop.crt"},
    "macro": {"etc/a": "<Macro Site $name>\nKey @/etc/ssl/site/$name.key\n</Macro>\nUse Site blog"},
    "any file": {"etc/cron.daily/a": "#!/bin/sh\ncat $1/$2 @/etc/$a/$b/$c"},
    "OpenSSL's default": {"etc/ssl/openssl.cnf": "default_keyfile = shop.key"},
    "loop": {"etc/a.cf": "@/etc/loop", "etc/loop": "->loop"},
}


@pytest.mark.parametrize("files", USED.values(), ids=USED)
def test_user_is_found(machine, files):
    machine.write(files)
    assert f"{next(iter(files))}:1" in machine.users(KEY)


@pytest.mark.parametrize("files", UNUSED.values(), ids=UNUSED)
def test_what_only_looks_like_a_user_is_none(machine, files):
    machine.write(files)
    assert machine.users(KEY) == []


def test_link_counts_by_itself_unless_the_key_was_imported_through_it(machine):
    machine.write({"etc/live.key": "->next.key", "etc/next.key": f"->@/{KEY}"})
    assert machine.users("etc/live.key") == []
    machine.write({"var/pg/server.key": "->@/etc/live.key", "srv/hard": f"==@/{KEY}"})
    os.link(machine.root / KEY, machine.root.parent / "beyond the search")
    symbolic, hard, unfound = machine.users("etc/live.key")
    assert (symbolic, hard) == ("the symbolic link var/pg/server.key", "the hard link srv/hard")
    assert unfound.startswith("another hard link")


@pytest.mark.parametrize("how", ["argument", "relative", "environment", "open"])
def test_running_process_is_a_user(machine, how):
    path = machine.root / KEY
    words = {"argument": [f"--key={path}"], "relative": ["site/shop.key"]}.get(how, [])
    with open(path if how == "open" else os.devnull) as held:
        more = {"stderr": held, "cwd": machine.root / "etc/ssl", "env": {"KEY": path} if how == "environment" else {}}
        command = ["/bin/sh", "-c", "echo; read x", *words]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **more) as process:
            process.stdout.readline()
            machine.pids.append(process.pid)
            assert [each.partition(" (")[0] for each in machine.users(KEY)] == ["the process sh"]


MOVED = '<server><keyStore location="out.p12"\n  id="defaultKeyStore"/></server>'
DEFAULT = f"the Liberty server in {SERVER}, whose defaultKeyStore it is"


@pytest.mark.parametrize(
    ("store", "files", "users"),
    [
        (STORE, {}, [DEFAULT]),
        ("var/wlp/shop/resources/security/key.p12", {}, [DEFAULT]),
        (STORE, {f"{SERVER}/server.xml": f"<!-- {MOVED} -->"}, [DEFAULT]),
        (STORE, {f"{SERVER}/configDropins/overrides/a.xml": MOVED}, []),
        (
            STORE,
            {f"{SERVER}/server.xml": MOVED + '\n<keyStore id="partner" location="key.p12"/>'},
            [f"{SERVER}/server.xml:3"],
        ),
        (
            "opt/wlp/usr/shared/resources/all.p12",
            {"opt/wlp/usr/shared/config/ssl.xml": '<keyStore location="${shared.resource.dir}/all.p12"/>'},
            ["opt/wlp/usr/shared/config/ssl.xml:1"],
        ),
        (
            "srv/key.p12",
            {f"{SERVER}/server.xml": '<keyStore location="key.p12"/>', STORE: "its own"},
            [],
        ),
    ],
)
def test_stores_of_a_stopped_liberty(machine, store, files, users):
    machine.write({f"{SERVER}/server.xml": "<server/>", store: "\0", **files})
    assert machine.users(store) == users


def lacking(path, *in_token):
    held = [each.public_bytes(serialization.Encoding.DER) for each in in_token]
    return key_files.not_in_token({"path": str(path), "import_password": "changeit"}, PUBLIC, held)


@pytest.mark.parametrize(
    ("text", "more"),
    [
        (key_pem(PRIVATE) * 2 + pem(CA.certificate) + DH, []),
        (key_pem(PRIVATE) + key_pem(new_key()), ["1 other private key"]),
        (key_pem(PRIVATE) + key_pem(new_key()).replace("PRIVATE", "TSS2 PRIVATE"), ["1 other private key"]),
        (key_pem(new_key()), ["its ec-p256 key"]),
        (key_pem(PRIVATE) + "password = secret\n", ["text that is not PEM"]),
    ],
    ids=["same", "second", "of a TPM", "another", "text"],
)
def test_pem_file_with_more_than_the_token_has(tmp_path, text, more):
    (tmp_path / "key").write_text(text)
    assert lacking(tmp_path / "key") == more


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("spec", ["ec-p256", "rsa-2048"])
def test_only_the_key_leaves_a_pem_file(spec, line_end):
    key = key_pem(new_key(spec))
    as_text = subprocess.check_output(["openssl", spec.partition("-")[0], "-text"], input=key, text=True)
    after = subprocess.check_output(["openssl", "pkey", "-text"], input=key, text=True)
    about = "# 2024\nBag Attributes\n    localKeyID: 01\nKey Attributes: <No Attributes>\n"
    for form in (key, as_text, after):
        assert file_contents.without_key((about + form).replace("\n", line_end)) is None
        for rest in (each.replace("\n", line_end) for each in (DH, pem(LEAF))):
            assert file_contents.without_key(form.replace("\n", line_end) + rest) == rest


def store_in(folder):
    locked = serialization.BestAvailableEncryption(b"changeit")
    (folder / "key.p12").write_bytes(
        pkcs12.serialize_key_and_certificates(b"www", PRIVATE, LEAF, [CA.certificate], locked)
    )
    return folder / "key.p12"


def test_pkcs12_file_needs_its_certificates_in_the_token(tmp_path):
    assert lacking(store_in(tmp_path), LEAF, CA.certificate) == []
    assert lacking(store_in(tmp_path), LEAF) == ["the certificate 'CN=Test root'"]


@needs.jdk
@pytest.mark.parametrize(
    ("command", "more"),
    [
        ("-importcert -noprompt", "the trusted certificate 'CN=Test root'"),
        ("-genseckey -keyalg AES -keysize 128", "1 secret key or other item"),
    ],
)
def test_pkcs12_file_with_entries_of_keytool(tmp_path, command, more):
    store = store_in(tmp_path)
    words = ["keytool", *command.split(), "-alias", "more", "-keystore", store, "-storepass", "changeit"]
    subprocess.run(words, input=pem(CA.certificate).encode(), capture_output=True, check=True)
    assert lacking(store, LEAF, CA.certificate) == [more]


def change_of(check=False, allowed=()):
    return Change(lease.Run("20300101T000000Z-000000"), check, allowed)


def remove(path, days=30):
    change = change_of()
    about = {"certificate": "www", "algorithm": "ec-p256", "fingerprint": PUBLIC.fingerprint, "backup": records.ROOT}
    kept_files.remove(change, about, str(path), file_contents.without_key(path.read_text()), days)
    return change


def restore(word="www", check=False):
    change = change_of(check)
    kept_files.recover(change)
    key_files.restore(change, [word])
    return change


def state_of(path):
    status = path.stat()
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return path.read_bytes(), status.st_mode, status.st_uid, status.st_gid, status.st_mtime_ns, attributes


@pytest.mark.parametrize("rest", ["", pem(LEAF)], ids=["key", "key and certificate"])
def test_file_comes_back_as_it_was(machine, rest):
    machine.write({KEY: key_pem(PRIVATE) + rest, "etc/live.key": "->ssl/site/shop.key"})
    path, link = machine.root / KEY, machine.root / "etc/live.key"
    # u::rw-, u:4711:r--, g::---, m::r--, o::---
    acl = [(1, 6, -1), (2, 4, 4711), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    os.setxattr(path, "system.posix_acl_access", struct.pack("<I" + "HHi" * 5, 2, *itertools.chain(*acl)))
    before = state_of(path)
    remove(link)
    assert (path.read_text() if path.exists() else "") == rest
    (kept,) = kept_files.describe()
    assert (os.stat(kept["copy"]).st_mode & 0o777, kept["due"], kept["fingerprint"]) == (
        0o600,
        False,
        PUBLIC.fingerprint,
    )
    link.unlink()
    assert (restore(check=True).actions, kept_files.describe()) == ([f"bring back {link}"], [kept])
    restore()
    assert (state_of(path), os.readlink(link), kept_files.describe()) == (before, "ssl/site/shop.key", [])
    assert restore(str(path)).actions == []


class Killed(BaseException):
    pass


@pytest.mark.parametrize("rest", ["", pem(LEAF)], ids=["key", "key and certificate"])
def test_key_is_in_one_place_or_the_other_after_a_kill_at_any_step(machine, monkeypatch, rest):
    path, text = machine.root / KEY, key_pem(PRIVATE) + rest
    path.write_text(text)

    def run_until(step):
        """From the kill on, nothing reaches the disk any more, so no `finally` tidies up."""
        steps = itertools.count(1)

        def counted(real):
            def call(*words):
                if next(steps) >= step:
                    raise Killed
                return real(*words)

            return call

        with monkeypatch.context() as patch, contextlib.suppress(Killed):
            for name in ("replace", "unlink", "fsync"):
                patch.setattr(os, name, counted(getattr(os, name)))
            remove(path)
            restore()
            return True
        return False

    for step in itertools.count(1):
        is_done = run_until(step)
        if not path.exists() or path.read_text() != text:
            assert kept_files.describe()
            restore()
        kept_files.recover(change_of())
        holding = [each for each in machine.root.parent.rglob("*") if each.is_file() and "PRIVATE" in each.read_text()]
        assert (path.read_text(), holding) == (text, [path])
        if is_done:
            break
        for record in kept_files.load_all():
            kept_files.erase(record)
    assert step > 20


def test_file_that_has_taken_its_place_is_kept_by_a_restore_and_left_by_a_rollback(machine):
    path = machine.root / KEY
    entries = remove(path).journal.recorded
    path.write_text("newer")
    assert (undoing.bring_back(change_of(), entries), path.read_text()) == (([], entries), "newer")
    (warning,) = restore().warnings
    (aside,) = path.parent.glob("*.replaced-*")
    assert (path.read_text(), aside.read_text(), str(aside) in warning) == (key_pem(PRIVATE), "newer", True)


@pytest.mark.parametrize("by", ["restore", "rollback", "hand"])
def test_file_that_was_brought_back_is_not_removed_again(machine, by):
    path = machine.root / KEY
    entries = remove(path).journal.recorded
    ways = {"rollback": lambda: undoing.bring_back(change_of(), entries), "restore": restore}
    ways.get(by, lambda: path.write_text(key_pem(PRIVATE)))()
    for change in (change_of(check=True), change_of()):
        kept_files.recover(change)
        wish = {"certificate": {"name": "www"}, "path": str(path)}
        key_files.remove(change, wish, {"keep_days": 30, "remove_again": []}, machine)
        assert "zlinux_remove_key_files_again=www" in change.pending[0]["waits_for"]
    assert ([each["path"] for each in kept_files.brought_back()], kept_files.kept()) == ([str(path)], [])


def test_restore_that_cannot_be_exact_is_refused(machine):
    path = machine.root / KEY
    remove(path)
    with pytest.raises(HostError, match=r"kept for 'ww'.*Copies are kept for: www \("):
        restore("ww")
    path.parent.rmdir()
    with pytest.raises(HostError, match="is no longer a folder"):
        restore()
    os.truncate(kept_files.describe()[0]["copy"], 9)
    with pytest.raises(HostError, match="is damaged"):
        restore()


@pytest.mark.parametrize(
    ("days", "expiring", "at_once", "goes"),
    [(30, ["www"], [], False), (0, ["www"], [], True), (0, ["other"], [], False), (30, [], ["www"], True)],
)
def test_copy_goes_for_good_after_its_time_or_on_request(machine, days, expiring, at_once, goes):
    remove(machine.root / KEY, days)
    key_files.erase_copies(change_of(check=True), expiring, at_once, machine)
    assert kept_files.kept()
    key_files.erase_copies(change_of(), expiring, at_once, machine)
    assert (os.listdir(records.path("removed")) == []) == goes


def test_copy_stays_for_a_user_that_has_turned_up_and_as_the_last_of_its_key(machine):
    remove(machine.root / KEY, 0)
    machine.write({"etc/a.cf": "@/srv/tls/shop.key", "srv/tls": "->../etc/ssl/site"})
    (record,) = kept_files.kept()
    records.save(records.path("removed", record["id"] + ".json"), {**record, "backup": "/no/such/backup"})

    def waits_for(*allowed):
        change = change_of(allowed=allowed)
        key_files.erase_copies(change, ["www"], [], machine)
        return " ".join(each["waits_for"] for each in change.pending)

    assert "etc/a.cf:1" in waits_for("destroy_keys")
    (machine.root / "etc/a.cf").unlink()
    assert ("no token or backup has that key" in waits_for(), bool(kept_files.kept())) == (True, True)
    assert (waits_for("destroy_keys"), kept_files.kept()) == ("", [])

"""When an imported key's file goes, how long its copy is kept, and how the module brings it back."""

import os
import shutil
import time
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509 import keys
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.certificates import installed, kept_files, sources
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import backup, folders, key_records
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import records, registry
from ansible_collections.zlinux.crypto.plugins.module_utils._system import commands
from lab.authority import Authority
from lab.retiring.host import NGINX, Host, pair
from lab.retiring.tokens import PIN, Store

KEY = "etc/ssl/www.key"
WWW = pair("www")
SITE = {"name": "web", "host": "127.0.0.1", "port": 443, "expect": "hardware"}
NOT_SERVED = "a site to serve this key from the token"
DAY = 86400


@pytest.fixture
def host(tmp_path, monkeypatch):
    made = Host(tmp_path / "host", monkeypatch)
    made.add_token("main")
    made.add_certificate("www", "main", imported_from=KEY)
    made.manage("web", "www", "main", 443)
    return made


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The seconds since 1970, which only a test moves on."""
    now, gmtime = [1_900_000_000], time.gmtime
    monkeypatch.setattr(time, "time", lambda: now[0])
    monkeypatch.setattr(time, "gmtime", lambda seconds=None: gmtime(now[0] if seconds is None else seconds))
    return now


def remove(host, wish=(), allow=(), **more):
    """It needs no consent beside `remove_key_file`, and no PIN."""
    usual = {"certificate": {"name": "www", "token": host.tokens["main"]}, "path": host.path(KEY), "endpoints": [SITE]}
    return host.retire(allow, key_files=[{**usual, **dict(wish)}], **more)


def waits_for(host, **more):
    before, change = host.files(), remove(host, **more)
    assert (host.files(), change.actions) == (before, [])
    (pending,) = change.pending
    assert (pending["subject"], host.path(KEY) in pending["change"]) == ("www", True)
    return pending["waits_for"].replace(f"{host.root}/", "")


def imported(host, content, path=KEY):
    (host.root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    sources.note("www", host.path(path), keys.private_from_pem(WWW.key).public)


def holders(host):
    return [name for name, content in host.files().items() if WWW.key.encode() in content]


def test_file_goes_once_the_token_is_backed_up_and_a_copy_is_kept(host):
    change = remove(host)
    (record,), path = kept_files.kept(), host.path(KEY)
    assert [host.path(each) for each in holders(host)] == [kept_files.copy_of(record)]
    assert Store(Path(record["backup"]), False).private_labels() == ["www"]
    assert backup.describe(record["backup"])["on_request"], "or else it would be pruned"
    about = record["certificate"], record["algorithm"], record["fingerprint"]
    assert about == ("www", "ec-p256", WWW.leaf.public_key.fingerprint)
    assert (change.actions, change.warnings) == (
        [f"remove the key from {path}, and keep a copy for 30 days"],
        [f"remove_key_file is set for {path}. For 30 days, zlinux.crypto.restore_key_file can bring it back."],
    )
    again = remove(host)
    assert (again.actions, again.pending, again.warnings, host.stores["main"].logins) == ([], [], [], 0)


def test_check_mode_predicts_and_writes_nothing(host):
    before, predicted = host.files(), remove(host, check=True)
    assert host.files() == before
    assert predicted.actions == remove(host).actions


def test_certificates_in_the_file_stay(host):
    imported(host, WWW.key + WWW.chain)
    remove(host)
    assert (host.files()[KEY].decode(), remove(host).actions) == (WWW.chain, [])


def test_file_stays_if_the_backup_lacks_an_object(host, monkeypatch):
    def losing(argv, **more):
        done = run(argv, **more)
        if argv[0] == "cp":
            os.unlink(folders.object_files(argv[-1])[0])
        return done

    run = commands.run
    monkeypatch.setattr(commands, "run", losing)
    with pytest.raises(HostError, match="Certificate 'www': The backup of the soft token 'main' is not complete"):
        remove(host)
    assert holders(host) == [KEY]


@pytest.mark.parametrize(("certificate", "place"), [("other", "main"), ("www", None), ("www", "second")])
def test_file_stays_until_a_managed_site_serves_this_key_from_this_token(host, certificate, place):
    os.unlink(registry.path("web.service"))
    host.add_token("second")
    host.manage("web", certificate, place, 443)
    assert waits_for(host) == NOT_SERVED


def test_file_stays_if_the_key_was_never_read_back_from_the_token(host):
    key_records.replace_all(host.token("main"), {})
    assert waits_for(host) == NOT_SERVED


def test_file_stays_if_the_served_certificate_is_for_another_key(host):
    host.write({installed.paths("www").certificate: pair("other").chain})
    host.manage("web", "other", "main", 443)
    assert waits_for(host) == NOT_SERVED


def test_file_stays_if_the_token_has_lost_the_private_key_that_a_server_still_holds(host):
    store = host.stores["main"]
    (private,) = folders.private_objects(str(store.folder))
    store.path_of(int(private)).unlink()
    assert waits_for(host, keep_days=0).startswith("the soft token 'main' to have this key")


def test_file_that_has_changed_since_its_import_stays(host):
    host.write({KEY: pair("renewed").key})
    assert waits_for(host) == "this file to be imported"


def test_file_with_a_key_that_the_token_lacks_stays(host):
    imported(host, WWW.key + pair("other").key + "password = secret\n")
    assert waits_for(host).endswith("the token does not have: 1 other private key, text that is not PEM")
    imported(host, pair("other").key)
    assert waits_for(host) == "you to move out of the file what the token does not have: its ec-p256 key"


def test_pkcs12_file_is_opened_with_its_password_which_no_result_repeats(host):
    key, (leaf, issuer) = (
        serialization.load_pem_private_key(WWW.key.encode(), None),
        x509.load_pem_x509_certificates(WWW.chain.encode()),
    )
    locked = serialization.BestAvailableEncryption(b"open sesame")
    imported(host, pkcs12.serialize_key_and_certificates(b"www", key, leaf, [issuer], locked))
    with pytest.raises(HostError, match="cannot be opened") as refused:
        remove(host, {"import_password": "close sesame"})
    change = remove(host, {"import_password": "open sesame"})
    assert KEY not in host.files()
    assert "sesame" not in repr([refused.value, change.actions, change.warnings, host.files()])


def test_pkcs12_file_goes_with_an_earlier_certificate_of_its_key_but_not_with_a_strangers(host):
    key, plain = serialization.load_pem_private_key(WWW.key.encode(), None), serialization.NoEncryption()
    earlier, strangers = Authority().issue(key.public_key(), "www"), Authority("Other CA").certificate
    imported(host, pkcs12.serialize_key_and_certificates(b"www", key, earlier, [strangers], plain))
    assert waits_for(host).endswith("the token does not have: the certificate 'CN=Other CA'")
    imported(host, pkcs12.serialize_key_and_certificates(b"www", key, earlier, [], plain))
    assert remove(host).actions


def test_removal_that_was_killed_is_finished_by_the_next_run(host, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(kept_files, "_finish_removal", lambda _record: None)
        remove(host)
    assert remove(host).actions == [f"recover from the interrupted removal of {host.path(KEY)}"]
    assert [each["state"] for each in kept_files.kept()] == [kept_files.REMOVED]


def test_other_users_keep_the_file(host):
    host.write({"etc/mail.cf": f"key = @/{KEY}", NGINX: f"stream {{ proxy_ssl_certificate_key @/{KEY}; }}"})
    host.start("ldap", 636, WWW.leaf)
    assert waits_for(host) == f"these to stop using it: {NGINX}:1, etc/mail.cf:1, ldap on port 636"


def test_managed_site_that_its_servers_reader_lists_too_is_no_other_user(host):
    site = "server {{ listen {} ssl; {} ssl_certificate /a.crt; ssl_certificate_key engine:pkcs11:a; }}".format
    os.unlink(registry.path("web.service"))
    host.servers["web.service"].is_running = False
    host.manage("nginx", "www", "main", 443)
    host.write({NGINX: f"http {{ {site(443, '')} {site(443, 'server_name blog;')} }}"})
    assert waits_for(host) == "these to stop using it: nginx on port 443"
    host.write({NGINX: f"http {{ {site(443, '')} }}"})
    assert remove(host).actions


@pytest.mark.parametrize(
    "found",
    [
        {"certificate": None},
        {"certificate": pair("other").leaf.describe()},
        {"failed_handshakes": 1},
        {"refuted": ["token"]},
        {"refuted": ["hardware"]},
    ],
)
def test_file_stays_until_every_site_passes_verification(host, found):
    host.manage("api", "www", "main", 8443)
    host.probed[8443] = found
    wish = {"endpoints": [SITE, {**SITE, "name": "api", "port": 8443}]}
    assert waits_for(host, wish=wish) == "api to pass verification"


def test_verdict_that_the_site_does_not_expect_is_no_obstacle(host):
    host.probed[443] = {"refuted": ["hardware"]}
    assert remove(host, {"endpoints": [{**SITE, "expect": "token"}]}).actions


@pytest.mark.parametrize("by_path", [False, True])
def test_file_that_was_brought_back_goes_again_only_on_request(host, by_path):
    word = host.path(KEY) if by_path else "www"
    remove(host)
    assert host.retire(restore=[word]).actions == [f"bring back {host.path(KEY)}"]
    assert (holders(host), host.retire(restore=[word]).actions) == ([KEY], [])
    imported(host, WWW.key + WWW.chain)
    assert "zlinux_remove_key_files_again=www" in waits_for(host, remove_again=["other"])
    remove(host, remove_again=[word])
    assert (KEY in holders(host), [each["state"] for each in kept_files.load_all()]) == (False, ["removed"])


def test_copy_of_an_earlier_key_outlasts_the_removal_of_the_next_from_that_path(host):
    remove(host)
    imported(host, "\n" + WWW.key)
    assert remove(host).actions
    assert len(kept_files.kept()) == 2


def test_name_brings_back_its_newest_file_and_a_path_any(host, clock):
    remove(host)
    clock[0] += 1
    imported(host, WWW.key, "etc/ssl/new.key")
    remove(host, {"path": host.path("etc/ssl/new.key")})
    host.retire(restore=["www"])
    assert os.listdir(host.path("etc/ssl")) == ["new.key"]
    host.retire(restore=[host.path(KEY), "www"])
    assert sorted(holders(host)) == ["etc/ssl/new.key", KEY]


def test_file_comes_back_whatever_state_the_token_is_in_and_nothing_goes_in_that_run(host):
    remove(host)
    host.stores["main"].data.write_text("")
    old = host.add_certificate("old")
    change = host.retire(restore=["www", host.path(KEY)], certificates=[old], tokens=[host.tokens["main"]])
    assert (change.actions, holders(host)) == ([f"bring back {host.path(KEY)}"], [KEY])


def test_restore_of_what_is_gone_for_good_is_refused(host):
    remove(host, erase=["www"])
    with pytest.raises(HostError, match=r"No copy of a key file is kept for 'www'.* No other copy is kept either\.$"):
        host.retire(restore=["www"])


@pytest.mark.parametrize("days", [{}, {"keep_days": 2}])
def test_copy_is_kept_for_its_days_and_not_a_second_longer(host, clock, days):
    remove(host, **days)
    (record,) = kept_files.kept()
    clock[0] += days.get("keep_days", 30) * DAY - 1
    assert remove(host).actions == []
    clock[0] += 1
    assert host.retire().actions == [], "the certificate is no longer declared"
    change = remove(host)
    assert (change.actions, holders(host)) == ([f"erase the kept copy of {host.path(KEY)} for good"], [])
    (entry,) = change.journal.recorded
    noted = entry["type"], entry["key"], entry["backup"]
    assert noted == ("key_removed", f"the copy of {host.path(KEY)}", record["backup"])


def test_no_days_keep_no_copy_and_the_warning_says_so(host):
    change = remove(host, keep_days=0)
    assert (change.actions[0], holders(host)) == (f"remove the key from {host.path(KEY)}", [])
    assert change.warnings == [f"remove_key_file is set for {host.path(KEY)}. No copy is kept."]


def test_copy_of_a_retired_certificate_goes_after_its_time(host, clock):
    remove(host)
    os.unlink(registry.path("web.service"))
    host.servers["web.service"].is_running = False
    www = {"name": "www", "token": {**host.tokens["main"], "user_pin": PIN}}
    host.retire(certificates=[www])
    assert kept_files.kept()
    clock[0] += 30 * DAY
    assert (bool(host.retire((), certificates=[www]).actions), kept_files.kept()) == (True, [])


@pytest.mark.parametrize("by_path", [False, True])
def test_only_the_named_copy_is_erased_at_once(host, clock, by_path):
    remove(host)
    clock[0] += 1
    host.add_certificate("api", "main", imported_from="etc/ssl/api.key")
    host.manage("api", "api", "main")
    api = {"certificate": {"name": "api", "token": host.tokens["main"]}, "path": host.path("etc/ssl/api.key")}
    host.retire(key_files=[api])
    change = host.retire((), erase=[host.path(KEY) if by_path else "www", "wwww"])
    assert [each["certificate"] for each in kept_files.kept()] == ["api"]
    assert change.warnings == ["zlinux_erase_key_files names 'wwww', of which this host keeps no copy."]


def test_copy_stays_for_users_that_have_turned_up_beside_its_path(host):
    host.write({"srv/app/old.key": WWW.key})
    sources.note("www", host.path("srv/app/old.key"), keys.private_from_pem(WWW.key).public)
    remove(host, {"path": host.path("srv/app/old.key")})
    host.write({"srv/app/a.ini": "key = old.key", "srv/app/b.ini": "key = old.key"})
    (pending,) = host.retire(erase=["www"]).pending
    assert (pending["subject"], pending["change"]) == (
        "www",
        f"erase the kept copy of {host.root}/srv/app/old.key for good",
    )
    assert pending["waits_for"].endswith(f": {host.root}/srv/app/a.ini:1, {host.root}/srv/app/b.ini:1")
    assert kept_files.kept()


@pytest.mark.parametrize(
    ("lost", "is_last"), [(["backup"], False), (["key"], False), (["backup", "key"], True), (["backup", "token"], True)]
)
def test_last_copy_of_a_key_goes_only_with_consent(host, lost, is_last):
    remove(host)
    (private,) = folders.private_objects(host.token("main").folder)
    host.add_key("main", "other", pair("other"))
    ways = {
        "backup": lambda: shutil.rmtree(records.path("backups")),
        "key": host.stores["main"].path_of(int(private)).unlink,
        "token": lambda: setattr(host.servers["pkcsslotd.service"], "is_running", False),
    }
    for each in lost:
        ways[each]()
    pending = [(each["subject"], each["waits_for"]) for each in host.retire((), erase=["www"]).pending]
    reason = "destroy_keys in zlinux_allow, because no token or backup has that key any more"
    assert (pending, bool(kept_files.kept())) == ([("www", reason)] if is_last else [], is_last)
    host.retire(erase=["www"])
    assert holders(host) == []

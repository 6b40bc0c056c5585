"""When a certificate with `state: absent` loses its key and files, and what is left of them."""

import os
import stat
from pathlib import Path

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.certificates import installed, sources
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import backup
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import records
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import renewal_notes
from ansible_collections.zlinux.crypto.plugins.module_utils._system import disk
from lab.retiring.host import NGINX, Host, pair
from lab.retiring.tokens import PIN, Store

FILES = "etc/zlinux-crypto/certificates"
ANYWHERE = pytest.mark.parametrize("place", ["main", None], ids=["token", "file"])


@pytest.fixture
def host(tmp_path, monkeypatch):
    made = Host(tmp_path / "host", monkeypatch)
    made.add_token("main")
    return made


def nginx_site(key, port=8443):
    return f'http {{ server {{ listen {port} ssl;\nssl_certificate /a.crt;\nssl_certificate_key "{key}"; }} }}'


def removal_in(change):
    (entry,) = [each for each in change.journal.recorded if each["type"] == "key_removed"]
    return entry


def refusal(host, declared):
    """Why it is refused. Nothing may have changed, and no login been made."""
    before = host.files()
    with pytest.raises(HostError) as refused:
        host.retire(certificates=[declared])
    assert (host.files(), host.last.actions, host.stores["main"].logins) == (before, [], 0)
    return str(refused.value).replace(f"{host.root}/", "")


@pytest.mark.parametrize("kind", ["soft", "softhsm"])
def test_key_and_its_spares_leave_the_token_for_a_backup_and_no_other_key_does(host, kind):
    host.add_token("second", kind)
    old = host.add_certificate("old", "second")
    host.add_key("second", "old~next", pair("next"))
    host.add_certificate("older", "second")
    host.add_key("main", "old", pair("namesake"))
    change = host.retire(certificates=[old])
    assert (host.stores["second"].private_labels(), host.stores["main"].private_labels()) == (["older"], ["old"])
    assert os.listdir(installed.FOLDER) == ["older.crt"]
    entry = removal_in(change)
    assert Store(Path(entry["backup"], "folder"), kind == "softhsm").private_labels() == ["old", "older", "old~next"]
    assert backup.describe(entry["backup"] + "/folder")["on_request"], "or else it would be pruned"
    assert entry["key"] == "pkcs11:token=second;object=old;type=private"
    assert change.actions == [
        f"back up and destroy the key of the certificate 'old', whose backup is {entry['backup']}",
        f"remove {installed.FOLDER}/old.crt",
    ]
    assert PIN not in repr([change.actions, change.warnings, change.diffs, change.journal.recorded])
    logins, again = host.stores["second"].logins, host.retire(certificates=[old])
    assert (again.actions, again.pending, host.stores["second"].logins) == ([], [], logins)


def test_key_file_and_its_spares_go_to_a_backup_that_only_root_can_read(host):
    old = host.add_certificate("old")
    host.write({f"{FILES}/old.key~next": pair("next").key, f"{FILES}/old.csr": "request"})
    host.add_certificate("older")
    home = Path(removal_in(host.retire(certificates=[old]))["backup"])
    assert sorted(os.listdir(installed.FOLDER)) == ["older.crt", "older.key"]
    held = {each.name: each.read_text() for each in home.iterdir()}
    assert held == {"old.crt": pair("old").chain, "old.key": pair("old").key, "old.key~next": pair("next").key}
    assert {stat.S_IMODE(each.stat().st_mode) for each in home.iterdir()} == {0o600}
    assert (home.parent, stat.S_IMODE(os.stat(records.ROOT).st_mode)) == (Path(records.path("retired")), 0o700)


def test_backup_of_a_key_file_is_private_as_a_hosts_first_record(tmp_path, monkeypatch):
    host = Host(tmp_path / "host", monkeypatch)
    old = host.add_certificate("old")
    assert not os.path.exists(records.ROOT)
    host.retire(certificates=[old])
    assert stat.S_IMODE(os.stat(records.ROOT).st_mode) == 0o700


def test_backup_of_a_key_file_outlasts_the_next_key_of_that_name(host):
    first = removal_in(host.retire(certificates=[host.add_certificate("old")]))["backup"]
    host.write({f"{FILES}/old.key": pair("next").key})
    second = removal_in(host.retire(certificates=[{"name": "old"}]))["backup"]
    assert [Path(each, "old.key").read_text() for each in (first, second)] == [pair("old").key, pair("next").key]


@ANYWHERE
def test_nothing_goes_without_consent(host, place):
    old, before = host.add_certificate("old", place), host.files()
    change = host.retire(allow=("restart_services",), certificates=[old])
    assert (host.files(), change.actions, host.stores["main"].logins) == (before, [], 0)
    what = "destroy the key of the certificate 'old'"
    assert change.pending == [{"subject": "old", "change": what, "waits_for": "destroy_keys in zlinux_allow"}]


@pytest.mark.parametrize("name", ["old.crt", "old.csr"])
def test_certificate_or_request_without_a_key_needs_consent_too(host, name):
    host.write({f"{FILES}/{name}": pair("old").chain})
    (pending,) = host.retire(allow=(), certificates=[{"name": "old"}]).pending
    assert (pending["change"], os.listdir(installed.FOLDER)) == ("remove the certificate 'old'", [name])
    assert host.retire(certificates=[{"name": "old"}]).actions == [f"remove {installed.FOLDER}/{name}"]
    assert os.listdir(installed.FOLDER) == []


@ANYWHERE
def test_check_mode_predicts_and_neither_writes_nor_logs_in(host, place):
    old, before = host.add_certificate("old", place), host.files()
    predicted = host.retire(check=True, certificates=[old]).actions
    assert (host.files(), host.stores["main"].logins) == (before, 0)
    assert predicted == [each.partition(", whose")[0] for each in host.retire(certificates=[old]).actions]


def test_check_mode_waits_for_users_that_the_roles_before_it_may_take_away(host):
    old = host.add_certificate("old", "main")
    host.manage("web", "old", "main", 443)
    change = host.retire(check=True, certificates=[old])
    assert (change.actions, change.pending[0]["waits_for"]) == ([], "web.service, web on port 443 to stop using it")


@ANYWHERE
@pytest.mark.parametrize("port", [443, None])
def test_stopped_managed_service_keeps_its_key(host, place, port):
    old = host.add_certificate("old", place)
    host.manage("web", "old", place, port).is_running = False
    host.manage("other", "other", place)
    assert refusal(host, old) == (
        "Certificate 'old': Cannot destroy the key of the certificate 'old', "
        "because these still serve from it: web.service."
    )


@ANYWHERE
def test_stopped_managed_service_keeps_its_key_when_the_certificates_file_is_lost(host, place):
    old = host.add_certificate("old", place)
    host.manage("web", "old", place, 443).is_running = False
    host.manage("other", "old.key2")
    os.unlink(installed.paths("old").certificate)
    assert refusal(host, old).endswith(": web.service.")


@ANYWHERE
@pytest.mark.parametrize("served", ["old", "next"])
def test_listener_keeps_the_key_or_the_spare_that_it_serves(host, place, served):
    old = host.add_certificate("old", place)
    if place:
        host.add_key(place, "old~next", pair("next"))
    else:
        host.write({f"{FILES}/old.key~next": pair("next").key})
    host.start("ldap", 636, pair("other").leaf)
    host.start("mail", 993, pair(served).leaf)
    host.start("imap", 994, pair(served).leaf)
    assert refusal(host, old).endswith(": mail on port 993, imap on port 994.")


def test_listener_keeps_a_certificate_whose_key_is_elsewhere(host):
    host.write({f"{FILES}/old.crt": pair("old").chain})
    host.start("mail", 993, pair("old").leaf)
    assert refusal(host, {"name": "old"}).endswith(": mail on port 993.")


def test_managed_listener_keeps_a_key_that_it_serves_under_another_certificate(host):
    old = host.add_certificate("old", "main")
    host.manage("web", "other", "main", 443).certificate = pair("old").leaf
    assert refusal(host, old).endswith(": web on port 443.")


@pytest.mark.parametrize(
    ("place", "written"),
    [
        (None, f"@/{FILES}/old.key"),
        (None, f"@/{FILES}/old.crt"),
        ("main", f"@/{FILES}/old.crt"),
        ("main", "pkcs11:token=main;object=old;type=private"),
        ("main", "pkcs11:object=old"),
        ("main", "pkcs11:token=main;id=%6F%6C%64"),
    ],
)
def test_configuration_of_a_stopped_program_keeps_the_key(host, place, written):
    old = host.add_certificate("old", place)
    host.write({"etc/mail.cf": f"key = {written}"})
    assert refusal(host, old).endswith(": etc/mail.cf:1.")


def test_hard_link_keeps_the_key_file(host):
    old = host.add_certificate("old")
    host.write({"srv/tls": f"==@/{FILES}/old.key"})
    assert refusal(host, old).endswith(": the hard link srv/tls.")


@pytest.mark.parametrize(
    ("place", "key"),
    [
        (None, f"@/{FILES}/old.key"),
        (None, "@/opt/nginx/tls/old.key"),
        ("main", "engine:pkcs11:pkcs11:token=main;object=old;type=private"),
        ("main", "engine:pkcs11:pkcs11:token=main;object=old;id=%01"),
        ("main", "store:pkcs11:token=main;type=private;id=%6F%6C%64"),
    ],
)
def test_web_server_keeps_the_key_wherever_its_configuration_is(host, place, key):
    old = host.add_certificate("old", place)
    host.write({NGINX: nginx_site(key), "opt/nginx/tls": f"->@/{FILES}"})
    assert refusal(host, old).endswith(f": {NGINX}:3.")


@pytest.mark.parametrize("key", ["@/srv/copy.key", "store:pkcs11:token=main;object=older;type=private"])
def test_users_of_other_keys_keep_nothing(host, key):
    old = host.add_certificate("old", "main")
    host.write({NGINX: nginx_site(key), "srv/copy.key": pair("old").key, "etc/mail.cf": f"key = {key}"})
    host.start("nginx", 8443, pair("old" if "copy" in key else "older").leaf)
    host.start("ldap", 636)
    host.manage("web", "older", "main", 443)
    assert host.retire(certificates=[old]).actions
    assert host.stores["main"].private_labels() == []


def test_listener_with_a_key_file_beside_a_key_in_the_token_keeps_that_key(host):
    old = host.add_certificate("old", "main")
    second = "ssl_certificate /b.crt; ssl_certificate_key engine:pkcs11:slot_0-label_old; ssl_certificate /a"
    host.write({NGINX: nginx_site("@/srv/a.key").replace("ssl_certificate /a", second), "srv/a.key": pair("a").key})
    host.start("nginx", 8443, pair("old").leaf)
    assert refusal(host, old).endswith(": nginx on port 8443.")


def test_listener_after_one_with_a_file_of_its_own_still_counts(host):
    old = host.add_certificate("old", "main")
    host.write({NGINX: nginx_site("@/srv/copy.key"), "srv/copy.key": pair("old").key})
    host.start("nginx", 8443, pair("old").leaf)
    host.start("mail", 9993, pair("old").leaf)
    assert refusal(host, old).endswith(": mail on port 9993.")


def test_configuration_that_cannot_be_read_keeps_the_key(host):
    old = host.add_certificate("old", "main")
    host.write({NGINX: "http { server {"})
    assert ": whatever could not be examined (The configuration for the role nginx was not" in refusal(host, old)


@ANYWHERE
def test_search_that_does_not_finish_keeps_the_key(host, place):
    old, host.search_hangs = host.add_certificate("old", place), True
    if place:
        os.unlink(installed.paths("old").certificate)
    assert ": whatever could not be examined (the search for links in " in refusal(host, old)


def test_certificate_that_has_lost_its_token_from_its_declaration_is_refused(host):
    host.add_certificate("old", "main")
    assert refusal(host, {"name": "old"}).startswith("Certificate 'old': Its key is in the soft token 'main'. Keep")


def test_key_file_goes_without_its_twin_in_a_token(host):
    host.add_key("main", "twin", pair("old"))
    host.retire(certificates=[host.add_certificate("old")])
    assert (os.listdir(installed.FOLDER), host.stores["main"].private_labels()) == ([], ["twin"])


def test_label_chooses_the_key_and_not_the_name(host):
    old = host.add_certificate("old", "main")
    host.add_key("main", "theirs", pair("theirs"))
    host.retire(certificates=[{**old, "name": "other", "label": "theirs"}])
    assert (host.stores["main"].private_labels(), os.listdir(installed.FOLDER)) == (["old"], ["old.crt"])


def test_certificate_of_a_token_that_is_gone_loses_only_its_file(host):
    host.write({f"{FILES}/old.crt": pair("old").chain})
    old = {"name": "old", "token": {"name": "gone", "type": "softhsm", "user_pin": PIN}}
    assert host.retire(certificates=[old]).actions == [f"remove {installed.FOLDER}/old.crt"]


@pytest.mark.parametrize(("is_used", "logins"), [(True, 0), (False, 1)])
def test_wrong_pin_is_tried_once_at_most_and_costs_no_file(host, is_used, logins):
    host.add_token("second", is_used=is_used)
    old = host.add_certificate("old", "second")
    for _run in range(3):
        with pytest.raises(HostError, match="PIN") as refused:
            host.retire(certificates=[{**old, "token": {**old["token"], "user_pin": "13572468"}}])
        assert "13572468" not in str(refused.value)
    store = host.stores["second"]
    assert (store.logins, store.private_labels(), os.listdir(installed.FOLDER)) == (logins, ["old"], ["old.crt"])


@ANYWHERE
def test_key_stays_if_its_backup_cannot_be_written(host, place):
    old = host.add_certificate("old", place)
    host.write({records.path("backups" if place else "retired"): "no folder"})
    with pytest.raises(OSError, match="Not a directory"):
        host.retire(certificates=[old])
    assert installed.describe(old)["state"] == "installed"


def test_key_in_use_goes_last_so_that_an_interrupted_run_leaves_a_certificate_that_works(host, monkeypatch):
    old, remove = host.add_certificate("old"), disk.remove
    host.write({f"{FILES}/old.key~next": pair("next").key})
    monkeypatch.setattr(disk, "remove", lambda path: os.rmdir(path) if path == stuck else remove(path))
    stuck = host.path(f"{FILES}/old.key~next")
    with pytest.raises(NotADirectoryError):
        host.retire(certificates=[old])
    assert installed.describe(old)["state"] == "installed"


def test_interrupted_change_of_key_is_finished_first_and_both_keys_are_backed_up(host):
    old = host.add_certificate("old")
    host.write({f"{FILES}/old.key~next": pair("next").key})
    intent = {"name": "old", "spare": "~next", "aside": "~aside", "pem": pair("next").chain}
    records.save(records.path("certificate-changes", "old.json"), intent)
    home = Path(removal_in(host.retire(certificates=[old]))["backup"])
    assert [(home / each).read_text() for each in ("old.key", "old.key~aside")] == [pair("next").key, pair("old").key]
    assert (os.listdir(installed.FOLDER), records.load_all("certificate-changes")) == ([], [])


def test_notes_of_its_renewal_and_import_go_and_the_imported_file_stays(host):
    old = host.add_certificate("old", "main", imported_from="srv/old.key")
    host.add_certificate("www", "main", imported_from="srv/www.key")
    renewal_notes.save({"name": "old"})
    host.retire(certificates=[old])
    assert (renewal_notes.load("old"), [each["certificate"] for each in sources.remaining()]) == (None, ["www"])
    assert host.files()["srv/old.key"].decode() == pair("old").key

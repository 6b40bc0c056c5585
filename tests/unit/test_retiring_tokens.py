"""When a token with `state: absent` is erased, and what happens to its certificates and to the services around it."""

import os
from pathlib import Path

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.configuration import Configuration
from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.certificates import installed, sources
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import backup, folders
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import records
from ansible_collections.zlinux.crypto.plugins.module_utils._system import listeners
from lab.retiring.host import NGINX, OPENCRYPTOKI, Host, pair
from lab.retiring.tokens import BLANK, Store

EITHER_KIND = pytest.mark.parametrize("kind", ["soft", "softhsm"])


@pytest.fixture
def kind():
    return "soft"


@pytest.fixture
def host(tmp_path, monkeypatch, kind):
    made = Host(tmp_path / "host", monkeypatch)
    for label, certificate in (("old", "shop"), ("main", "www")):
        made.add_token(label, kind)
        made.add_certificate(certificate, label)
    return made


def erase(host, **more):
    """As the controller asks for it, which leaves the token out of the certificate."""
    asked = {"tokens": [host.tokens["old"]], "kept_tokens": [host.tokens["main"]], "certificates": [{"name": "shop"}]}
    return host.retire(**{**asked, **more})


def refusal(host, **more):
    before = host.files()
    with pytest.raises(HostError) as refused:
        erase(host, **more)
    assert (host.files(), host.last.actions, host.systemctl) == (before, [], [])
    return str(refused.value).replace(f"{host.root}/", "")


def waiting(host, **more):
    before, change = host.files(), erase(host, **more)
    assert (host.files(), change.actions, host.systemctl) == (before, [], [])
    return {each["subject"]: each["waits_for"] for each in change.pending}


@EITHER_KIND
def test_token_goes_to_a_backup_without_a_login_and_its_neighbour_stays(host, kind):
    old, main = host.token("old"), host.token("main")
    change = erase(host)
    (entry,) = change.journal.recorded
    assert (entry["type"], entry["key"]) == ("key_removed", "pkcs11:token=old")
    assert Store(Path(entry["backup"], "folder"), kind == "softhsm").private_labels() == ["shop"]
    assert backup.describe(entry["backup"] + "/folder")["on_request"], "or else it would be pruned"
    assert [each.private_labels() for each in host.stores.values()] == [[], ["www"]]
    assert (host.token("old").condition, host.stores["old"].logins) == ("new", 0)
    assert (os.path.isdir(old.folder), os.path.exists(folders.shared_memory(old.folder))) == (
        kind == "soft",
        kind == "softhsm",
    )
    assert (os.listdir(records.path("tokens")), os.listdir(installed.FOLDER)) == ([main.id], ["www.crt"])
    assert change.actions == [
        f"back up and erase the {kind} token 'old', with every key in it",
        f"remove {installed.FOLDER}/shop.crt",
    ]


@EITHER_KIND
@pytest.mark.parametrize("named_by", [{}, {"label": "old"}, {"label": "old", "type": None, "slot": None}])
def test_second_run_finds_nothing_to_do(host, named_by):
    tokens = [{**host.tokens["old"], **named_by}]
    assert erase(host, tokens=tokens).actions
    again = erase(host, tokens=tokens)
    assert (again.actions, again.pending) == ([], [])


@EITHER_KIND
def test_token_and_its_certificates_wait_for_consent(host, kind):
    assert waiting(host, allow=("restart_services",)) == dict.fromkeys(
        [f"{kind} token 'old'", "shop"], "destroy_keys in zlinux_allow"
    )
    assert host.last.pending[0]["change"] == f"back up and erase the {kind} token 'old', with every key in it"


def test_check_mode_predicts_and_neither_writes_nor_stops_anything(host):
    host.manage("web", "www", "main")
    before, predicted = host.files(), erase(host, check=True).actions
    assert (host.files(), host.systemctl) == (before, [])
    assert predicted == erase(host).actions


def test_check_mode_waits_for_users_that_the_roles_before_it_may_take_away(host):
    host.manage("web", "shop", "old").is_running = False
    host.write({"etc/mail.cf": "cert = @/etc/zlinux-crypto/certificates/shop.crt"})
    assert waiting(host, check=True) == {
        "soft token 'old'": "web.service to stop using it",
        "shop": "the soft token 'old' to be erased",
    }


def test_services_on_the_other_tokens_of_opencryptoki_are_restarted_only_with_consent(host):
    host.manage("web", "www", "main")
    host.manage("idle", "www", "main").is_running = False
    host.manage("plain", "other")
    assert waiting(host, allow=("destroy_keys",)) == {
        "soft token 'old'": "restart_services in zlinux_allow",
        "shop": "the soft token 'old' to be erased",
    }
    assert erase(host).actions[0].endswith("with every key in it, and restart web.service")
    assert host.systemctl == ["stop web.service", "start web.service"]


@pytest.mark.parametrize("kind", ["softhsm"])
def test_services_on_the_other_tokens_of_softhsm_are_not_disturbed(host):
    host.manage("web", "www", "main")
    assert (bool(erase(host, allow=("destroy_keys",)).actions), host.systemctl) == (True, [])


def test_service_that_could_not_start_again_is_not_stopped(host):
    host.manage("web", "www", "main")
    host.configurations["web.service"] = Configuration(fault="line 7")
    assert "web.service was neither reloaded nor stopped" in refusal(host)


def test_open_requests_get_time_to_finish_before_a_service_is_stopped(host, monkeypatch):
    host.manage("web", "www", "main").port = 443
    monkeypatch.setattr(listeners, "connections", lambda ports: host.systemctl.append(f"wait for {ports}") or set())
    erase(host, exclude_ports=[443])
    assert host.systemctl == ["wait for {443}", "stop web.service", "start web.service"]


def test_service_that_could_not_log_in_again_is_not_stopped(host):
    host.manage("web", "www", "main")
    host.write({"etc/zlinux-crypto/web.pin": "13572468"})
    assert "web.service was not stopped, because it could not log in" in refusal(host)
    assert host.stores["main"].logins == 0


@EITHER_KIND
def test_stopped_managed_service_keeps_its_token(host, kind):
    host.manage("web", "other", "old").is_running = False
    assert refusal(host) == (
        f"Cannot back up and erase the {kind} token 'old', with every key in it, "
        "because these still serve from it: web.service."
    )


def test_listener_keeps_the_token_of_a_key_that_no_certificate_declares(host):
    host.add_key("old", "theirs", pair("theirs"))
    host.start("mail", 993, pair("theirs").leaf)
    host.start("ldap", 636, pair("www").leaf)
    assert refusal(host).endswith(": mail on port 993.")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("etc/mail.cf", "key = pkcs11:object=any;token=old"),
        ("etc/mail.cf", "cert = @/etc/zlinux-crypto/certificates/shop.crt"),
        (NGINX, 'stream { proxy_ssl_certificate_key "store:pkcs11:token=old;object=any"; }'),
    ],
)
def test_configuration_of_a_stopped_program_keeps_the_token(host, path, text):
    host.write({path: text})
    assert refusal(host).endswith(f"because these still serve from it: {path}:1.")
    host.write({path: text.replace("=old", "=older").replace("shop", "www")})
    assert erase(host).actions


def test_unmanaged_process_with_the_library_keeps_the_token(host):
    host.start("db2", library=host.path(OPENCRYPTOKI))
    assert "the collection does not manage them: db2 (" in refusal(host)


@pytest.mark.parametrize("twin", [{"name": "twin", "type": "soft", "slot": 0}, {"name": "twin", "label": "old"}])
def test_token_that_is_also_declared_to_stay_is_refused(host, twin):
    assert "is also declared as twin" in refusal(host, kept_tokens=[host.tokens["main"], twin])


def test_token_that_the_collection_never_used_goes_only_by_its_label(host):
    theirs = {**host.add_token("theirs", is_used=False), "name": "mine"}
    host.add_key("theirs", "key", pair("theirs"))
    assert "never used the soft token 'theirs'" in refusal(host, tokens=[theirs], certificates=[])
    assert "holds the soft token 'theirs'" in refusal(host, tokens=[{**theirs, "label": "mine"}], certificates=[])
    assert erase(host, kept_tokens=[theirs]).actions, "as one that stays, it is no obstacle"
    assert host.stores["theirs"].private_labels() == ["key"]
    erase(host, tokens=[{**theirs, "label": "theirs"}])
    assert host.stores["theirs"].private_labels() == []


def test_token_that_the_collection_used_goes_under_any_name(host):
    erase(host, tokens=[{**host.tokens["old"], "name": "renamed"}])
    assert host.stores["old"].private_labels() == []


def test_token_without_records_goes_too(host):
    assert erase(host, tokens=[host.add_token("theirs", is_used=False)], certificates=[]).actions
    assert host.token("theirs").condition == "new"


@pytest.mark.parametrize("declared", [{"type": "ica"}, {"type": "softhsm"}, {"type": "soft", "slot": 2}])
def test_token_that_is_not_there_is_nothing_to_do(host, declared):
    host.add_token("blank", is_used=False)
    host.stores["blank"].initialise(**BLANK)
    assert waiting(host, tokens=[{"name": "gone", **declared}], certificates=[]) == {}


@pytest.mark.parametrize("named_by", [{}, {"label": "old", "type": None, "slot": None}, {"slot": None}])
def test_token_behind_a_stopped_pkcsslotd_is_not_taken_for_erased(host, named_by):
    host.servers["pkcsslotd.service"].is_running = False
    assert waiting(host, tokens=[{**host.tokens["old"], **named_by}]) == {
        "token 'old'": "its library to start (pkcsslotd is not running. Run the role zlinux.crypto.opencryptoki)",
        "shop": "the token 'old' to be erased",
    }


@EITHER_KIND
def test_token_that_no_library_shows_is_not_taken_for_erased_by_its_label(host, kind):
    del host.libraries[host.token("old").library].slots[0]
    found = waiting(host, tokens=[{"name": "old", "label": "old"}])
    assert str(host.stores["old"].folder) in found.pop("token 'old'")
    assert found == {"shop": "the token 'old' to be erased"}


@pytest.mark.parametrize("kind", ["softhsm"])
def test_token_whose_library_was_uninstalled_is_not_taken_for_erased(host, kind):
    os.unlink(host.token("old").library)
    assert list(waiting(host)) == ["token 'old'", "shop"]


def test_stopped_pkcsslotd_is_no_obstacle_once_the_token_is_erased(host):
    erase(host)
    host.token("old")  # which gives it blank data
    host.servers["pkcsslotd.service"].is_running = False
    assert waiting(host) == waiting(host, tokens=[{"name": "other", "type": "ica"}]) == {}


def test_certificate_whose_key_is_in_a_token_that_stays_does_not_follow_another(host):
    assert "Its key is in the soft token 'main'" in refusal(host, certificates=[{"name": "shop"}, {"name": "www"}])


def test_certificate_with_a_key_of_its_own_does_not_wait_for_a_token(host):
    host.manage("web", "www", "main")
    own = [host.add_certificate("file"), host.add_certificate("held", "main")]
    erase(host, allow=("destroy_keys",), certificates=[{"name": "shop"}, *own])
    assert sorted(os.listdir(installed.FOLDER)) == ["shop.crt", "www.crt"]


def test_imports_into_the_token_are_forgotten_and_a_damaged_certificate_is_no_obstacle(host):
    for name, place in (("a", "old"), ("b", "main"), ("damaged", "main"), ("lost", "main")):
        host.add_certificate(name, place, imported_from=f"srv/{name}.key")
    host.write({installed.paths("damaged").certificate: "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----"})
    os.unlink(installed.paths("lost").certificate)
    erase(host)
    assert [each["certificate"] for each in sources.remaining()] == ["b", "damaged", "lost"]


def test_nothing_is_stopped_or_erased_if_the_backup_cannot_be_written(host):
    host.manage("web", "www", "main")
    host.write({records.path("backups"): "no folder"})
    with pytest.raises(NotADirectoryError):
        erase(host)
    assert (host.stores["old"].private_labels(), host.systemctl) == (["shop"], [])


def test_erasure_that_is_cut_short_leaves_no_key_in_a_token_that_looks_new(host, monkeypatch):
    host.manage("web", "www", "main")
    unlink, last = os.unlink, list(host.stores["old"].objects())

    def failing(path, **more):
        if "/t0/TOK_OBJ/" in str(path):
            last.pop()
        if not last:
            last.append(None)
            raise OSError("cut short")
        unlink(path, **more)

    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", failing)
        with pytest.raises(OSError, match="cut short"):
            erase(host)
    assert (host.token("old").condition, host.systemctl) == ("ready", ["stop web.service", "start web.service"])
    erase(host)
    assert (host.stores["old"].objects(), host.token("old").condition) == ({}, "new")


def test_token_that_a_kill_has_damaged_is_repaired_before_its_backup(host):
    old = host.token("old")
    intent = {"token": old.identity(), "backup": backup.take(host.retire(), old.identity()), "setting_up": False}
    records.save(records.path("token-change.json"), intent)
    host.stores["old"].data.write_text("")
    (entry,) = erase(host).journal.recorded
    assert Store(Path(entry["backup"], "folder"), False).info(0).label == "old"

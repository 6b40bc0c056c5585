"""How the controller runs a host's steps: in how many calls, in which order, and with which secrets."""

import json

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import pin_change, verification
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import setup
from ansible_collections.zlinux.crypto.plugins.module_utils._rules.catalogue import finding
from ansible_collections.zlinux.crypto.plugins.module_utils._services.liberty import installation
from ansible_collections.zlinux.crypto.plugins.module_utils._services.websphere import converge as websphere
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import abilities
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.channel import dasd
from ansible_collections.zlinux.crypto.plugins.module_utils._system import commands, package_managers
from ansible_collections.zlinux.crypto.plugins.plugin_utils import _notes, _this_run
from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared import outside_roles, roles
from ansible_collections.zlinux.crypto.plugins.plugin_utils._parts import table
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import result as results
from ansible_collections.zlinux.crypto.plugins.plugin_utils._results import verification as judging
from lab.acme_ca import DAY
from lab.examples import NO_HARDWARE, OTHER_PIN, SO_PIN, USER_PIN, openssl_groups

PASSWORD, BACKUP_PASSWORD = "wasadmin-s3cret", "backup-s3cret"
SECRETS = (USER_PIN, SO_PIN, OTHER_PIN, PASSWORD, BACKUP_PASSWORD)
KEYS = "pkcs11_certificate"
CERTIFICATE = "/etc/zlinux-crypto/certificates/www.crt"


def run(controller, *parts, **work):
    controller.host.calls.clear()
    return controller.task("steps", {"work": {"parts": list(parts), **work}})


def calls(host):
    return [[each["name"] for each in options["steps"]] for _module, options in host.calls]


@pytest.fixture
def declared(controller):
    controller.variables["zlinux_certificates"] = {"www": {"key": "ec-p256", "names": ["shop.example.com"]}}


@pytest.fixture
def keyed(declared, controller):
    """A host that has its one certificate."""
    assert run(controller, KEYS)["changed"]
    controller.end_run()
    controller.shown.clear()


class WebSphere:
    """Stands for the host's code of a service that is read in one call, and gets its PIN and password in the next."""

    def __init__(self):
        self.heap, self.given = 1024, []

    def read(self, _options):
        return {
            "offload": {**NO_HARDWARE, "ibmca_algorithms": [], "mechanisms": {}},
            "openssl_groups": openssl_groups(),
        }

    def converge(self, change, options):
        pin, password = options["tokens"][0]["token"]["user_pin"], options["admin_password"]
        self.given.append((pin, password))
        if options["maximum_heap_mb"] != self.heap and change.begin("set the heap"):
            self.heap = options["maximum_heap_mb"]
        change.warnings.append(commands.last_lines(f"wsadmin says {password}"))
        return {"differences": []}


@pytest.fixture
def server(controller, monkeypatch):
    stand_in = WebSphere()
    monkeypatch.setattr(abilities, "query", stand_in.read)
    monkeypatch.setattr(websphere, "converge", stand_in.converge)
    entry = {"profile": "/opt/was", "certificate": "www", "port": 9443, "maximum_heap_mb": 1024, "admin_user": "admin"}
    controller.variables.update(
        zlinux_tokens={
            "main": {"type": "soft", "user_pin": USER_PIN, "so_pin": SO_PIN},
            "spare": {"type": "softhsm", "user_pin": OTHER_PIN},
        },
        zlinux_certificates={"www": {"token": "main", "names": ["shop.example.com"]}},
        zlinux_websphere_servers={"trade": {**entry, "admin_password": PASSWORD}},
        zlinux_backup_password=BACKUP_PASSWORD,
        zlinux_cipher_offload="prefer",
    )
    return stand_in


@pytest.fixture
def with_pins(server, host, monkeypatch):
    """The roles of a host whose tokens are set up."""
    host.packages.add("softhsm2")
    monkeypatch.setattr(setup, "converge", lambda _change, _options: {"tokens": {}})
    return ["pkcs11_token", "websphere"]


class Verifier:
    """Stands for verification. It finds the errors `before` until the certificate exists, and then those `after`."""

    def __init__(self, host):
        self.host, self.seen, self.before, self.after = host, [], [], []

    def query(self, _options):
        self.seen.append(self.host.path(CERTIFICATE).exists())
        return {"facts": {"errors": self.after if self.seen[-1] else self.before}}

    def judged(self, name, _inventory, found, changes, **_more):
        errors = [finding("endpoint-down", each, "Seen.") for each in found["facts"]["errors"]]
        return results.new(name, errors, changes=changes, machine={"architecture": "x86_64"})


@pytest.fixture
def verifier(declared, host, monkeypatch):
    stand_in = Verifier(host)
    monkeypatch.setattr(verification, "query", stand_in.query)
    monkeypatch.setattr(judging, "judged", stand_in.judged)
    return stand_in


def play(controller, book="site", **variables):
    """The tasks of a playbook for one host. Returns its zlinux_result."""
    controller.variables.update(variables, __zlinux_playbook=book)
    work = controller.task("rollout", {"phase": "plan"})["work"]
    controller.host.calls.clear()
    done = controller.task("steps", {"work": work})
    assert (done.get("failed"), done["rest"]) == (None, {})
    result = controller.task("rollout", {"phase": "finish"})
    _this_run.end()
    return result


def test_every_role_declares_steps_and_no_outside_role_can_take_the_name_of_a_part():
    assert set(roles.OWN) - set(table.PARTS) - set(roles.SERVICES) == {"benchmark"}
    assert set(table.PARTS) - set(roles.OWN) - set(outside_roles.RESERVED_NAMES) == set()


def test_roles_share_a_call_until_one_needs_an_answer(with_pins, server, controller, host):
    assert not run(controller, *with_pins, "cipher_suites", "release")["changed"]
    assert calls(host) == [
        ["packages", "pkcs11_token", "cipher_suites_info"],
        ["websphere", "cipher_suites_info", "lease"],
    ]


def test_change_takes_the_same_calls_as_no_change_and_nothing_is_kept_for_the_next_run(
    with_pins, server, controller, host
):
    run(controller, *with_pins)
    unchanged, server.heap = calls(host), 512
    assert (run(controller, *with_pins)["actions"], calls(host)) == (["set the heap"], unchanged)
    assert len(server.given) == 2
    assert sorted(host.files("/run")) == ["/run/zlinux-crypto/lease.json", "/run/zlinux-crypto/lock"]


def test_steps_after_an_installation_run_in_a_new_process(declared, controller, host, monkeypatch):
    host.packages.clear()
    monkeypatch.setattr(package_managers.Apt, "install", lambda _self, names: host.packages.update(names))
    assert run(controller, KEYS, "release")["actions"][0] == "install openssl"
    assert (calls(host), host.path(CERTIFICATE).exists()) == ([["packages", KEYS, "lease"], [KEYS, "lease"]], True)


def test_role_alone_runs_the_steps_that_it_has_in_a_playbook(keyed, controller, host):
    run(controller, KEYS)
    together = host.steps
    host.calls.clear()
    alone = controller.task("steps", {"role": KEYS})
    assert (host.steps, alone["certificates"]["www"]["state"]) == (together, "installed")


def test_output_and_variables_say_which_role_changed_what(declared, server, controller):
    controller.variables["zlinux_certificates"]["www"]["token"] = None
    server.converge = websphere.converge = lambda change, _options: change.begin("set the heap") and {}
    done = run(controller, KEYS, "websphere", "cipher_suites")
    assert [each.partition(" changed: ")[0] for each in controller.shown] == [f"web1: {KEYS}", "web1: websphere"]
    assert list(done["variables"]) == [f"zlinux_{KEYS}_result", "zlinux_websphere_result", "zlinux_cipher_suites"]
    assert done["variables"]["zlinux_websphere_result"]["actions"] == ["set the heap"] == done["actions"][-1:]
    assert list(run(controller, KEYS)["variables"]) == []


def test_failure_names_its_role_stops_the_later_ones_and_keeps_the_earlier_changes(
    declared, controller, host, monkeypatch
):
    def fail(_options):
        raise HostError("There is no OpenSSL.")

    monkeypatch.setattr(abilities, "query", fail)
    done = run(controller, KEYS, "cipher_suites", "release")
    assert (done["failed"], done["role"], done["msg"]) == (True, "cipher_suites", "There is no OpenSSL.")
    assert done["changed"]
    assert _notes.progress_of("web1").changes == done["actions"] != []
    assert host.path("/run/zlinux-crypto/lease.json").exists()


def test_call_that_fails_as_a_whole_is_not_taken_for_the_collections_own_message(keyed, controller, host):
    host.module = lambda *_call: {"failed": True, "msg": "MODULE FAILURE", "module_stderr": f"sudo: {USER_PIN}"}
    controller.variables["zlinux_tokens"] = {"main": {"type": "soft", "user_pin": USER_PIN}}
    controller.variables["ansible_failed_result"] = run(controller, KEYS)
    assert controller.task("rollout", {"phase": "record_failure"})["msg"].endswith("MODULE FAILURE sudo: ********")


def test_request_is_saved_on_the_controller_and_counts_as_a_change_once(controller):
    controller.variables["zlinux_certificates"] = {
        "www": {"key": "ec-p256", "names": ["a.example.com"], "issuer": "ca"}
    }
    run(controller, KEYS)
    request = controller.project / "zlinux-requests/web1-www.csr"
    request.unlink()
    assert run(controller, KEYS)["actions"] == [f"save the request as {request} on the controller"]
    assert (run(controller, KEYS)["changed"], "CERTIFICATE REQUEST" in request.read_text()) == (False, True)


def test_changes_of_later_steps_are_kept_when_a_request_cannot_be_saved(controller, host, monkeypatch):
    monkeypatch.setattr(dasd, "converge", lambda change, _options: change.begin("set an alias online") and {})
    (controller.project / "zlinux-requests").write_text("not a folder")
    controller.variables.update(
        zlinux_certificates={"www": {"key": "ec-p256", "names": ["a.example.com"], "issuer": "ca"}},
        zlinux_dasd_aliases=["0.0.10ff"],
    )
    assert "zlinux-requests" in run(controller, KEYS, "dasd")["msg"]
    assert _notes.progress_of("web1").changes[-1] == "set an alias online"


def test_archive_with_the_new_pins_is_saved_before_verification_begins(verifier, controller, host, monkeypatch):
    monkeypatch.setattr(pin_change, "converge", lambda _change, _options: {})
    run(controller, "rotate_pin", "verify")
    assert calls(host) == [["pkcs11_pin", "pkcs11_token_backup"], ["verification"]]


def test_only_the_peers_of_the_roles_that_run_are_read(declared, controller):
    entry = {"home": "/opt/wlp", "certificate": "www", "software": True, "trust_store": {"peers": {"web1": "www"}}}
    controller.variables["zlinux_liberty_servers"] = {"shop": entry}
    found = [len(controller.inventory.peers([part])) for part in ("java_security", "liberty", "renewal")]
    assert found == [0, 1, 1]


def test_interpreter_that_ansible_found_is_kept_for_later_tasks(keyed, controller, host):
    module, found = host.module, {"discovered_interpreter_python": "/usr/libexec/platform-python"}
    host.module = lambda *call: {**module(*call), "ansible_facts": found, "warnings": ["It was discovered."]}
    done = run(controller, KEYS)
    assert (done["ansible_facts"], done["warnings"]) == (found, ["It was discovered."])


def test_service_that_trusts_another_host_waits_until_its_certificate_is_read(declared, controller, host, monkeypatch):
    def read(_options):
        raise HostError("There is no such server.")

    monkeypatch.setattr(installation, "query", read)
    entry = {"home": "/opt/wlp", "certificate": "www", "software": True, "trust_store": {"peers": {"web1": "www"}}}
    controller.variables["zlinux_liberty_servers"] = {"shop": entry}
    done = run(controller, KEYS, "liberty", "release")
    assert (done["rest"]["parts"], done["rest"]["waits_for"]) == (["liberty", "release"], "peers")
    assert (host.path(CERTIFICATE).exists(), list(done["rest"]["variables"])) == (True, [f"zlinux_{KEYS}_result"])
    assert controller.task("steps", {"work": done["rest"], "peers": []})["msg"] == "There is no such server."


def test_issuance_waits_for_the_ca_only_if_a_certificate_is_due_or_a_killed_run_left_challenges(
    issuance, controller, ca
):
    def waits():
        return run(controller, "issuance")["rest"].get("waits_for")

    issuance.run(killed_after="order")
    assert waits() == "ca"
    issuance.run()
    assert waits() is None
    ca.now += 70 * DAY
    assert waits() == "ca"
    issuance.run(killed_after="order")
    issuance.variables["zlinux_renew_within_days"] = 1
    assert waits() == "ca"


def test_site_does_not_wait_for_what_only_a_renewal_orders(issuance, controller, ca):
    issuance.declare("www", issuer="ca")
    issuance.run()
    ca.now += 70 * DAY
    assert run(controller, "issuance")["rest"] == {}
    assert run(controller, "issuance", "renewal", renewing=["www"])["rest"]["waits_for"] == "ca"


def test_host_is_verified_before_an_order_changes_it(verifier, issuance, controller, ca):
    issuance.declare("www")
    issuance.run()
    ca.now += 100 * DAY
    verifier.after = ["shop"]
    rest = run(controller, KEYS, "issuance", takes_baseline=True)["rest"]
    assert (rest["waits_for"], verifier.seen) == ("ca", [])
    controller.task("issuance", {"phase": "order", "work": rest})
    assert _notes.progress_of("web1").baseline["errors"] == [["endpoint-down", "shop"]]


def test_reply_reaches_the_host_only_as_an_argument(issuance, controller):
    rest = run(controller, KEYS, "issuance")["rest"]
    order = controller.task("issuance", {"phase": "order", "work": rest})
    issuance.publish(order)
    work = controller.task("issuance", {"phase": "collect", "requests": order["requests"], "work": order["work"]})[
        "work"
    ]
    assert [each["certificate_pem"] for each in controller.inventory.certificates()] == [None]
    run(controller, KEYS)
    assert issuance.installed() is None
    controller.task("steps", {"work": work})
    assert issuance.installed() == issuance.ca.issued[0]


def test_service_gets_its_pin_and_password_and_the_host_no_other_secret(server, controller, host):
    run(controller, "websphere")
    assert server.given == [(USER_PIN, PASSWORD)]
    assert [each for each in SECRETS if each in json.dumps(host.calls)] == [USER_PIN, PASSWORD]


@pytest.mark.parametrize("heap", [1024, 2048])
def test_no_secret_stays_on_the_host_or_shows_on_the_controller(with_pins, server, controller, host, tmp_path, heap):
    controller.variables["zlinux_websphere_servers"]["trade"]["maximum_heap_mb"] = heap
    done = [run(controller, *with_pins) for _run in range(2)]
    files = [each.read_text() for each in tmp_path.rglob("*") if each.is_file()]
    assert (server.heap, "wsadmin says ********" in host.warnings) == (heap, True)
    said = json.dumps([files, done, controller.shown, controller.warnings, host.warnings])
    assert [each for each in SECRETS if each in said] == []


def test_mistake_in_a_later_role_stops_the_run_before_an_earlier_one_changes_anything(declared, controller, host):
    controller.variables["zlinux_dasd_aliases"] = ["nonsense"]
    assert ("zlinux_dasd_aliases" in run(controller, KEYS, "dasd")["msg"], host.calls) == (True, [])


def test_check_mode_writes_nothing_and_neither_verifies_nor_releases(verifier, controller, host):
    controller.check_mode = True
    done = run(controller, KEYS, "verify", "release", takes_baseline=True)
    assert (done["changed"], host.files(), verifier.seen, calls(host)) == (True, {}, [], [["packages", KEYS]])
    assert controller.shown[0].startswith(f"web1: {KEYS} would change: ")


def test_host_is_verified_before_its_first_change_and_after_its_last_in_the_same_call(verifier, controller, host):
    assert play(controller)["outcome"] == "changed"
    assert (verifier.seen, calls(host)) == ([False, True], [["packages", KEYS, "verification"], ["lease"]])
    assert not host.path("/run/zlinux-crypto/lease.json").exists()


def test_converged_host_is_verified_once_and_needs_no_release(keyed, verifier, controller, host):
    assert (play(controller)["outcome"], verifier.seen, len(host.calls)) == ("unchanged", [True], 1)


@pytest.mark.parametrize(("before", "is_rolled_back"), [(["shop"], False), (["api"], True), ([], True)])
def test_only_a_new_error_has_the_host_rolled_back(verifier, controller, host, before, is_rolled_back):
    verifier.before, verifier.after = before, ["shop"]
    assert play(controller)["status"] == "fail"
    assert (["rollback"] in calls(host), calls(host)[-1]) == (is_rolled_back, ["lease"])


def test_host_that_is_not_to_be_restored_is_verified_and_released_in_its_one_call(verifier, controller, host):
    assert play(controller, zlinux_restore_on_failure=False)["outcome"] == "changed"
    assert (verifier.seen, calls(host)) == ([True], [["packages", KEYS, "verification", "lease"]])


def test_renewal_takes_one_call(keyed, verifier, controller, host):
    assert play(controller, "renew_certificate", zlinux_renew_within_days=9999)["outcome"] == "changed"
    assert calls(host) == [["certificate_renewal", "certificate_confirmation", "verification", "lease"]]


@pytest.mark.parametrize(
    ("endpoint", "waits"),
    [({"port": 8443}, False), ({"host": "db1.example.com"}, True), ({"port": 8443, "transfer": "/big"}, True)],
)
def test_host_whose_probes_reach_another_is_verified_after_the_whole_batch(verifier, controller, endpoint, waits):
    controller.variables["zlinux_endpoints"] = {"other": endpoint}
    rest = run(controller, KEYS, "verify")["rest"]
    assert (verifier.seen, rest.get("waits_for")) == (([], "batch") if waits else ([True], None))
    if waits:
        assert (controller.task("steps", {"work": rest})["rest"], verifier.seen) == ({}, [True])


def test_playbook_changes_nothing_if_its_tasks_cannot_see_each_others_notes(declared, controller, host):
    controller.variables["__zlinux_playbook"] = "site"
    assert ("local_tmp" in run(controller, KEYS)["msg"], host.calls) == (True, [])


def test_lease_names_no_process_once_the_tasks_disagree_on_it(controller, monkeypatch):
    assert _this_run.identity()["pid"]
    monkeypatch.setattr(_this_run, "_main_pid", lambda: 1)
    assert _this_run.identity()["pid"] is None


@pytest.mark.parametrize("word", ["reboot", "change_mpm"])
def test_consent_that_permits_nothing_is_left_out_with_a_warning(keyed, controller, host, word):
    controller.variables["zlinux_allow"] = [word, "destroy_keys"]
    run(controller, KEYS)
    assert (host.calls[0][1]["run"]["allow"], word in controller.warnings[0]) == (["destroy_keys"], True)

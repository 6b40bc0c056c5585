"""Which roles `site` passes over, what that costs in remote calls, and which secrets travel or stay behind."""

import json

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import crypto_facts
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import setup
from ansible_collections.zlinux.crypto.plugins.module_utils._proof import probe
from ansible_collections.zlinux.crypto.plugins.module_utils._services.liberty import installation
from ansible_collections.zlinux.crypto.plugins.module_utils._services.websphere import converge as websphere
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import abilities
from ansible_collections.zlinux.crypto.plugins.module_utils._system import commands
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.variables import trusted, without_nulls
from ansible_collections.zlinux.crypto.plugins.plugin_utils._rollout import survey, this_run
from lab.acme_ca import DAY
from lab.examples import NO_HARDWARE, OTHER_PIN, SO_PIN, USER_PIN, openssl_groups

PASSWORD, BACKUP_PASSWORD = "wasadmin-s3cret", "backup-s3cret"
SECRETS = (USER_PIN, SO_PIN, OTHER_PIN, PASSWORD, BACKUP_PASSWORD)
KEYS = ["pkcs11_certificate"]
FACTS = {name: {"error": "It was not read."} for name in crypto_facts.SUBSETS}


def idle(controller, *roles):
    return controller.task("survey", {"roles": list(roles)} if roles else {})["converged"]


def provide_keys(controller, **options):
    declared = without_nulls(controller.inventory.certificates())
    assert not controller.task("pkcs11_certificate", {"certificates": declared, **options}).get("failed")
    controller.end_run()
    controller.host.calls.clear()


@pytest.fixture
def keyed(controller):
    """A host that has its one certificate."""
    controller.variables["zlinux_certificates"] = {"www": {"key": "ec-p256", "names": ["shop.example.com"]}}
    provide_keys(controller)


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
def tasks(monkeypatch):
    """Gives a role other tasks, as an edit of its file would."""
    return lambda role, *given: monkeypatch.setitem(survey.TASKS, role, trusted(list(given)))


OPENSSL = {"name": "Install", "zlinux.crypto.packages": {"components": ["openssl"]}}
SOFTHSM = {"name": "Install", "zlinux.crypto.packages": {"components": ["softhsm"]}}


def test_converged_host_is_passed_over_in_one_call(keyed, controller, host):
    assert controller.task("survey") == {"changed": False, "converged": KEYS, "stack": [], "services": []}
    assert len(host.calls) == 1


@pytest.mark.parametrize("lacking", ["package", "name", "key"])
def test_role_with_work_runs_and_so_does_every_role_after_it(keyed, controller, host, tasks, lacking):
    tasks("qeth", OPENSSL if lacking != "package" else {**OPENSSL, "zlinux.crypto.packages": {"components": []}})
    tasks("vse", OPENSSL)
    if lacking == "package":
        host.packages.clear()
    elif lacking == "name":
        controller.variables["zlinux_certificates"]["www"]["names"] = ["api.example.com"]
    else:
        host.path("/etc/zlinux-crypto/certificates/www.key").unlink()
    before, result = host.files("/etc"), controller.task("survey", {"roles": ["qeth", *KEYS, "vse"]})
    assert (result["converged"], result["stack"], host.files("/etc")) == (["qeth"], KEYS, before)
    assert result["services"] == ["vse"]


def test_request_for_a_ca_is_left_to_the_role_to_save_on_the_controller(controller):
    controller.variables["zlinux_certificates"] = {
        "www": {"key": "ec-p256", "names": ["a.example.com"], "issuer": "ca"}
    }
    provide_keys(controller)
    assert idle(controller) == []


@pytest.mark.parametrize(
    "given",
    [
        [],
        [{"name": "Theirs", "ansible.builtin.command": "true"}],
        [{"name": "By its short name", "packages": {"components": ["openssl"]}}],
        [{**OPENSSL, "become_user": "db2inst1"}],
        [{**OPENSSL, "register": "read"}, OPENSSL],
        [{"name": "On the controller", "zlinux.crypto.report": {}}],
        [{"name": "Mistyped", "zlinux.crypto.pakages": {}}],
        [{"name": "Undefined", "zlinux.crypto.packages": {"components": "{{ nothing }}"}}],
        [{"name": "Not allowed", "zlinux.crypto.packages": {"components": ["openssl"], "colour": "red"}}],
        [{"name": "No such service", "zlinux.crypto.tls_service": {"role": "gopher"}}],
        [{**OPENSSL, "loop": [1, 2]}, SOFTHSM],
        [{"name": "Each", "zlinux.crypto.packages": {"components": ["{{ item }}"]}, "loop": ["openssl", "softhsm"]}],
    ],
)
def test_role_whose_tasks_cannot_all_be_shown_to_be_idle_runs(controller, tasks, given):
    for role, its in {"qeth": [OPENSSL], "dasd": given, "ipsec": [OPENSSL]}.items():
        tasks(role, *its)
    assert idle(controller, "qeth", "dasd", "ipsec") == ["qeth"]


def test_role_with_a_dependency_runs(controller, tasks, monkeypatch):
    tasks("dasd", OPENSSL)
    monkeypatch.setitem(survey.META, "dasd", {"dependencies": ["theirs"]})
    assert idle(controller, "dasd") == []


LOOP = {"loop": ["openssl"], "zlinux.crypto.packages": {"components": ["{{ item }}"]}}


@pytest.mark.parametrize(
    "given",
    [
        [{**OPENSSL, "register": "result"}],
        [LOOP],
        [{**LOOP, "loop_control": {"loop_var": "it"}, "zlinux.crypto.packages": {"components": ["{{ it }}"]}}],
        [{"ansible.builtin.debug": {}, "loop": [], "register": "read"}, {**SOFTHSM, "loop": "{{ read.results }}"}],
        [{"zlinux.crypto.packages": {"components": ["openssl"], "colour": "{{ nothing | default(omit) }}"}}],
        [{"zlinux.crypto.managed_info": None}],
    ],
)
def test_tasks_are_read_as_ansible_reads_them(controller, tasks, given):
    tasks("dasd", *given)
    assert idle(controller, "dasd") == ["dasd"]


def test_roles_own_variables_outrank_the_inventory_and_its_defaults_do_not(controller, tasks, monkeypatch):
    tasks("dasd", {"zlinux.crypto.packages": {"components": ["{{ own }}", "{{ given }}", "{{ usual }}"]}})
    monkeypatch.setitem(survey.DEFAULTS, "dasd", {"given": "softhsm", "usual": "openssl"})
    monkeypatch.setitem(survey.VARS, "dasd", {"own": "openssl"})
    controller.variables.update(own="softhsm", given="openssl")
    assert idle(controller, "dasd") == ["dasd"]


def test_every_role_runs_if_the_survey_fails_on_the_host(keyed, controller, host):
    host.module = lambda *_call: {"failed": True, "msg": "This module must run as root."}
    assert controller.task("survey")["stack"] == KEYS


def test_interpreter_that_ansible_found_is_kept_for_later_tasks(keyed, controller, host):
    module, found = host.module, {"discovered_interpreter_python": "/usr/libexec/platform-python"}
    host.module = lambda *call: {**module(*call), "ansible_facts": found}
    assert controller.task("survey")["ansible_facts"] == found


@pytest.mark.parametrize(("trust", "is_read"), [({}, True), ({"peers": {"db1": "db"}}, False)])
def test_service_that_trusts_another_hosts_certificate_runs(keyed, controller, monkeypatch, trust, is_read):
    def read(options):
        asked.append(options["servers"][0]["home"])
        raise HostError("There is no such server.")

    asked = []
    monkeypatch.setattr(installation, "query", read)
    entry = {"home": "/opt/wlp", "certificate": "www", "software": True, "trust_store": trust}
    controller.variables["zlinux_liberty_servers"] = {"shop": entry}
    assert (idle(controller), asked) == (KEYS, ["/opt/wlp"] * is_read)


def test_issuance_is_passed_over_unless_a_certificate_is_due_or_a_killed_run_left_challenges(issuance, controller, ca):
    issuance.run(killed_after="order")
    assert idle(controller, "issuance") == []
    issuance.run()
    assert idle(controller, "issuance") == ["issuance"]
    ca.now += 70 * DAY
    assert idle(controller, "issuance") == []
    issuance.run(killed_after="order")
    issuance.variables["zlinux_renew_within_days"] = 1
    assert idle(controller, "issuance") == []


def test_issuance_is_passed_over_for_what_only_a_renewal_orders(issuance, controller, ca):
    issuance.declare("www", issuer="ca")
    issuance.run()
    ca.now += 70 * DAY
    assert idle(controller, "issuance") == ["issuance"]


def test_service_gets_its_pin_and_password_and_the_host_no_other_secret(server, controller, host):
    assert idle(controller, "websphere") == ["websphere"]
    assert server.given == [(USER_PIN, PASSWORD)]
    assert [each for each in SECRETS if each in json.dumps(host.calls)] == [USER_PIN, PASSWORD]


@pytest.mark.parametrize("heap", [1024, 2048])
@pytest.mark.parametrize("first_role", [0, 1])
def test_no_secret_stays_on_the_host_or_shows_on_the_controller(
    with_pins, server, controller, host, tmp_path, heap, first_role
):
    controller.variables["zlinux_websphere_servers"]["trade"]["maximum_heap_mb"] = heap
    results = [controller.task("survey", {"roles": with_pins[first_role:]}) for _run in range(3)]
    files = [each.read_text() for each in tmp_path.rglob("*") if each.is_file()]
    assert (len(server.given) >= 3, server.heap) == (True, 1024)
    assert [each for each in SECRETS if each in json.dumps([files, results, controller.warnings])] == []
    assert [path for path, (mode, _text) in host.files().items() if mode & 0o077] == []


def test_step_is_never_run_with_a_blank_for_a_pin_that_was_not_sent(server, controller):
    for _run in range(2):
        assert idle(controller, "websphere") == ["websphere"]
    assert set(server.given) == {(USER_PIN, PASSWORD)}


@pytest.mark.parametrize(("before", "after"), [(OPENSSL, OPENSSL), (SOFTHSM, OPENSSL), (OPENSSL, SOFTHSM)])
def test_tasks_around_a_services_own_count_too(server, controller, tasks, before, after):
    tasks("websphere", before, {"zlinux.crypto.tls_service": {"role": "websphere"}}, after)
    assert idle(controller, "websphere") == ["websphere"] * (before == after)


def test_file_that_the_run_cannot_decrypt_is_left_to_the_role_to_report(server, controller):
    (controller.project / "policy.jar").write_text("$ANSIBLE_VAULT;1.1;AES256\n3030\n")
    controller.variables["zlinux_websphere_servers"]["trade"]["policy_jars"] = ["policy.jar"]
    assert idle(controller, "websphere") == []


def test_check_mode_writes_nothing(server, controller, host):
    controller.check_mode = True
    assert (idle(controller, "websphere"), host.files()) == (["websphere"], {})


@pytest.fixture
def with_pins(server, host, monkeypatch):
    """The roles of a host whose tokens are set up."""
    host.packages.add("softhsm2")
    monkeypatch.setattr(setup, "converge", lambda _change, _options: {"tokens": {}})
    return ["pkcs11_token", "websphere"]


def test_converged_service_takes_one_call_from_the_second_run_on(with_pins, server, controller, host):
    for _run in range(3):
        host.calls.clear()
        server.given.clear()
        assert idle(controller, *with_pins) == with_pins
    assert (len(host.calls), len(server.given)) == (1, 1)


@pytest.mark.parametrize("changed", ["host", "inventory"])
def test_earlier_runs_answer_hides_no_change(with_pins, server, controller, changed):
    idle(controller, *with_pins)
    if changed == "host":
        server.heap = 512
    else:
        controller.variables["zlinux_websphere_servers"]["trade"]["maximum_heap_mb"] = 2048
    assert idle(controller, *with_pins) == ["pkcs11_token"]


def test_service_is_not_touched_once_it_is_left_out_or_a_role_before_it_has_work(with_pins, server, controller, tasks):
    idle(controller, *with_pins)
    tasks("dasd", {"zlinux.crypto.packages": {"components": ["ethtool"]}})
    assert idle(controller, "pkcs11_token") == idle(controller, "pkcs11_token", "dasd", "websphere") == ["pkcs11_token"]
    assert len(server.given) == 1


@pytest.fixture
def probes(keyed, monkeypatch):
    """Each verification of the host, in a run that ends with one."""
    made = []
    monkeypatch.setattr(probe, "probe_all", lambda options: made.append(options["handshakes"]) or {"endpoints": []})
    monkeypatch.setattr(crypto_facts, "gather", lambda _subsets: FACTS)
    this_run.note("plan", "web1", [{"roles": KEYS, "verifies": True}])
    return made


def verify(controller):
    options = {"endpoints": [], "handshakes": 20, "seconds": 20, "result": {"dest": "report", "fail_on_error": False}}
    return controller.task("verification", options)


def test_converged_host_is_verified_in_the_same_call(probes, controller, host):
    assert idle(controller) == KEYS
    assert verify(controller)["ansible_facts"] == {"zlinux_crypto": FACTS}
    assert (probes, len(host.calls), this_run.has("baseline", "web1")) == ([20], 1, False)


@pytest.mark.parametrize("restores", [True, False])
def test_host_with_work_is_verified_afterwards_and_first_too_if_errors_would_undo_the_run(
    probes, controller, host, restores
):
    host.packages.clear()
    controller.variables["zlinux_restore_on_failure"] = restores
    idle(controller)
    assert (len(probes), this_run.has("baseline", "web1")) == (restores, restores)
    verify(controller)
    assert len(probes) == 1 + restores


def test_work_on_another_host_of_the_batch_has_this_one_verified_again(probes, controller):
    idle(controller)
    controller.name = "web2"
    idle(controller, "cipher_suites", "dasd")
    controller.name, controller.variables["ansible_play_batch"] = "web1", ["web1", "web2"]
    verify(controller)
    assert len(probes) == 2


def test_verification_that_fails_is_left_to_its_role_to_report(probes, controller, monkeypatch):
    def fail(_options):
        raise HostError("There is no TLS library.")

    monkeypatch.setattr(probe, "probe_all", fail)
    assert (idle(controller), verify(controller)["msg"]) == (KEYS, "There is no TLS library.")


def test_rendering_the_cipher_policy_is_no_work(probes, controller):
    assert idle(controller, *KEYS, "cipher_suites") == KEYS
    verify(controller)
    assert len(probes) == 1


@pytest.mark.parametrize("why", ["check mode", "no verification", "bad variable"])
def test_no_handshake_is_made_where_the_run_would_make_none(probes, controller, host, why):
    controller.check_mode = why == "check mode"
    this_run.note("plan", "web1", [{"roles": KEYS, "verifies": why != "no verification"}])
    controller.variables.update({"zlinux_endpoints": "443"} if why == "bad variable" else {})
    assert (idle(controller), probes) == (KEYS, [])

"""Each trial ends with no key lost, no failed login against a PIN, and the next run converging."""

import itertools
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab import campaign_table, damage, hosts, moves
from lab.examples import FOLDERS, certificate, forget_tokens, key_removal, killing_write, private_keys, served, token
from lab.faults import Subject
from lab.remote import Host

SUBJECTS = [Subject(kind, Host(f"faults-{kind}")) for kind in ("soft", "softhsm")]
TRIALS = defaultdict(Counter)


def on_both(fault, work):
    """`work` returns how many of its faults struck."""
    with ThreadPoolExecutor() as pool:
        for subject, struck in zip(SUBJECTS, pool.map(work, SUBJECTS), strict=True):
            count(fault, subject.kind, struck)
    return TRIALS[fault].total()


def count(fault, kind, struck):
    TRIALS[fault][kind] += struck


def test_damage_by_hand(tmp_path):
    """What does not concern the token is shared out between the hosts."""

    def work(subject):
        own = list(damage.to_the_service().items())[SUBJECTS.index(subject) :: len(SUBJECTS)]
        trials = {name: (each,) for name, each in [*own, *damage.to_the_token(subject.kind).items()]}
        loss = damage.Damage(f"{key_removal(subject.kind, subject.pins[0])}; {damage.RELOAD}", "restore_token")
        latest = {"zlinux_restore_backups": {"main": "latest"}}
        trials["key deleted"] = loss, lambda: subject.run(tmp_path, "restore_token", **latest)
        for name, trial in trials.items():
            try:
                subject.suffer(tmp_path, *trial)
            except AssertionError as failure:
                raise AssertionError(f"{subject.kind}, {name}: {failure}") from None
        return len(trials)

    assert on_both("damage by hand", work) == len(damage.to_the_service()) + 2 * (len(damage.to_the_token("soft")) + 1)


def test_move_that_fails(tmp_path):
    chosen = [move for move in itertools.permutations(moves.PLACES, 2) if "ibmca" not in move]
    host = Host("faults-moves")
    hosts.start(host.name, "debian13-stack")
    try:
        moves.fail_each(host, tmp_path, chosen, ("soft", "softhsm"))
    finally:
        hosts.remove(host.name)
    count("move of the key that fails", "soft", len(chosen))


@pytest.mark.parametrize("operation", ["rotation", "renewal"])
def test_kill_inside_the_librarys_own_write(operation):
    def work(subject):
        def disturb(name, number, calls):
            result = subject.host.module(
                calls[0][0], under=killing_write(subject.token_file(name), number), **calls[0][1]
            )
            return "signal 9" in result.get("msg", "")

        names = ["token.object"] if subject.kind == "softhsm" else ["NVTOK.DAT", "MK_SO", "MK_USER", "OBJ.IDX"]
        places = itertools.product(names, (1, 2, 3))
        return sum(
            subject.trial(getattr(subject, operation)(), lambda calls, at=at: disturb(*at, calls)) for at in places
        )

    assert on_both(f"kill inside the library's write in a {operation}", work) >= 2


@pytest.mark.parametrize("operation", ["rotation", "renewal"])
def test_stopped_pkcsslotd(operation, tmp_path):
    def work(subject):
        def disturb(calls):
            subject.host.sh("systemctl kill -s KILL pkcsslotd; systemctl stop pkcsslotd")
            result = subject.host.module(calls[0][0], **calls[0][1])
            assert "pkcsslotd" in result["msg"]
            subject.host.converge("opencryptoki")
            return True

        return subject.kind == "soft" and subject.trial(getattr(subject, operation)(), disturb)

    assert on_both("stopped pkcsslotd", work)


@pytest.mark.parametrize("operation", ["rotation", "renewal"])
@pytest.mark.parametrize("place", ["token", "/var/lib/zlinux-crypto", "/etc/zlinux-crypto"])
def test_full_disk(operation, place):
    def work(subject):
        folder, host = FOLDERS[subject.kind] if place == "token" else place, subject.host

        def while_stopped(script):
            host.sh(f"systemctl stop apache2; {script}; systemctl start apache2")

        def disturb(calls):
            while_stopped(f"mv {folder} /small/moved; ln -s /small/moved {folder}")
            host.run("cat /dev/zero >/small/ballast")
            message = host.refusal(calls[0][0], **calls[0][1])
            assert "Free some space" in message
            assert host.failed_handshakes(2, 1) == 0
            while_stopped(f"rm /small/ballast {folder}; mv /small/moved {folder}")
            return True

        return subject.trial(getattr(subject, operation)(), disturb)

    assert on_both("full disk", work)


@pytest.mark.parametrize("moment", ["token-change.json", "owed/apache2.service.json", "certificate-changes/www.json"])
def test_dropped_connection(moment, tmp_path):
    """sshd's sessions are killed as soon as the host shows that the change has come this far."""

    def work(subject):
        renews = moment.startswith("certificate")
        key, variables = served(subject.host).public_key(), {}
        if renews:
            days = subject.renewal()[0][1]["within_days"]
            variables = {
                "zlinux_renew_within_days": days,
                "zlinux_renew_new_key": True,
                "zlinux_renew_destroy_old_key": True,
            }
        else:
            subject.rotation()
        cut = f"until [ -e /var/lib/zlinux-crypto/{moment} ]; do sleep 0.01; done; pkill -KILL -x sshd-session"
        subject.host.sh(f"systemd-run --collect sh -c '{cut}'")
        name = "renew_certificate" if renews else "rotate_pin"
        assert subject.run(tmp_path, name, **variables).host()["outcome"] == ("restored" if renews else "failed")
        subject.spare_keys += renews  # the new key of the renewal that was put back
        assert subject.run(tmp_path, name, **variables).status == 0
        subject.judge(None if renews else key)
        return 1

    assert on_both("dropped connection", work)


@pytest.mark.parametrize("rival", ["rotate_pin", "renew_certificate"])
def test_two_controllers_at_once(rival, tmp_path):
    def work(subject):
        key, variables = served(subject.host).public_key(), {"zlinux_renew_within_days": 36500}
        if rival == "rotate_pin":
            subject.rotation()
        with ThreadPoolExecutor() as pool:
            runs = list(pool.map(lambda _run: subject.run(tmp_path, rival, **variables), range(2)))
        if rival == "rotate_pin":
            assert sorted(run.host()["outcome"] for run in runs) == ["changed", "unchanged"]
        assert subject.run(tmp_path, "site").host()["outcome"] == "unchanged"
        subject.judge(key)
        return 1

    assert on_both("two controllers", work)


def test_kill_at_each_step_of_a_rotation():
    assert on_both("kill in a rotation", lambda subject: subject.sweep(subject.rotation)) >= 60


def test_kill_at_each_step_of_a_renewal():
    def work(subject):
        return subject.sweep(subject.renewal) + subject.sweep(subject.renewal, call=1)

    assert on_both("kill in a renewal", work) >= 100


def test_kill_at_each_step_of_an_initialisation():
    def work(subject):
        host, kind = subject.host, subject.kind
        host.sh("systemctl stop apache2")
        for step in itertools.count(1):
            forget_tokens(host)
            killed = host.module("pkcs11_token", kill_at=step, tokens=[token(kind)]).get("killed")
            flags = host.converge("pkcs11_token", tokens=[token(kind)])["tokens"]["main"]["flags"]
            assert not [flag for flag in flags if "_PIN_" in flag and flag != "USER_PIN_INITIALIZED"], step
            assert private_keys(host, kind) == []
            if not killed:
                host.converge("pkcs11_certificate", certificates=[certificate(kind)])
                return step - 1

    assert on_both("kill in an initialisation", work) >= 40


def test_manual_lists_the_faults_that_were_tried():
    for fault, counts in TRIALS.items():
        for kind, tried in counts.items():
            campaign_table.require(fault.capitalize(), kind, tried)

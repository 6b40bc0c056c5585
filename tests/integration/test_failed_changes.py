"""A move to another place of the key that fails, on real httpd. It ends with the site serving and no failed login."""

import itertools

import pytest

from lab import campaign_table, moves
from lab.examples import OTHER_PIN, USER_PIN, managed_files, served, web_host
from lab.moves import ALLOW, failed_logins
from lab.steps import change_of
from lab.sweeps import EVERY_STEP, Part, SweptHost, sweep

MOVES = ["key file", "another token", "provider"]
SAMPLE = Part(7)
PARTS = [
    ("another token", SAMPLE),
    pytest.param("another token", SAMPLE._replace(rest=True), marks=pytest.mark.slow),
    *(pytest.param(move, EVERY_STEP, marks=pytest.mark.slow) for move in ("key file", "provider")),
]
PIN_HOLDERS = "grep -rlF -e '{}' -e '{}' /etc/zlinux-crypto /var/lib/zlinux-crypto"


def declared(move=None):
    return moves.declared(move, 22) if move else moves.declared("engine")


@pytest.fixture(scope="module")
def shared_host(shared_host):
    return SweptHost(shared_host)


@pytest.fixture(scope="module")
def serving(shared_host, tmp_path_factory):
    shared_host.reset()
    assert shared_host.site(tmp_path_factory.mktemp("site"), declared(), "--skip-tags=verify").status == 0
    assert not shared_host.converge("service_config", **change_of(shared_host, "apache", declared()))["changed"]
    files, key = managed_files(shared_host), served(shared_host).public_key()

    def require_as_before():
        assert (failed_logins(shared_host), managed_files(shared_host)) == ([], files)
        assert (served(shared_host).public_key(), shared_host.failed_handshakes(4, 2)) == (key, 0)
        assert shared_host.sh("ls /var/lib/zlinux-crypto/owed") == ""

    return shared_host, require_as_before


@pytest.mark.parametrize("move", [MOVES[1], *(pytest.param(move, marks=pytest.mark.slow) for move in MOVES[::2])])
def test_failed_move_is_restored(serving, tmp_path, move):
    host, require_as_before = serving
    run = host.site(tmp_path, declared(move))
    assert "it runs as before" in run.failure
    assert run.host()["outcome"] == "restored"
    require_as_before()
    assert host.sh(PIN_HOLDERS.format(USER_PIN, USER_PIN.encode().hex())) == "/etc/zlinux-crypto/apache/pin.cnf"
    assert host.run(PIN_HOLDERS.format(OTHER_PIN, OTHER_PIN.encode().hex())).returncode == 1


@pytest.mark.parametrize(("move", "part"), PARTS, ids=str)
def test_failed_move_that_is_killed_is_restored_by_the_next_run_or_by_rollback(serving, move, part):
    """Neither is told the earlier PIN. httpd is restarted in between, as a boot would do."""
    host, require_as_before = serving
    failing = {**change_of(host, "apache", declared(move)), "allow": ALLOW}
    caught_midway = []

    def attempt(step):
        run = {"id": f"killed-{MOVES.index(move)}-{step}"}
        killed = host.module("service_config", kill_at=step, resumed=False, run=run, **failing).get("killed")
        if killed and host.sh("ls /var/lib/zlinux-crypto/owed"):
            caught_midway.append(step)
            host.run("systemctl daemon-reload; systemctl reset-failed; systemctl restart apache2")
            assert failed_logins(host) == []
            if len(caught_midway) % 2:
                assert "it runs as before" in host.refusal("service_config", **failing)
            else:
                assert host.converge("rollback", to=run["id"], tokens=[], certificates=[])["obstacles"] == []
            require_as_before()
        return killed

    sweep(attempt, part)
    require_as_before()
    assert len(caught_midway) >= (3 if part == SAMPLE else 21)


def test_error_that_nobody_foresaw_restores_too(serving):
    host, require_as_before = serving
    moved = declared("key file")
    moved["zlinux_apache_sites"]["shop"]["port"] = 8443
    options = change_of(host, "apache", moved)
    options["endpoints"][0]["host"] = "x" * 70  # Python's resolver raises UnicodeError for it
    message = host.refusal("service_config", **options)
    assert "it runs as before. The cause: Unicode" in message
    require_as_before()


@pytest.mark.slow
def test_port_that_never_opens_is_given_up_as_soon_as_the_description_allows(serving):
    host, require_as_before = serving
    moved = declared("key file")
    moved["zlinux_apache_sites"]["shop"]["port"] = 8443
    options = change_of(host, "apache", moved)
    options["endpoints"][0]["port"] = 8444
    assert "Nothing answers on port 8444 after 15 seconds" in host.refusal("service_config", **options)
    require_as_before()


@pytest.mark.slow
def test_service_that_cannot_be_restored_is_reported_as_down(start_host, tmp_path):
    host = start_host("doomed")
    host.reset()
    assert host.site(tmp_path, web_host(key="ec-p256"), "--skip-tags=verify").status == 0
    host.write("/etc/systemd/system/apache2.service.d/lab.conf", "[Service]\nExecStartPre=/bin/false\n")
    host.sh("systemctl daemon-reload")
    moved = web_host(key="ec-p256")  # to a key file, which takes a restart
    moved["zlinux_certificates"]["file"] = {"key": "ec-p256", "names": ["shop.example.com"]}
    moved["zlinux_apache_sites"] = {"shop": {"certificate": "file"}}
    run = host.site(tmp_path, moved)
    assert "apache2.service is down: it also failed with its previous configuration" in run.failure
    assert run.host()["outcome"] == "failed"
    assert host.module("service_config", **change_of(host, "apache", moved))["down"] == ["apache2.service"]

    host.sh("rm /etc/systemd/system/apache2.service.d/lab.conf; systemctl daemon-reload")
    assert host.site(tmp_path, moved).host()["status"] == "pass"


@pytest.mark.slow
def test_each_move_that_fails(start_host, tmp_path):
    """ibmca takes part only on s390x, in test_s390x_moves.py."""
    chosen = [move for move in itertools.permutations(moves.PLACES, 2) if "ibmca" not in move]
    moves.fail_each(SweptHost(start_host("moves")), tmp_path, chosen, ("soft", "softhsm"))
    campaign_table.require("Move of the key that fails", "soft", len(chosen))

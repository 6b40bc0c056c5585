# SPDX-License-Identifier: GPL-3.0-or-later
"""When a server's own check may run, and how its start command is read."""

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.configuration import Configuration
from ansible_collections.zlinux.crypto.plugins.module_utils._engine import startup
from ansible_collections.zlinux.crypto.plugins.module_utils._system import commands, systemd

WITH_TOKEN = {"tokens": [{"type": "soft", "group": "root"}]}


@pytest.mark.parametrize(("logs_in", "admitted"), [(False, True), (True, False)])
def test_an_unknown_servers_check_never_gets_a_pin_that_the_guard_has_not_admitted(
    monkeypatch, tmp_path, logs_in, admitted
):
    monkeypatch.setattr(startup.guard, "admits", lambda _entry: admitted)
    configuration = Configuration(check=["sh", "-c", f"touch {tmp_path}/ran; exit 1"])
    assert (startup.faults(configuration, WITH_TOKEN, {}, logs_in), list(tmp_path.iterdir())) == ([], [])


def test_a_known_servers_check_runs_without_the_token():
    check = ["sh", "-c", 'echo "$OPENSSL_CONF"; exit 1']
    configuration = Configuration(check=check, environment={"OPENSSL_CONF": "/etc/with-pin.cnf"}, sites=[])
    assert [each.text for each in startup.faults(configuration, WITH_TOKEN, {})] == [
        "its configuration is not valid: /dev/null"
    ]
    assert "with-pin.cnf" in startup.faults(configuration, {"tokens": []}, {})[0].text


@pytest.mark.parametrize(
    ("path", "argv", "words"),
    [
        ("/usr/sbin/httpd", "/usr/sbin/httpd $OPTIONS -DFOREGROUND", ["/usr/sbin/httpd", "-f", "a", "-DFOREGROUND"]),
        ("/usr/bin/java", "shop -jar shop.jar", ["/usr/bin/java", "-jar", "shop.jar"]),
        ("/opt/my shop/run", "/opt/my shop/run now", ["/opt/my shop/run", "now"]),
    ],
)
def test_start_command_is_read_with_its_variables(monkeypatch, path, argv, words):
    shown = f'ExecStart={{ path={path} ; argv[]={argv} ; ignore_errors=no }}\nEnvironment="OPTIONS=-f a"\n'
    monkeypatch.setattr(commands, "run", lambda _words: commands.Finished(0, shown.encode(), ""))
    assert systemd.start_of("any.service") == (words, {"OPTIONS": "-f a"})

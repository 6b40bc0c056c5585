"""How far the search for a key file's users reaches, and that it says so where it cannot look."""

import contextlib
import errno
import os
import subprocess

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.retirement import places
from lab.retiring.machine import Machine

KEY = "etc/ssl/site/shop.key"
USE = f"key @/{KEY}"
UNIT = "lib/systemd/system/mail.service"
SERVER = "opt/wlp/usr/servers/shop"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    made = Machine(tmp_path / "host", monkeypatch)
    made.write({KEY: "key"})
    return made


@contextlib.contextmanager
def process(machine, *words, folder="srv", **environment):
    (machine.root / folder).mkdir(parents=True, exist_ok=True)
    more = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "env": environment}
    command = ["sh", "-c", "echo; read x", *(each.replace("@", str(machine.root)) for each in words)]
    with subprocess.Popen(command, executable="/bin/sh", cwd=machine.root / folder, **more) as started:
        started.stdout.readline()
        machine.pids.append(started.pid)
        yield started


# The first file of each is the one that has to be named.
USED = {
    "upwards from an unknown start": {"etc/a.cf": "key = $BASE/../site/shop.key"},
    "upwards from a linked file": {
        "opt/m/conf/a": "key tls/shop.key",
        "etc/a": "->@/opt/m/conf/a",
        "opt/m/tls": "->@/etc/ssl/site",
    },
    "link that no search finds": {"etc/a.cf": "key @/var/lib/docker/tls", "var/lib/docker/tls": f"->@/{KEY}"},
    "variable for its folder": {"etc/a.cf": "key @/etc/ssl/$host/shop.key"},
    "all of its folder": {"etc/a.cf": "load @/etc/ssl/site/*"},
    "pattern through a link": {"etc/a.cf": "load @/srv/tls/*.key", "srv/tls": "->../etc/ssl/site"},
    "not UTF-8": {"etc/a.cf": f"caf\udce9 {USE}"},
    "zero byte": {"etc/a.cf": " " * 4096 + "\0@/etc/ssl/\0site/sh\0op.key"},
    "relative, through a link": {"etc/a.cf": "key X509/shop.key", "etc/X509": "->@/etc/ssl/site"},
    "relative include": {"srv/m/tls.conf": USE, "etc/a.cf": "directory @/srv/m\ninclude tls.conf"},
    "include that ends in a pattern": {"srv/m/tls-1.conf": USE, "etc/a.cf": "include @/srv/m/tls-*.conf"},
    "variable of Liberty": {f"{SERVER}/variables/store": f"@/{KEY}", f"{SERVER}/server.xml": "<server/>"},
    "home of a jar": {"opt/m/app.yml": USE, "opt/m/m.jar": "\0", UNIT: "ExecStart=java -jar @/opt/m/m.jar"},
    "home of a daemon": {"opt/m/app.yml": USE, "opt/m/sbin/m": "#!\0", UNIT: "ExecStart=@/opt/m/sbin/m"},
    "three folders down": {"srv/m/a/b/c/app.yml": USE, UNIT: "WorkingDirectory=@/srv/m"},
}
UNUSED = {
    "pattern for other files": {"etc/a.cf": "@/etc/ssl/site/*.crt @/etc/ssl/other/*.key @/etc/$a/other.key"},
    "another folder of certificates": {"etc/haproxy.cfg": "bind :443 ssl crt @/etc/ssl/other/"},
    "binary file": {"etc/a.db": f"\0 {USE}"},
    "backup behind a link": {"etc/a.cf": "->@/srv/a.bak", "srv/a.bak": USE},
    "link that is a backup": {"etc/a.bak": "->@/srv/a", "srv/a": USE},
    "our files": {"etc/zlinux-crypto/a.conf": USE, "etc/systemd/system/a.service.d/zlinux-crypto.conf": USE},
    "our file behind a link": {"etc/a.cf": "->zlinux-crypto/a.conf", "etc/zlinux-crypto/a.conf": USE},
    "our link": {"etc/zlinux-crypto/key": f"->@/{KEY}"},
    "data that configuration names": {"etc/a.cf": "@/srv/m/index @/srv/m", "srv/m/index": USE, "srv/m/a.yml": USE},
    "data in a program's folder": {UNIT: "WorkingDirectory=@/srv/m", "srv/m/index": USE, "srv/m/a/b/c/d/a.yml": USE},
    "beside a file that is no program": {UNIT: "ExecStart=m @/srv/m/index", "srv/m/index": "", "srv/m/a.yml": USE},
    "beside a program's folder": {UNIT: "ExecStart=@/opt/m/run", "opt/m/run": "#!\0", "opt/other/a.yml": USE},
}


@pytest.mark.parametrize("files", USED.values(), ids=USED)
def test_user_is_found(machine, files):
    machine.write(files)
    assert machine.users(KEY) == [f"{next(iter(files))}:1"]


@pytest.mark.parametrize("files", UNUSED.values(), ids=UNUSED)
def test_what_only_looks_like_a_user_is_none(machine, files):
    machine.write(files)
    assert machine.users(KEY) == []


@pytest.mark.parametrize(
    ("folder", "pattern", "counts"), [("", "*", False), ("", "*.key", True), ("", "X*", True), ("/tls", "*", True)]
)
def test_pattern_for_all_of_a_top_folder_names_no_key(machine, folder, pattern, counts):
    machine.write({"etc/a.cf": f"/no-such-folder{folder}/{pattern}"})
    assert any(machine.of_file(f"/no-such-folder{folder}/X509.key")) is counts


def test_hard_links_are_named_if_they_are_found_and_counted_if_not(machine):
    machine.write({"var/lib/docker/hard": f"==@/{KEY}"})
    assert machine.users(KEY) == [f"another hard link (see `find / -samefile {KEY}`)"]
    os.renames(machine.path("var/lib/docker/hard"), machine.path("srv/hard"))
    assert machine.users(KEY) == ["the hard link srv/hard"]


def test_link_to_a_file_that_has_been_removed_is_found(machine):
    machine.write({"srv/tls": f"->@/{KEY}"})
    os.unlink(machine.path(KEY))
    assert machine.users(KEY) == ["the symbolic link srv/tls"]


def includes(count):
    """srv/1/a.conf is the first, and the last one names the key."""
    return {f"srv/{step}/a.conf": USE if step == count else f"@/srv/{step + 1}/a.conf" for step in range(1, count + 1)}


FIRST = "@/srv/1/a.conf"
STARTS = {
    "configuration": ({"etc/a.cf": FIRST}, 4),
    "linked folder": ({"etc/m": "->@/opt/m", "opt/m/a": FIRST}, 3),
    "server": ({f"{SERVER}/server.xml": FIRST}, 3),
    "shared by servers": ({f"{SERVER}/server.xml": "", "opt/wlp/usr/shared/a.xml": FIRST}, 3),
    "server's variable": ({f"{SERVER}/server.xml": "", f"{SERVER}/variables/a": FIRST}, 3),
    "environment file": ({UNIT: "EnvironmentFile=@/opt/vars", "opt/vars": FIRST}, 3),
    "working folder": ({UNIT: "WorkingDirectory=@/opt/m", "opt/m/a.yml": FIRST}, 3),
}


@pytest.mark.parametrize(("files", "steps"), STARTS.values(), ids=STARTS)
def test_includes_are_followed_up_to_four_steps_from_the_configuration(machine, files, steps):
    machine.write({**files, **includes(steps)})
    assert machine.users(KEY) == [f"srv/{steps}/a.conf:1"]
    machine.write(includes(steps + 1))
    assert machine.users(KEY) == []


@pytest.mark.parametrize(
    ("words", "files", "user"),
    [
        (["@/opt/settings"], {"opt/settings": USE}, "opt/settings:1"),
        ([FIRST], includes(4), "srv/4/a.conf:1"),
        ([], {"opt/m/a.yml": FIRST, **includes(3)}, "srv/3/a.conf:1"),
        (["tls/shop.key"], {"opt/m/tls": "->@/etc/ssl/site"}, "the process sh"),
        (["@/srv/my keys/shop.key"], {"srv/my keys": "->@/etc/ssl/site"}, "the process sh"),
    ],
    ids=["argument", "includes", "its folder", "relative to its folder", "blank"],
)
def test_what_a_process_points_at_is_searched(machine, words, files, user):
    machine.write(files)
    with process(machine, *words, folder="opt/m"):
        assert [each.partition(" (")[0] for each in machine.users(KEY)] == [user]


def test_what_a_shell_remembers_is_no_use(machine):
    with process(machine, SUDO_COMMAND=f"cat {machine.path(KEY)}"):
        assert machine.users(KEY) == []


def test_process_is_named_by_its_unit(machine):
    machine.start("mail").arguments = [machine.path(KEY)]
    assert machine.users(KEY) == ["the process mail (mail.service)"]


def test_file_of_the_largest_size_is_read_and_a_larger_one_is_not(machine, monkeypatch):
    monkeypatch.setattr(places, "LARGEST_BYTES", 1000)
    text = USE.replace("@", str(machine.root)).ljust(1000)
    machine.write({"etc/a": text, "etc/b": text + " ", "srv/m/a.yml": text, UNIT: "WorkingDirectory=@/srv/m"})
    assert machine.users(KEY) == ["etc/a:1", "srv/m/a.yml:1"]


def test_file_that_cannot_be_read_is_a_problem_and_one_that_has_just_gone_is_none(machine, monkeypatch):
    def failing(path):
        code = {"damaged": errno.EIO, "gone": errno.ENOENT}.get(os.path.basename(path))
        if code:
            raise OSError(code, os.strerror(code), path)
        return size(path)

    size = os.path.getsize
    machine.write({"etc/damaged": USE, "etc/gone": USE})
    monkeypatch.setattr(os.path, "getsize", failing)
    assert places.Places([]).problems == [f"[Errno 5] Input/output error: '{machine.root}/etc/damaged'"]


def test_search_that_does_not_finish_is_a_problem(machine):
    machine.search_hangs = True
    (problem,) = places.Places([]).problems
    assert problem == f"the search for links in {machine.root} did not finish"


def test_links_are_found_on_each_file_system_of_programs_and_on_the_keys_own(machine):
    machine.mounts = {"opt": "xfs", "mnt/keys": "xfs", "mnt/data": "xfs", "home": "xfs"}  # find fails at the last
    links = dict.fromkeys(("mnt/data/link", "mnt/keys/link", "opt/link"), "->@/mnt/keys/a.key")
    machine.write({"mnt/keys/a.key": "key", **links})
    assert sorted(machine.users("mnt/keys/a.key")) == ["the symbolic link mnt/keys/link", "the symbolic link opt/link"]


def test_network_file_system_is_not_entered(machine, monkeypatch):
    machine.mounts = {"mnt/nfs": "nfs4", "home": "autofs"}
    named = "@/mnt/nfs/a.conf @/mnt/nfs/link @/mnt/nfs/*.key @/mnt/nfs @/home/m/a.conf\ncrt @/mnt/nfs/tls"
    machine.write({UNIT: f"{named}\n@/mnt/nfs2/a.conf", "srv/far": "->../mnt/nfs/link", "mnt/nfs2/a.conf": USE})
    machine.write({"mnt/nfs/a.conf": USE, "mnt/nfs/link": f"->@/{KEY}", "mnt/nfs/tls": "->@/etc/ssl/site"})
    entered, stat, lstat = [], os.stat, os.lstat
    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", lambda path, **more: entered.append(str(path)) or stat(path, **more))
        patch.setattr(os, "lstat", lambda path, **more: entered.append(str(path)) or lstat(path, **more))
        users = machine.users(KEY)
    assert users == ["mnt/nfs2/a.conf:1"]
    assert [each for each in entered if "/mnt/nfs/" in each + "/" or "/host/home" in each] == []


def test_network_file_system_is_entered_if_the_key_is_on_it(machine):
    machine.mounts = {"mnt/nfs": "nfs4"}
    machine.write({"mnt/nfs/a.key": "key", "mnt/nfs/a.conf": "key a.key"})
    assert machine.users("mnt/nfs/a.key") == ["mnt/nfs/a.conf:1"]


def test_host_whose_root_is_on_the_network_is_searched(machine):
    machine.root_type = "nfs4"
    machine.write({"etc/a.cf": USE})
    assert machine.users(KEY) == ["etc/a.cf:1"]

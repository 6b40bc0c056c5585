"""A host that is restored from a snapshot is the host that `site` left."""

import pytest

from lab import snapshots
from lab.examples import nginx_host, served, web_host

# Each file with its mode, owner, group, time, ACLs and content.
STATE = """python3 - /etc/{apache2,systemd/*/apache2.service.d} /{etc,var/lib}/zlinux-crypto /var/lib/*/swtok <<'END'
import os, pathlib, sys, zlib
is_content = lambda path: path.is_file() and not path.is_symlink() and path.name != "NVTOK.DAT"  # a start rewrites it
for path in sorted(each for top in sys.argv[1:] for each in pathlib.Path(top).rglob("*")):
    status, acls = path.lstat(), [os.getxattr(path, name) for name in sorted(os.listxattr(path))]
    content = (status.st_mtime_ns, zlib.crc32(path.read_bytes())) if is_content(path) else ()
    print(path, status.st_mode, status.st_uid, status.st_gid, acls, content)
END"""


@pytest.fixture(scope="module")
def pair(start_host):
    return [start_host(name, "debian13-web") for name in ("one", "other")]


@pytest.mark.parametrize(
    "declared",
    [web_host(key="ec-p256"), pytest.param(nginx_host("softhsm"), marks=pytest.mark.slow)],
    ids=["httpd", "nginx"],
)
def test_site_passes_and_changes_nothing_on_another_host_that_was_restored(pair, tmp_path, declared):
    one, other = pair
    first = snapshots.converged(one, declared)
    other.reset()
    other.sh("touch /etc/apache2/stray; mkdir -p /etc/zlinux-crypto/stray")
    assert snapshots.converged(other, declared) == first
    assert (served(other), other.run("ls -d /etc/*/stray").stdout) == (served(one), b"")
    run = other.site(tmp_path, declared)
    result = run.host()
    assert (run.status, result["status"], result["outcome"], result["changes"]) == (0, "pass", "unchanged", [])
    assert (result["endpoints"][0]["verdict"], result["findings"]) == ("token", first["findings"])


def test_owners_modes_acls_and_times_are_restored(pair):
    one, other = pair
    snapshots.converged(one, web_host(key="ec-p256"))
    one.sh("systemctl stop apache2; chown daemon:adm /etc/zlinux-crypto/apache/shop.crt")
    snapshots.restore(other, snapshots.take(one))
    state = one.sh(STATE).splitlines()
    assert any("[b'" in line for line in state), "no file has an ACL"
    assert other.sh(STATE).splitlines() == state


@pytest.mark.slow
def test_inventory_whose_changes_a_snapshot_would_lose_is_refused(pair, tmp_path):
    (tmp_path / "hook.yml").write_text("- {ansible.builtin.command: touch /etc/elsewhere, become: true}")
    with pytest.raises(AssertionError, match="does not hold:\n/etc/elsewhere"):
        snapshots.converged(
            pair[0], {"zlinux_opencryptoki_members": ["admin"], "zlinux_after_host": f"{tmp_path}/hook.yml"}
        )


def test_key_follows_the_code_the_image_the_inventory_and_its_files(tmp_path, monkeypatch):
    monkeypatch.setattr(snapshots, "CHECKOUT", tmp_path)
    template, named = tmp_path / "roles/apache/templates/httpd.conf.j2", tmp_path / "www.pem"
    template.parent.mkdir(parents=True)
    declared = {"certificate": str(named)}
    keys = [snapshots.key("image", declared), snapshots.key("another", declared), snapshots.key("image", {})]
    for path, text in ((template, "one"), (template, "two"), (named, "one"), (named, "two")):
        path.write_text(text)
        keys.append(snapshots.key("image", declared))
    assert (len(set(keys)), snapshots.key("image", declared)) == (len(keys), keys[-1])

"""Repairing and rebuilding httpd and nginx hosts whose sites are adopted, and undoing a `site` that came too early."""

import pytest
import yaml

from lab import runs, snapshots
from lab.brownfield import KEYS, ROOTS, UNITS
from lab.examples import managed_files, served, web_host
from lab.generated.layout import Keys, Layout, Site
from lab.generated.running import RunningHost
from lab.remote import playbook
from lab.runs import by_modules, by_playbook

DAMAGE = (
    "rm /etc/zlinux-crypto/*/by-certificate/shop*.crt",
    # The chains keep their first certificate, and so can still be parsed.
    "find /etc/zlinux-crypto -type f -exec truncate -s -40 {} +",
    "find /etc/zlinux-crypto -type f -exec sed -i '2s/^../!/' {} +",
    "cp /etc/zlinux-crypto/certificates/{blog,shop}.example.com.crt",
    "systemctl stop $unit; rm -r /etc/zlinux-crypto",
)
SERVERS = ["apache", pytest.param("nginx", marks=pytest.mark.slow)]


@pytest.fixture(scope="module")
def shared_host(start_host):
    return start_host("host", "debian13-web")


class Adopted:
    """Two sites, one with its key lines in a snippet, that were adopted as discovery proposed."""

    def __init__(self, host, work, server, blogs_form="full chain"):
        shop, blog = (
            Keys(name, (f"{name}.example.com",), (spec,), form)
            for name, spec, form in (("shop", "rsa-2048", "full chain"), ("blog", "ec-p256", blogs_form))
        )
        sites = (
            Site("shop", shop.names, (443,), shop, suites="ECDHE"),
            Site("blog", blog.names, (443,), blog, "snippet", "ECDHE"),
        )
        self.host, self.work, self.unit = host, work, UNITS[server]
        self.running = RunningHost(host, Layout(0, server, sites, None, False, None))
        self.running.install()
        self.view, self.declared = self.running.view(), {}
        host.sh(f"tar -cf /root/original.tar {ROOTS[server]}")
        proposal = self.run("discover").report_folder / f"host_vars/{host.name}.yml"
        self.declared = {**yaml.safe_load(proposal.read_text()), "zlinux_tokens": web_host()["zlinux_tokens"]}
        self.do("site")
        host.sh(f"tar -cf /root/edited.tar {ROOTS[server]}")

    def run(self, name, *words, **more):
        return playbook(self.work, {self.host.name: {**self.declared, **more}}, f"zlinux.crypto.{name}", *words)

    def do(self, name, way=by_modules, **more):
        return way(self.host, self.work, name, {**self.declared, **more})


def restoring(work, **more):
    (archive,) = (work / "zlinux-backups").iterdir()
    return {"zlinux_restore_backups": {"main": f"zlinux-backups/{archive.name}"}, **more}


@pytest.mark.parametrize("server", SERVERS)
def test_site_repairs_our_files_under_adopted_sites(shared_host, tmp_path, server):
    adopted = Adopted(shared_host, tmp_path, server, "no chain")  # it must not get its neighbour's
    shared_host.sh(f"rm {KEYS}/shop-* {KEYS}/blog-*")  # so the token has the only copies
    files = managed_files(shared_host)
    for damage in DAMAGE:
        shared_host.sh(f"unit={adopted.unit}; {damage}")
        print(damage)
        adopted.do("site", by_playbook)
        assert (managed_files(shared_host), adopted.running.view()) == (files, adopted.view)


@pytest.mark.slow
@pytest.mark.parametrize("server", UNITS)
def test_adopted_host_is_rebuilt_with_its_original_or_its_edited_lines(shared_host, tmp_path, server):
    adopted = Adopted(shared_host, tmp_path, server)
    assert adopted.run("backup_token").status == 0
    shared_host.sh(f"rm {KEYS}/shop-* {KEYS}/blog-*")
    for lines in ("original", "edited"):
        way = by_playbook if (server, lines) == ("apache", "edited") else by_modules
        shared_host.reset(adopted.unit)
        adopted.do("restore_token", way, **restoring(tmp_path))
        if lines == "original":
            without_sites = adopted.run("site")
            assert (without_sites.status, without_sites.host()["outcome"]) == (2, "failed")
        shared_host.sh(f"tar -xf /root/{lines}.tar -C /")
        adopted.do("site", way)
        assert (lines, adopted.running.view()) == (lines, adopted.view)
        assert adopted.do("site", way)["outcome"] == "unchanged"

    certificates = adopted.declared["zlinux_certificates"]
    certificates["shop.example.com"], replaced = adopted.running.renew(certificates["shop.example.com"])
    adopted.do("renew_certificate", zlinux_renew_new_key=True)
    assert adopted.running.view()[443, "shop.example.com", "usual"]["chain"][0] in replaced.values()
    files = managed_files(shared_host)
    giving_back = {**adopted.declared, f"zlinux_{server}_sites": {}}
    assert "original lines are not known" in runs.failure(shared_host, tmp_path, "site", giving_back)
    assert managed_files(shared_host) == files


@pytest.mark.slow
def test_restore_follows_a_site_that_imported_the_same_keys_too_early(shared_host, tmp_path):
    adopted = Adopted(shared_host, tmp_path, "nginx")
    assert adopted.run("backup_token").status == 0
    shared_host.reset("nginx")
    shared_host.sh("tar -xf /root/original.tar -C /; systemctl restart nginx")
    adopted.do("site")
    adopted.do("restore_token", **restoring(tmp_path, zlinux_restore_discard_newer=True))
    assert adopted.running.view() == adopted.view
    assert adopted.do("site")["outcome"] == "unchanged"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("server", "kind", "is_running"),
    [("apache", "soft", True), ("apache", "soft", False), ("nginx", "softhsm", True)],
)
def test_restore_after_a_site_that_came_too_early_ends_with_the_archived_certificate(
    shared_host, tmp_path, server, kind, is_running
):
    host, declared = shared_host, web_host(kind, "ec-p256")
    declared[f"zlinux_{server}_sites"] = declared.pop("zlinux_apache_sites")

    def run(name, way=by_modules, **more):
        return way(host, tmp_path, name, {**declared, **more})

    snapshots.converged(host, declared)
    run("backup_token", by_playbook)
    archived = served(host)
    host.reset(UNITS[server])
    run("site")
    assert served(host) != archived
    if is_running:
        assert "zlinux_restore_discard_newer" in run("restore_token", runs.failure, **restoring(tmp_path))
        certificates, sites = declared["zlinux_certificates"], declared[f"zlinux_{server}_sites"]
        certificates["api"] = {**certificates["www"], "names": ["api.example.com"]}
        sites["api"] = {"certificate": "api", "port": 8443}
        run("site")
        before = managed_files(host), served(host), served(host, 8443), host.main_pid(UNITS[server])
        refused = run("restore_token", runs.failure, **restoring(tmp_path, zlinux_restore_discard_newer=True))
        assert "The backup has no certificate for the key 'api'" in refused
        assert (managed_files(host), served(host), served(host, 8443), host.main_pid(UNITS[server])) == before
        del certificates["api"], sites["api"]
        run("site")
    else:
        host.sh(f"systemctl stop {UNITS[server]}")
    way = by_playbook if server == "apache" else by_modules
    run("restore_token", way, **restoring(tmp_path, zlinux_restore_discard_newer=True))
    assert not is_running or served(host) == archived
    after = run("site")
    assert after["outcome"] == ("unchanged" if is_running else "changed")
    assert (served(host), after["endpoints"][0]["verdict"]) == (archived, "token")

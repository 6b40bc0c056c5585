"""Generated httpd and nginx hosts through their whole life, as outside clients see it. LAB_SEEDS="7 52" picks seeds."""

import os

import pytest
import yaml

from lab.examples import OTHER_PIN, managed_files, web_host
from lab.generated import configuration
from lab.generated.layout import QUICK_SEEDS, SEEDS, generate
from lab.generated.running import RunningHost
from lab.remote import playbook
from lab.runs import by_modules

CHOSEN = [int(each) for each in os.environ.get("LAB_SEEDS", "").replace(",", " ").split()]
USUAL = [pytest.param(each, marks=() if each in QUICK_SEEDS else pytest.mark.slow) for each in SEEDS]
# After `site`, the others call a playbook's modules, unless the owner's edit comes before that playbook.
WITH_EVERY_PLAYBOOK = {*CHOSEN, *QUICK_SEEDS, *SEEDS[:6]}


@pytest.fixture(scope="module")
def shared_host(start_host):
    return start_host("host", "debian13-web")


def differences(expected, seen):
    return [
        f"{visit}: {what} is {seen[visit].get(what)}, not {value}"
        for visit, parts in expected.items()
        for what, value in parts.items()
        if seen[visit].get(what) != value and (what == "answer" or what in seen[visit])
    ]


def require_working(layout, view):
    """A feature that has no effect on the original host could not be seen to break."""
    for site in layout.listeners:
        seen = {client: each for (*target, client), each in view.items() if target == [site.ports[0], site.names[0]]}
        assert seen["usual"]["answer"] == ["200"], site
        assert site is layout.stream or f"X-Site: {site.name}" in seen["usual"]["headers"], site
        assert (seen["no certificate"]["answer"] != ["200"]) == (site.clients == "required"), site
        assert ("X-Client: SUCCESS" in seen["usual"]["headers"]) == bool(site.clients), site
        assert (seen["ECDHE"]["answer"] == ["refused"]) == (site.suites == "TLS 1.3 only"), site
        assert site.suites not in seen or seen[site.suites]["answer"] == ["200"], site
        assert not site.http2 or seen["curl"]["answer"] == ["200", "HTTP/2"], site


class Life:
    """Runs the playbooks, and knows what the clients and the owner may expect after each."""

    def __init__(self, running, work, takes_shortcuts):
        self.running, self.host, self.layout, self.work = running, running.host, running.layout, work
        self.declared, self.renewed, self.takes_shortcuts = {}, {}, takes_shortcuts
        running.install()
        self.original = self.edited = self.state()
        require_working(self.layout, self.original[0])
        if self.layout.edit and not self.layout.edit.is_broken:
            running.make_edit()
            running.restart()
            self.edited = self.state()
            assert self.edited[0] != self.original[0]
            running.revert_edit()
            running.restart()

    def state(self):
        return self.running.view(), managed_files(self.host)

    def run(self, name, **more):
        return playbook(self.work, {self.host.name: {**self.declared, **more}}, f"zlinux.crypto.{name}")

    def step(self, name, renewed=None, **more):
        """`renewed` has the fingerprints that the step is asked to replace, for each site."""
        edit = self.layout.edit if self.layout.edit and self.layout.edit.step == name else None
        if edit:
            self.running.make_edit()
        if edit and edit.is_broken:
            self.require_refusal(name, configuration.cause(self.layout, edit), more)
            self.running.revert_edit()
        if self.takes_shortcuts and name != "site" and not edit:
            assert by_modules(self.host, self.work, name, {**self.declared, **more})["outcome"] == "changed", name
        else:
            run = self.run(name, **more)
            assert (name, run.status, run.host()["outcome"]) == (name, 0, "changed")
        if edit and not edit.is_broken:
            assert "activate" in run.output, f"{name} does not say that it activates the owner's edit"
            self.original = self.edited
        self.renewed = self.renewed if renewed is None else renewed
        self.require_view(name)

    def require_refusal(self, name, cause, more):
        files, process = managed_files(self.host), self.host.main_pid(self.running.unit)
        run = self.run(name, **more)
        self.require_view(f"{name} with a broken edit")
        assert (managed_files(self.host), self.host.main_pid(self.running.unit)) == (files, process)
        assert run.status != 0
        assert cause in run.failure

    def require_view(self, after):
        expected = {}
        for (port, name, client), seen in self.original[0].items():
            replaced = self.renewed.get(self.layout.reached(port, name), {})
            expected[port, name, client] = {what: [replaced.get(it, it) for it in seen[what]] for what in seen}
        found = differences(expected, self.running.view())
        assert not found, "\n".join([f"After {after}:", *found])


@pytest.mark.parametrize("seed", CHOSEN or USUAL)
def test_clients_see_only_what_was_asked_for(shared_host, tmp_path, seed):
    layout = generate(seed)
    print(layout.edit, *(f"# {path}\n{text}" for path, text in configuration.files(layout).items()), sep="\n")
    life = Life(RunningHost(shared_host, layout), tmp_path, seed not in WITH_EVERY_PLAYBOOK)

    found = life.run("discover")
    assert (found.status, life.state()) == (0, life.original)
    proposal = (found.report_folder / f"host_vars/{shared_host.name}.yml").read_text()
    print(proposal)
    life.declared = {**yaml.safe_load(proposal), "zlinux_tokens": web_host()["zlinux_tokens"]}
    sites = life.declared[f"zlinux_{layout.server}_sites"].values()
    adopted = {layout.reached(each["port"], each.get("server_name")): each for each in sites}
    assert [each.name for each in layout.adoptable if each not in adopted] == []

    life.step("site")
    files, process = managed_files(shared_host), shared_host.main_pid(life.running.unit)
    again = life.run("site")
    assert (again.status, again.host()["outcome"]) == (0, "unchanged")
    assert (managed_files(shared_host), shared_host.main_pid(life.running.unit)) == (files, process)

    certificates, renewed = life.declared["zlinux_certificates"], {}
    for name in certificates:
        certificates[name], replaced = life.running.renew(certificates[name])
        for site, entry in adopted.items():
            if name in (entry.get("certificate"), entry.get("second_certificate")):
                renewed.setdefault(site, {}).update(replaced)
    life.step("renew_certificate", renewed, zlinux_renew_new_key=True)

    life.declared["zlinux_tokens"]["main"]["user_pin"] = OTHER_PIN
    life.step("rotate_pin")

    life.step("rollback", {}, zlinux_rollback_to="first")
    assert managed_files(shared_host) == life.original[1]

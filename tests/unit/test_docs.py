"""The manual's examples are valid, and what it names exists."""

import re
import subprocess

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from lab import CHECKOUT, manual
from lab.examples import web_host
from lab.inventories import hosts_of, resolve, role_options

PAGES = pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
ROLES = sorted(role.name for role in (CHECKOUT / "roles").iterdir())
EXAMPLES = [
    pytest.param(text, id=f"{page.name}-{number}")
    for page in manual.PAGES
    if page.parent.name not in ROLES  # their examples are whole playbooks, and have stricter tests
    for number, text in enumerate(manual.blocks(page, "yaml"), 1)
    if "zlinux_" in text and "stunnel" not in text  # a role that test_open_roles.py adds
]
SOURCES = [path for part in ("playbooks", "plugins", "roles") for path in (CHECKOUT / part).rglob("*.*")]
CODE = "".join(path.read_text() for path in SOURCES if path.suffix in (".py", ".yml", ".j2"))
NAMES = {path.stem for pattern in ("playbooks/*.yml", "roles/*", "plugins/*/*.py") for path in CHECKOUT.glob(pattern)}


def hosts_in(text, folder):
    """An example is a play, an inventory, or some variables of a host that has a token and a certificate."""
    example = yaml.safe_load(text)
    if isinstance(example, list):
        return [{**web_host(), **play.get("vars", {})} for play in example]
    if not any(name.startswith("zlinux_") for name in example):
        (folder / "inventory.yml").write_text(text)
        return list(hosts_of(folder / "inventory.yml").values())
    given = web_host("ica")
    return [{"zlinux_tokens": given["zlinux_tokens"], "zlinux_certificates": given["zlinux_certificates"], **example}]


@pytest.mark.parametrize("text", EXAMPLES)
def test_example_passes_the_resolver_and_the_argument_specs(text, tmp_path):
    results = [resolve(variables)["roles"] for variables in hosts_in(text, tmp_path)]
    assert results
    assert all(results)


def playbook_of(role):
    (text,) = manual.blocks(CHECKOUT / "roles" / role / "README.md", "yaml")
    return text


@pytest.mark.parametrize("role", ROLES)
def test_readme_has_a_play_with_valid_variables_and_every_role_that_they_need(role):
    (play,) = yaml.safe_load(playbook_of(role))
    # No variable switches these two on.
    needed = resolve(play["vars"])["roles"] + [role] * (role in ("benchmark", "verify"))
    assert play["roles"] == [f"zlinux.crypto.{name}" for name in needed]
    assert needed[-1] == role

    spec = role_options(role)
    own = {name: value for name, value in play["vars"].items() if name in spec}
    assert own
    assert ArgumentSpecValidator(spec).validate(own).error_messages == []


def test_ansible_loads_the_playbook_of_each_readme(tmp_path):
    (tmp_path / "all.yml").write_text("".join(playbook_of(role) for role in ROLES))
    command = ["ansible-playbook", "--syntax-check", "--inventory=localhost,", tmp_path / "all.yml"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "source", ["ibm-z/hosts.yml", "websphere-paper/scenario-1.yml", "websphere-paper/scenario-2.yml"]
)
def test_example_inventory_passes_them_too(source):
    results = [resolve(variables) for variables in hosts_of(CHECKOUT / "inventories" / source).values()]
    assert any(result["endpoints"] for result in results)


@PAGES
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", manual.prose(page)):
        path, _hash, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in manual.anchors(target)):
            broken.append(link)
    assert broken == []


@PAGES
def test_playbooks_plugins_variables_and_targets_exist(page):
    text = page.read_text()
    targets = re.findall(r"(?m)^([a-z-]+):", (CHECKOUT / "Makefile").read_text())
    commands = re.findall(r"(?m)(?:`|^ *)make (?:\w+=\S+ )*([a-z-]+)(?: S=([\w-]+))?(?=`| +#| +\w+=|$)", text)
    # A name that ends in _ is a prefix, as in the heading of a table.
    variables = set(re.findall(r"\bzlinux_\w*[a-z0-9]\b", text.replace("zlinux_ROLE_", "zlinux_nginx_")))
    assert set(re.findall(r"\bzlinux\.crypto\.([a-z]\w+)", text)) - NAMES == set()
    assert {name for name in variables if name not in CODE and "stunnel" not in name} == set()
    assert {target for target, _scenario in commands} <= set(targets)
    places = {"scenario": "molecule/{}", "mutants": "tests/mutation/{}.yml", "stage": "tests/integration/test_{}.py"}
    named = [CHECKOUT / places[target].format(name) for target, name in commands if name.islower()]
    assert [path for path in named if not path.exists()] == []


def test_every_page_can_be_reached_from_the_readme():
    reached, waiting = set(), [CHECKOUT / "README.md"]
    while waiting:
        page = waiting.pop().resolve()
        if page.is_file() and page not in reached:
            reached.add(page)
            waiting += [page.parent / link for link in re.findall(r"\]\(([^)#:\s]+\.md)", page.read_text())]
    assert {page.name for page in CHECKOUT.glob("docs/*.md") if page not in reached} == set()


def test_output_in_the_readme_is_that_of_a_guide_that_is_run():
    shown = manual.blocks(CHECKOUT / "README.md", "console")
    tested = manual.blocks(CHECKOUT / "docs/adopting.md", "console")
    assert shown
    assert [block for block in shown if not any(each.startswith(block) for each in tested)] == []

"""The OpenSSL configurations that we write, loaded by this machine's real OpenSSL.

Its legacy provider stands in for ibmca, pkcs11-provider and the FIPS provider.
"""

import os
import re
import subprocess
import sys

import jinja2
import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base import cache
from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import openssl
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import changes, lease
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.ibmca import candidate, config, converge, state
from lab import CHECKOUT

STAND_IN = os.path.join(openssl.folders().get("MODULESDIR", ""), "legacy.so")
pytestmark = pytest.mark.skipif(not os.path.exists(STAND_IN), reason="needs OpenSSL 3 with its legacy provider")

CHOICE = config.Choice("provider", STAND_IN, ["RSA"])
START = "openssl_conf = init\nconfig_diagnostics = 1\n"
STOCK = START + "[init]\nproviders = p\nalg_section = a\n[a]\n[p]\ndefault = d\n[d]\nactivate = 1\n"
FIPS_ALONE = f"{START}[init]\nproviders = p\n[p]\nfips = f\n[f]\nmodule = {STAND_IN}\nactivate = 1\n"
ABSENT_ENGINE = (
    STOCK + "[init]\nengines = e\n[e]\nibmca = i\n[i]\nengine_id = ibmca\ninit = 1\ndefault_algorithms = ALL\n"
)
# With an argument, it does at the `providers` line what RHEL's OpenSSL does there when the kernel is in FIPS mode.
ASK_LIBCRYPTO = """
import ctypes, ctypes.util, sys
crypto = ctypes.CDLL(ctypes.util.find_library("crypto"))
force = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: crypto.EVP_default_properties_enable_fips(None, 1))
if sys.argv[2:]:
    crypto.CONF_module_add(b"providers", force, None)
assert crypto.CONF_modules_load_file(sys.argv[1].encode(), None, 0) == 1
print(crypto.EVP_default_properties_is_fips_enabled(None))
"""


@pytest.fixture
def system(tmp_path, monkeypatch):
    path = tmp_path / "system.cnf"
    monkeypatch.setattr(openssl, "config_path", lambda: str(path))
    monkeypatch.setattr(openssl, "fips_mode", lambda: False)
    monkeypatch.setattr(state, "modules", lambda: {"provider": STAND_IN})
    return path


def saved(system, text):
    path = system.with_name("ours.cnf")
    path.write_text(text)
    return path


def in_fips_mode(path, forced=False):
    command = [sys.executable, "-I", "-c", ASK_LIBCRYPTO, path, *(["forced"] if forced else [])]
    return subprocess.check_output(command, env={"OPENSSL_CONF": os.devnull}, text=True) == "1\n"


def providers(path):
    """None if the command does not start."""
    env = {**os.environ, "OPENSSL_CONF": str(path)}
    done = subprocess.run(["openssl", "list", "-providers"], env=env, capture_output=True, text=True, check=False)
    return None if done.returncode else sorted(re.findall(r"^  (\w+)$", done.stdout, re.MULTILINE))


def for_service():
    return state.service_config(CHOICE)


def system_wide():
    return config.with_block(state.system_text(), state.fragment(CHOICE))


def for_token():
    template = (CHECKOUT / "roles/pkcs11_token/templates/openssl.cnf.j2").read_text()
    plan = {"interface": "provider", "token": {"library": "/none"}, "pin_file": {"path": "/none"}}
    given = {"server": {"openssl": openssl.describe()}, "service": {"program": "httpd"}, "plan": plan}
    return jinja2.Template(template, trim_blocks=True).render(given) + f"module = {STAND_IN}\n"


OURS = pytest.mark.parametrize("ours", [for_service, system_wide, for_token])


@OURS
@pytest.mark.parametrize(
    "asking",
    [
        "[a]\ndefault_properties = fips=yes",
        "[a]\ndefault_properties = 'fips = yes'",
        "[a]\nfips_mode = yes",
        "a::default_properties = fips=yes",
        "query = fips=yes\n[a]\ndefault_properties = ${d::query}",
        "[default]\nfolder = FOLDER\n.include $folder/policy.cnf",
        ".pragma includedir:FOLDER\n.include policy.cnf",
    ],
)
def test_fips_mode_that_the_systems_file_asks_for_is_kept(system, ours, asking):
    system.with_name("policy.cnf").write_text("[init]\nalg_section = policy\n[policy]\ndefault_properties = fips=yes\n")
    system.write_text(STOCK + asking.replace("FOLDER", str(system.parent)) + "\n")
    assert (in_fips_mode(system), in_fips_mode(saved(system, ours()))) == (True, True)


@OURS
def test_file_from_before_the_switch_to_fips_mode_keeps_it_and_does_not_force_it(system, ours):
    system.write_text(STOCK)
    path = saved(system, ours())
    assert (in_fips_mode(path), in_fips_mode(path, forced=True)) == (False, True)


@pytest.mark.parametrize("ours", [for_service, system_wide])
@pytest.mark.parametrize("written", ["", "?fips=yes", "fips=no"])
@pytest.mark.parametrize("has_provider", [True, False])
def test_kernels_fips_mode_is_written_out_where_openssl_can_follow(system, monkeypatch, ours, written, has_provider):
    system.write_text(f"{STOCK}[a]\ndefault_properties = {written}\n")
    monkeypatch.setattr(openssl, "fips_mode", lambda: True)
    monkeypatch.setattr(openssl, "has_fips_provider", lambda: has_provider)
    path = saved(system, ours())
    assert (in_fips_mode(path), in_fips_mode(path, forced=True)) == (has_provider, True)


def test_system_with_the_fips_provider_alone_gets_no_way_around_it(system):
    system.write_text(FIPS_ALONE)
    assert providers(saved(system, for_token())) == ["fips", "pkcs11"]
    assert in_fips_mode(saved(system, for_service()))  # libica needs the default provider


@pytest.mark.parametrize("text", ["", STOCK, STOCK.replace("activate = 1", "")], ids=["empty", "active", "implied"])
def test_other_systems_keep_the_default_provider_beside_the_token(system, text):
    system.write_text(text)
    assert providers(saved(system, for_token())) == ["default", "pkcs11"]


def test_trial_sees_the_counters_rise_inside_a_call_that_caches_its_reads(monkeypatch):
    counts = iter([3, 4])
    monkeypatch.setattr(
        candidate.libica, "read_counters", lambda: [{"functions": {"RSA-CRT": {"hardware": next(counts)}}}]
    )
    with cache.shared_reads():
        assert [candidate._signatures_on_cards() for _reading in range(2)] == [3, 4]


def test_trial_refuses_what_would_leave_fips_mode_in_a_way_that_we_cannot_read(system, monkeypatch):
    """No provider here has SHA-256 without MD5, so the real command is asked for MD4, which only the stand-in has."""
    run = openssl.commands.run

    def with_md4(argv, **options):
        return run([word.replace("-md5", "-md4") for word in argv], **options)

    monkeypatch.setattr(openssl.commands, "run", with_md4)
    monkeypatch.setattr(candidate, "_try", lambda *_arguments: None)
    system.write_text(STOCK)
    candidate.require_working(STOCK, CHOICE)
    with pytest.raises(HostError, match="would leave it with this configuration"):
        candidate.require_working(f"{STOCK}[p]\nlegacy = l\n[l]\nactivate = 1\n", CHOICE)


@pytest.mark.parametrize("ours", [for_service, system_wide])
@pytest.mark.parametrize(
    ("more", "others"), [("", {}), ("dynamic_path = /nowhere/ibmca.so\n[e]\ndynamic = o\n[o]\n", {"dynamic": "o"})]
)
def test_engine_that_is_configured_and_absent_is_left_out(system, ours, more, others):
    system.write_text(ABSENT_ENGINE + more)
    assert (providers(system), state.system_wide()) == (None, None)
    assert state.choose("auto", ["RSA"]) == CHOICE
    text = ours()
    assert providers(saved(system, text)) == ["default", "ibmca"]
    sections = openssl.sections_of(text)
    assert sections[sections["init"]["engines"]] == others


def test_absent_engine_is_a_warning_and_one_that_exists_is_chosen(system, monkeypatch):
    system.write_text(ABSENT_ENGINE)
    change = changes.Change(lease.Run("run"), True, [])
    converge._choose(change, {"interface": "auto", "algorithms": ["RSA"]}, needed=True)
    assert ["the engine ibmca, which is not installed" in each for each in change.warnings] == [True]
    system.write_text(f"{ABSENT_ENGINE}dynamic_path = {STAND_IN}\n")
    monkeypatch.setattr(state, "modules", lambda: {"provider": STAND_IN, "engine": STAND_IN})
    assert state.choose("auto", ["RSA"]).interface == "engine"

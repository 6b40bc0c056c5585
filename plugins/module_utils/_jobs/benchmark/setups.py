# SPDX-License-Identifier: GPL-3.0-or-later
"""The set-ups that are compared, and which of them this host has.

They differ in the scratch server's environment alone. Nothing is switched off for anyone else.
"""

import os
import platform
import re
from typing import Dict, List, NamedTuple, Optional

from ..._base.errors import HostError, NotSetUp
from ..._base.shapes import Record
from ..._hardware import ap, cpacf, mainframe, openssl
from ..._services.java import jdks
from ..._stack.ibmca import config as ibmca_config
from ..._stack.ibmca import state as ibmca
from ..._system import commands, disk
from . import jvm, tokens

NAMES = ("software", "cpacf", "cards", "token")
CPACF_INSTRUCTIONS = ("kimd", "klmd", "km", "kmc", "kmac", "kmctr", "kmo", "kmf", "prno", "kma", "pcc", "kdsa")
CHOICE_OPTIONS: Dict[str, Record] = {
    "token_type": {"type": "str", "choices": ["auto", *tokens.TYPES], "default": "auto"},
    "interface": {"type": "str", "choices": ["auto", "engine", "provider"], "default": "auto"},
    "java_home": {"type": "path"},
}


class Setup(NamedTuple):
    how: str
    env: Dict[str, str] = {}
    config: str = ""  # the server's whole openssl.cnf
    jvm_options: List[str] = []


def without_cards(masks: Optional[List[str]] = None) -> Dict[str, str]:
    """An OpenSSL that does not know `nocex` would ignore the whole variable."""
    words = [*(masks or []), *(["nocex"] if mainframe.is_ibm_z() and openssl.uses_cards() else [])]
    return {"OPENSSL_s390xcap": ";".join(words)} if words else {}


class Host:
    def __init__(self, choices: Record) -> None:
        self._choices = choices
        self.found: Dict[str, Dict[str, Setup]] = {"openssl": {}, "jsse": {}}
        self.lacking: Dict[str, Dict[str, str]] = {"openssl": {}, "jsse": {}}
        self.jdk: Optional[jdks.Jdk] = None
        self.token_type, self.interface = "", ""
        for server, find in (("openssl", self._for_openssl), ("jsse", self._for_jsse)):
            for name in NAMES:
                try:
                    self.found[server][name] = find(name)
                except HostError as error:
                    self.lacking[server][name] = str(error)

    def describe(self) -> Record:
        def entry(server: str, name: str) -> Record:
            setup = self.found[server].get(name)
            return {"available": bool(setup), "how": setup and setup.how, "reason": self.lacking[server].get(name)}

        return {
            "setups": {server: {name: entry(server, name) for name in NAMES} for server in self.found},
            "token_type": self.token_type or None,
            "tools": {"openssl": openssl.version(), "java": self.jdk and self.jdk.version},
            "platform": describe_platform(),
        }

    def _for_openssl(self, name: str) -> Setup:
        if not commands.which("openssl"):
            raise NotSetUp("The program openssl is not installed.")
        if name == "software":
            return _software()
        if name == "cpacf":
            _require_cpacf()
            return Setup("OpenSSL on CPACF, without cards", without_cards())
        if name == "cards":
            return _cards()
        self.token_type = tokens.choose(self._choices["token_type"])
        wish, found = self._choices["interface"], openssl.describe()
        modules = {"engine": found["pkcs11_engine"], "provider": found["pkcs11_provider"]}
        wanted = list(modules) if wish == "auto" else [wish]
        self.interface = next((each for each in wanted if modules[each]), "")
        if not self.interface:
            raise NotSetUp(f"OpenSSL's PKCS#11 {' or '.join(wanted)} is not installed.")
        how = f"A scratch {tokens.TYPES[self.token_type]}, through the PKCS#11 {self.interface}"
        return Setup(how, without_cards())

    def _for_jsse(self, name: str) -> Setup:
        self.jdk = jdk = self.jdk or jvm.find(self._choices["java_home"])
        if not commands.which("openssl"):
            raise NotSetUp("The program openssl, which makes the scratch keys, is not installed.")
        if name == "software" and not mainframe.is_ibm_z():
            return Setup("The JVM as it is, with whatever instructions this processor has")
        if name == "software":
            if jdk.vendor != "openjdk":
                raise NotSetUp("Only HotSpot has a known option that disables CPACF.")
            return Setup("The JVM without its AES, GHASH and SHA intrinsics", jvm_options=jvm.WITHOUT_INTRINSICS)
        if name == "cpacf":
            _require_cpacf()
            return Setup("The JVM as it is", without_cards())
        if name == "cards" and not mainframe.is_ibm_z():
            raise NotSetUp(mainframe.why_not_ibm_z())
        if name == "cards":
            raise NotSetUp("A JVM reaches the cards through the ICA token, which is the set-up `token`.")
        self.token_type = self.token_type or tokens.choose(self._choices["token_type"])
        return Setup(f"A scratch {tokens.TYPES[self.token_type]}, through the JVM's PKCS#11 provider", without_cards())


def _software() -> Setup:
    if not mainframe.is_ibm_z():
        return Setup("OpenSSL as it is, with whatever instructions this processor has")
    env = without_cards([f"{name}:0:0" for name in CPACF_INSTRUCTIONS])
    shown = commands.run(["openssl", "version", "-a"], env={**env, "OPENSSL_CONF": os.devnull}).stdout
    # Releases that print their capabilities show whether the mask took effect.
    masks = re.findall(rf"\b(?:{'|'.join(CPACF_INSTRUCTIONS)}):(0x\w+):(0x\w+)", shown)
    if any(int(half, 16) for mask in masks for half in mask):
        raise NotSetUp("This OpenSSL ignores OPENSSL_s390xcap, so its use of CPACF cannot be disabled.")
    return Setup(f"OpenSSL with CPACF masked{', as it confirms,' if masks else ''} and without cards", env)


def _require_cpacf() -> None:
    if not mainframe.is_ibm_z():
        raise NotSetUp(mainframe.why_not_ibm_z())
    if cpacf.capabilities()["functions"] == []:
        raise NotSetUp("CPACF offers no function on this machine.")


def _cards() -> Setup:
    if not mainframe.is_ibm_z():
        raise NotSetUp(mainframe.why_not_ibm_z())
    cards = ", ".join(f"{card['id']} {card['type']}" for card in ap.clear_key_cards(ap.read_cards()))
    if not cards:
        raise NotSetUp("No accelerator or CCA card is online.")
    choice = ibmca.choose("auto", None) if ibmca.modules() else None
    if choice:
        config = ibmca_config.fragment({"default": {}}, choice)
        return Setup(f"CPACF, and {cards} through the ibmca {choice.interface}", config=config)
    if not openssl.uses_cards():
        raise NotSetUp("ibmca is not installed, and this OpenSSL does not use cards by itself.")
    return Setup(f"CPACF, and {cards} through OpenSSL itself")


def describe_platform() -> Record:
    ibm_z, machine = mainframe.is_ibm_z(), mainframe.machine()
    detector = ["systemd-detect-virt", "--vm"]
    detected = commands.run(detector, check=False).stdout.strip() if commands.which(detector[0]) else None
    kind = kind_of(ibm_z, disk.read_text("/proc/sysinfo") or "", machine["hypervisor"] if ibm_z else detected)
    return {
        **machine,
        "architecture": platform.machine(),
        "ibm_z": ibm_z,
        "kind": kind,
        "hypervisor": machine["hypervisor"] if ibm_z else None if detected == "none" else detected,
        "cpus": len(os.sched_getaffinity(0)),
    }


def kind_of(ibm_z: bool, sysinfo: str, hypervisor: Optional[str]) -> str:
    """emulated, virtual, native or unknown. systemd says `qemu` only where KVM is not under it."""
    if hypervisor in ("qemu", "bochs") or (ibm_z and not re.search(r"^Manufacturer: +IBM\b", sysinfo, re.MULTILINE)):
        return "emulated"
    return "unknown" if not hypervisor else "native" if hypervisor in ("none", "lpar") else "virtual"

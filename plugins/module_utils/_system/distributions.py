# SPDX-License-Identifier: GPL-3.0-or-later
"""Every name that differs between distributions, but for those in the description of a service."""

import os
import shlex
from typing import Dict, List, NamedTuple, Optional, Sequence

from .._base.errors import HostError
from .._base.options import Description
from .._base.shapes import Record
from . import disk


class Family(NamedTuple):
    name: str
    packages: Dict[str, List[str]]
    opencryptoki_libraries: List[str]
    softhsm_libraries: List[str]
    softhsm_config: str
    softhsm_group: str
    ibmca_engines: Sequence[str] = ()  # where packages put it instead of in OpenSSL's own folder
    rivals: Dict[str, str] = {}  # a package that serves a component if it is there already, and is never installed


DESCRIPTION_OPTION: Dict[str, Record] = {"description": {"type": "dict", "default": {}}}
SEMANAGE_PACKAGE = "policycoreutils-python-utils"  # in every family
MULTIARCH = f"/usr/lib/{os.uname().machine}-linux-gnu"
RPM_OPENCRYPTOKI = ["/usr/lib64/opencryptoki/libopencryptoki.so", "/usr/lib64/opencryptoki/libopencryptoki.so.0"]

DEBIAN = Family(
    name="debian",
    packages={
        "opencryptoki": ["opencryptoki"],
        "soft_token": [],
        "ica_token": ["libica-utils"],
        "cca_token": [],
        "ep11_token": [],
        "softhsm": ["softhsm2"],
        "openssl": ["openssl"],
        "pkcs11_engine": ["libengine-pkcs11-openssl"],
        "pkcs11_provider": ["pkcs11-provider"],
        "zcrypt": ["s390-tools", "libica-utils", "kmod"],
        "ibmca": ["openssl-ibmca"],
        "ibmca_provider": ["openssl-ibmca"],
        "ibmca_engine": ["openssl-ibmca"],
        "ethtool": ["ethtool"],
        "libaio": ["libaio1"],
        "libaio_time64": ["libaio1t64"],
    },
    opencryptoki_libraries=[f"{MULTIARCH}/pkcs11/libopencryptoki.so", f"{MULTIARCH}/opencryptoki/libopencryptoki.so.0"],
    softhsm_libraries=["/usr/lib/softhsm/libsofthsm2.so"],
    softhsm_config="/etc/softhsm/softhsm2.conf",
    softhsm_group="softhsm",
    ibmca_engines=[f"{MULTIARCH}/engines-1.1/ibmca.so", f"{MULTIARCH}/openssl-1.0.2/engines/libibmca.so"],
)

REDHAT = Family(
    name="redhat",
    packages={
        "opencryptoki": ["opencryptoki", "opencryptoki-libs"],
        "soft_token": ["opencryptoki-swtok"],
        "ica_token": ["opencryptoki-icatok", "libica"],
        "cca_token": ["opencryptoki-ccatok"],
        "ep11_token": ["opencryptoki-ep11tok"],
        "softhsm": ["softhsm"],
        "openssl": ["openssl"],
        "pkcs11_engine": ["openssl-pkcs11"],
        "pkcs11_provider": ["pkcs11-provider"],
        "zcrypt": ["s390utils-base", "libica", "kmod"],
        "ibmca": ["openssl-ibmca"],
        "ibmca_provider": ["openssl-ibmca"],
        "ibmca_engine": ["openssl-ibmca"],
        "ethtool": ["ethtool"],
        "libaio": ["libaio"],
        "libaio_time64": ["libaio"],
    },
    opencryptoki_libraries=RPM_OPENCRYPTOKI,
    softhsm_libraries=["/usr/lib64/pkcs11/libsofthsm2.so"],
    softhsm_config="/etc/softhsm2.conf",
    softhsm_group="ods",
)

SUSE = Family(
    name="suse",
    packages={
        "opencryptoki": ["openCryptoki", "openCryptoki-64bit"],
        "soft_token": [],
        "ica_token": ["libica-tools"],
        "cca_token": [],
        "ep11_token": [],
        "softhsm": ["softhsm"],
        "openssl": ["openssl"],
        "pkcs11_engine": ["openssl-engine-libp11"],
        "pkcs11_provider": ["pkcs11-provider"],
        "zcrypt": ["s390-tools", "libica-tools", "kmod"],
        "ibmca": ["openssl-ibmca"],
        "ibmca_provider": ["openssl-ibmca"],
        "ibmca_engine": ["openssl-ibmca"],
        "ethtool": ["ethtool"],
        "libaio": ["libaio1"],
        "libaio_time64": ["libaio1"],
    },
    opencryptoki_libraries=RPM_OPENCRYPTOKI,
    softhsm_libraries=["/usr/lib64/pkcs11/libsofthsm2.so", "/usr/lib64/softhsm/libsofthsm2.so"],
    softhsm_config="/etc/softhsm2.conf",
    softhsm_group="ods",
    # It has files of openssl-ibmca, and its script configures an engine that it lacks, for the whole system.
    rivals=dict.fromkeys(("ibmca", "ibmca_provider"), "openssl-ibmca-provider"),
)

FAMILIES = {"debian": DEBIAN, "ubuntu": DEBIAN, "rhel": REDHAT, "fedora": REDHAT, "suse": SUSE, "sles": SUSE}


def os_release() -> Dict[str, str]:
    text = disk.read_text("/etc/os-release") or disk.read_text("/usr/lib/os-release") or ""
    pairs = (word.partition("=") for word in shlex.split(text, comments=True))
    return {name: value for name, equals, value in pairs if equals}


def family_of(release: Dict[str, str]) -> Family:
    for name in [release.get("ID", ""), *release.get("ID_LIKE", "").split()]:
        if name in FAMILIES:
            return FAMILIES[name]
    raise HostError(
        f"{release.get('PRETTY_NAME', 'This system')} is not supported. Hosts must run RHEL, SLES, Ubuntu or Debian."
    )


def family() -> Family:
    return family_of(os_release())


def platform_of(description: Description) -> Record:
    """A service's packages and paths on this host."""
    name = family().name
    if name not in description.get("platforms", {}):
        raise HostError(
            f"The service's description has no platform {name}. Add it to `platforms` in the role's meta/service.yml."
        )
    return {**description["platforms"][name], "family": name}


def first_existing(paths: Sequence[str]) -> Optional[str]:
    return next((path for path in paths if os.path.exists(path)), None)

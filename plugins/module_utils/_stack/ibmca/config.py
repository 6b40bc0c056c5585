# SPDX-License-Identifier: GPL-3.0-or-later
"""The OpenSSL configuration that loads ibmca. It extends the sections that exist, and so keeps the crypto policy."""

import re
from typing import List, NamedTuple, Optional, Sequence

from ..._base.errors import HostError
from ..._base.facts import IbmcaUse
from ..._base.parsers.openssl_conf import Sections, active_providers, is_on
from ..._system import disk

ALGORITHMS = ("RSA", "DH", "EC")
PREFERENCE, FIPS = "?provider=ibmca", "fips=yes"
BEGIN, END = "# BEGIN zlinux.crypto ibmca", "# END zlinux.crypto ibmca"
BLOCK = re.compile(rf"\n{re.escape(BEGIN)}\r?\n.*?\n{re.escape(END)}\r?\n", re.DOTALL)


class Choice(NamedTuple):
    interface: str  # provider or engine
    module: str
    algorithms: Sequence[str]


class Layout(NamedTuple):
    """The sections that the initialisation section names, or names for those that are missing."""

    init: str
    providers: str
    engines: str
    properties: str


def _layout(sections: Sections) -> Layout:
    init = sections["default"].get("openssl_conf", "zlinux_init")
    named = sections.get(init, {})
    return Layout(init, *(named.get(key, f"zlinux_{key}") for key in ("providers", "engines", "alg_section")))


def _entry(sections: Sections, listing: str, identity: str) -> Optional[str]:
    """The key under which a section lists a provider or an engine."""
    for key, name in sections.get(listing, {}).items():
        own = sections.get(name, {})
        module = own.get("module", own.get("dynamic_path", "")).rpartition("/")[2]
        if identity in (own.get("identity", own.get("engine_id", key)), re.split(r"[-.]", module)[0]):
            return key
    return None


def without_engines(sections: Sections, keys: Sequence[str]) -> Sections:
    listing = _layout(sections).engines
    return {**sections, listing: {key: name for key, name in sections.get(listing, {}).items() if key not in keys}}


def fragment(sections: Sections, choice: Choice, forced_fips: bool = False, absent_engines: Sequence[str] = ()) -> str:
    """To follow the text that `sections` came from. `forced_fips` is FIPS mode that this text need not show."""
    layout, algorithms = _layout(sections), ",".join(choice.algorithms)
    lines = ["[default]", f"openssl_conf = {layout.init}", "", f"[{layout.init}]"]
    # No line can take an entry out of a section, so the other engines move to a new one.
    engines = "zlinux_present_engines" if absent_engines else layout.engines
    present = without_engines(sections, absent_engines)[layout.engines] if absent_engines else {}
    engine_lines = [f"engines = {engines}", "", f"[{engines}]", *map(" = ".join, present.items())]
    if choice.interface == "engine":
        lines += engine_lines
        lines += [f"{_entry(sections, layout.engines, 'ibmca') or 'ibmca'} = zlinux_ibmca", "", "[zlinux_ibmca]"]
        lines += ["engine_id = ibmca", f"dynamic_path = {choice.module}", "init = 1"]
        return "\n".join([*lines, f"default_algorithms = {algorithms}", ""])
    default = _entry(sections, layout.providers, "default") or "default"
    default_section = sections.get(layout.providers, {}).get(default, "zlinux_default")
    properties = _properties(sections, layout, forced_fips)
    modules = [f"providers = {layout.providers}", f"alg_section = {layout.properties}"]
    if FIPS not in properties:
        # RHEL's OpenSSL adds it as it loads the providers, and a later alg_section would take it away again.
        modules = ["# In this order, so that FIPS mode holds if the host is switched to it.", *reversed(modules)]
    lines += [*modules, *(engine_lines if absent_engines else []), "", f"[{layout.providers}]"]
    lines += ["# In this order: libica checks itself with the default provider while it is being loaded."]
    lines += [
        f"{default} = {default_section}",
        f"{_entry(sections, layout.providers, 'ibmca') or 'ibmca'} = zlinux_ibmca",
    ]
    lines += ["", f"[{default_section}]", "activate = 1", "", "[zlinux_ibmca]", "identity = ibmca"]
    lines += [f"module = {choice.module}", f"algorithms = {algorithms}", "activate = 1", "", f"[{layout.properties}]"]
    return "\n".join([*lines, f'default_properties = "{",".join(properties)}"', ""])


def _query(sections: Sections, layout: Layout) -> List[str]:
    written = sections.get(layout.properties, {}).get("default_properties", "")
    return ["".join(part.split()) for part in written.split(",") if part.strip()]


def _asks_for_fips(sections: Sections, layout: Layout) -> bool:
    """In a way that our own properties, or the default provider beside them, would end."""
    active = active_providers(sections)
    by_old_switch = is_on(sections.get(layout.properties, {}).get("fips_mode", ""))
    return by_old_switch or ("fips" in active and "default" not in active)


def _properties(sections: Sections, layout: Layout, forced_fips: bool) -> List[str]:
    """They replace the whole query that was in force."""
    others = [part for part in _query(sections, layout) if not re.fullmatch(r"\??provider=ibmca\w*", part)]
    for part in others:
        if re.match(r"\??provider\b", part):
            raise HostError(f"OpenSSL's default_properties already has {part}, and it can name only one provider.")
    if forced_fips or _asks_for_fips(sections, layout):
        # A query that names a property twice is refused.
        others = [*(part for part in others if not re.match(r"[?-]?fips\b(?!\.)", part, re.IGNORECASE)), FIPS]
    return [*others, PREFERENCE]


def with_block(text: str, block: Optional[str]) -> str:
    """None takes the block out, and leaves the text byte for byte as it was before."""
    before, *others = BLOCK.split(text)
    after = "".join(others)
    if BEGIN in before + after or END in before + after:
        raise HostError(f"The system's openssl.cnf has only one of the lines {BEGIN!r} and {END!r}. Fix it by hand.")
    # It stays in its place only before another block of ours, since it has to follow the settings that it extends.
    if block and not disk.with_block(after, None).strip():
        return f"{before}\n{BEGIN}\n{block}{END}\n{after}"
    return before + after if block is None else f"{before}{after}\n{BEGIN}\n{block}{END}\n"


def in_effect(sections: Sections) -> Optional[IbmcaUse]:
    """How a configuration loads ibmca, whoever wrote it. None if it does not."""
    layout = _layout(sections)
    provider, engine = (_entry(sections, listing, "ibmca") for listing in (layout.providers, layout.engines))
    if provider and _is_active(sections, layout.providers, provider):
        own, order = sections[sections[layout.providers][provider]], list(sections[layout.providers])
        default = _entry(sections, layout.providers, "default")
        return {
            "interface": "provider",
            "algorithms": _listed(own.get("algorithms", "ALL")),
            "default_first": default in order[: order.index(provider)]
            and _is_active(sections, layout.providers, default or ""),
            "preferred": any(
                part.lstrip("?") == "provider=" + own.get("identity", provider) for part in _query(sections, layout)
            ),
        }
    if engine:
        algorithms = _listed(sections.get(sections[layout.engines][engine], {}).get("default_algorithms", ""))
        return {"interface": "engine", "algorithms": algorithms, "default_first": True, "preferred": bool(algorithms)}
    return None


def _is_active(sections: Sections, listing: str, key: str) -> bool:
    return is_on(sections.get(sections[listing][key], {}).get("activate", ""))


def _listed(written: str) -> List[str]:
    return [word.strip().upper() for word in written.split(",") if word.strip()]

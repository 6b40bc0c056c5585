# SPDX-License-Identifier: GPL-3.0-or-later
"""A Liberty server's XML configuration without our drop-ins, merged as the server merges it."""

import contextlib
import glob
import os
import re
from typing import Dict, List, Mapping, Optional, Sequence, Tuple
from xml.etree import ElementTree

from ..._base.errors import HostError
from ..._base.parsers import java_properties
from ..._system import disk

OURS = "zlinux-crypto"
DEEPEST = 16
KEY_PASSWORD = "keyPassword of "  # with an alias, as an attribute of its keyStore
# Those that bear on TLS, with the one kind of child that does.
KINDS = {
    "httpEndpoint": "sslOptions",
    "sslOptions": None,
    "ssl": None,
    "sslDefault": None,
    "keyStore": None,
    "config": None,
}

# A child's attributes are there as `child.attribute`, and the child itself as `child.`.
Attributes = Dict[str, str]
Elements = Dict[Tuple[str, str], Attributes]


class Configuration:
    def __init__(self, environment: Mapping[str, str]) -> None:
        """`environment` is the server's, with the folders that bin/server sets."""
        self._environment, self._folder = environment, environment["SERVER_CONFIG_DIR"]
        self._values: Dict[str, str] = {}
        self._defaults: Dict[str, str] = {}
        self._properties = _predefined(environment)
        self._read_properties()
        self.features: List[str] = []
        self.elements: Elements = {}
        before, after = (_files_in(f"{self._folder}/configDropins/{each}") for each in ("defaults", "overrides"))
        theirs = [each for each in after if not os.path.basename(each).startswith(OURS)]
        for path in [*before, f"{self._folder}/server.xml", *theirs]:
            _merge(self.elements, self._read(path, DEEPEST), "merge")

    def expanded(self, text: str) -> str:
        """An unknown variable stays as it is."""
        for _level in range(DEEPEST):
            text = re.sub(r"\$\{([^${}]+)\}", lambda found: self._value(found.group(1), found.group()), text)
        return text.strip()

    def _value(self, name: str, otherwise: str) -> str:
        plain = re.sub(r"\W", "_", name)
        spellings = (name[4:] if name.startswith("env.") else name, plain, plain.upper())
        found = [self._values.get(name), self._properties.get(name), *map(self._environment.get, spellings)]
        return next((each for each in found if each is not None), self._defaults.get(name, otherwise))

    def _read_properties(self) -> None:
        own = java_properties.parse(disk.read_text(f"{self._folder}/bootstrap.properties") or "")
        for name in filter(None, own.get("bootstrap.include", "").split(",")):
            included = disk.read_text(os.path.join(self._folder, self.expanded(name)))
            own = {**java_properties.parse(included or ""), **own}
        self._properties.update(own)
        for folder in (
            f"{self._folder}/configDropins/defaults",
            self._folder,
            f"{self._folder}/configDropins/overrides",
        ):
            self._properties.update(
                re.findall(r"(?m)^\s*-D([^=\s]+)=(.*)", disk.read_text(f"{folder}/jvm.options") or "")
            )
        for folder in (self._environment.get("VARIABLE_SOURCE_DIRS") or f"{self._folder}/variables").split(":"):
            for path in filter(os.path.isfile, sorted(glob.glob(f"{glob.escape(folder)}/**", recursive=True))):
                text, name = disk.read_text(path) or "", os.path.relpath(path, folder)
                self._properties.update(java_properties.parse(text) if name.endswith(".properties") else {name: text})

    def _read(self, path: str, depth: int) -> Elements:
        found: Elements = {}
        for element in root_of(path):
            given = attributes_of(element)
            if element.tag == "include":
                for each in self._included(given, path, depth):
                    _merge(found, self._read(each, depth - 1), given.get("onConflict", "merge").lower())
            elif element.tag == "variable":
                for key, variables in (("value", self._values), ("defaultValue", self._defaults)):
                    variables.update({given.get("name", ""): given[key]} if key in given else {})
            elif element.tag == "featureManager":
                self.features += [(each.text or "").strip() for each in element.findall("feature")]
            elif element.tag in KINDS:
                unnamed = "" if element.tag in ("sslDefault", "config") else f"{path}#{len(found)}"
                _merge(found, {(element.tag, given.pop("id", unnamed)): given}, "merge")
        return found

    def _included(self, include: Attributes, parent: str, depth: int) -> Sequence[str]:
        written = include.get("location", "")
        location = re.sub(r"^file:(//)?", "", self.expanded(written))
        folders = (os.path.dirname(parent), self._folder, self._properties["shared.config.dir"])
        path = next(filter(os.path.exists, (os.path.join(each, location) for each in folders)), None)
        if path and location and depth:
            return _files_in(path) if os.path.isdir(path) else [path]
        if depth and "://" not in location and self.expanded(include.get("optional", "")).lower() == "true":
            return []
        raise HostError(
            f"{parent} includes {re.sub('//.*@', '//', written)}, which cannot be read, so the server's TLS settings "
            "are not known. Include a file on this host, and set any variable of its path in server.env."
        )


def written_ssl(folder: str) -> Optional[Attributes]:
    """The `ssl` element that our drop-in has now. One that is damaged is about to be replaced."""
    with contextlib.suppress(HostError):
        for element in root_of(f"{folder}/configDropins/overrides/{OURS}.xml").findall("ssl[@id='zlinuxSSL']"):
            return dict(element.attrib)
    return None


def root_of(path: str) -> ElementTree.Element:
    state = disk.read_state(os.path.realpath(path))
    try:
        root = ElementTree.fromstring(state.content if state else b"<server/>")
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise HostError(f"Liberty's {path} is not valid XML: {error}") from None
    for each in root.iter():
        each.tag = each.tag.rpartition("}")[2]
    return root


def attributes_of(element: ElementTree.Element) -> Attributes:
    """Liberty takes a child with text for an attribute."""
    found = dict(element.attrib)
    for child in element:
        text: Optional[str] = (child.text or "").strip()
        found.update({child.tag: text} if text else {f"{child.tag}.": ""})
        if child.tag == "keyEntry":
            entry = attributes_of(child)
            found[KEY_PASSWORD + entry.get("name", "")] = entry.get("keyPassword", "")
        if child.tag == KINDS.get(element.tag):
            found.update({f"{child.tag}.{key}": value for key, value in attributes_of(child).items()})
    return found


def _merge(elements: Elements, later: Elements, on_conflict: str) -> None:
    for key, attributes in later.items():
        if on_conflict != "ignore" or key not in elements:
            elements[key] = {**({} if on_conflict == "replace" else elements.get(key, {})), **attributes}


def _files_in(folder: str) -> List[str]:
    return sorted(filter(os.path.isfile, glob.glob(f"{glob.escape(folder)}/*.xml")))


def _predefined(environment: Mapping[str, str]) -> Dict[str, str]:
    users, name = environment["WLP_USER_DIR"], environment["SERVER_NAME"]
    folders = {
        "wlp.install.dir": environment["WLP_INSTALL_DIR"],
        "wlp.user.dir": users,
        "server.config.dir": environment["SERVER_CONFIG_DIR"],
        "server.output.dir": f"{environment['WLP_OUTPUT_DIR']}/{name}",
        "shared.app.dir": f"{users}/shared/apps",
        "shared.config.dir": f"{users}/shared/config",
        "shared.resource.dir": f"{users}/shared/resources",
    }
    return {"wlp.server.name": name, **{key: f"{path}/" for key, path in folders.items()}}

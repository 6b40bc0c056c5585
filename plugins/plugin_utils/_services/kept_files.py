# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives the certificate files of adopted sites what the sites' own files held beside the certificate."""

import re

from ...module_utils._base import site_files
from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import served_copy
from .._ansible import warn
from . import host_choice

STALE_RESPONSE = (
    "its ssl_stapling_file is about the present certificate, and clients would reject it with another. "
    "Put a response for the new one there, or remove that line."
)
NOT_KNOWN = (
    "it had DH or EC parameters or a chain of its own, and the host has no record of them. "
    "To get them back, restore its original lines and files, and run site again."
)


def apply(variable: str, sites: list[Record], server: Record, certificates: Record) -> dict[str, Record]:
    """Changes the sites' `pairs`. Returns what each site's record has to hold, since its own files may go."""
    earlier, kept = host_choice.records_by_host(server), {}
    for site in (each for each in sites if each["adopt"] and each["pairs"]):
        found = host_choice.require(variable, site, server)
        host: Record = dict(found)
        held = [certificates[each["name"]] for each in site["pairs"]]
        serials = [each["certificate"]["serial"] for each in held if each.get("certificate")]
        is_there = not host_choice.awaits_line(site, found)
        if is_there and serials and host.get("stapled_serial") not in (None, *serials):
            raise host_choice.Refusal(variable, site["name"], STALE_RESPONSE)
        record = server["adopted"].get(site["name"], {}) if site["include_only"] else earlier.get(id(found), {})
        theirs = host.get("kept") or record.get("kept")
        if theirs and any(theirs.values()):
            kept[site["name"]] = theirs
            _add(site["pairs"], held, theirs)
        elif any(re.search(rf"/by-certificate/.*\+|{site_files.HAD_MORE}", each["text"]) for each in found["lines"]):
            warn(f"{variable}.{site['name']}: {NOT_KNOWN}")
    return kept


def _add(pairs: list[Record], held: list[Record], theirs: Record) -> None:
    """httpd takes parameters from the first file alone."""
    for pair, each in zip(pairs, held, strict=True):
        notes = theirs["issuers"]
        note = notes.get(pair["spec"].partition("-")[0], "") if len(pairs) > 1 else next(iter(notes.values()), "")
        text = theirs["parameters"] + note if pair is pairs[0] else note
        pair["certificate_file"] = f"{pair['stem']}{served_copy.name_ending(text)}.crt"
        pair["files"][0].update(path=pair["certificate_file"], content=served_copy.render(each["pem"] or "", text))

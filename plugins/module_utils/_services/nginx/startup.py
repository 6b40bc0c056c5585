# SPDX-License-Identifier: GPL-3.0-or-later
"""The whole configuration that nginx would start with."""

import os
import re
from typing import Dict, Iterator, List

from ..._base.configuration import Configuration, Site, site_of
from ..._base.errors import HostError
from ..._base.parsers.directives import Directive, everywhere
from ..._stack import virtual_hosts
from ..._system import commands
from ..._system.systemd import Start
from . import adoptable, tree

TYPED = "Give nginx the password through `ssl_password_file`, in a regular file, or decrypt the key"


def read(start: Start) -> Configuration:
    program = start.words[0]
    given: Dict[str, str] = dict(re.findall(r"(?:^| )(-[cpeg]) (.*?)(?= -[a-z](?: |$)|$)", " ".join(start.words[1:])))
    check = [program, "-t", "-q", *(word for option in given.items() for word in option)]
    built = dict(re.findall(r"--(prefix|conf-path)=(\S+)", commands.run([program, "-V"]).stderr))
    prefix = given.get("-p") or built.get("prefix", "/usr/local/nginx")
    main = os.path.join(prefix, given.get("-c") or built.get("conf-path", "conf/nginx.conf"))
    try:
        top = tree.whole(main)
    except HostError:  # nginx has the last word on its syntax
        return Configuration(check=check, environment=start.environment)
    blocks = [block for name in ("http", "stream", "mail") for block in tree.blocks(top, name)]
    sites = [site for block in blocks for site in _sites(block, os.path.dirname(main))]
    servers = [each for block in blocks for each in block if each.name == "server"]
    listens = [each for server in servers if _is_on_tcp(server) for each in tree.listens(server)]
    ports = {each["port"] for each in listens}
    return Configuration(
        check=check,
        environment=start.environment,
        sites=sites,
        listens=[virtual_hosts.resolved(each) for each in listens],
        plain_ports=sorted(ports - {each["port"] for site in sites for each in site["addresses"]}),
        files=sorted({each.path for each in everywhere(top)}),
    )


def _sites(block: List[Directive], home: str) -> Iterator[Site]:
    for server, listens in tree.tls_servers(block):
        host = adoptable.host(server, listens, block, home)
        is_unattended = os.path.isfile(host["password"].get("file", ""))
        yield site_of(host, host["password"] if is_unattended else {"typed": TYPED})


def _is_on_tcp(server: Directive) -> bool:
    return not any("udp" in each.words for each in server.block if each.name == "listen")

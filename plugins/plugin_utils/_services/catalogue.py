# SPDX-License-Identifier: GPL-3.0-or-later
"""The class of each service role. A role without one, as every role outside the collection, uses OpenSSL."""

from .._declared.host_variables import HostVariables
from .._declared.roles import Role
from .apache import Apache
from .ihs import Ihs
from .java_security import JavaSecurity
from .liberty import Liberty
from .nginx import Nginx
from .openssl_sites import OpensslSites
from .service import Service
from .tomcat import Tomcat
from .websphere import WebSphere

CLASSES: dict[str, type[Service]] = {
    "java_security": JavaSecurity,
    "liberty": Liberty,
    "tomcat": Tomcat,
    "websphere": WebSphere,
    "apache": Apache,
    "nginx": Nginx,
    "ihs": Ihs,
}


def service_of(role: Role, inventory: HostVariables) -> Service:
    return CLASSES.get(role.name, OpensslSites)(role, inventory)

# SPDX-License-Identifier: GPL-3.0-or-later
"""The description that a module needs when a user's own task calls it, and not a role."""

from ...module_utils._base.shapes import Record
from .._declared import roles
from .service import for_host

ROLE_OF_MODULE = {
    "apache_info": "apache",
    "nginx_info": "nginx",
    "java_security": "java_security",
    "websphere": "websphere",
}


def description_for(module: str, options: Record) -> Record:
    """The option `description`, or nothing if the module is about no service that a role describes."""
    named = (role for role in roles.SERVICES.values() if role.description.get("product", "") == options.get("product"))
    role = next(named, None) or roles.SERVICES.get(ROLE_OF_MODULE.get(module, ""))
    if module != "service_config":
        return {"description": for_host(role)} if role else {}
    # The task's files are the user's. It only borrows how such a service is restarted, and what SELinux must allow it.
    borrowed = {"traits": {**for_host(role)["traits"], "role": None}, "product": options["product"]} if role else {}
    unit = str(options.get("unit")).removesuffix(".service") + ".service"
    for described in (each.description for each in roles.SERVICES.values()):
        if any(unit == each["unit"] for each in described.get("platforms", {}).values()):
            borrowed["selinux"] = described["selinux"]
    return {"description": borrowed}

# SPDX-License-Identifier: GPL-3.0-or-later
"""The table of the host's steps.

A step is a Python module with `OPTIONS`, and either `query(options)` or `converge(change, options)`. The imports are
written out because Ansible sends a host only the code that it sees imported. Only the one that is asked for is made.
"""

from typing import Any

from .._base.errors import HostError


def load(name: str) -> Any:
    step: Any
    # The machine and its crypto stack
    if name == "packages":
        from .._engine import packages as step
    elif name == "zcrypt":
        from .._stack.zcrypt import converge as step
    elif name == "qeth":
        from .._stack.channel import qeth as step
    elif name == "dasd":
        from .._stack.channel import dasd as step
    elif name == "ipsec":
        from .._stack import ipsec as step
    elif name == "opencryptoki":
        from .._stack import pkcsslotd as step
    elif name == "ibmca":
        from .._stack.ibmca import converge as step
    elif name == "cipher_suites_info":
        from .._stack import abilities as step

    # Tokens and certificates
    elif name == "pkcs11_token":
        from .._keys.pkcs11 import setup as step
    elif name == "pkcs11_pin":
        from . import pin_change as step
    elif name == "pkcs11_token_backup":
        from .._stack import token_backup as step
    elif name == "pkcs11_token_restore":
        from . import backup_restore as step
    elif name == "pkcs11_certificate":
        from .._keys.certificates import converge as step
    elif name == "pkcs11_certificate_info":
        from .._keys.certificates import installed as step
    elif name == "certificate_renewal":
        from .._stack import renewal as step
    elif name == "certificate_confirmation":
        from .._stack import confirmation as step
    elif name == "acme_orders":
        from .._stack import open_orders as step
    elif name == "stolen_key":
        from .._stack import replacement as step
    elif name == "retirement":
        from .retirement import converge as step

    # Services
    elif name == "managed_info":
        from .._stack import managed as step
    elif name == "service_info":
        from .._stack import service_state as step
    elif name == "service_config":
        from .._engine import service_request as step
    elif name == "apache_info":
        from .._services.apache import httpd as step
    elif name == "nginx_info":
        from .._services.nginx import server as step
    elif name == "ihs_info":
        from .._services.ihs import server as step
    elif name == "gskit_keystore":
        from .._services.ihs import key_database as step
    elif name == "gskit_certificate":
        from .._services.ihs import token_certificate as step
    elif name == "java_security":
        from .._services.java import converge as step
    elif name == "liberty_info":
        from .._services.liberty import installation as step
    elif name == "tomcat":
        from .._services.tomcat import converge as step
    elif name == "websphere":
        from .._services.websphere import converge as step
    elif name == "db2":
        from .._services.db2 import converge as step
    elif name == "vse":
        from .._services.vse import decks as step
    elif name == "monitor":
        from .monitor import converge as step

    # The whole host
    elif name == "card_recovery":
        from . import card_recovery as step
    elif name == "verification":
        from . import verification as step
    elif name == "listeners_info":
        from . import listening as step
    elif name == "serving_info":
        from . import serving as step
    elif name == "journal_info":
        from .rollback import listing as step
    elif name == "rollback":
        from .rollback import converge as step
    elif name == "restored_verification":
        from .rollback import verification as step
    elif name == "lease":
        from . import release as step
    else:
        raise HostError(f"There is no step {name!r}.")
    return step

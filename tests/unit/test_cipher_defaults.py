"""Under `roles:` or import_role, the defaults of cipher_suites are visible to every other role of the play."""

from lab.steps import inventory_for


def test_defaults_of_cipher_suites_do_not_change_what_a_java_role_does():
    inventory = inventory_for("cipher_suites", {})
    assert inventory.cipher_policy.name == "intermediate"
    assert inventory.services["java_security"].cipher_calls == []


def test_a_declared_policy_is_fitted_to_the_host():
    inventory = inventory_for("cipher_suites", {"zlinux_cipher_policy": "intermediate"})
    assert [call.module for call in inventory.services["java_security"].cipher_calls] == ["cipher_suites_info"]

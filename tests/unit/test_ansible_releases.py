"""What the collection does where a release of ansible-core lacks, or changes, something that it uses."""

from types import SimpleNamespace

import pytest
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultLib, VaultSecret

from ansible_collections.zlinux.crypto.plugins.plugin_utils import _ansible
from ansible_collections.zlinux.crypto.plugins.plugin_utils._findings import pins


@pytest.mark.parametrize("has_vault", [True, False])
def test_vaulted_file_is_decrypted_and_leaves_no_plain_copy(tmp_path, has_vault):
    secret, loader, copies = VaultSecret(b"password"), DataLoader(), []
    loader.set_vault_secrets([("default", secret)])
    (tmp_path / "key").write_bytes(VaultLib().encrypt(b"\x00key", secret))
    public = SimpleNamespace(
        get_real_file=lambda path: copies.append(loader.get_real_file(path)) or copies[-1],
        cleanup_tmp_file=loader.cleanup_tmp_file,
    )
    assert _ansible.decrypted(loader if has_vault else public, str(tmp_path / "key")) == b"\x00key"
    assert [(tmp_path / each).exists() for each in copies] == [False] * (not has_vault)


@pytest.mark.parametrize("takes_it", [True, False])
def test_connection_says_whether_it_has_taken_an_option_and_gets_its_own_back(takes_it):
    options = {"ssh_args": "theirs"}
    connection = SimpleNamespace(
        get_option=options.get, set_option=options.__setitem__ if takes_it else lambda *_: None
    )
    with _ansible.connection_option(connection, "ssh_args", "ours") as is_taken:
        assert is_taken == takes_it == (options["ssh_args"] == "ours")
    assert options == {"ssh_args": "theirs"}


def test_word_that_ansible_would_mask_in_part_is_masked_whole(controller, monkeypatch):
    monkeypatch.setattr(_ansible, "mask_secrets", lambda text: text.replace("2048", "$REDACTED$"))
    _ansible.show("shop  rsa-2048  token")
    assert controller.shown == ["shop  ********  token"]


def test_pin_that_occurs_in_the_result_counts_as_guessable():
    tokens = {"main": {"user_pin": "x7Q-f9Zk"}}
    assert [len(list(pins.check("web1", tokens, shown))) for shown in ("CN=x7Q-f9Zk.example", "CN=shop")] == [1, 0]

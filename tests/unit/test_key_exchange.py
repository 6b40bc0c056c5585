# SPDX-License-Identifier: GPL-3.0-or-later
"""The scan of groups, against the real `openssl s_server`."""

import subprocess

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import openssl
from ansible_collections.zlinux.crypto.plugins.module_utils._proof import hello, key_exchange
from ansible_collections.zlinux.crypto.plugins.plugin_utils._ciphers import groups
from lab.tls_server import serving

KEYS = {"rsa-2048": ["rsa:2048"], "ec-p256": ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"]}


def served(folder, key, *options):
    request = ["openssl", "req", "-x509", "-nodes", "-subj", "/CN=a", "-keyout", "key", "-out", "crt", "-newkey"]
    subprocess.run([*request, *KEYS[key]], cwd=folder, check=True, capture_output=True)
    return serving(folder, "-key", "key", "-cert", "crt", "-no_tls1", "-no_tls1_1", *options)


def scanned(target, key):
    return key_exchange.scan(target, hello.accepted(target, pytest.fail), key, pytest.fail)


@pytest.mark.parametrize(
    ("key", "options", "groups"),
    [
        ("rsa-2048", "-groups P-384:X25519:ffdhe3072", ["secp384r1", "x25519", "ffdhe3072"]),
        ("rsa-2048", "-groups P-521:P-256 -no_tls1_3", ["secp521r1", "secp256r1"]),
        ("rsa-2048", "-groups brainpoolP256r1:X448", ["x448", "brainpoolP256r1"]),
        ("ec-p256", "-groups X25519:P-256 -no_tls1_3", ["x25519", "secp256r1"]),
        ("ec-p256", "-groups P-256:P-384", ["secp256r1", "secp384r1"]),
        ("rsa-2048", "-cipher AES128-GCM-SHA256 -no_tls1_3", []),
    ],
)
def test_scan_finds_the_groups_in_the_order_of_the_server(tmp_path, key, options, groups):
    with served(tmp_path, key, *options.split()) as target:
        assert scanned(target, key) == (groups, "none")


def test_real_server_starts_with_every_group_that_its_library_is_said_to_have(tmp_path):
    host = {**openssl.describe()["groups"], "system": None}
    line = groups.Groups(tuple(host["library"]), True, True).for_openssl(host)
    with served(tmp_path, next(iter(KEYS)), "-groups", line) as target:
        assert target["port"]

"""Everything that reads a PKCS#11 URI in someone else's configuration takes it for the same key."""

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.retirement import mentions, places
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import key_uris
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from lab.retiring.machine import Machine
from lab.web_plans import WebHost

KEY = ["pkcs11:token=main;object=caf%C3%A9%20key;type=private", "pkcs11:token=main;id=%AB%01"]


def test_byte_that_is_not_utf_8_stands_for_itself():
    assert key_uris.attributes("pkcs11:object=caf\udce9;id=%e9?pin-source=/a") == {"object": b"caf\xe9", "id": b"\xe9"}


@pytest.mark.parametrize(
    ("written", "of_key", "of_token"),
    [
        ("object=caf%c3%a9%20key;token=main", True, True),
        ("object=caf\xe9%20key", True, False),
        ("object=caf\udce9;token=main", False, True),
        ("id=%ab%01?pin-source=/pin", True, False),
        ("id=%ab%01;type=cert", True, False),
        ("token=main;object=other", False, True),
        ("token=main;type=private", False, True),
        ("token=second;object=caf%C3%A9%20key", False, False),
    ],
)
def test_uri_in_any_form_is_a_user(tmp_path, monkeypatch, written, of_key, of_token):
    Machine(tmp_path / "host", monkeypatch).write({"etc/a.cf": f'key = "pkcs11:{written}"'})
    read = places.Places([])
    assert (any(mentions.of_uris(KEY, read)), any(mentions.of_uris(["pkcs11:token=main"], read))) == (of_key, of_token)


@pytest.mark.parametrize("written", ["object=a", "token=main;token=hsm", "object=a?pin-source=/pins;token=main"])
def test_our_pin_is_not_tried_where_the_uri_may_name_another_token(tmp_path, written):
    site = "<VirtualHost *:8443>\n  SSLEngine on\n  SSLCertificateKeyFile pkcs11:{}\n</VirtualHost>".format
    assert WebHost(tmp_path).own("apache", site("object=a;token=m%61in?pin-source=/pin"))["files"]
    with pytest.raises(InputError, match="has a key that is not named as one of the declared token"):
        WebHost(tmp_path).own("apache", site(written))

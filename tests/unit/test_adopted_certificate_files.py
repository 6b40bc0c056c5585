"""Our copies of an adopted site's certificates, each with what the site's own file for it held."""

import pytest
from ansible.utils.display import Display

from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509 import certificates
from ansible_collections.zlinux.crypto.plugins.module_utils._services.nginx import server
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import served_files
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._services import kept_files
from lab.authority import Authority, new_key, pem

CURVE = "-----BEGIN EC PARAMETERS-----\nBgUrgQQAIg==\n-----END EC PARAMETERS-----\n"
AUTHORITY = Authority()
CA = pem(AUTHORITY.certificate)
LEAVES = {spec: pem(AUTHORITY.issue(new_key(spec).public_key())) for spec in ("ec-p256", "rsa-2048")}
EC, RSA = LEAVES.values()


def adopt(folder, theirs, specs=("ec-p256",), name="shop", chain=CA, **read):
    """`theirs` are the texts of its certificate files, by path. Returns its pairs and what its record keeps."""
    lines = "".join(f"ssl_certificate {folder / path}; ssl_certificate_key a.key;" for path in theirs)
    for path, text in {**theirs, "main": f"http {{ server {{ listen 443 ssl; server_name shop; {lines} }} }}"}.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    found = {**server.read(str(folder / "main"), [], "nobody"), "adopted": {}}
    (host,) = found["tls_hosts"]
    host.update({"kept": served_files.describe(host, takes_parameters=True), **read})
    plain = [{"name": each, "spec": each, "stem": f"/{each}", "certificate_file": f"/{each}.crt"} for each in specs]
    pairs = [{**each, "files": [{"path": each["certificate_file"]}]} for each in plain]
    held = {each: {"pem": chain and LEAVES[each] + chain, "certificate": {"serial": each}} for each in specs}
    site = {
        "name": "site",
        "adopt": True,
        "include_only": False,
        "address": None,
        "port": 443,
        "server_name": name,
        "pairs": pairs,
    }
    return pairs, kept_files.apply("sites", [site], found, held)


def served(pair):
    (file,) = pair["files"]
    assert file["path"] == pair["certificate_file"]
    return certificates.to_pem(certificates.from_pem(file["content"])), CURVE in file["content"]


def test_each_of_two_certificates_keeps_its_own_chain_and_only_the_first_the_parameters(tmp_path):
    pairs, _kept = adopt(tmp_path, {"ec": EC + CA + CURVE, "rsa": RSA + CA + CA}, LEAVES)
    assert list(map(served, pairs)) == [(EC + CA, True), (RSA + CA + CA, False)]
    assert pairs[0]["files"][0]["content"] == EC + CA + CURVE


def test_only_certificate_keeps_the_chain_of_the_sites_own_whatever_its_kind_of_key(tmp_path):
    (pair,), _kept = adopt(tmp_path, {"rsa": RSA + CA + CA})
    assert served(pair) == (EC + CA + CA, False)


def test_sites_share_a_copy_only_if_they_keep_the_same(tmp_path):
    texts = (EC + CA, EC + CA + CURVE, EC + CA + CA, EC + CA + CURVE)
    adopted = [adopt(tmp_path, {"ec": text}) for text in texts]
    plain, curve, doubled, again = (pairs[0]["certificate_file"] for pairs, _kept in adopted)
    assert (plain, curve, len({plain, curve, doubled})) == ("/ec-p256.crt", again, 3)
    assert [list(kept) for _pairs, kept in adopted] == [[], ["site"], ["site"], ["site"]]


def test_certificate_that_check_mode_has_not_issued_has_only_the_parameters(tmp_path):
    (pair,), _kept = adopt(tmp_path, {"ec": EC + CURVE}, chain=None)
    assert pair["files"][0]["content"] == CURVE


@pytest.mark.parametrize(("path", "warns"), [("by-certificate/www+0a.crt", True), ("by-certificate/www.crt", False)])
def test_loss_of_the_record_of_what_was_kept_is_said(tmp_path, monkeypatch, path, warns):
    warnings = []
    monkeypatch.setattr(Display, "warning", lambda _display, text: warnings.append(text))
    adopt(tmp_path, {path: EC}, kept=None)
    assert warnings == ([f"sites.site: {kept_files.NOT_KNOWN}"] if warns else [])


def test_refusals_name_the_site(tmp_path):
    assert adopt(tmp_path, {"ec": EC, "rsa": RSA}, LEAVES, stapled_serial="rsa-2048")
    with pytest.raises(InputError, match=r"^sites\.site: its ssl_stapling_file"):
        adopt(tmp_path, {"ec": EC}, stapled_serial="other")
    with pytest.raises(InputError, match=r"^sites\.site: no TLS virtual host"):
        adopt(tmp_path, {"ec": EC}, name="blog")

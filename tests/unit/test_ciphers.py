import subprocess

import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.zlinux.crypto.plugins.filter.cipher_suite_name import cipher_suite_name
from ansible_collections.zlinux.crypto.plugins.plugin_utils._ciphers import catalogue, policy
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from lab import needs

PAPERS_SUITE = "SSL_RSA_WITH_AES_256_CBC_SHA"
LIST_JSSE_SUITES = """
public class Suites {
    public static void main(String[] arguments) throws Exception {
        java.security.Security.setProperty("jdk.tls.disabledAlgorithms", "");
        for (String name : javax.net.ssl.SSLContext.getDefault().getSupportedSSLParameters().getCipherSuites()) {
            System.out.println(name);
        }
    }
}
"""


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def jdk_suites(tmp_path_factory):
    source = tmp_path_factory.mktemp("java") / "Suites.java"
    source.write_text(LIST_JSSE_SUITES)
    return set(output("java", str(source)).split())


def test_catalogue_agrees_with_real_openssl():
    rows = [line.split() for line in output("openssl", "ciphers", "-V", "-stdname", "ALL:COMPLEMENTOFALL").splitlines()]
    real = {
        (catalogue.find(row[0]).code, row[2], row[4]) for row in rows if "PSK" not in row[2] and "SRP" not in row[2]
    }
    assert len(real) > 30
    assert real <= {(suite.code, suite.iana, suite.openssl) for suite in catalogue.SUITES}


def test_grades_agree_with_what_openssl_says_of_a_suite():
    for name, _protocol, exchange, _signer, _cipher, mac in map(
        str.split, output("openssl", "ciphers", "-v", "HIGH:!PSK:!SRP:!aNULL:!DSS:!AESCCM8").splitlines()
    ):
        assert (catalogue.grade_of(name) == "strong") == (mac == "Mac=AEAD" and exchange != "Kx=RSA"), name


@pytest.mark.parametrize("name", policy.POLICIES)
def test_real_openssl_reads_each_policy_as_exactly_its_suites(name):
    resolved = policy.resolve(name)
    rendered = resolved.render("openssl")
    older = rendered["cipher_list"] or "HIGH"
    only_enabled = ["-s", "-tls1_3"] if resolved.protocols == ("TLSv1.3",) else []
    listed = output("openssl", "ciphers", *only_enabled, "-ciphersuites", rendered["ciphersuites"], older)
    assert listed.strip().split(":") == [suite.openssl for suite in resolved.suites]


@needs.jdk
def test_jsse_names_agree_with_a_real_jdk(jdk_suites):
    ours = {suite.name("jsse") for suite in catalogue.SUITES} - {None}
    assert ours - jdk_suites == set()
    assert {"TLS_AES_256_GCM_SHA384", "SSL_RSA_WITH_3DES_EDE_CBC_SHA"} <= ours
    assert {suite.iana for suite in catalogue.SUITES if not suite.name("jsse") and "anon" not in suite.iana}.isdisjoint(
        jdk_suites
    )


def test_one_list_in_each_naming():
    rendered = policy.resolve(
        ["TLS_AES_256_GCM_SHA384", "ecdhe-rsa-aes128-gcm-sha256", PAPERS_SUITE], legacy=True
    ).render_all()
    assert rendered["openssl"] == {
        "protocols": ["TLSv1.3", "TLSv1.2"],
        "cipher_list": "ECDHE-RSA-AES128-GCM-SHA256:AES256-SHA",
        "ciphersuites": "TLS_AES_256_GCM_SHA384",
    }
    older = ["TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_RSA_WITH_AES_256_CBC_SHA"]
    assert rendered["jsse"]["suites"] == ["TLS_AES_256_GCM_SHA384", *older]
    assert rendered["ibm_jsse"]["suites"] == [
        "TLS_AES_256_GCM_SHA384",
        "SSL_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
        PAPERS_SUITE,
    ]
    assert rendered["gskit"] == {
        "protocols": ["TLSv13", "TLSv12"],
        "disabled_protocols": ["SSLv2", "SSLv3", "TLSv10", "TLSv11"],
        "tls13_suites": ["TLS_AES_256_GCM_SHA384"],
        "suites": older,
    }


def test_default_is_intermediate_and_only_legacy_has_weak_suites():
    assert policy.resolve(None) == policy.resolve(" Intermediate ")
    grades = {name: {suite.grade for suite in policy.resolve(name).suites} for name in policy.POLICIES}
    assert grades == {
        "modern": {"strong"},
        "intermediate": {"strong"},
        "fips": {"strong"},
        "legacy": {"strong", "weak"},
    }
    assert policy.resolve("modern").protocols == ("TLSv1.3",)


@pytest.mark.parametrize("written", ["{0}:{1}", "{0}, {1}", "{0} {1}\n", "0xC0,0x2F,0xc030"])
def test_a_list_may_be_pasted_as_text(written):
    names = ["ECDHE-RSA-AES128-GCM-SHA256", "ECDHE-RSA-AES256-GCM-SHA384"]
    assert policy.resolve(written.format(*names)) == policy.resolve(names)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([PAPERS_SUITE],), "weak suites: TLS_RSA_WITH_AES_256_CBC_SHA"),
        (([],), "is empty"),
        (("",), "is empty"),
        (("modren",), "Did you mean modern"),
        ((["ECDHE-RSA-AES128-GCM-SHA265"],), "Did you mean ECDHE-RSA-AES128-GCM-SHA256"),
        (([0xC02F],), "in quotes"),
        (("modern", ["TLSv1.2"]), "has no suite for it"),
        (("intermediate", [1.1, 1.2]), "need the policy `legacy`"),
        (("legacy", ["TLSv1", "TLSv1.2"]), "gap"),
        (("legacy", ["SSLv3"]), "lists 'SSLv3'"),
    ],
)
def test_unusable_policy_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        policy.resolve(*arguments)


def test_policy_that_the_key_cannot_serve_is_refused():
    ecdsa_only = policy.resolve(["TLS_AES_128_GCM_SHA256", "ECDHE-ECDSA-AES128-GCM-SHA256"])
    ecdsa_only.require_servable("ec-p256", "www")
    with pytest.raises(InputError, match=r"no TLSv1\.2 suite for it"):
        ecdsa_only.require_servable("rsa-2048", "www")


def test_result_that_is_empty_for_one_implementation_is_an_error_there():
    dhe = policy.resolve(["DHE-RSA-AES128-GCM-SHA256"])
    assert dhe.render_all()["gskit"] is None
    with pytest.raises(InputError, match="exists in gskit"):
        dhe.render("gskit")


def test_old_protocols_lower_openssls_security_level():
    assert policy.resolve("legacy", "1.0 1.1 1.2").render("openssl")["cipher_list"].endswith(":@SECLEVEL=0")
    assert "SECLEVEL" not in policy.resolve("legacy").render("openssl")["cipher_list"]


def test_filter():
    assert cipher_suite_name(PAPERS_SUITE, "openssl") == "AES256-SHA"
    assert cipher_suite_name(" aes256-sha", "iana") == "TLS_RSA_WITH_AES_256_CBC_SHA"
    for arguments in (("RC5", "iana"), (PAPERS_SUITE, "nss"), ("AES128-CCM", "jsse"), (None, "iana")):
        with pytest.raises(AnsibleFilterError):
            cipher_suite_name(*arguments)

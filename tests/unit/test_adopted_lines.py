"""Which lines of someone else's nginx adoption changes, refuses to change, records and gives back."""

import re

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base import site_files
from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import httpd_conf
from ansible_collections.zlinux.crypto.plugins.module_utils._engine import foreign_files
from ansible_collections.zlinux.crypto.plugins.module_utils._services.nginx import server
from ansible_collections.zlinux.crypto.plugins.plugin_utils._services import adoption, host_choice, rehearsal
from lab.web_plans import keep_site_files_in, write_site_files

THEIR_PAIR = "ssl_certificate /their.crt;\nssl_certificate_key /their.key;\n"
USUAL = {"include_only": False, "adopt_ciphers": False}
PLACES = "# Replaced by zlinux.crypto: ssl_certificate\n# Replaced by zlinux.crypto: ssl_certificate_key\n"
CIPHERS = {"ssl_ciphers": ["ssl_ciphers OURS;"]}


def pair(name="a", folder="by-certificate"):
    return {
        "ssl_certificate": [f'ssl_certificate "/etc/zlinux-crypto/{folder}/{name}.crt";'],
        "ssl_certificate_key": [f'ssl_certificate_key "engine:pkcs11:{name}";'],
    }


def text_of(lines):
    return "".join(f"{text}\n" for texts in lines.values() for text in texts)


OURS, BY_HAND = pair(), pair(folder="certificates")
THEIRS = {each.split()[0]: [each] for each in THEIR_PAIR.splitlines()}
RECORD = {"port": 443, "address": None, "server_name": "shop", "theirs": THEIRS, "by_hand": []}
RECORD["key_files"] = ["/their.key"]


def block(name="shop", body=THEIR_PAIR, listen="443"):
    return f"server {{\nlisten {listen} ssl;\n{f'server_name {name};' if name else ''}\n{body}}}\n"


def site(name, **more):
    return {"name": name, "address": None, "port": 443, "server_name": name, **USUAL, **more}


class Nginx:
    def __init__(self, folder):
        self.folder, self.adopted, self.awaited = folder, {}, {}
        self.files = {}  # the lines of each site file, by its name

    def file(self, name="shop"):
        return site_files.path("nginx", name)

    def line(self, name="shop"):
        return f"include {self.file(name)};\n"

    def users(self, name="shop", **more):
        return site(name, include_only=True, file=self.file(name), **more)

    def adopt_as_1_1_0_did(self):
        self.replace(THEIR_PAIR, text_of(OURS))
        self.adopted = {"shop": {**RECORD, "edited": [self.path()]}}

    def write(self, *blocks, **others):
        for name, text in {"main": f"http {{\n{''.join(blocks)}}}\n", **others}.items():
            (self.folder / name).write_text(text)

    def replace(self, old, new):
        assert old in self.text()
        (self.folder / "main").write_text(self.text().replace(old, new))

    def text(self, name="main"):
        return (self.folder / name).read_text()

    def path(self, name="main"):
        return str(self.folder / name)

    def read(self):
        return {**server.read(self.path(), [], "nobody"), "adopted": self.adopted}

    def converge(self, *wanted, staying=()):
        """Each of `wanted` is a site and its lines. Returns whether a file was written."""
        found = self.read()
        hosts = [(each, host_choice.require("sites", each, found), lines) for each, lines in wanted]
        wishes = [
            adoption.Wish(
                each,
                host_choice.blank(found) if host_choice.awaits_line(each, host) else host,
                lines,
                {**lines, **BY_HAND},
            )
            for each, host, lines in hosts
        ]
        files, edits, self.adopted, self.awaited = adoption.plan("nginx", "sites", wishes, found, staying)
        write_site_files(files)
        self.files = {each["path"].split("/")[-1][:-5]: each["content"].partition("\n")[2] for each in files}
        for path, text in foreign_files.edited(edits).items():
            (self.folder / path).write_text(text)
        return bool(edits)

    def refusal(self, *wanted):
        with pytest.raises(host_choice.Refusal) as refused:
            self.converge(*wanted)
        assert str(refused.value) == f"sites.{refused.value.site}: {refused.value.reason}"
        return str(refused.value).replace(f"{self.folder}/", "")


SHOP, BLOG = (site("shop"), OURS), (site("blog"), OURS)


@pytest.fixture
def nginx(tmp_path, monkeypatch):
    keep_site_files_in(tmp_path, monkeypatch)
    return Nginx(tmp_path)


def test_only_the_sites_own_lines_change_and_the_record_has_what_it_takes_to_give_them_back(nginx):
    nginx.write(block("blog"), block(body=THEIR_PAIR + "include ciphers;\n"), ciphers="ssl_ciphers HIGH;\n")
    nginx.converge(SHOP)
    assert nginx.text() == "http {\n" + block("blog") + block(body=nginx.line() + PLACES + "include ciphers;\n") + "}\n"
    ours = {"theirs": {**THEIRS, "include": []}, "file": nginx.file(), "supplies": list(OURS), "edited": [nginx.path()]}
    assert (nginx.adopted, nginx.files) == ({"shop": {**RECORD, **ours}}, {"shop": text_of(OURS)})


def test_other_certificate_changes_only_the_site_file(nginx):
    nginx.write(block())
    nginx.converge(SHOP)
    first = nginx.adopted
    assert (nginx.converge(SHOP), nginx.converge((site("shop"), pair("b"))), nginx.adopted) == (False, False, first)
    assert nginx.files == {"shop": text_of(pair("b"))}


@pytest.mark.parametrize("is_inherited", [False, True])
def test_site_of_1_1_0_moves_to_the_line_and_is_given_back_byte_for_byte(nginx, is_inherited):
    nginx.write(block(body=THEIR_PAIR + "root /srv;\n"))
    original = nginx.text().replace(THEIR_PAIR, "" if is_inherited else THEIR_PAIR)
    nginx.adopt_as_1_1_0_did()
    nginx.adopted["shop"]["theirs"] = {kind: [] for kind in THEIRS} if is_inherited else THEIRS
    assert nginx.converge(SHOP)
    assert nginx.text() == "http {\n" + block(body=nginx.line() + PLACES * (not is_inherited) + "root /srv;\n") + "}\n"
    assert (nginx.adopted["shop"]["key_files"], nginx.converge(SHOP)) == (["/their.key"], False)
    assert (nginx.converge(), nginx.text()) == (True, original)


def test_site_of_1_1_0_is_given_back_without_moving_first(nginx):
    nginx.write(block())
    original = nginx.text()
    nginx.adopt_as_1_1_0_did()
    assert (nginx.converge(), nginx.text()) == (True, original)


@pytest.mark.parametrize("of_1_1_0", [False, True])
def test_file_that_is_rendered_again_is_given_back_as_it_was_last_rendered(nginx, of_1_1_0):
    nginx.write(block())
    nginx.adopt_as_1_1_0_did() if of_1_1_0 else nginx.converge(SHOP)
    nginx.write(THEIR_PAIR, block(body="ssl_certificate_key /new.key;\n"))
    rendered = nginx.text()
    nginx.converge(SHOP)
    assert (nginx.text().count("their"), nginx.adopted["shop"]["key_files"]) == (2, ["/new.key"])
    assert (nginx.converge(), nginx.text()) == (True, rendered)


@pytest.mark.parametrize("runs", [0, 1])
def test_lines_that_an_operator_writes_in_place_of_the_include_are_the_ones_that_stay(nginx, runs):
    operators = THEIR_PAIR.replace("their", "new")
    nginx.write(block())
    nginx.converge(SHOP)
    nginx.replace(nginx.line(), operators)
    for _run in range(runs):
        nginx.converge(SHOP)
        assert (nginx.text().count("include"), "/new" in nginx.text()) == (1, False)
    nginx.converge()
    assert nginx.text() == "http {\n" + block(body=operators) + "}\n"


def test_deleted_placeholders_stay_deleted_and_the_originals_still_come_back(nginx):
    nginx.write(block(body="include tls;\n"), block("blog", "include tls;\n"), tls=THEIR_PAIR)
    main = nginx.text()
    nginx.converge(SHOP, BLOG)
    (nginx.folder / "tls").write_text(nginx.line())
    assert not nginx.converge(SHOP, BLOG)
    nginx.converge()
    assert (nginx.text(), nginx.text("tls")) == (main, THEIR_PAIR)


def test_new_site_does_not_take_the_file_that_a_renamed_one_has_kept(nginx):
    nginx.write(block(), block("blog"))
    nginx.converge(SHOP)
    nginx.converge((site("store", server_name="shop"), OURS), (site("shop", server_name="blog"), pair("b")))
    assert nginx.files == {"shop": text_of(OURS), "shop-2": text_of(pair("b"))}


def test_virtual_host_that_has_copied_the_line_keeps_its_certificate_and_the_file(nginx):
    nginx.write(block(), block("blog", "COPY;\n"))
    nginx.converge(SHOP)
    nginx.replace("COPY;\n", nginx.line())
    assert not nginx.converge(SHOP)
    assert "would get its new certificate" in nginx.refusal((site("shop"), pair("b")))
    assert "sites/shop.conf would go, and main still includes it" in nginx.refusal()


@pytest.mark.parametrize("there", [[], [block()], [block("*.example.com shop*")]], ids=["none", "own", "wildcard"])
def test_users_line_is_awaited_and_then_changes_nothing(nginx, there):
    nginx.write(block("blog"), *there)
    wanted = nginx.users(), {**OURS, **CIPHERS}
    assert (nginx.converge(wanted), nginx.awaited) == (False, {"shop": nginx.line().strip()})
    first = nginx.adopted, nginx.files
    assert nginx.files == {"shop": text_of(wanted[1])}
    nginx.write(block("blog"), block(body=nginx.line()))
    assert (nginx.converge(wanted), nginx.awaited, (nginx.adopted, nginx.files)) == (False, {}, first)
    assert "cannot be removed while main:11, which was written by hand" in nginx.refusal()
    nginx.write(block("blog"), block())
    assert (nginx.converge(), nginx.adopted, nginx.files) == (False, {}, {})


@pytest.mark.parametrize(
    ("before", "own", "cause"),
    [
        ("", THEIR_PAIR, "main:6 sets ssl_certificate, as the included"),
        (block(), "", "main:8 includes its file, but does not serve shop on *:443: the one at main:2 does"),
    ],
)
def test_users_virtual_host_that_would_not_serve_the_file_is_refused(nginx, before, own, cause):
    nginx.write(before, block(body=nginx.line() + own))
    assert cause in nginx.refusal((nginx.users(), OURS))


def test_user_cannot_take_over_the_lines_of_1_1_0_which_would_miss_a_new_key(nginx):
    nginx.write(block())
    nginx.adopt_as_1_1_0_did()
    assert "once without include_only first" in nginx.refusal((nginx.users(), OURS))


@pytest.mark.parametrize(
    ("old", "new", "declared"), [("443", "444", {"port": 444}), ("shop;", "a;", {"server_name": "a"})]
)
def test_originals_outlast_another_port_or_name(nginx, old, new, declared):
    nginx.write(block())
    nginx.converge(SHOP)
    nginx.replace(f" {old}", f" {new}")
    assert (nginx.converge((site("shop", **declared), OURS)), nginx.converge()) == (False, True)
    assert nginx.text() == "http {\n" + block().replace(old, new) + "}\n"


def test_missing_file_of_a_site_that_waits_for_its_certificate_is_not_written_empty(nginx):
    nginx.write(block())
    nginx.converge(SHOP)
    (nginx.folder / nginx.file()).unlink()
    with pytest.raises(host_choice.Refusal, match="is missing"):
        nginx.converge(staying=["shop"])


@pytest.mark.parametrize("end", [" \n", "\t\r\n", "\n", ""])
def test_httpds_line_comes_back_with_the_blanks_after_it(end):
    text = f"a\n  KeyFile /k.kdb{end}"
    for lines in ([site_files.REPLACED + "KeyFile"], ["KeyFile /k.kdb"]):
        line = list(httpd_conf.lines(text, "f"))[1]
        text = foreign_files.applied(text, {"start": line.start, "end": line.start + len(line.text), "lines": lines})
    assert text == f"a\n  KeyFile /k.kdb{end}"


def test_user_takes_an_adopted_file_over_without_an_edit(nginx):
    nginx.write(block())
    nginx.converge(SHOP)
    assert not nginx.converge((nginx.users(), OURS))
    assert (nginx.adopted["shop"]["edited"], nginx.files, nginx.awaited) == ([], {"shop": text_of(OURS)}, {})


@pytest.mark.parametrize("key", ["engine:pkcs11:theirs", "/etc/zlinux-crypto/certificates/a.key"])
def test_key_that_is_no_file_of_theirs_is_not_recorded_as_one(nginx, key):
    nginx.write(block(body=THEIR_PAIR.replace("/their.key", key)))
    nginx.converge(SHOP)
    assert nginx.adopted["shop"]["key_files"] == []


def test_key_file_is_recorded_for_as_long_as_our_key_replaces_it(nginx):
    nginx.write(block())
    for lines, files in ((CIPHERS, []), ({**OURS, **CIPHERS}, ["/their.key"]), (CIPHERS, [])):
        nginx.converge((site("shop"), lines))
        assert (nginx.adopted["shop"]["key_files"], nginx.adopted["shop"]["edited"]) == (files, [nginx.path()])
    assert (THEIR_PAIR in nginx.text(), nginx.converge(), nginx.text()) == (True, True, "http {\n" + block() + "}\n")


def test_line_that_another_site_shares_is_not_edited(nginx):
    nginx.write(block(body="include tls;\n"), block("blog", "include tls;\n"), tls=THEIR_PAIR)
    assert nginx.refusal(SHOP) == (
        "sites.shop: tls:1 cannot be edited, because the virtual host at main:7 shares it, and is not adopted in the "
        "same way. Give the virtual host at main:2 a line by hand instead. Set `include_only: true` on the site, and "
        "run zlinux.crypto.site. Then write this in place of its key and certificate lines, and reload:\n"
        "    include etc/zlinux-crypto/nginx/sites/shop.conf;"
    )
    assert "shop shares them, and has other certificates" in nginx.refusal(SHOP, (site("blog"), pair("b")))


def test_shared_line_changes_once_if_all_want_the_same_and_goes_back_only_for_all(nginx):
    nginx.write(block(body="include tls;\n"), block("blog", "include tls;\n"), tls=THEIR_PAIR)
    nginx.converge(SHOP, BLOG)
    assert (nginx.text("tls"), list(nginx.files)) == (nginx.line() + PLACES, ["shop"])
    refused = nginx.refusal(SHOP)
    assert refused.startswith("sites.blog: tls:1 cannot be edited")
    assert "\n    ssl_certificate /their.crt;\n" in refused
    nginx.converge()
    assert nginx.text("tls") == THEIR_PAIR


def test_line_of_a_file_that_is_also_included_elsewhere_is_not_edited(nginx):
    nginx.write("include tls;\n", block(body="include tls;\n"), tls=THEIR_PAIR)
    assert "tls:1 cannot be edited, because its file is also included outside" in nginx.refusal(SHOP)


@pytest.mark.parametrize("is_shared", [True, False])
def test_new_line_goes_into_the_sites_own_file_and_not_into_a_snippet(nginx, is_shared):
    nginx.write(block(body="include tls;\n"), block("blog", "include tls;\n" if is_shared else ""), tls=THEIR_PAIR)
    nginx.converge((site("shop"), CIPHERS))
    assert (nginx.text("tls"), nginx.text().count("OURS")) == (THEIR_PAIR, 1)
    assert "ssl_ciphers OURS;\nlisten 443 ssl;\nserver_name shop;" in nginx.text()
    assert nginx.adopted["shop"]["edited"] == [nginx.path()]


def test_new_line_goes_beside_the_first_line_about_tls_that_can_be_edited(nginx):
    nginx.write(block(body="ssl_certificate /$name.crt;\nssl_certificate_key /their.key;\n"), block("blog"))
    nginx.converge((site("shop"), CIPHERS))
    assert "/$name.crt;\nssl_ciphers OURS;\nssl_certificate_key" in nginx.text()


def test_site_that_starts_with_a_shared_snippet_gets_no_line_there(nginx):
    common = "listen 443 ssl;\n" + THEIR_PAIR
    nginx.write(*(f"server {{\ninclude tls;\nserver_name {name};\n}}\n" for name in ("shop", "blog")), tls=common)
    nginx.converge((site("shop"), CIPHERS))
    assert (nginx.text("tls"), nginx.text().count("OURS")) == (common, 1)
    assert "ssl_ciphers OURS;\ninclude tls;\nserver_name shop;" in nginx.text()


def test_inherited_line_stays_for_the_other_sites(nginx):
    nginx.write(THEIR_PAIR, block(body=""), block("blog", ""))
    original = nginx.text()
    nginx.converge(SHOP)
    assert nginx.text() == original.replace("server {\n", "server {\n" + nginx.line(), 1)
    assert (nginx.converge(), nginx.text()) == (True, original)


def test_two_sites_cannot_adopt_one_virtual_host(nginx):
    nginx.write(block("shop blog"))
    assert nginx.refusal(SHOP, BLOG) == "sites.blog: shop adopts the same virtual host, at main:2."


def test_renamed_site_keeps_the_original_lines_of_its_virtual_host(nginx):
    nginx.write(block("blog", THEIR_PAIR.replace("their", "blog")), block())
    original = nginx.text()
    nginx.converge(BLOG, SHOP)
    assert not nginx.converge(BLOG, (site("store", server_name="shop"), OURS))
    assert (list(nginx.adopted), nginx.converge(), nginx.text()) == (["blog", "store"], True, original)


def test_site_that_is_pointed_at_another_virtual_host_gives_the_first_back(nginx):
    other = THEIR_PAIR.replace("their", "blog")
    nginx.write(block(), block("blog", other))
    nginx.converge(SHOP)
    nginx.converge((site("shop", server_name="blog"), OURS))
    assert nginx.text() == "http {\n" + block() + block("blog", nginx.line("shop-2") + PLACES) + "}\n"
    assert nginx.adopted["shop"]["key_files"] == ["/blog.key"]


def test_site_that_waits_for_its_certificate_keeps_its_lines_and_its_record(nginx):
    nginx.write(block())
    nginx.converge(SHOP)
    adopted = nginx.adopted
    assert (nginx.converge(staying=["shop", "new"]), nginx.adopted) == (False, adopted)
    assert nginx.files == {"shop": text_of(OURS)}


def test_site_whose_virtual_host_is_gone_is_forgotten(nginx):
    nginx.write(block(), block("blog"))
    nginx.converge(SHOP)
    nginx.write(block("blog"))
    assert (nginx.converge(), nginx.adopted) == (False, {})


def test_lines_that_another_tool_has_put_in_place_of_ours_are_not_overwritten_with_the_originals(nginx):
    nginx.write(block())
    nginx.converge(SHOP)
    nginx.replace(nginx.line() + PLACES, THEIR_PAIR.replace("their", "certbot"))
    assert (nginx.converge(), nginx.adopted) == (False, {})


def test_lines_written_by_hand_are_left_as_they_are_and_block_giving_back(nginx):
    nginx.write(block(body="include tls;\n"), tls=text_of(BY_HAND).replace('"', ""))
    assert not nginx.converge(SHOP)
    record = nginx.adopted["shop"]
    assert (record["theirs"], record["edited"], record["by_hand"]) == ({}, [], [nginx.path("tls")])
    assert nginx.refusal().startswith("sites.shop: it cannot be removed while tls:1, which was written by hand, names")


def test_inherited_lines_written_by_hand_count_too(nginx):
    nginx.write(text_of(BY_HAND), block(body=""))
    assert not nginx.converge(SHOP)
    assert "cannot be removed while main:2" in nginx.refusal()


def test_lines_by_hand_in_several_files_are_all_recorded_and_the_other_kinds_are_still_ours(nginx):
    certificate, key = text_of(BY_HAND).splitlines(True)
    nginx.write(block(body=f"ssl_certificate /first.crt;\n{certificate}include key;\n"), key=key)
    nginx.converge((site("shop"), {**OURS, **CIPHERS}))
    record = nginx.adopted["shop"]
    assert (record["by_hand"], record["theirs"]) == ([nginx.path("key"), nginx.path()], {"ssl_ciphers": []})


def test_line_that_we_replaced_never_becomes_one_written_by_hand(nginx):
    nginx.write(block())
    nginx.converge(SHOP)
    nginx.replace(nginx.line() + PLACES, text_of(BY_HAND))
    assert (nginx.converge(SHOP), nginx.adopted["shop"]["by_hand"]) == (True, [])
    assert nginx.line() in nginx.text()


def test_our_line_in_another_spelling_is_left_and_an_original_comes_back_in_its_own(nginx):
    nginx.write(block(body=THEIR_PAIR + "ssl_ciphers   'OURS' ;\nssl_ciphers HIGH;\n"))
    original, wanted = nginx.text(), (site("shop"), {**OURS, **CIPHERS})
    nginx.converge(wanted)
    nginx.replace("include /", "include    /")
    assert (nginx.converge(wanted), nginx.converge(), nginx.text()) == (False, True, original)


def test_site_that_had_our_lines_when_it_was_adopted_cannot_be_given_back_until_they_are_replaced(nginx):
    nginx.write(block(body=text_of(pair("earlier"))))
    nginx.converge(SHOP)
    assert nginx.refusal().startswith("sites.shop: its original lines are not known, since main:5 had the collection's")
    nginx.replace(nginx.line() + PLACES, THEIR_PAIR)
    assert (nginx.converge(), nginx.adopted) == (False, {})


def test_second_certificate_of_theirs_keeps_its_place(nginx):
    nginx.write(block(body=THEIR_PAIR + "root /srv;\n" + THEIR_PAIR.replace("their", "ec")))
    original = nginx.text()
    nginx.converge(SHOP)
    assert nginx.text() == "http {\n" + block(body=nginx.line() + PLACES + "root /srv;\n" + PLACES) + "}\n"
    assert (nginx.adopted["shop"]["key_files"], nginx.converge(), nginx.text()) == (
        ["/their.key", "/ec.key"],
        True,
        original,
    )


@pytest.mark.parametrize(
    ("theirs", "ours", "places"),
    [(1, "ab", ["ab"]), (2, "abc", ["ab", "c"]), (2, "abcd", ["abc", "d"]), (2, "ab", ["a", "b"]), (3, "ab", "aab")],
)
def test_each_line_of_theirs_has_one_of_ours_in_its_place_and_further_ones_come_first(nginx, theirs, ours, places):
    def written(places):
        return "".join("".join(f"ssl_ciphers {each};\n" for each in place) + "root /srv;\n" for place in places)

    nginx.write(block(body=written("xyz"[:theirs])))
    original = nginx.text()
    nginx.converge((site("shop"), {"ssl_ciphers": [f"ssl_ciphers {each};" for each in ours]}))
    assert nginx.text() == "http {\n" + block(body=written(places)) + "}\n"
    nginx.converge((site("shop"), {}))
    assert nginx.text() == original


@pytest.mark.parametrize("wanted", [[], [(site("shop"), {})]], ids=["given back", "still adopted"])
def test_original_comes_back_also_where_our_line_was_deleted(nginx, wanted):
    nginx.write(block(body="ssl_ciphers HIGH;\n" + THEIR_PAIR))
    original = nginx.text()
    nginx.converge((site("shop"), CIPHERS))
    nginx.replace(text_of(CIPHERS), "")
    nginx.converge(*wanted)
    assert (nginx.text(), [path for each in nginx.adopted.values() for path in each["edited"]]) == (original, [])


def test_no_file_is_edited_if_one_has_changed_or_gone_since_it_was_read(nginx):
    nginx.write(block(body="include tls;\n"), tls=THEIR_PAIR)
    found = nginx.read()
    lines = {**OURS, **CIPHERS}
    edits = adoption.plan(
        "nginx", "sites", [adoption.Wish(site("shop"), found["tls_hosts"][0], lines, pair("b") | CIPHERS)], found
    ).edits
    assert sorted(foreign_files.edited(edits)) == [nginx.path(), nginx.path("tls")]
    (nginx.folder / "tls").unlink()
    with pytest.raises(HostError, match="/tls was changed while this run read it"):
        foreign_files.edited(edits)


@pytest.mark.parametrize(
    ("before", "lines", "after"),
    [
        ("a\r\n\t [x] # b\r\nc\n", ["1", "2"], "a\r\n\t 1\r\n\t 2 # b\r\nc\n"),
        ("a\n  []x\r\n", ["1", "2"], "a\n  1\r\n  2\r\n  x\r\n"),
        ("  [x]", ["1", "2"], "  1\n  2"),
        ("a\nb; [x] c\n", ["1", "2"], "a\nb; 1 2 c\n"),
        ("a\n  [x] \t\r\n\nb", [], "a\n\nb"),
        ("a\n[x]\nb", [], "a\nb"),
        ("a; [x]\nb", [], "a; \nb"),
        ("a\n  [x]  b c\n", [], "a\n   b c\n"),
    ],
)
def test_edit_follows_the_layout_around_it(before, lines, after):
    edit = {"start": before.index("["), "end": before.index("]") - 1, "lines": lines}
    assert foreign_files.applied(before.replace("[", "").replace("]", ""), edit) == after


def found_at(nginx, wanted, **known):
    hosts = [{**each, **known} for each in nginx.read()["tls_hosts"]]
    return int(host_choice.require("sites", wanted, {"tls_hosts": hosts})["place"].rpartition(":")[2])


def test_default_server_without_a_name_is_not_reached_by_a_mistyped_one(nginx):
    nginx.write(block(None), block("blog"), block("api", listen="8443"))
    assert nginx.refusal(SHOP) == (
        "sites.shop: no TLS virtual host serves shop on *:443. That port has: main:2 (*), main:8 (blog *). "
        "Correct its server_name, address and port. zlinux.crypto.discover lists the virtual hosts."
    )
    assert [found_at(nginx, site(name)) for name in (None, "192.0.2.1", "blog")] == [2, 2, 8]
    assert found_at(nginx, site("shop"), machine_name="shop") == 2


def test_default_server_without_a_name_takes_any_while_it_is_alone_and_stays_adopted_beside_others(nginx):
    nginx.write(block(None), block("api", listen="8443"))
    nginx.converge(SHOP)
    nginx.replace("listen 8443", "listen 443")
    assert (nginx.converge(SHOP), nginx.converge(), "zlinux" in nginx.text()) == (False, True, False)


def test_named_server_does_not_take_another_name_even_if_it_is_alone(nginx):
    nginx.write(block("blog www"))
    assert "That port has: main:2 (blog *). Correct" in nginx.refusal(SHOP)
    elsewhere = site("shop", server_name=None, address="192.0.2.1", port=444)
    assert "serves clients without a name on 192.0.2.1:444. Correct" in nginx.refusal((elsewhere, OURS))


def test_site_on_one_address_is_given_back_there(nginx):
    nginx.write(block(), block(listen="192.0.2.1:443"))
    original = nginx.text()
    nginx.converge((site("shop", address="192.0.2.1"), OURS))
    assert (block() in nginx.text(), nginx.converge(), nginx.text()) == (True, True, original)


def test_sites_behind_a_default_server_are_those_on_its_addresses_and_ports(nginx):
    listens = ["443", "443", "8443", "8443 ssl; listen 443", "192.0.2.1:443"]
    nginx.write(*(block(f"n{number}", listen=each) for number, each in enumerate(listens)))
    hosts = nginx.read()["tls_hosts"]
    behind = [[other["names"][0] for other in host_choice.behind(each, hosts)] for each in hosts]
    assert behind == [["n1", "n3"], [], ["n3"], [], []]


def rehearsed(nginx, targets, **more):
    option = rehearsal.main_config("nginx", nginx.read(), set(map(nginx.path, targets)), **more)
    assert option["path"] == nginx.path()
    texts = foreign_files.edited(option["edits"]).items()
    return {
        path.rpartition("/")[2]: re.sub(rf'include "{nginx.folder}/(.*)"', r"take \1", text) for path, text in texts
    }


def test_rehearsal_names_each_file_on_the_way_to_those_that_change(nginx):
    files = {"a1": "include b*;\ninclude c;\n", "a2": "", "b1": block(), "b2": "", "c": ""}
    nginx.write("include a*;\n", "include c;\n", **files)
    assert rehearsed(nginx, ["b1"], without=nginx.path("b2")) == {
        "main": "http {\ntake a1;\ntake a2;\ninclude c;\n}\n",
        "a1": "take b1;\ninclude c;\n",
    }
    assert rehearsed(nginx, []) == {}


def test_rehearsal_has_the_files_that_name_the_services_own_which_may_be_missing(nginx):
    files = {"a": block(body=text_of(OURS)), "b": block("blog", text_of(BY_HAND)), "c": text_of(OURS)}
    nginx.write("include a;\n", "include b;\n", "include c;\n", **files)
    assert rehearsed(nginx, []) == {
        "main": "http {\ntake a;\ninclude b;\ntake c;\n}\n",
        "a": files["a"],
        "c": files["c"],
    }


def test_rehearsal_follows_an_include_in_a_file_that_names_the_services_own(nginx):
    nginx.write("include a;\n", a="\ninclude b;\n" + block(body=text_of(OURS)), b=block("blog"))
    assert rehearsed(nginx, ["b"])["a"] == "\ntake b;\n" + block(body=text_of(OURS))


def test_record_stays_with_its_server_when_another_comes_to_answer_for_it(nginx):
    nginx.write(block("shop"))
    first, default = nginx.text(), ({**site(None), "name": "default"}, OURS)
    nginx.converge(default)
    newcomer = "server { listen 443 ssl default_server; server_name new; }\n"
    nginx.replace("http {\n", "http {\n" + newcomer)
    assert "but clients reach the one at main:2" in nginx.refusal(default)
    nginx.converge()
    assert nginx.text().replace(newcomer, "") == first

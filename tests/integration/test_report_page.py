"""report.html in a real Chromium."""

import re

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import paging, store
from lab import browser, fleet_results

HOSTILE = (
    "</script></style></title>\"'><img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"
    "</template><!--deferred-->&lt;"
)
# Of each text's colour against the first background behind it, as WCAG defines it.
WORST_CONTRAST = """
const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((v) => v / 255)
  .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4))
  .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
const behind = (e) => getComputedStyle(e).backgroundColor.startsWith("rgba") ? behind(e.parentElement) : e;
return Math.min(...[...document.body.querySelectorAll(":not(script, option)")].map((e) => {
  const ratio = light(getComputedStyle(e).color) / light(getComputedStyle(behind(e)).backgroundColor);
  return Math.max(ratio, 1 / ratio);
}));
"""


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as session:
        yield session


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    fleet_results.save(folder, 12)
    return "file://" + store.save_report(folder, store.merge([folder]))["html"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """More than two pages of hosts, in several blocks."""
    folder = tmp_path_factory.mktemp("large")
    fleet_results.save(folder, 130)
    store.save_report(folder, store.merge([folder]))
    assert (folder / "report.html").read_text().count("<template data-first") > 2
    return folder / "report.html"


@pytest.fixture
def page(chromium, address):
    visit(chromium, address)
    yield chromium
    emulate(chromium, "setEmulatedMedia", media="", features=[])
    emulate(chromium, "clearDeviceMetricsOverride")
    emulate(chromium, "setScriptExecutionDisabled", value=False)
    assert chromium.get_log("browser") == []


def visit(page, address):
    page.get("about:blank")
    page.get(address)
    browser.wait_for_report(page)


def emulate(page, command, **settings):
    page.execute_cdp_cmd(f"Emulation.{command}", settings)


def find(page, selector):
    return page.find_element("css selector", selector)


def shown(page, selector=".host h3"):
    browser.wait_for_report(page)
    return visible(page, selector)


def visible(page, selector):
    script = (
        "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility()).map(e => e.textContent)"
    )
    return page.execute_script(script, selector)


def press(page, *keys):
    ActionChains(page).send_keys(*keys).perform()


def test_search_filters_and_totals_narrow_hosts_and_findings(page):
    assert shown(page)[:4] == ["web4", "web3", "web7", "web8"]
    find(page, "[name=words]").send_keys("API.WEB1")
    assert sorted(shown(page)) == ["web1", "web10", "web11", "web12"]
    Select(find(page, "[name=outcome]")).select_by_visible_text("changed")
    assert (shown(page), find(page, "#shown").text) == (["web1", "web11"], "2 of 12 hosts: api.web1, changed")
    assert (shown(page, ".group b"), len(shown(page, "#no-findings"))) == ([], 1)
    find(page, "[type=reset]").click()
    find(page, "button[value=software]").click()
    assert (shown(page), shown(page, ".reach")) == (["web7"], ["1 host"])
    Select(find(page, "[name=finding]")).select_by_visible_text("certificate-expiring")
    assert (shown(page), len(shown(page, "#no-hosts"))) == ([], 1)
    find(page, "button[value=software]").click()
    assert shown(page) == ["web8"]


def test_search_and_filters_narrow_the_keys(page):
    names = "#key-list td b"
    assert len(shown(page, names)) == 24
    find(page, "[name=words]").send_keys("payments web1")
    assert (sorted(shown(page)), shown(page, names)) == (["web1", "web10", "web11", "web12"], ["payments"] * 4)
    assert shown(page, "#key-list summary .quiet") == ["4 of 32"]
    find(page, "[type=reset]").click()
    find(page, "button[value=software]").click()
    assert (shown(page, names), set(shown(page, "#key-list a[href^='#host']"))) == (
        ["www", "api", "payments"],
        {"web7"},
    )
    find(page, "button[value=software]").click()
    find(page, "button[value=restored]").click()
    assert (shown(page, names), shown(page, ".keys .badge")) == ([], ["not inventoried"])


def test_collapsed_keys_are_printed_as_filtered(page):
    find(page, "#key-list summary").click()
    find(page, "button[value=software]").click()
    page.execute_script("addEventListener('beforeprint', () => { window.printed = document.body.innerText })")
    page.print_page()
    printed = page.execute_script("return window.printed")
    assert (printed.count("payments in ICA token main"), shown(page, "#key-list td")) == (1, [])


def test_finding_lists_only_the_hosts_that_the_filters_leave(page):
    find(page, "button[value=software]").click()
    find(page, "#notes summary").click()
    find(page, "#notes .group summary").click()
    assert set(shown(page, ".group a")) == {"web7"}
    find(page, "[type=reset]").click()
    assert len(set(shown(page, ".group a"))) == 8


@pytest.mark.parametrize(
    ("key", "first", "first_when_reversed"),
    [
        ("name", ["web1", "web2"], "web12"),
        ("rank", ["web4", "web3"], "web1"),
        ("outcome", ["web4", "web3", "web6", "web5"], "web2"),
        ("signing", ["web7", "web1"], "web3"),
        ("expiry", ["web8", "web1"], "web3"),
        ("attention", ["web3", "web4", "web7", "web8"], "web1"),
    ],
)
def test_each_column_sorts_both_ways(page, key, first, first_when_reversed):
    find(page, f"[data-sort={key}]").click()
    assert shown(page)[: len(first)] == first
    find(page, f"[data-sort={key}]").click()
    assert shown(page)[0] == first_when_reversed


def test_keyboard_alone_searches_and_follows_a_finding_to_its_host(page):
    press(page, "/", "host-unreachable")
    assert shown(page) == ["web3"]
    press(page, Keys.ESCAPE)
    assert len(shown(page)) == 12
    press(page, Keys.TAB * 6, Keys.ENTER, Keys.TAB)
    assert page.switch_to.active_element.text == "web3"
    press(page, Keys.ENTER)
    assert (shown(page, ".host[open] h3"), shown(page, ":focus h3")) == (["web3"], ["web3"])
    press(page, Keys.SPACE)
    assert shown(page, ".host[open] h3") == []


@pytest.mark.parametrize(("scheme", "background"), [("light", "244, 245, 248"), ("dark", "18, 21, 26")])
def test_theme_follows_the_system_and_its_button_and_is_legible(page, scheme, background):
    emulate(page, "setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
    assert background in find(page, "body").value_of_css_property("background-color")
    find(page, "#expand").click()
    assert page.execute_script(WORST_CONTRAST) >= 4.5
    find(page, "#theme").click()
    assert background not in find(page, "body").value_of_css_property("background-color")


def test_print_is_light_and_expands_the_filtered_hosts(page):
    find(page, "#theme").click()
    find(page, "button[value=restored]").click()
    page.execute_script("addEventListener('beforeprint', () => { window.printed = document.body.innerText })")
    page.print_page()
    printed = page.execute_script("return window.printed")
    assert ("1 of 12 hosts: restored" in printed, "web7" in printed) == (True, False)
    assert shown(page, ".host[open] h3") == []
    page.execute_script("dispatchEvent(new Event('beforeprint'))")
    emulate(page, "setEmulatedMedia", media="print")
    assert "install openssl" in shown(page, ".steps li")
    assert shown(page, "input, select, .plain") == []
    assert "26, 32, 42" in find(page, "body").value_of_css_property("color")


def test_narrow_screen_needs_no_sideways_scrolling(page):
    emulate(page, "setDeviceMetricsOverride", width=360, height=20000, deviceScaleFactor=1, mobile=False)
    find(page, "#expand").click()
    overflowing = (
        "return [...document.querySelectorAll('html, .host, .keys')].filter(e => e.scrollWidth > e.clientWidth)"
    )
    assert page.execute_script(overflowing) == []


def test_page_reads_without_its_script(page):
    emulate(page, "setScriptExecutionDisabled", value=True)
    page.refresh()
    assert (len(visible(page, ".host h3")), visible(page, "input, .plain, .notice")) == (12, [])
    find(page, ".host summary").click()
    assert "httpd did not serve after its restart." in visible(page, ".finding dd")


def test_without_its_script_a_large_report_shows_the_worst_hosts_and_says_what_is_missing(page, large):
    emulate(page, "setScriptExecutionDisabled", value=True)
    page.get(large.as_uri())
    names = visible(page, ".host h3")
    assert (len(names), names[:2], visible(page, ".reach")[:2]) == (50, ["web4", "web24"], ["7 hosts"] * 2)
    assert "only its first 50 entries" in find(page, ".notice").text
    assert find(page, "[data-pages=host]").text.split("\n") == ["1 to 50 of 130", "The rest needs JavaScript."]


def turn(page, name, action):
    find(page, f"[data-pages={name}] [name={action}]").send_keys(Keys.ENTER)
    browser.wait_for_report(page)


def test_pages_reach_every_host_once_by_keyboard(page, large):
    visit(page, large.as_uri())
    names = shown(page)
    assert shown(page, ".without-script") == []
    turn(page, "host", "next")
    names += shown(page)
    press(page, Keys.ENTER)
    names += shown(page)
    assert sorted(names) == sorted(f"web{number}" for number in range(1, 131))
    press(page, Keys.ENTER)
    assert shown(page, "[data-pages=host] [aria-live]") == ["101 to 130 of 130"]
    assert shown(page, ":focus[aria-disabled=true]") == ["Next"]
    turn(page, "host", "previous")
    assert shown(page) == names[50:100]
    turn(page, "host", "all")
    assert shown(page) == names


def test_search_filters_and_sorting_cover_what_is_not_drawn(page, large):
    visit(page, large.as_uri())
    host = fleet_results.host(119)
    assert "web119" not in shown(page)
    find(page, "[name=words]").send_keys(host["endpoints"][1]["certificate"]["serial"])
    assert shown(page) == ["web119"]
    label = host["key_inventory"]["keys"][-1]["name"]
    find(page, "[name=words]").send_keys(Keys.ESCAPE, label)
    find(page, "#key-list summary").click()
    assert (shown(page), shown(page, "#key-list td b")) == (["web119"], [label])
    find(page, "[type=reset]").click()
    Select(find(page, "[name=finding]")).select_by_visible_text("key-in-file")
    assert shown(page, "#shown") == ["102 of 130 hosts: key-in-file"]
    find(page, "[data-sort=name]").click()
    find(page, "[data-sort=name]").click()
    assert shown(page)[:3] == ["web130", "web129", "web128"]


def test_links_reach_a_host_and_a_key_that_are_not_drawn(page, large):
    visit(page, large.as_uri() + "#host=web130")
    assert (shown(page, ":focus h3"), shown(page, ".host[open] h4")[0]) == (["web130"], "Endpoints")
    visit(page, large.as_uri() + "#key=web129/api")
    assert shown(page, "tr:focus-within a") == ["web129", "api"]
    find(page, "tr:focus-within a").click()
    assert shown(page, ".host[open] h3") == ["web129"]
    find(page, "button[value=restored]").click()
    page.back()
    assert (shown(page, "tr:focus-within a"), find(page, "#shown").text) == (["web129", "api"], "")


def test_print_has_the_page_in_full_or_all_hosts_as_rows(page, large):
    def printed():
        page.execute_script("dispatchEvent(new Event('beforeprint'))")
        text = page.execute_script("return [...document.querySelectorAll('.host[open] .body')].map(e => e.textContent)")
        page.execute_script("dispatchEvent(new Event('afterprint'))")
        return text

    visit(page, large.as_uri())
    turn(page, "host", "next")
    assert ["Result of" in text for text in printed()] == [True] * 50
    turn(page, "host", "all")
    find(page, ".host:last-child summary").click()
    page.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
    assert (len(shown(page)), ["api.web130." in text for text in printed()]) == (130, [True])


def test_damaged_block_is_reported(page, large, tmp_path):
    (tmp_path / "cut.html").write_text(re.sub(r'(data-first="\d+">)[^<]{400}', r"\1", large.read_text()))
    visit(page, (tmp_path / "cut.html").as_uri())
    turn(page, "host", "next")
    assert "cannot be unpacked" in find(page, "#damaged").text
    assert page.get_log("browser")


@pytest.mark.parametrize("page_size", [50, 1], ids=["drawn", "unpacked"])
def test_host_text_is_shown_as_text(page, tmp_path, monkeypatch, page_size):
    monkeypatch.setattr(paging, "PAGE_SIZE", page_size)

    def poisoned(value, key=None):
        if isinstance(value, dict):
            return {name: poisoned(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [poisoned(each) for each in value]
        return HOSTILE if isinstance(value, str) and key != "severity" else value

    hosts = [{**poisoned(host), "status": "fail"} for host in map(fleet_results.host, (4, 6, 7))]
    report = {"generated": "2030", "hosts": hosts, "note": HOSTILE}
    change = dict.fromkeys(("host", "change", "what"), HOSTILE)
    report["key_changes"] = {"since": HOSTILE, "compared": 1, "changes": [change]}
    visit(page, "file://" + store.save_report(tmp_path, report)["html"])

    def show_all():
        page.execute_script("for (const e of document.querySelectorAll('details')) e.open = true")
        for name in ("host", "key") if page_size == 1 else ():
            turn(page, name, "all")
        page.execute_script("for (const e of document.querySelectorAll('details')) e.open = true")

    show_all()
    assert shown(page) == [HOSTILE] * 3
    assert set(shown(page, "#key-list b:not(summary b), .changes td:last-child")) == {HOSTILE}
    find(page, "[name=words]").send_keys("<img src=x &lt;")
    show_all()
    assert len(shown(page)) == 3
    counts = page.execute_script("return [document.scripts.length, document.images.length]")
    assert (page.title, counts) == ("TLS crypto report", [1, 0])


def test_policy_stops_any_other_script_and_any_load(page, tmp_path, address):
    (tmp_path / "other.css").write_text("h1 { display: none }")
    added = "<script>document.title='run'</script><link rel='stylesheet' href='other.css'></body>"
    with open(address.removeprefix("file://"), encoding="utf-8") as original:
        (tmp_path / "edited.html").write_text(original.read().replace("</body>", added), encoding="utf-8")
    visit(page, (tmp_path / "edited.html").as_uri())
    assert (page.title, len(shown(page, "h1"))) == ("TLS crypto report", 1)
    assert ["Content Security Policy" in entry["message"] for entry in page.get_log("browser")] == [True, True]


def search(page, words):
    find(page, "[name=words]").send_keys(Keys.ESCAPE, words)
    return shown(page)


def report_of(page, folder, hosts):
    visit(page, "file://" + store.save_report(folder, {"generated": "2030", "hosts": hosts})["html"])


def test_certificates_come_by_expiry_with_chains_and_those_that_are_not_served(page, tmp_path):
    hosts = [fleet_results.host(number) for number in (1, 2, 9)]
    issuer = next(each for each in hosts[1]["key_inventory"]["certificates"] if each["is_issuer"])
    leaf = hosts[2]["key_inventory"]["certificates"][0]
    unserved = {"subject": "CN=spare", "not_after": "2001-01-01", "fingerprint": "1", "key_fingerprint": "1"}
    retired = {**leaf, **unserved, "name": "www~0123456789ab", "not_after": "2000-01-01", "fingerprint": "2"}
    hosts[2]["key_inventory"]["certificates"] += [{**each, "served_by": []} for each in (leaf | unserved, retired)]
    for each in hosts[1]["key_inventory"]["certificates"]:
        each["chain"] = [] if each is issuer else ["0"]
    issuer.update(not_after="2002-02-02", fingerprint="0")
    report_of(page, tmp_path, hosts)
    assert shown(page, "#expiry-list tr:nth-child(-n+2) td:is(:first-child, :nth-child(n+4))") == [
        *("2001-01-01", "not served", "web9", "2002-02-02", "CA", "web2")
    ]
    find(page, "[data-sort=expiry]").click()
    assert (shown(page), shown(page, ".host .expiry")[:2]) == (["web9", "web2", "web1"], ["2001-01-01", "2002-02-02"])


def test_search_finds_values_and_not_prose_with_the_exact_name_first(page, large):
    visit(page, large.as_uri())
    assert len(search(page, "software")) == len(search(page, "failed")) == 7
    find(page, "#key-list summary").click()
    assert (search(page, "web1")[0], shown(page, "#key-list td:first-child")[0]) == ("web1", "web1")
    serial = fleet_results.host(119)["endpoints"][1]["certificate"]["serial"].upper()
    assert search(page, ":".join(re.findall("..", "00" + serial))) == search(page, "0" + serial) == ["web119"]
    assert shown(page, "#key-list td b") == shown(page, "#key-list td b")[:1] == ["api"]


def test_address_keeps_the_host_the_filters_and_the_theme_into_the_next_report(page, tmp_path):
    report_of(page, tmp_path, [fleet_results.host(number) for number in range(1, 13)])
    find(page, "#theme").click()
    find(page, "button[value=changed]").click()
    search_box = find(page, "[name=words]")
    search_box.send_keys("web1")
    shown(page)
    find(page, ".host:last-child summary").click()
    address = page.current_url
    report_of(page, tmp_path, [fleet_results.host(number) for number in range(1, 41)])
    visit(page, address)
    assert (shown(page, ".host[open] h3"), find(page, "#shown").text) == (["web11"], "6 of 40 hosts: web1, changed")
    assert find(page, "#theme").text == "Light theme"
    find(page, "#key-list summary").click()
    find(page, "#key-list a").click()
    assert (len(shown(page)), shown(page, ":focus h3")) == (6, ["web1"])
    visit(page, address.replace("web11", "gone"))
    assert (shown(page), len(shown(page, "#no-match")), shown(page, "#no-findings")) == ([], 1, [])


def test_every_table_follows_the_filters_and_opens_its_further_hosts(page, large):
    visit(page, large.as_uri())
    find(page, "#offer-list .hosts button").click()
    assert len(shown(page, "#offer-list tr:first-child .hosts a")) > 90
    assert search(page, "web119") == ["web119"]
    page.execute_script("for (const e of document.querySelectorAll('details')) e.open = true")
    assert set(shown(page, "table a[href^='#host']")) == {"web119"}
    assert (shown(page, "[data-hybrid]"), shown(page, "#unready-list td b")) == (["2 endpoints."], ["www", "api"])


def test_print_has_the_fixes_and_every_key(page, large):
    visit(page, large.as_uri())
    find(page, "button[value=changed]").click()
    count = int(shown(page, "#key-list summary .quiet")[0].split()[0])
    page.execute_script("dispatchEvent(new Event('beforeprint'))")
    assert (len(shown(page, "#key-list tbody tr")), "Fix" in shown(page, ".group dt")) == (count, True)
    page.execute_script("dispatchEvent(new Event('afterprint'))")
    assert count > 50 == len(page.find_elements("css selector", "#key-list tbody tr"))


def test_match_comes_into_view_and_a_total_of_endpoints_is_counted_as_such(page, large):
    visit(page, large.as_uri())
    tile = find(page, "button[value=hardware]")
    tile.click()
    assert shown(page, "#shown") == [f"{tile.text.split()[0]} endpoints on 102 of 130 hosts: hardware"]
    page.execute_script("scrollTo(0, document.body.scrollHeight)")
    press(page, "/", "web1")
    shown(page)
    box = page.execute_script("return document.querySelector('.host h3').getBoundingClientRect()")
    assert find(page, "#filters").size["height"] < box["top"] < page.execute_script("return innerHeight")


def test_phone_shows_expiry_dates_and_a_readable_remedy(page, tmp_path):
    host = fleet_results.host(1)
    host["endpoints"][0].update(hybrid="none", groups=["x25519"], held_back_by=["library"])
    emulate(page, "setDeviceMetricsOverride", width=360, height=900, deviceScaleFactor=1, mobile=False)
    report_of(page, tmp_path, [host, {**fleet_results.host(2), "earlier": True}])
    assert (len(shown(page, ".host .expiry")), len(shown(page, ".host .earlier"))) == (2, 1)
    assert find(page, "#cause-list td:nth-child(3)").size["width"] > 250

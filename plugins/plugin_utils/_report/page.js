// SPDX-License-Identifier: GPL-3.0-or-later
// Searches, filters and sorts all hosts and keys by the page's index. paging.js draws the result.
(async () => {
  const FILTERS = ["status", "outcome", "verdict", "finding"];
  const WEAKEST_FIRST = ["down", "waiting", "software", "unproven", "token", "hardware"];
  const MOST_LINKED = 20;

  const index = JSON.parse(await unpack(byId("index")));
  const counted = (number, noun = "host") => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
  const main = document.querySelector("main");
  const form = byId("filters");
  const tiles = all("button[data-filter]");
  const sorters = all("button[data-sort]");
  const lists = all("[data-list]").map((each) => new PagedList(each, index.lists[each.dataset.list], index.pageSize));
  const named = (name) => lists.find((list) => list.element.dataset.list === name);
  const hostList = named("host");
  const hosts = hostList.entries.map((entry, place) => Object.assign(entry, index.hosts[place], { shown: true }));
  const groups = lists.filter((list) => list.element.closest(".group"));
  const tables = lists.filter((list) => list.element.matches("tbody"));
  const rows = tables.flatMap((table) => table.entries);
  let hostsInOrder = hosts;
  let drawing = 0;

  async function draw(changed = lists) {
    main.setAttribute("aria-busy", ++drawing > 0);
    try {
      await Promise.all(changed.map((list) => list.draw()));
      await load(changed.filter((list) => list !== hostList && isPrintedWhole(list)).flatMap((list) => list.matches));
    } catch (error) {
      show(byId("damaged"), true);
      throw error;
    } finally {
      main.setAttribute("aria-busy", --drawing > 0);
    }
    labelExpand();
  }

  // A word that some of a host's rows have leaves only those rows.
  function search(word) {
    const matching = new Set(rows.filter((row) => row.words.includes(word)));
    const inRows = new Uint8Array(hosts.length);
    for (const row of matching) for (const place of row.places) inRows[place] = 1;
    return {
      findsHost: (place) => inRows[place] || hosts[place].words.includes(word),
      keepsRow: (row, place) =>
        !row.words || !inRows[place] || matching.has(row) || hosts[place].name.toLowerCase().includes(word),
    };
  }

  // Other tools write a serial number with colons, and with a leading zero.
  const SERIAL = /^([0-9a-f]{1,2}(:[0-9a-f]{2})+|0[0-9a-f]{7,})$/;
  const asStored = (word) => (SERIAL.test(word) ? word.replaceAll(":", "").replace(/^0+(?=.)/, "") : word);
  const typedWords = () => form.elements.words.value.toLowerCase().split(/\s+/).filter(Boolean);

  function exactFirst(entries, namesOf) {
    const words = typedWords();
    if (words.length === 0) return entries;
    const isExact = (entry) => namesOf(entry).some((name) => words.includes(name.toLowerCase()));
    return [...entries.filter(isExact), ...entries.filter((entry) => !isExact(entry))];
  }

  const selectHosts = () => hostList.select(exactFirst(hostsInOrder.filter((host) => host.shown), (host) => [host.name]));

  function filter() {
    const words = typedWords();
    const chosen = FILTERS.map((name) => [name, form.elements[name].value]).filter(([, value]) => value);
    const terms = [...words, ...chosen.map(([, value]) => value)].join(", ");
    const searches = words.map(asStored).map(search);
    hosts.forEach((host, place) => {
      host.shown =
        chosen.every(([name, value]) => host[name].includes(value)) && searches.every((each) => each.findsHost(place));
    });
    selectHosts();
    groups.forEach(filterGroup);
    for (const table of tables) filterTable(table, searches);
    for (const tile of tiles) tile.setAttribute("aria-pressed", form.elements[tile.dataset.filter].value === tile.value);
    const left = hostList.matches;
    const endpoints = (name, value) => counted(left.flatMap((host) => host[name]).filter((it) => it === value).length, "endpoint");
    const verdict = form.elements.verdict.value;
    const among = `${figure(left.length)} of ${counted(hosts.length)}: ${terms}`;
    byId("shown").value = terms && (verdict ? `${endpoints("verdict", verdict)} on ${among}` : among);
    for (const count of all("[data-hybrid]")) count.textContent = `${endpoints("hybrid", count.dataset.hybrid)}.`;
    show(byId("no-hosts"), left.length === 0);
    show(byId("no-match"), left.length === 0 && Boolean(terms));
    const areNotes = all(".group:not([hidden])").map((element) => element.matches(".info"));
    show(byId("no-findings"), !areNotes.includes(false) && byId("no-match").hidden);
    if (byId("notes")) show(byId("notes"), areNotes.includes(true));
  }

  function filterGroup(list) {
    const group = list.element.closest(".group");
    list.select(list.entries.filter(({ places }) => hosts[places[0]].shown));
    group.querySelector(".reach").textContent = counted(new Set(list.matches.map(({ places }) => places[0])).size);
    show(group, list.matches.length > 0);
  }

  function filterTable(table, searches) {
    const keeps = (row, place) => hosts[place].shown && searches.every((each) => each.keepsRow(row, place));
    const kept = table.entries.filter((row) => row.places.some((place) => keeps(row, place)));
    table.select(exactFirst(kept, (row) => (row.link ? row.link.split("/") : [hosts[row.places[0]].name])));
    const [left, total] = [table.matches.length, table.entries.length].map(figure);
    const count = table.element.closest(".keys")?.querySelector("summary .quiet");
    if (count) count.textContent = left === total ? total : `${left} of ${total}`;
  }

  // A row that many hosts share names and counts those that the filters leave.
  function labelHosts(row, most = MOST_LINKED) {
    const cell = row.element.querySelector(".hosts");
    if (!cell) return;
    const left = row.places.filter((place) => hosts[place].shown);
    const places = [...new Set(left)];
    const parts = places.slice(0, most).flatMap((place, at) => {
      const link = document.createElement("a");
      Object.assign(link, { href: addressOf({ host: hosts[place].name }), textContent: hosts[place].name });
      return [at ? ", " : "", link, row.notes ? ` ${row.notes[row.places.indexOf(place)]}` : ""];
    });
    cell.replaceChildren();
    for (const part of parts) cell.append(part);
    if (places.length > most) {
      const more = document.createElement("button");
      Object.assign(more, { type: "button", textContent: counted(places.length - most, "more host") });
      more.addEventListener("click", () => {
        labelHosts(row, Infinity);
        cell.children[most].focus();
      });
      cell.append(" and ", more);
    }
    const count = row.element.querySelector(".places");
    if (count) count.textContent = counted(left.length, "endpoint");
  }

  const choices = () => Object.fromEntries(["words", ...FILTERS].map((name) => [name, form.elements[name].value]));

  function choose(chosen) {
    for (const name of ["words", ...FILTERS]) form.elements[name].value = chosen[name] ?? "";
    filter();
    return draw();
  }

  async function refresh(chosen = choices()) {
    changeAddress({ ...Object.fromEntries(Object.keys(choices()).map((name) => [name, chosen[name]])), host: "", key: "" });
    await choose(chosen);
  }

  // While the search box stays in view, the first match should be too.
  async function searchAndShow() {
    await refresh();
    const first = hostList.drawn[0]?.element.firstElementChild ?? byId("no-match");
    if (typedWords().length > 0 && getComputedStyle(form).position === "sticky") first.scrollIntoView({ block: "nearest" });
  }

  const clear = () => refresh({});

  const names = new Intl.Collator("en", { numeric: true });
  const weakest = (host) => WEAKEST_FIRST.findIndex((verdict) => host.verdict.includes(verdict)) + 1 || Number.MAX_VALUE;
  // The first click puts the worst first.
  const ORDERS = {
    name: (one, other) => names.compare(one.name, other.name),
    rank: (one, other) => one.rank - other.rank,
    outcome: (one, other) => one.outcomeRank - other.outcomeRank,
    signing: (one, other) => weakest(one) - weakest(other),
    expiry: (one, other) => names.compare(one.expiry || "never", other.expiry || "never"),
    attention: (one, other) => other.attention - one.attention,
  };

  function sort(sorter) {
    const direction = sorter.dataset.direction === "ascending" ? "descending" : "ascending";
    const sign = direction === "ascending" ? 1 : -1;
    const order = ORDERS[sorter.dataset.sort];
    for (const each of sorters) {
      delete each.dataset.direction;
      each.removeAttribute("aria-label");
    }
    sorter.dataset.direction = direction;
    sorter.setAttribute("aria-label", `${sorter.textContent}, sorted ${direction}`);
    hostsInOrder = hosts.toSorted((one, other) => sign * order(one, other) || ORDERS.name(one, other));
    selectHosts();
    draw([hostList]);
  }

  // The pager above the list takes the focus and announces the page, so that reading starts at the top.
  async function turn(list, action) {
    const [above] = list.pagers;
    above.querySelector(".range").setAttribute("aria-live", "polite");
    list.turn(action);
    await draw([list]);
    list.element.scrollTop = 0;
    above.querySelector(`[name=${action}]`).focus();
  }

  const showsOnePage = () => hostList.drawn.length <= index.pageSize;
  const someCollapsed = () => hostList.drawn.some((host) => !host.element.open);

  function labelExpand() {
    show(byId("expand"), showsOnePage() && hostList.drawn.length > 0);
    byId("expand").textContent = someCollapsed() ? "Expand all" : "Collapse all";
  }

  function expandAll() {
    const open = someCollapsed();
    for (const host of hostList.drawn) host.element.open = open;
    labelExpand();
  }

  function target({ host, key }) {
    const list = key ? named("key") : hostList;
    const entry = (key || host) && list?.entries.find((each) => (key ? each.link === key : each.name === host));
    return entry ? { list, entry } : null;
  }

  // Shows what the address says. Filters that would hide its host or key give way.
  async function follow() {
    const address = readAddress();
    if (["light", "dark"].includes(address.theme)) document.documentElement.dataset.theme = address.theme;
    labelTheme();
    const { list, entry } = target(address) ?? {};
    if (!entry) return choose({ ...address, words: address.host ?? address.key?.replace("/", " ") ?? address.words });
    choose(address);
    if (!list.matches.includes(entry)) {
      clear();
      changeAddress({ host: address.host, key: address.key });
    }
    list.turnTo(entry);
    await draw([list]);
    if (!entry.element?.isConnected) return;
    complete(entry);
    entry.element.closest("details").open = true;
    entry.element.querySelector("summary, a[href^='#key']")?.focus({ preventScroll: true });
    entry.element.scrollIntoView();
    labelExpand();
  }

  const isDark = () => {
    const theme = document.documentElement.dataset.theme;
    return theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  };
  const labelTheme = () => (byId("theme").textContent = isDark() ? "Light theme" : "Dark theme");

  function onKey(event) {
    if (event.key === "/" && !event.target.matches("input") && !(event.ctrlKey || event.metaKey || event.altKey)) {
      event.preventDefault();
      form.elements.words.select();
    } else if (event.key === "Escape" && form.contains(event.target)) {
      clear();
    }
  }

  form.addEventListener("input", searchAndShow);
  // The search box also reports a change when it loses the focus, which must not turn back to the first page.
  form.addEventListener("change", (event) => event.target.matches("select") && refresh());
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", clear);
  for (const tile of tiles) {
    tile.addEventListener("click", () => {
      const choice = form.elements[tile.dataset.filter];
      choice.value = choice.value === tile.value ? "" : tile.value;
      refresh();
    });
  }
  for (const list of lists) {
    for (const button of list.pagers.flatMap((pager) => all("button", pager))) {
      button.addEventListener("click", () => turn(list, button.name));
    }
  }
  for (const sorter of sorters) sorter.addEventListener("click", () => sort(sorter));
  byId("expand").addEventListener("click", expandAll);
  hostList.element.addEventListener("click", (event) => {
    const host = hostList.drawn.find((each) => each.element.firstElementChild.contains(event.target));
    if (host) changeAddress({ host: host.element.open ? "" : host.name, key: "" });
    setTimeout(labelExpand);
  });
  byId("theme").addEventListener("click", () => {
    document.documentElement.dataset.theme = isDark() ? "light" : "dark";
    changeAddress({ theme: document.documentElement.dataset.theme });
    labelTheme();
  });
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const { host, key } = readAddress(link.hash);
    if (!(host || key)) return byId(link.hash.slice(1)).focus();
    changeAddress({ ...choices(), host, key }, true);
    follow();
  });
  addEventListener("hashchange", follow);
  preparePrinting([...groups, ...tables], showsOnePage);
  for (const table of tables) table.decorate = (row) => labelHosts(row);

  for (const button of [...tiles, ...sorters]) button.disabled = false;
  for (const element of all(".with-script, .without-script")) show(element, element.matches(".with-script"));
  await follow();
})().catch((error) => {
  show(byId("damaged"), true);
  throw error;
});

// SPDX-License-Identifier: GPL-3.0-or-later
// Searches, filters and sorts all hosts and keys by the page's index. paging.js draws the result.
(async () => {
  const FILTERS = ["status", "outcome", "verdict", "finding"];
  const WEAKEST_FIRST = ["down", "waiting", "software", "unproven", "token", "hardware"];

  const index = JSON.parse(await unpack(byId("index")));
  const counted = (number) => `${figure(number)} host${number === 1 ? "" : "s"}`;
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

  function filter() {
    const words = form.elements.words.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = FILTERS.map((name) => [name, form.elements[name].value]).filter(([, value]) => value);
    const terms = [...words, ...chosen.map(([, value]) => value)].join(", ");
    const searches = words.map(search);
    hosts.forEach((host, place) => {
      host.shown =
        chosen.every(([name, value]) => host[name].includes(value)) && searches.every((each) => each.findsHost(place));
    });
    hostList.select(hostsInOrder.filter((host) => host.shown));
    groups.forEach(filterGroup);
    for (const table of tables) filterTable(table, searches);
    for (const tile of tiles) tile.setAttribute("aria-pressed", form.elements[tile.dataset.filter].value === tile.value);
    byId("shown").value = terms ? `${figure(hostList.matches.length)} of ${counted(hosts.length)}: ${terms}` : "";
    show(byId("no-hosts"), hostList.matches.length === 0);
    const areNotes = all(".group:not([hidden])").map((element) => element.matches(".info"));
    show(byId("no-findings"), !areNotes.includes(false));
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
    table.select(table.entries.filter((row) => row.places.some((place) => keeps(row, place))));
    const [left, total] = [table.matches.length, table.entries.length].map(figure);
    const count = table.element.closest(".keys")?.querySelector("summary .quiet");
    if (count) count.textContent = left === total ? total : `${left} of ${total}`;
  }

  function refresh() {
    filter();
    return draw();
  }

  function clear() {
    for (const name of ["words", ...FILTERS]) form.elements[name].value = "";
    return refresh();
  }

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
    hostList.select(hostsInOrder.filter((host) => host.shown));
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

  function target(address) {
    const [, name, number] = /^#(host|key)-(\d+)$/.exec(address) ?? [];
    const entry = named(name)?.entries[number - 1];
    return entry && { list: named(name), entry };
  }

  async function goTo(address) {
    const { list, entry } = target(address) ?? {};
    if (!entry) return;
    if (!list.matches.includes(entry)) clear();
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

  let expandedForPrint = [];

  function beforePrint() {
    const selector = showsOnePage() ? ".host, .host details, #notes, .keys" : ".host[open] details, #notes";
    expandedForPrint = all(selector).filter((element) => !element.open);
    for (const element of expandedForPrint) element.open = true;
  }

  function onKey(event) {
    if (event.key === "/" && !event.target.matches("input") && !(event.ctrlKey || event.metaKey || event.altKey)) {
      event.preventDefault();
      form.elements.words.select();
    } else if (event.key === "Escape" && form.contains(event.target)) {
      clear();
    }
  }

  form.addEventListener("input", refresh);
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
  hostList.element.addEventListener("click", () => setTimeout(labelExpand));
  byId("theme").addEventListener("click", () => {
    document.documentElement.dataset.theme = isDark() ? "light" : "dark";
    labelTheme();
  });
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", (event) => {
    const address = event.target.closest("a")?.hash ?? "";
    if (target(address)) {
      event.preventDefault();
      history.pushState(null, "", address);
      goTo(address);
    }
  });
  addEventListener("hashchange", () => goTo(location.hash));
  addEventListener("beforeprint", beforePrint);
  addEventListener("afterprint", () => expandedForPrint.forEach((element) => (element.open = false)));

  for (const button of [...tiles, ...sorters]) button.disabled = false;
  for (const element of all(".with-script, .without-script")) show(element, element.matches(".with-script"));
  labelTheme();
  refresh();
  goTo(location.hash);
})().catch((error) => {
  show(byId("damaged"), true);
  throw error;
});

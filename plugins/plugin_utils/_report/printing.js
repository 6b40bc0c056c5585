// SPDX-License-Identifier: GPL-3.0-or-later
// Prints what the filters leave, expanded. A browser does not wait for unpacking, so the rows are unpacked beforehand.
const MOST_PRINTED = 1000;
const isPrintedWhole = (list) => list.matches.length <= MOST_PRINTED;

function preparePrinting(lists, showsOnePageOfHosts) {
  let expanded = [];
  let pages = [];
  addEventListener("beforeprint", () => {
    const whole = lists.filter((list) => isPrintedWhole(list) && list.matches.every((entry) => entry.element));
    pages = whole.map((list) => [list, list.drawn]);
    for (const list of whole) Object.assign(list, { isPrinted: true }).put(list.matches);
    const hosts = showsOnePageOfHosts() ? ".host, .host details" : ".host[open] details";
    expanded = all(`${hosts}, #notes, .group, .keys`).filter((element) => !element.open);
    for (const element of expanded) element.open = true;
  });
  addEventListener("afterprint", () => {
    for (const element of expanded) element.open = false;
    for (const [list, page] of pages) Object.assign(list, { isPrinted: false }).put(page);
  });
}

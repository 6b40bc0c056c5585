// SPDX-License-Identifier: GPL-3.0-or-later
// Draws one page of a list. The only markup that it parses is what the templates rendered and escaped: see paging.py.
"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const figure = (number) => number.toLocaleString("en");
// Around the part of an entry that can wait until the entry is expanded.
const DEFERRED = "<!--deferred-->";
const blocks = all("template[data-first]").map((element) => ({ element, first: Number(element.dataset.first) }));

function show(element, shown) {
  if (element.hidden === shown) element.hidden = !shown;
}

function unpack(template) {
  const binary = atob(template.content.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
}

function parse(markup) {
  const template = document.createElement("template");
  template.innerHTML = markup;
  return template.content;
}

// Gives each entry its element.
function load(entries) {
  const missing = entries.filter((entry) => !entry.element);
  const byBlock = Map.groupBy(missing, (entry) => blocks.findLast((block) => block.first <= entry.packed));
  return Promise.all(
    [...byBlock].map(async ([block, wanted]) => {
      const texts = (await unpack(block.element)).split("\0");
      for (const entry of wanted.filter((each) => !each.element)) {
        const [start, deferred, end = ""] = texts[entry.packed - block.first].split(DEFERRED);
        Object.assign(entry, { element: parse(start + end).firstElementChild, deferred });
        if (deferred) entry.element.addEventListener("toggle", () => complete(entry));
      }
    }),
  );
}

function complete(entry) {
  if (entry.deferred) entry.element.lastElementChild.append(parse(entry.deferred));
  entry.deferred = null;
}

class PagedList {
  constructor(element, { firstPacked, columns }, pageSize) {
    const drawn = [...element.children];
    Object.assign(this, { element, pageSize, start: 0, showsAll: false, drawn: [], decorate: () => {} });
    this.entries = columns.places.map((_places, at) => ({ element: drawn[at], packed: firstPacked + at - pageSize }));
    for (const [name, values] of Object.entries(columns)) values.forEach((value, at) => (this.entries[at][name] = value));
    this.matches = this.entries;
    this.pagers = all(`[data-pages="${element.dataset.list}"]`);
  }

  select(matches) {
    Object.assign(this, { matches, start: 0, showsAll: false });
  }

  turnTo(entry) {
    if (!this.showsAll) this.start = Math.floor(this.matches.indexOf(entry) / this.pageSize) * this.pageSize;
  }

  turn(action) {
    if (action === "all") Object.assign(this, { start: 0, showsAll: !this.showsAll });
    else if (this.canTurn(action)) this.start += action === "next" ? this.pageSize : -this.pageSize;
  }

  canTurn(action) {
    if (action === "all") return true;
    return !this.showsAll && (action === "next" ? this.start + this.pageSize < this.matches.length : this.start > 0);
  }

  async draw() {
    const page = (this.wanted = this.matches.slice(this.start, this.showsAll ? undefined : this.start + this.pageSize));
    await load(page);
    if (page !== this.wanted) return; // the reader has moved on
    this.put(page);
  }

  // Of entries that are loaded.
  put(page) {
    if (page.length <= this.pageSize) page.forEach(complete);
    page.forEach(this.decorate);
    const { children } = this.element;
    if (page.length !== children.length || page.some((entry, at) => entry.element !== children[at])) {
      this.element.replaceChildren();
      for (const entry of page) this.element.append(entry.element);
    }
    this.drawn = page;
    for (const pager of this.pagers) this.label(pager);
  }

  label(pager) {
    const [first, last, total] = [this.start + 1, this.start + this.drawn.length, this.matches.length].map(figure);
    show(pager, this.matches.length > this.pageSize && !this.isPrinted);
    pager.querySelector(".range").textContent = `${first} to ${last} of ${total}`;
    pager.querySelector("[name=all]").textContent = this.showsAll ? "Show pages" : "Show all";
    // Not `disabled`, which would drop the keyboard's focus.
    for (const button of all("button", pager)) button.setAttribute("aria-disabled", !this.canTurn(button.name));
  }
}

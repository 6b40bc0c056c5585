// SPDX-License-Identifier: GPL-3.0-or-later
// The part of the address after # holds what the reader has chosen, so that a reload or a copied link shows the same.
const readAddress = (address = location.hash) => Object.fromEntries(new URLSearchParams(address.slice(1)));

function addressOf(choices) {
  const chosen = Object.entries(choices).filter(([, value]) => value);
  return `#${new URLSearchParams(chosen)}`.replaceAll("%2F", "/");
}

function changeAddress(changes, asNewEntry = false) {
  const address = addressOf({ ...readAddress(), ...changes });
  try {
    history[asNewEntry ? "pushState" : "replaceState"](null, "", address);
  } catch {
    // A sandboxed frame may not change its address, and works without.
  }
}

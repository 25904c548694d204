// A table that shows one of the broker's listings, a page at a time.

import { get, repeat } from "./api.js";
import { byId, element, reconcile } from "./dom.js";

const ROWS = 20;

/** On a narrow screen the table has no head, and the cell shows its label. */
export function cell(tag, label, ...content) {
  const node = element(tag, ...content);
  node.dataset.label = label;
  return node;
}

/** What a subscription or a queue takes: the matches of a set, those of a filter, or everything. */
export const selection = (set, filter) =>
  set ? element("span", element("span.muted", "the set "), element("code", set)) : filter?.trim() ? element("code", filter) : element("span.muted", "every event");

/**
 * `name` is the route, the key of its rows, and the id of the table's body. `cursor` is the parameter that takes a page's `next`.
 * Returns a function that goes back to the first page.
 */
export function startTable({ name, cursor, row, parameters = () => ({}), none = () => "There are none here." }) {
  const section = byId(name).closest("section");
  const [previous, following, note] = [".previous", ".next", ".note"].map((selector) => section.querySelector(selector));
  // Where each page after the first starts, up to the one in view.
  let starts = [];
  let next;
  let asked = 0;

  async function load() {
    const turn = ++asked;
    const start = starts.length > 0 && { [cursor]: starts.at(-1) };
    const page = await get(name, { ...start, limit: ROWS, ...parameters() }).catch((error) => ({ [name]: [], error }));
    if (turn !== asked) return;
    next = page.next ?? null;
    reconcile(byId(name), page[name], row);
    previous.disabled = starts.length === 0;
    following.disabled = next === null;
    note.textContent = page[name].length > 0 ? "" : page.error ? `Not known: ${page.error.message}.` : none();
  }

  function turnTo(newStarts) {
    starts = newStarts;
    previous.disabled = following.disabled = true;
    load();
  }

  previous.onclick = () => turnTo(starts.slice(0, -1));
  following.onclick = () => turnTo([...starts, next]);
  repeat(2000, load);
  return () => turnTo([]);
}

// The one table. It shows a listing a page at a time, and keeps its search, its order and its page in the address.

import { address, setParameters } from "./address.js";
import { list } from "./api.js";
import { element, update } from "./dom.js";
import { field, valueOf } from "./form.js";
import { sentence } from "./format.js";
import { button } from "./parts.js";
import { afterTyping, poll } from "./poller.js";

const ROWS = 25;

export const searchControl = (placeholder, label = "Search") => ({ name: "search", label, type: "search", placeholder });

export const attentionControl = { name: "attention", label: "Needs attention", type: "checkbox" };

export const sortControl = (...options) => ({ name: "sort", label: "Order", options });

/**
 * Rows without paging. A column is a title, a kind (name, text, wide, number or actions) and a function that gives a row's cell.
 * On a narrow screen the table has no head, and a cell shows its own title.
 */
export function grid(columns, rows, key) {
  const head = columns.map(([title, kind]) => element(`th.${kind}`, { scope: "col" }, element(kind === "actions" ? "span.unseen" : "span", title)));
  const cells = (row) => columns.map(([title, kind, cell]) => element(`td.${kind}`, { "data-label": title }, cell(row)));
  const body = rows.map((row) => element("tr", { "data-key": key(row) }, cells(row)));
  return rows.length > 0 && element("table", element("thead", element("tr", head)), element("tbody", body));
}

/**
 * The rows come from the route `path`, or from `load`, which takes the query and a signal and gives `{rows, next}`.
 * `controls` are fields, named after the parameters that they set. `none` is shown when there is nothing at all, and
 * `noneChosen` when there is nothing for the controls' values.
 */
export function table({ signal, path, load = (query, turn) => list(path, query, turn), millis, controls = [], columns, key, none, noneChosen = "Nothing fits." }) {
  const rows = element("div.rows", element("p.muted", "Loading…"));
  const failure = element("p.bad", { role: "alert" });
  const pager = element("div.actions");
  const fields = controls.map((control) => field({ ...control, value: address().parameters[control.name] }));
  const chosen = () =>
    Object.fromEntries(fields.map((label) => label.querySelector("[name]")).map((control) => [control.name, valueOf(control) || ""]));

  // A cursor leads only forward, so the history remembers where the earlier pages began.
  const earlier = () => history.state?.earlier ?? [];
  const start = () => address().parameters.after ?? "";

  function turnTo(after, before) {
    setParameters({ ...chosen(), after }, { earlier: before });
    showPager(null);
    pollNow();
  }

  function showPager(next) {
    const step = (text, isPossible, turn) => Object.assign(button(text, () => isPossible && turn()), { ariaDisabled: isPossible ? null : true });
    const previous = step("Previous", start() !== "", () => turnTo(earlier().at(-1), earlier().slice(0, -1)));
    const following = step("Next", next !== null, () => turnTo(next, [...earlier(), start()]));
    update(pager, previous, following);
  }

  function emptyText(next) {
    if (next !== null) return "Nothing so far. Next searches further.";
    if (start() !== "") return "There are no more.";
    return Object.entries(chosen()).some(([name, value]) => value && name !== "sort") ? noneChosen : none;
  }

  const pollNow = poll({
    signal,
    millis,
    load: (turn) => load({ ...chosen(), after: start(), limit: ROWS }, turn),
    show(page) {
      update(rows, grid(columns, page.rows, key) || element("p.muted", emptyText(page.next)));
      update(failure);
      rows.classList.remove("old");
      showPager(page.next);
    },
    fail(error) {
      if (error.status === 404 || !rows.querySelector("table")) update(rows);
      update(failure, sentence(error.message));
      rows.classList.add("old");
    },
  });

  showPager(null);
  return [element("div.toolbar", { oninput: afterTyping(signal, () => turnTo("", [])) }, fields, pager), failure, rows];
}

/** A view that is one listing. */
export const listing = (options) => element("section.card", table(options));

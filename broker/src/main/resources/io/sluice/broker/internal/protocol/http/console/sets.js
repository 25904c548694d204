// The filter sets, and one set with its filters.

import { go } from "./address.js";
import { find, list, request } from "./api.js";
import { detail, ownerActions } from "./detail.js";
import { confirmFirst } from "./dialog.js";
import { element } from "./dom.js";
import { addFilter, editFilter } from "./filter-form.js";
import { form } from "./form.js";
import { count, dateTime, plural } from "./format.js";
import { notify } from "./notice.js";
import { below, button, card, facts, heading, link, playgroundLink, selection, shortCode } from "./parts.js";
import { bodyFields, sendEvent } from "./publish.js";
import { listing, searchControl, table } from "./table.js";

const MAX_MATCHES_SHOWN = 100;

export const setsView = (signal) => [
  heading("Filter sets", button("New set", () => addFilter(), { kind: "primary" })),
  listing({
    signal,
    path: "sets",
    controls: [searchControl("Name")],
    columns: [
      ["Set", "wide", (set) => [link(set.name, ["sets", set.name]), below(set.owner)]],
      ["Filters", "number", (set) => count(set.filters)],
      ["Matches", "number", (set) => count(set.matches)],
    ],
    key: (set) => set.name,
    none: "There are no filter sets. A set holds many filters under ids of your own, and tells its readers which ones matched.",
  }),
];

const drop = ({ name, filters }) =>
  confirmFirst({
    title: `Drop the set “${name}”?`,
    consequence: `It is lost for good, with its ${plural(filters, "filter")}. The queues, rules and subscriptions that read it stay, and get nothing.`,
    action: "Drop",
    async run() {
      await request("DELETE", ["sets", name]);
      go("sets");
      notify(`Dropped the set “${name}”.`);
    },
  });

const deleteFilter = (set, { id }) =>
  confirmFirst({
    title: `Delete the filter “${id}”?`,
    consequence: `It is removed from “${set}” for good, and matches no more events.`,
    action: "Delete",
    async run() {
      await request("DELETE", ["sets", set, "filters", id]);
      notify(`Deleted the filter “${id}”.`);
    },
  });

/** Filters are in the order of their ids, so those that start with a text are the one of that id and the ones right after it. */
async function loadFilters(set, { search, after, limit }, signal) {
  const path = ["sets", set, "filters"];
  const isFirstPage = search && !after && !/^\.{1,2}$/.test(search);
  const [exact, page] = await Promise.all([isFirstPage && find([...path, search], signal), list(path, { after: after || search, limit }, signal)]);
  const rows = page.rows.filter(({ id }) => id.startsWith(search));
  return { rows: exact ? [exact, ...rows] : rows, next: rows.length === page.rows.length ? page.next : null };
}

function filtersCard(signal, set) {
  const about = ({ topic, payload, expires }) =>
    below(["on ", shortCode(topic)], payload && ["payload ", shortCode(payload)], expires && `expires ${dateTime(expires)}`);
  const actions = (filter) => [
    playgroundLink("Try", filter.topic, filter.where),
    button("Edit", () => editFilter(set, filter), { label: filter.id }),
    button("Delete", () => deleteFilter(set, filter), { kind: "risky", label: filter.id }),
  ];
  return card(
    "Filters",
    table({
      signal,
      load: (query, turn) => loadFilters(set, query, turn),
      controls: [searchControl("An id, or its start", "Find by id")],
      columns: [
        ["Id", "name", (filter) => filter.id],
        ["Filter", "wide", (filter) => [selection(null, filter.where), about(filter)]],
        ["Matches", "number", (filter) => count(filter.matches)],
        ["Actions", "actions", actions],
      ],
      key: (filter) => filter.id,
      none: "The set is empty.",
    }),
  );
}

function matchCard(set) {
  async function submit({ topic, ...event }) {
    const { matches } = await sendEvent(["sets", set, "match"], event, { topic });
    const shown = matches.slice(0, MAX_MATCHES_SHOWN).sort();
    return [
      element(matches.length > 0 ? "p.good" : "p.warn", `It matches ${plural(matches.length, "filter")}${shown.length < matches.length ? `. Here are ${shown.length}:` : "."}`),
      element("ul.ids", shown.map((id) => element("li", link(id, ["sets", set], { search: id })))),
    ];
  }
  return card("Try an event", element("p.muted", "Shows which filters match. Nothing is published."), form({ fields: bodyFields(), action: "Match", submit }));
}

export const setView = (signal, name) =>
  detail({
    signal,
    view: "sets",
    parent: "Filter sets",
    name,
    actions: (set) => [
      ownerActions(set, "drop", button("Drop", () => drop(set), { kind: "risky" })),
      button("Add a filter", () => addFilter(name), { kind: "primary" }),
    ],
    summary: (set) =>
      element(
        "div.card",
        facts(
          ["Filters", count(set.filters)],
          ["Matches since the broker started", count(set.matches)],
          ["Owner", set.owner],
          ["Read by", link("Find its subscriptions", "subscriptions", { search: name })],
        ),
      ),
    rest: () => element("div.with-aside", filtersCard(signal, name), matchCard(name)),
  });

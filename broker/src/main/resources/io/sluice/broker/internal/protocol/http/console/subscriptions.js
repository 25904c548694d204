// The table of subscriptions.

import { get } from "./api.js";
import { byId, element, findings } from "./dom.js";
import { count } from "./format.js";
import { tryOut } from "./playground.js";
import { cell, selection, startTable } from "./table.js";

function tryButton(id) {
  const button = element("button", "Try");
  button.title = "Open this filter in the playground";
  // The list has only the start of a long filter.
  button.onclick = () => get(`subscriptions/${id}`).then((whole) => tryOut(whole.topic, whole.filter), () => (button.textContent = "Gone"));
  return button;
}

function row({ id, kind, name, client, user, topic, filter, set, indexed, matches, consumers, backlog, findings: found }) {
  const isAway = (kind === "durable" || kind === "group") && consumers === 0;
  const about = [kind.replace("_", " "), isAway && "away", user, `id ${id}`].filter(Boolean).join(" · ");
  return element(
    "tr",
    element("td", element("div", name ?? client), element("small.muted", about)),
    cell("td", "Topics", element("code", topic)),
    element("td.wide", selection(set, filter), findings(found)),
    cell("td", "Indexed", indexed ? element("span.badge.good", "yes") : element("span.badge.warn", "no")),
    cell("td.number", "Matches", count(matches)),
    cell("td.number", "Backlog", backlog && count(backlog.events)),
    element("td.actions", !set && tryButton(id)),
  );
}

export function startSubscriptions() {
  const search = byId("search");
  const restart = startTable({
    name: "subscriptions",
    cursor: "from",
    row,
    parameters: () => ({ search: search.value }),
    none: () => (search.value ? "None holds that text." : "There are none here."),
  });
  let timer;
  search.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(restart, 200);
  };
}

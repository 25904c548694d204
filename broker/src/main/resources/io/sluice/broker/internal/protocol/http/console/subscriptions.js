// The table of subscriptions, a page at a time.

import { get, repeat } from "./api.js";
import { byId, element, findings, reconcile } from "./dom.js";
import { count } from "./format.js";
import { tryOut } from "./playground.js";

const ROWS = 20;

/** Where each page starts, up to the one in view. */
let starts = [0];
let next;
let asked = 0;

function cell(tag, label, content) {
  const node = element(tag, content);
  node.dataset.label = label;
  return node;
}

function row({ id, kind, name, client, user, topic, filter, indexed, matches, consumers, backlog, findings: found }) {
  const isAway = (kind === "durable" || kind === "group") && consumers === 0;
  const about = [kind.replace("_", " "), isAway && "away", user, `id ${id}`].filter(Boolean).join(" · ");
  const button = element("button", "Try");
  button.title = "Open this filter in the playground";
  // The list has only the start of a long filter.
  button.onclick = () => get(`subscriptions/${id}`).then((whole) => tryOut(whole.topic, whole.filter), load);
  return element(
    "tr",
    element("td", element("div", name ?? client), element("small.muted", about)),
    cell("td", "Topics", element("code", topic)),
    element("td", filter.trim() ? element("code", filter) : element("span.muted", "every event"), findings(found)),
    cell("td", "Indexed", indexed ? element("span.badge.good", "yes") : element("span.badge.warn", "no")),
    cell("td.number", "Matches", count(matches)),
    cell("td.number", "Backlog", backlog && count(backlog.events)),
    element("td", button),
  );
}

async function load() {
  const turn = ++asked;
  const search = byId("search").value;
  const page = await get("subscriptions", { from: starts.at(-1), limit: ROWS, search }).catch((error) => ({ subscriptions: [], error }));
  if (turn !== asked) return;
  next = page.next;
  reconcile(byId("subscriptions"), page.subscriptions, row);
  byId("previous").disabled = starts.length === 1;
  byId("next").disabled = next === undefined;
  byId("no-subscriptions").textContent =
    page.subscriptions.length > 0 ? "" : page.error ? `Not known: ${page.error.message}.` : search ? "None holds that text." : "There are none here.";
}

function turnTo(newStarts) {
  starts = newStarts;
  byId("previous").disabled = byId("next").disabled = true;
  load();
}

export function startSubscriptions() {
  let timer;
  byId("search").oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(turnTo, 200, [0]);
  };
  byId("previous").onclick = () => turnTo(starts.slice(0, -1));
  byId("next").onclick = () => turnTo([...starts, next]);
  repeat(2000, load);
}

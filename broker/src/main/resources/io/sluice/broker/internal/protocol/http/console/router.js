// Shows the view that the address names.

import { address, href } from "./address.js";
import { bridgesView } from "./bridges.js";
import { clusterView } from "./cluster.js";
import { connectionsView } from "./connections.js";
import { closeDialogs } from "./dialog.js";
import { byId, element, focus, update } from "./dom.js";
import { latestCluster, onCluster } from "./monitor.js";
import { clearNotice } from "./notice.js";
import { overviewView } from "./overview.js";
import { heading, link } from "./parts.js";
import { playgroundView } from "./playground.js";
import { queuesView, queueView } from "./queues.js";
import { rulesView, ruleView } from "./rules.js";
import { sessionsView } from "./sessions.js";
import { setsView, setView } from "./sets.js";
import { subscriptionsView, subscriptionView } from "./subscriptions.js";
import { traceView } from "./trace.js";
import { usersView } from "./users.js";

/** `all` shows the view itself, and `one` a thing that is named in it. Each takes a signal that aborts when the user leaves. */
const VIEWS = new Map([
  ["", { title: "Overview", all: overviewView }],
  ["queues", { title: "Queues", all: queuesView, one: queueView }],
  ["sets", { title: "Filter sets", all: setsView, one: setView }],
  ["rules", { title: "Rules", all: rulesView, one: ruleView }],
  ["bridges", { title: "Bridges", all: bridgesView }],
  ["subscriptions", { title: "Subscriptions", all: subscriptionsView, one: subscriptionView }],
  ["connections", { title: "Connections", all: connectionsView }],
  ["sessions", { title: "MQTT sessions", all: sessionsView }],
  ["users", { title: "Users", all: usersView }],
  ["cluster", { title: "Cluster", all: clusterView, hasTab: latestCluster }],
  ["playground", { title: "Playground", all: playgroundView }],
  ["trace", { title: "Trace", one: traceView }],
]);

const unknownView = () => [heading("No such view"), element("p", link("Go to the overview", ""))];

/** Nothing of the view before stays, unlike in an update. */
export function showPage(title, content) {
  closeDialogs();
  clearNotice();
  document.title = `${title} · Sluice`;
  byId("view").replaceChildren();
  update(byId("view"), content);
}

function showTabs() {
  const tab = ([path, { title }]) => element("a", { href: href(path), "data-key": path, "aria-current": path === address().view && "page" }, title);
  update(byId("views"), [...VIEWS].filter(([, { all, hasTab = () => all }]) => hasTab()).map(tab));
}

export function startRouter(signal) {
  let current = new AbortController();

  function show() {
    current.abort();
    current = new AbortController();
    const { view, name } = address();
    const { title = "No such view", all, one } = VIEWS.get(view) ?? {};
    showTabs();
    showPage(name ? `${name} · ${title}` : title, ((name ? one : all) ?? unknownView)(current.signal, name));
  }

  const toContent = () => focus(byId("view").querySelector("h1"));

  function navigate() {
    show();
    scrollTo(0, 0);
    toContent();
  }

  byId("skip").onclick = toContent;
  onCluster(signal, showTabs);
  addEventListener("hashchange", navigate, { signal });
  signal.addEventListener("abort", () => current.abort());
  show();
}

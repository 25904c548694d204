// A cluster's nodes, and moving its leadership.

import { request } from "./api.js";
import { confirmFirst } from "./dialog.js";
import { element, update } from "./dom.js";
import { count } from "./format.js";
import { onCluster } from "./monitor.js";
import { notify } from "./notice.js";
import { badge, below, button, facts, heading, muted, problemList } from "./parts.js";
import { isAdmin } from "./session.js";
import { grid } from "./table.js";

const STATE_TONES = { ready: "good", unreachable: "bad" };

/** Each has a `kind`, a `tone`, a `text`, and the `name` of what it is about. */
export const clusterProblems = ({ leader, nodes }) =>
  [
    !leader && { kind: "No leader", tone: "bad", name: "The cluster", text: "serves no clients until a majority of its nodes is in touch and elects one." },
    ...nodes
      .filter(({ state }) => state === "unreachable")
      .map(({ node }) => ({ kind: "Node unreachable", tone: "bad", name: node, text: "does not answer. The cluster works only while a majority of its nodes does." })),
  ].filter(Boolean);

// The request names its node, because a browser sends it again if the connection closes before the answer.
const handOver = (node) =>
  confirmFirst({
    title: `Hand over to ${node}?`,
    consequence: "Every client is disconnected, and connects again. Ordinary subscribers miss what is published meanwhile. You may have to sign in again.",
    action: "Hand over",
    async run() {
      // The handover closes every connection, perhaps this one before its answer.
      const after = await request("POST", ["cluster", "handover"], { parameters: { to: node } }).catch((error) => (error.status ? Promise.reject(error) : null));
      notify(after?.leader ? `${after.leader} leads now.` : "The handover was asked for. The table shows which node leads.");
    },
  });

const columns = (cluster) => [
  ["Node", "wide", ({ node }) => [node, below(node === cluster.node && "serves this page")]],
  ["Role", "text", ({ role }) => (role === "leader" ? element("b", role) : role)],
  ["State", "text", ({ state }) => badge(state, STATE_TONES[state] ?? "warn")],
  ["Commits behind", "number", ({ lag }) => (lag === null ? muted("unknown") : count(lag))],
  [
    "Actions",
    "actions",
    ({ node, role, state }) =>
      isAdmin() && cluster.leader && role !== "leader" && state === "ready" && button("Make leader", () => handOver(node), { kind: "risky", label: node }),
  ],
];

const summary = (cluster) => [
  problemList(clusterProblems(cluster).map(({ name, text, ...problem }) => ({ ...problem, text: `${name} ${text}` }))),
  element(
    "section.card",
    facts(["Leader", cluster.leader ?? "none"], ["Term", count(cluster.term)]),
    element("div.rows.nodes", grid(columns(cluster), cluster.nodes, ({ node }) => node)),
  ),
];

export function clusterView(signal) {
  const body = element("div.stack", element("p.muted", "Loading…"));
  onCluster(signal, (cluster) => update(body, cluster ? summary(cluster) : element("p.card", "This broker is not part of a cluster.")));
  return [heading("Cluster"), body];
}

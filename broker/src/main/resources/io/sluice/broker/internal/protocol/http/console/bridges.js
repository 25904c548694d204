// The bridges. They are made with the command, which reads their logins from a file.

import { element } from "./dom.js";
import { count, plural } from "./format.js";
import { below, heading, muted, problemBadges, shortCode } from "./parts.js";
import { session } from "./session.js";
import { attentionControl, listing, searchControl } from "./table.js";

export const bridgeProblems = ({ state, dead_letters, last_error }) =>
  [
    state === "failing" && { kind: "Bridge fails", tone: "bad", text: last_error },
    state === "paused" && { kind: "Bridge paused", tone: "warn", text: last_error },
    dead_letters > 0 && { kind: "Dead letters", tone: "warn", text: `It has made ${plural(dead_letters, "dead letter")}.` },
  ].filter(Boolean);

const otherEnd = ({ from, to, where, set, last_error }) => [
  element("div", muted(from ? "from " : "to "), shortCode(from ?? to)),
  below(where ? `where ${where}` : set && `through the set ${set}`),
  below(last_error && `Last error: ${last_error}`),
];

export const bridgesView = (signal) => [
  heading("Bridges", muted(session.admin ? "Change bridges with sluice bridge." : "Only an admin sees bridges.")),
  listing({
    signal,
    path: "bridges",
    controls: [searchControl("Name or URL"), attentionControl],
    columns: [
      ["Bridge", "name", (bridge) => [element("div", bridge.name), below(bridge.state)]],
      ["Other end", "wide", otherEnd],
      ["State", "state", (bridge) => problemBadges(bridgeProblems(bridge))],
      ["Events", "number", (bridge) => count(bridge.forwarded)],
      ["Lag", "number", (bridge) => (bridge.lag === null ? muted("unknown") : count(bridge.lag))],
    ],
    key: (bridge) => bridge.name,
    none: "There are no bridges. A bridge moves events to or from another broker, or Kafka.",
  }),
];

// The MQTT sessions, among them those whose devices have gone.

import { request } from "./api.js";
import { confirmFirst } from "./dialog.js";
import { age, bytes, count, plural } from "./format.js";
import { notify } from "./notice.js";
import { badge, below, button, heading, link } from "./parts.js";
import { listing, searchControl } from "./table.js";

const remove = ({ client_id, connected, subscriptions, events }) =>
  confirmFirst({
    title: `Delete the session of “${client_id}”?`,
    consequence: `${connected ? "The client is connected now. " : ""}Its ${plural(subscriptions, "subscription")} and ${plural(events, "waiting event")} are lost for good.`,
    action: "Delete",
    async run() {
      await request("DELETE", ["sessions", client_id]);
      notify(`Deleted the session of “${client_id}”.`);
    },
  });

const COLUMNS = [
  ["Client id", "wide", (row) => [row.connected ? link(row.client_id, "connections", { search: row.client_id }) : row.client_id, below(row.user)]],
  ["State", "state", (row) => (row.connected ? badge("Connected", "good") : badge(`Offline for ${age(row.offline_seconds ?? 0)}`, "muted"))],
  ["Expires", "number", (row) => !row.connected && (row.expires_in_seconds === null ? "never" : `in ${age(row.expires_in_seconds)}`)],
  ["Subscriptions", "number", (row) => count(row.subscriptions)],
  ["Backlog", "number", (row) => [row.queue ? link(count(row.events), ["queues", row.queue]) : count(row.events), below(row.events > 0 && bytes(row.bytes))]],
  ["Actions", "actions", (row) => button("Delete", () => remove(row), { kind: "risky", label: row.client_id })],
];

const OFFLINE = [["", "All"], ["0s", "Offline"], ["1h", "Offline for an hour"], ["1d", "Offline for a day"], ["7d", "Offline for a week"], ["30d", "Offline for 30 days"]];

export const sessionsView = (signal) => [
  heading("MQTT sessions"),
  listing({
    signal,
    path: "sessions",
    controls: [searchControl("Client id or user"), { name: "offline", label: "Show", options: OFFLINE }],
    columns: COLUMNS,
    key: (row) => row.client_id,
    none: "There are no MQTT sessions.",
  }),
];

// The open connections.

import { request } from "./api.js";
import { confirmFirst } from "./dialog.js";
import { age, bytes, compact, count, plural } from "./format.js";
import { notify } from "./notice.js";
import { below, button, heading, link, muted } from "./parts.js";
import { listing, searchControl, sortControl } from "./table.js";

const nameOf = ({ client_id, address }) => client_id || address;

const close = (connection) =>
  confirmFirst({
    title: `Close the connection of “${nameOf(connection)}”?`,
    consequence: `It has ${plural(connection.subscriptions, "subscription")}. Events in its buffer are lost unless a queue keeps them. The client may connect again.`,
    action: "Close it",
    async run() {
      await request("DELETE", ["connections", connection.id]);
      notify(`Closed the connection of “${nameOf(connection)}”.`);
    },
  });

const traffic = (total, perSecond) => [count(total), below(perSecond > 0 && `${compact(perSecond)}/s`)];

const COLUMNS = [
  ["Client", "wide", (row) => [nameOf(row), below(row.protocol, row.tls && "TLS", row.client_id && row.address, `id ${row.id}`)]],
  ["User", "text", (row) => (row.user ? link(row.user, "users", { search: row.user }) : muted("none"))],
  ["Open for", "number", (row) => age(row.connected_seconds)],
  ["Subscriptions", "number", (row) => count(row.subscriptions)],
  ["Published", "number", (row) => traffic(row.published, row.published_per_second)],
  ["Delivered", "number", (row) => traffic(row.delivered, row.delivered_per_second)],
  ["Buffered", "number", (row) => [bytes(row.buffered_bytes), below(row.input_bytes > 0 && `${bytes(row.input_bytes)} of input`)]],
  ["Actions", "actions", (row) => button("Close", () => close(row), { kind: "risky", label: nameOf(row) })],
];

export const connectionsView = (signal) => [
  heading("Connections"),
  listing({
    signal,
    path: "connections",
    controls: [
      searchControl("Client id, user, address or protocol"),
      sortControl(["", "By id"], ["published", "Most published"], ["delivered", "Most delivered"], ["buffered", "Fullest buffer"]),
    ],
    columns: COLUMNS,
    key: (row) => row.id,
    none: "There are no connections.",
  }),
];

// The users, with their rights and their use against their limits. They are changed in the users file, and not here.

import { element } from "./dom.js";
import { bytes, compact, count } from "./format.js";
import { below, heading, link, muted, problemBadges, shortCode } from "./parts.js";
import { session } from "./session.js";
import { attentionControl, listing, searchControl } from "./table.js";

const NEAR_LIMIT = 0.9;

/** Each limit's key, its title, and how its amounts are written. */
const LIMITS = [
  ["connections", "Connections", count],
  ["sessions", "Sessions", count],
  ["subscriptions", "Subscriptions", count],
  ["filters", "Filters", count],
  ["rules", "Rules", count],
  ["rate", "Events a second", compact],
  ["stored", "Stored", bytes],
];

/** To be at a limit of 1, as a device is with its one connection, is no sign of trouble. */
const share = ({ use, limits }, key) => (limits[key] > 1 ? use[key] / limits[key] : 0);

export function userProblems(user) {
  const near = LIMITS.filter(([key]) => share(user, key) >= NEAR_LIMIT);
  const text = near.map(([key, title, format]) => `${title}: ${format(user.use[key])} of ${format(user.limits[key])}.`).join(" ");
  const isReached = near.some(([key]) => share(user, key) >= 1);
  return near.length > 0 ? [{ kind: isReached ? "At a limit" : "Near a limit", tone: isReached ? "bad" : "warn", text }] : [];
}

function useCell(user, key, format) {
  const used = format(user.use[key]);
  const isListed = (key === "connections" || key === "sessions" || key === "subscriptions") && user.use[key] > 0;
  const tone = share(user, key) >= 1 ? "bad" : share(user, key) >= NEAR_LIMIT ? "warn" : "muted";
  return [
    isListed ? link(used, key, { search: user.name }) : used,
    key in user.limits && element(`small.${tone}`, `of ${format(user.limits[key])}`),
  ];
}

function rights({ admin, publish, subscribe, when_full }) {
  const line = (verb, patterns) => element("div", muted(`${verb} `), patterns.length > 0 ? shortCode(patterns.join(", ")) : muted("nothing"));
  return [admin ? "Admin" : [line("Publishes", publish), line("Reads", subscribe)], below(when_full === "drop-oldest" && "drops its oldest events when full")];
}

export const usersView = (signal) => [
  heading("Users", muted(session.admin ? "Change users with sluice passwd. The broker reloads their file." : "Only an admin sees other users.")),
  listing({
    signal,
    path: "users",
    controls: [searchControl("Name"), attentionControl],
    columns: [
      ["User", "name", (user) => [element("div", user.name), problemBadges(userProblems(user))]],
      ["Rights", "wide", rights],
      ...LIMITS.map(([key, title, format]) => [title, "number", (user) => useCell(user, key, format)]),
    ],
    key: (user) => user.name,
    none: "This broker has no users, so anyone who reaches it may do anything.",
  }),
];

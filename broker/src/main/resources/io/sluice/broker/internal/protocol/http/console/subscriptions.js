// The subscriptions, and one subscription with its diagnosis.

import { detail } from "./detail.js";
import { element } from "./dom.js";
import { bytes, count } from "./format.js";
import { badge, below, card, code, facts, findings, heading, link, playgroundLink, queueLink, queueTitle, ruleOfQueue, selection, shortCode } from "./parts.js";
import { attentionControl, listing, searchControl, sortControl } from "./table.js";

const isQueue = ({ kind }) => kind === "durable" || kind === "group";

export const subscriptionLink = ({ id, name, client }) => link((name && queueTitle(name)) || client || `id ${id}`, ["subscriptions", id]);

/** Leads to where a backlog can be dealt with. */
export const subscriberLink = (subscription) => (isQueue(subscription) ? queueLink(subscription.name) : subscriptionLink(subscription));

function subscriber(subscription) {
  const { id, kind, name, user, consumers } = subscription;
  const isAway = isQueue(subscription) && consumers === 0 && !ruleOfQueue(name);
  return [subscriptionLink(subscription), below(kind.replace("_", " "), isAway && "away", user, `id ${id}`)];
}

export const subscriptionsView = (signal) => [
  heading("Subscriptions"),
  listing({
    signal,
    path: "subscriptions",
    controls: [
      searchControl("Name, user, filter, topic, kind or id"),
      sortControl(["", "By id"], ["matches", "Most matches"], ["backlog", "Largest backlog"]),
      attentionControl,
    ],
    columns: [
      ["Subscriber", "name", subscriber],
      ["Takes", "wide", (row) => [selection(row.set, row.filter), below(["on ", shortCode(row.topic)]), findings(row.findings)]],
      ["State", "state", (row) => [row.matches === 0 && badge("No match yet", "muted"), " ", !row.indexed && badge("Not indexed", "warn")]],
      ["Matches", "number", (row) => count(row.matches)],
      ["Backlog", "number", (row) => row.backlog && count(row.backlog.events)],
    ],
    key: (row) => row.id,
    none: "There are no subscriptions.",
  }),
];

const summary = ({ set, filter, topic, backlog, recent, plan, ...subscription }) => [
  card(
    "Takes",
    element("p", selection(set, filter, code)),
    findings(subscription.findings),
    facts(
      ["Topics", code(topic)],
      ["Subscriber", isQueue(subscription) ? queueLink(subscription.name) : (subscription.name ?? subscription.client)],
      ["Kind", subscription.kind.replace("_", " ")],
      ["User", subscription.user],
      ["Matches", count(subscription.matches)],
      ["Backlog", backlog && `${count(backlog.events)} (${bytes(backlog.bytes)})`],
      ["Recent events that match", recent && `${count(recent.matches)} of ${count(recent.events)}`],
    ),
  ),
  plan && card("How it is indexed", element("pre", plan.join("\n"))),
];

export const subscriptionView = (signal, id) =>
  detail({
    signal,
    view: "subscriptions",
    parent: "Subscriptions",
    name: id,
    title: `Subscription ${id}`,
    actions: ({ set, topic, filter }) => !set && playgroundLink("Try in the playground", topic, filter),
    summary,
  });

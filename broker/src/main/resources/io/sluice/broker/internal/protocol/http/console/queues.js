// The queues, and one queue with its events and its dead letters.

import { go } from "./address.js";
import { get, request } from "./api.js";
import { detail, ownerActions } from "./detail.js";
import { confirmFirst } from "./dialog.js";
import { element } from "./dom.js";
import { age, bytes, count, dateTime, duration, plural, shorten } from "./format.js";
import { latestStatus } from "./monitor.js";
import { notify } from "./notice.js";
import { badge, below, button, card, code, eventDetails, facts, heading, link, playgroundLink, problemBadges, problemList, queueLink, selection, shortCode, tiles, warnings } from "./parts.js";
import { createQueue, editQueue } from "./queue-form.js";
import { attentionControl, listing, searchControl, table } from "./table.js";

const OLD_BACKLOG_SECONDS = 60;

/** A peek stops at about 1 MiB, so a short page above this may not be the last. */
const LARGE_PEEK_CHARACTERS = 1 << 18;

/** The queue of an MQTT session or a shared subscription. Its clients define it, and a device is often away. */
const isManaged = (name) => name.startsWith("$");

/** `show` says which of the queue's events have more on a problem. */
export function queueProblems({ name, events, oldest_age, consumers, delayed, post, dead_letters, last_failure }) {
  const isFull = latestStatus()?.backlogs.full.some((queue) => queue.name === name);
  const isUnread = consumers === 0 && !post;
  const isOld = oldest_age > OLD_BACKLOG_SECONDS;
  // The last failure is kept after the queue has recovered.
  const isFailing = last_failure && (delayed > 0 || (isOld && !isUnread));
  return [
    isFull && { kind: "Full", tone: "bad", text: "It refuses events, so nobody gets them. Consume or purge it, or raise its largest backlog." },
    isFailing && { kind: post ? "Webhook fails" : "Deliveries fail", tone: post ? "bad" : "warn", text: `Last failure: ${last_failure}` },
    dead_letters > 0 && { kind: "Dead letters", tone: "warn", show: "dead", text: `${plural(dead_letters, "event")} to redrive.${last_failure ? ` Last failure: ${last_failure}` : ""}` },
    !isFull && !isFailing && !isManaged(name) && events > 0 && (isUnread || isOld) &&
      { kind: "Backlog", tone: "warn", text: `${plural(events, "event")}, the oldest from ${age(oldest_age ?? 0)} ago${isUnread ? ", and no consumer" : ""}.` },
  ].filter(Boolean);
}

const kindOf = ({ exclusive }) => (exclusive ? "exclusive" : "group");

/** A session's queue has no pattern or filter of its own. Null for any other queue. */
const sessionSource = ({ name }) => (name.startsWith("$mqtt:") ? link("its session's subscriptions", "subscriptions", { search: name }) : null);

const COLUMNS = [
  ["Queue", "name", (queue) => [queueLink(queue.name), below(kindOf(queue), queue.owner, queue.post && `posts to ${queue.post}`)]],
  ["Takes", "wide", (queue) => sessionSource(queue) ?? [selection(queue.set, queue.where), below(["on ", shortCode(queue.topic)])]],
  ["State", "state", (queue) => [problemBadges(queueProblems(queue)), queue.backfilling && badge("Backfilling", "muted")]],
  ["Depth", "number", (queue) => [count(queue.events), below(queue.events > 0 && bytes(queue.bytes))]],
  ["Oldest", "number", (queue) => queue.events > 0 && age(queue.oldest_age ?? 0)],
  ["Consumers", "number", (queue) => count(queue.consumers)],
  ["Dead", "number", (queue) => queue.dead_letters > 0 && link(count(queue.dead_letters), ["queues", queue.name], { show: "dead" })],
];

export const queuesView = (signal) => [
  heading("Queues", button("New queue", createQueue, { kind: "primary" })),
  listing({
    signal,
    path: "queues",
    controls: [searchControl("Name, owner, filter or topic"), attentionControl],
    columns: COLUMNS,
    key: (queue) => queue.name,
    none: "There are no queues. A queue keeps matching events until a consumer or a webhook has taken them.",
  }),
];

const redrive = ({ name, dead_letters }) =>
  confirmFirst({
    title: `Redrive the dead letters of “${name}”?`,
    consequence: `The queue gets ${plural(dead_letters, "event")} again, at its end and with all their tries.`,
    action: "Redrive",
    kind: "primary",
    run: async () => notify(`Redrove ${plural((await request("POST", ["queues", name, "redrive"])).redriven, "event")}.`),
  });

const purge = ({ name, events }) =>
  confirmFirst({
    title: `Purge “${name}”?`,
    consequence: `It holds ${plural(events, "event")}. They are lost for good, except those that a consumer has now.`,
    action: "Purge",
    run: async () => notify(`Purged ${plural((await request("POST", ["queues", name, "purge"])).purged, "event")}.`),
  });

const remove = ({ name, events }) =>
  confirmFirst({
    title: `Delete the queue “${name}”?`,
    consequence: `Its consumers stop, and it is lost for good with its ${plural(events, "event")}.`,
    action: "Delete",
    async run() {
      await request("DELETE", ["queues", name]);
      go("queues");
      notify(`Deleted the queue “${name}”.`);
    },
  });

const actions = (queue) =>
  ownerActions(
    queue,
    "change",
    !isManaged(queue.name) && button("Edit", () => editQueue(queue)),
    queue.dead_letters > 0 && button("Redrive", () => redrive(queue)),
    button("Purge", () => purge(queue), { kind: "risky" }),
    button("Delete", () => remove(queue), { kind: "risky" }),
  );

const summary = (queue) => [
  problemList(queueProblems(queue)),
  tiles(
    ["Depth", count(queue.events), `${bytes(queue.bytes)} of ${bytes(queue.max_backlog)}`],
    ["Oldest", queue.events > 0 ? age(queue.oldest_age ?? 0) : "–", queue.backfilling && "backfilling"],
    ["Consumers", count(queue.consumers), `${count(queue.in_flight)} in flight, ${count(queue.delayed)} to retry`],
    ["Dead letters", count(queue.dead_letters)],
    ["Taken", count(queue.matches), "since the broker started"],
    ["Refused", count(queue.refusals), "for being full"],
  ),
  card(
    "Settings",
    sessionSource(queue) ?? element("div.source", element("p", selection(queue.set, queue.where, code)), !queue.set && playgroundLink("Try", queue.topic, queue.where)),
    facts(
      !sessionSource(queue) && ["Topics", code(queue.topic)],
      ["Kind", kindOf(queue)],
      ["Owner", queue.owner],
      ["When full", queue.when_full === "refuse" ? "refuses" : "drops the oldest"],
      ["Events expire", queue.expire ? `after ${duration(queue.expire)}` : "never"],
      ["Ack timeout", queue.ack_timeout ? duration(queue.ack_timeout) : "none"],
      ["Retry after", [...new Set([queue.retry_first, queue.retry_longest])].map(duration).join(" to ")],
      ["Most tries", queue.max_tries ? count(queue.max_tries) : "no limit"],
      ["Webhook", queue.post && [queue.post, below(queue.signed ? "signed" : "not signed")]],
      ["Last failure", queue.last_failure],
    ),
  ),
];

async function peek(name, { show, after, limit }, signal) {
  const { events } = await get(["queues", name, "events"], { from: after, limit: limit + 1, dead: show === "dead" }, signal);
  const rows = events.slice(0, limit);
  const hasMore = events.length > limit || JSON.stringify(rows).length > LARGE_PEEK_CHARACTERS;
  return { rows, next: hasMore ? rows.at(-1).offset + 1 : null };
}

function eventNotes({ headers: { "sluice-rule": rule }, offset, matches, reason }) {
  // A dead letter's offset is not that of the row.
  const trace = rule && reason === undefined && link(`Trace this row of ${rule}`, ["trace", offset]);
  return [below(matches && `matched ${shorten(matches.join(", "), 200)}`, trace), warnings(reason && `Reason: ${reason}`)];
}

const eventsCard = (signal, name) =>
  card(
    "Events",
    table({
      signal,
      load: (query, turn) => peek(name, query, turn),
      // A peek reads the disk, and one at dead letters passes over those of all queues.
      millis: 5000,
      controls: [{ name: "show", label: "Show", options: [["", "Waiting events"], ["dead", "Dead letters"]] }],
      columns: [
        ["Topic", "name", (event) => [shortCode(event.topic), below(`offset ${event.offset}`, dateTime(event.time))]],
        ["Event", "wide", (event) => [eventDetails(event), eventNotes(event)]],
        ["Failures", "number", (event) => count(event.failures)],
      ],
      key: (event) => event.offset,
      none: "The queue is empty.",
      noneChosen: "There are no dead letters.",
    }),
  );

export const queueView = (signal, name) => detail({ signal, view: "queues", parent: "Queues", name, actions, summary, rest: () => eventsCard(signal, name) });

// What needs attention, the worst first. Each line names who, and leads there.

import { list } from "./api.js";
import { bridgeProblems } from "./bridges.js";
import { clusterProblems } from "./cluster.js";
import { element, update } from "./dom.js";
import { compact, count, plural, sentence } from "./format.js";
import { isLeaderless, latestCluster, latestStatus, onCluster, onStatus, samples } from "./monitor.js";
import { badge, card, link, queueLink } from "./parts.js";
import { poll } from "./poller.js";
import { queueProblems } from "./queues.js";
import { ruleProblems } from "./rules.js";
import { subscriptionLink } from "./subscriptions.js";
import { userProblems } from "./users.js";

const ROWS_ASKED = 100;
const SHOWN_OF_A_KIND = 4;

/** A quiet topic is no sign of a mistake: each device of a fleet may wait on one. */
const causeOf = ({ findings }) => findings.find(({ problem }) => problem !== "no_events")?.message;

/** Each listing, with a function that gives a row's problems: a `kind`, a `tone`, a link to `who`, and a `text`. */
const SOURCES = {
  queues: (queue) =>
    queueProblems(queue)
      // The status names the full ones, wherever they are in the listing.
      .filter(({ kind }) => kind !== "Full")
      .map(({ show, text, ...problem }) => ({
        ...problem,
        who: link(queue.name, ["queues", queue.name], { show }),
        text: problem.kind === "Backlog" ? `${text}${growth(queue.name)}` : text,
      })),
  rules: (rule) => ruleProblems(rule).map((problem) => ({ ...problem, who: link(rule.name, ["rules", rule.name]) })),
  bridges: (bridge) => bridgeProblems(bridge).map((problem) => ({ ...problem, who: link(bridge.name, "bridges", { search: bridge.name }) })),
  users: (user) => userProblems(user).map((problem) => ({ ...problem, who: link(user.name, "users", { search: user.name }) })),
  subscriptions: (subscription) =>
    subscription.matches === 0 && causeOf(subscription)
      ? [{ kind: "Matches nothing", tone: "warn", who: subscriptionLink(subscription), text: causeOf(subscription) }]
      : [],
};

/** Over the last ten samples, if the queue is among the largest. */
function growth(name) {
  const [before, after] = [samples.at(-10) ?? samples[0], latestStatus()];
  const depth = (status) => status?.backlogs.largest.find((queue) => queue.name === name)?.events;
  const rate = (depth(after) - depth(before)) / (after?.uptime_seconds - before?.uptime_seconds);
  return rate > 0 ? ` It grows by ${compact(rate)} a second.` : "";
}

function brokerProblems({ store, reload_error, backlogs: { full, full_count } }) {
  const problem = (kind, who, text) => ({ kind, tone: "bad", who, text, listing: "queues" });
  const others = full_count - full.length;
  return [
    !store.accepting && problem("Store refuses", "The data folder", "Events that must be stored are refused. Free some disk space; the broker's log has the cause."),
    reload_error && problem("Reload failed", link("Users or certificates", "users"), `The settings from before still hold: ${reload_error}`),
    ...full.map(({ name, events }) =>
      problem("Full", queueLink(name), `It holds ${plural(events, "event")} and refuses more, so nobody gets them.`),
    ),
    others > 0 && problem("Full", plural(others, "other queue"), "Events are being refused. An admin can see which queues refuse them."),
  ].filter(Boolean);
}

const nodeProblems = (cluster) =>
  (cluster ? clusterProblems(cluster) : []).map(({ name, ...problem }) => ({ ...problem, who: link(name, "cluster"), listing: "cluster" }));

const line = (key, label, ...content) => element("li", { "data-key": key }, element("span", label), element("span", content));

function lines(problems) {
  const kinds = new Set([...problems.filter(({ tone }) => tone === "bad"), ...problems].map(({ kind }) => kind));
  return [...kinds].map((kind) => {
    const all = problems.filter((problem) => problem.kind === kind);
    const more = all.length - SHOWN_OF_A_KIND;
    return [
      all.slice(0, SHOWN_OF_A_KIND).map(({ tone, who, text }) => line(`${kind} ${who.hash ?? who}`, badge(kind, tone), element("b", who), " ", text)),
      more > 0 && line(kind, "", link(`At least ${count(more)} more`, all[0].listing, { attention: true })),
    ];
  });
}

/** Those that have had no match, for no known cause, may only be waiting for a rare event. They share one line. */
function unmatched(subscriptions) {
  const waiting = subscriptions.filter((subscription) => subscription.matches === 0 && !causeOf(subscription));
  const named = waiting.slice(0, SHOWN_OF_A_KIND - 1).map((subscription, at) => [at > 0 && ", ", subscriptionLink(subscription)]);
  const more = waiting.length - named.length;
  const others = more > 0 && [" and ", link(`${count(more)} more`, "subscriptions", { attention: true })];
  return waiting.length > 0 && line("unmatched", badge("No match yet", "muted"), named, others);
}

export function attentionCard(signal) {
  const content = element("div", element("p.muted", "Loading…"));
  let pages;

  function show() {
    // Nothing else can be checked then.
    if (isLeaderless()) return update(content, element("ul.problems", lines(nodeProblems(latestCluster()))));
    if (!pages || !latestStatus()) return;
    const listed = pages.flatMap(({ listing, rows = [] }) => rows.flatMap(SOURCES[listing]).map((problem) => ({ ...problem, listing })));
    const problems = [...nodeProblems(latestCluster()), ...brokerProblems(latestStatus()), ...listed];
    const gaps = pages.filter(({ error, next }) => error || next !== null).map(({ listing, error }) =>
      error
        ? element("p.bad", sentence(`the ${listing} could not be checked: ${error.message}`))
        : element("p.muted", `Only the first ${listing} were checked. `, link("See all that may need attention", listing, { attention: true })),
    );
    const items = [...lines(problems), unmatched(pages.find(({ listing }) => listing === "subscriptions").rows ?? [])].filter(Boolean);
    update(content, items.length + gaps.length === 0 ? element("p.good", "Nothing needs attention.") : element("ul.problems", items), gaps);
  }

  // One listing that fails must not hide the others.
  const ask = (listing, turn) =>
    list(listing, { attention: true, limit: ROWS_ASKED }, turn).then((page) => ({ listing, ...page }), (error) => ({ listing, error }));

  poll({
    signal,
    millis: 3000,
    load: (turn) => Promise.all(Object.keys(SOURCES).map((listing) => ask(listing, turn))),
    show(answers) {
      pages = answers;
      show();
    },
  });
  onStatus(signal, show);
  onCluster(signal, () => isLeaderless() && show());
  return card("Needs attention", content);
}

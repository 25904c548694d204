// The first view: what needs attention, then the totals and the charts.

import { list } from "./api.js";
import { attentionCard } from "./attention.js";
import { Chart } from "./chart.js";
import { element, update } from "./dom.js";
import { bytes, compact, count, duration, plural } from "./format.js";
import { onStatus, samples } from "./monitor.js";
import { link, tiles } from "./parts.js";
import { poll } from "./poller.js";
import { subscriberLink } from "./subscriptions.js";

/** Between samples that are further apart, the page was hidden or the broker was silent. */
const MAX_GAP_SECONDS = 5;

const sum = (counts) => Object.values(counts).reduce((total, n) => total + n, 0);

const breakdown = (counts, otherwise) =>
  Object.entries(counts).filter(([, n]) => n > 0).map(([name, n]) => `${compact(n)} ${name.replaceAll("_", " ")}`).join(", ") || otherwise;

/** Interpolated within a bucket, as Prometheus does. Null for no events. */
function quantile(share, bounds, counts) {
  let rank = share * sum(counts);
  for (const [bucket, n] of counts.entries()) {
    if (n > 0 && rank <= n) {
      const low = bounds[bucket - 1] ?? 0;
      return low + (((bounds[bucket] ?? low) - low) * rank) / n;
    }
    rank -= n;
  }
  return null;
}

function totals({ events, sets, ...status }, largest) {
  // A history keeps events on purpose, and nobody is behind on them.
  const waiting = sum({ ...status.backlogs.events, history: 0, last_values: 0 });
  const inSets = sets.count > 0 ? `; ${plural(sets.filters, "filter")} in sets` : "";
  return tiles(
    ["Published", compact(events.published), `${compact(events.unmatched)} matched no filter`],
    ["Delivered", compact(events.delivered), `${bytes(status.memory.buffered_bytes)} waiting`],
    ["Subscriptions", link(count(sum(status.subscriptions)), "subscriptions"), `${count(status.unindexed_subscriptions)} not indexed${inSets}`],
    ["Connections", link(count(sum(status.connections)), "connections"), breakdown(status.connections, "none")],
    [
      "Backlog",
      link(compact(waiting), "subscriptions", { sort: "backlog", attention: true }),
      [largest?.backlog?.events > 0 && ["most in ", subscriberLink(largest), "; "], `${bytes(status.store.bytes)} on disk`],
    ],
    ["Dropped", compact(sum(events.dropped)), breakdown({ ...events.dropped, "more refused": sum(events.refused) }, "none refused")],
  );
}

/** A chart's points. `measure` gives the values between two samples. */
const points = (measure) =>
  samples.slice(1).map((after, at) => {
    const seconds = after.uptime_seconds - samples[at].uptime_seconds;
    return { time: after.uptime_seconds, values: seconds > 0 && seconds <= MAX_GAP_SECONDS ? measure(samples[at], after, seconds) : [null, null] };
  });

const rates = (before, after, seconds) => ["published", "delivered"].map((name) => (after.events[name] - before.events[name]) / seconds);

function latencies(before, after) {
  const counts = after.latency.publish.map((n, bucket) => n - before.latency.publish[bucket]);
  return [0.5, 0.99].map((share) => quantile(share, after.latency.bounds_seconds, counts));
}

export function overviewView(signal) {
  const figures = element("div");
  const rate = new Chart(signal, { title: "Events a second", names: ["published", "delivered"], format: compact, least: 10 });
  const latency = new Chart(signal, { title: "Time to acknowledge", names: ["median", "p99"], format: duration, least: 1e-3 });
  let largest;
  poll({
    signal,
    millis: 5000,
    load: (turn) => list("subscriptions", { sort: "backlog", attention: true, limit: 1 }, turn),
    show: ({ rows }) => ([largest] = rows),
    fail: () => (largest = undefined),
  });
  onStatus(signal, (status) => {
    update(figures, totals(status, largest));
    rate.show(points(rates));
    latency.show(points(latencies));
  });
  return [element("h1.unseen", "Overview"), attentionCard(signal), figures, element("div.charts", rate.figure, latency.figure)];
}

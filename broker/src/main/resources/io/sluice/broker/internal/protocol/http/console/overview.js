// The header, the tiles and the charts.

import { get, repeat } from "./api.js";
import { Chart } from "./chart.js";
import { byId, element, reconcile } from "./dom.js";
import { bytes, compact, count, duration } from "./format.js";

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

function showHealth(text, tone) {
  byId("health").className = `badge ${tone}`;
  if (byId("health").textContent !== text) byId("health").textContent = text;
}

/** The broker names only the queues that this user may see. */
function showFullQueues({ full, full_count }) {
  const others = full_count - full.length;
  const names = [...full.map(({ name }) => `“${name}”`), ...(others > 0 ? [`${count(others)} not shown here`] : [])].join(", ");
  const text = full_count > 0 ? `Events are being refused, because of full queues: ${names}. Consume, purge or delete them, or raise max-backlog.` : "";
  byId("full").hidden = !text;
  if (byId("full").textContent !== text) byId("full").textContent = text;
}

function showFigures({ version, engine, uptime_seconds, user, events, ...status }) {
  byId("about").textContent = [version, `${engine.name} engine`, `up ${duration(Math.round(uptime_seconds))}`, user].filter(Boolean).join(" · ");
  showFullQueues(status.backlogs);
  const { sets } = status;
  const tiles = [
    ["Published", compact(events.published), `${compact(events.unmatched)} matched no filter`],
    ["Delivered", compact(events.delivered), `${bytes(status.memory.buffered_bytes)} waiting`],
    ["Subscriptions", count(sum(status.subscriptions)), `${count(status.unindexed_subscriptions)} not indexed${sets.count > 0 ? `; ${compact(sets.filters)} filters in sets` : ""}`],
    ["Connections", count(sum(status.connections)), breakdown(status.connections, "none")],
    ["Backlog", compact(sum(status.backlogs.events)), `${bytes(status.store.bytes)} on disk`],
    ["Dropped", compact(sum(events.dropped)), breakdown({ ...events.dropped, "more refused": sum(events.refused) }, "none refused")],
  ];
  reconcile(byId("tiles"), tiles, ([name, figure, detail]) =>
    element("div", element("dt", name), element("dd.figure", figure), element("dd.muted", detail)),
  );
}

export function startOverview() {
  const rate = new Chart(byId("rate"), { title: "Events a second", names: ["published", "delivered"], format: compact, least: 10 });
  const latency = new Chart(byId("latency"), { title: "Time to acknowledge", names: ["median", "p99"], format: duration, least: 1e-3 });
  let before = null;

  function plot(status) {
    const seconds = before && status ? status.uptime_seconds - before.uptime_seconds : 0;
    // It is negative after a restart.
    const counts = seconds > 0 ? status.latency.publish.map((n, bucket) => n - before.latency.publish[bucket]) : [];
    rate.add(["published", "delivered"].map((name) => (seconds > 0 ? (status.events[name] - before.events[name]) / seconds : null)));
    latency.add([0.5, 0.99].map((share) => quantile(share, status?.latency.bounds_seconds, counts)));
    before = status;
  }

  repeat(1000, async () => {
    const status = await get("status").catch(() => null);
    plot(status);
    if (status) showFigures(status);
  });
  repeat(2000, () =>
    get("health").then(
      ({ status }) => (status === "ok" ? showHealth("Healthy", "good") : showHealth("Cannot store", "warn")),
      (error) => showHealth(error.message === "stalled" ? "Stalled" : "Unreachable", "bad"),
    ),
  );
}

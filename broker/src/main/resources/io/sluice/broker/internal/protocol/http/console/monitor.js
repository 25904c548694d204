// Watches the broker's status and health for every view, and marks the page as stale when the broker stops answering.

import { get } from "./api.js";
import { byId, update } from "./dom.js";
import { age, clock, sentence } from "./format.js";
import { poll } from "./poller.js";

const STALE_MILLIS = 3000;
const KEPT_SECONDS = 120;
const NO_LEADER = "the cluster has no leader";

const HEALTH = { ok: ["Healthy", "good"], degraded: ["Cannot store", "warn"], stalled: ["Stalled", "bad"] };

/** The last two minutes of `/status`, oldest first. They outlive a change of view. */
export const samples = [];

/** Undefined until the first answer. */
export const latestStatus = () => samples.at(-1);

/** What `/cluster` says. Null on a single broker, and undefined until the first answer. */
let cluster;

export const latestCluster = () => cluster;

export const isLeaderless = () => cluster?.leader === null;

const changes = new EventTarget();

/** As `onStatus`, for the cluster, which is also known while it has no leader and so no status. */
export function onCluster(signal, listener) {
  changes.addEventListener("cluster", () => listener(cluster), { signal });
  if (cluster !== undefined) listener(cluster);
}

/** Calls the listener with the latest status, now if there is one, and then with each new one. */
export function onStatus(signal, listener) {
  changes.addEventListener("status", () => listener(latestStatus()), { signal });
  if (latestStatus()) listener(latestStatus());
}

/** Gives the `cluster`, and the `status` unless there is no leader. */
async function loadStatus(signal) {
  // Without a leader, a request for the status is held for seconds before it is refused.
  if (isLeaderless()) {
    const now = await get("cluster", {}, signal);
    if (now.leader === null) return { cluster: now };
  }
  try {
    const status = await get("status", {}, signal);
    return { status, cluster: status.cluster ?? null };
  } catch (error) {
    const now = error.status === 503 && (await get("cluster", {}, signal).catch(() => null));
    if (now?.leader === null) return { cluster: now };
    throw error;
  }
}

function record(status) {
  // After a restart, and on another leader, the counters begin again.
  if (status.uptime_seconds < latestStatus()?.uptime_seconds || status.cluster?.term !== latestStatus()?.cluster?.term) samples.length = 0;
  samples.push(status);
  while (samples[0].uptime_seconds < status.uptime_seconds - KEPT_SECONDS) samples.shift();
  changes.dispatchEvent(new Event("status"));
}

export function startMonitor(signal) {
  let health = null;
  let staleReason = null;
  let answeredAt = null;
  let overdue = null;

  function show() {
    const [text, tone] = staleReason ? [staleReason === NO_LEADER ? "No leader" : "Stale", "bad"] : (HEALTH[health] ?? ["Connecting", "muted"]);
    update(byId("health"), text);
    byId("health").className = `badge signed-in ${tone}`;
    document.body.classList.toggle("stale", staleReason !== null);
    document.body.classList.toggle("leaderless", staleReason === NO_LEADER);
    update(byId("stale"), staleReason && `${sentence(staleReason)}${answeredAt ? ` These figures are from ${clock(answeredAt)}.` : ""}`);
  }

  function setStale(reason) {
    clearTimeout(overdue);
    overdue = null;
    staleReason = reason;
    show();
  }

  poll({
    signal,
    millis: 1000,
    load(turn) {
      // A frozen broker accepts a request, and nothing fails for a long time.
      overdue ??= setTimeout(setStale, STALE_MILLIS, "the broker does not answer");
      return loadStatus(turn);
    },
    show({ status, cluster: now }) {
      cluster = now;
      changes.dispatchEvent(new Event("cluster"));
      setStale(status ? null : NO_LEADER);
      if (!status) return;
      answeredAt = Date.now();
      update(byId("about"), `${status.version} · ${status.engine.name} engine · up ${age(status.uptime_seconds)}`);
      record(status);
    },
    fail: (error) => setStale(error.message),
  });

  function setHealth(state) {
    health = state;
    show();
  }
  poll({ signal, load: (turn) => get("health", {}, turn), show: ({ status }) => setHealth(status), fail: (error) => setHealth(error.message) });

  signal.addEventListener("abort", () => {
    samples.length = 0;
    cluster = undefined;
    setStale(null);
    update(byId("about"));
  });
  show();
}

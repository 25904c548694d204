// The Cluster view, with a single broker's routes made to answer as a cluster's.
const assert = require("node:assert/strict");
const { ANN, html } = require("./support/broker");

const LOST = html("c:3");

const clusterLedBy = (leader) => ({
  leader,
  node: "a:1",
  term: 7,
  nodes: ["a:1", "b:2", LOST].map((node) => ({
    node,
    role: node === leader ? "leader" : "follower",
    state: node === LOST ? "unreachable" : "ready",
    lag: { "a:1": 0, "b:2": 1200 }[node] ?? null,
  })),
});

/** Returns the state, whose `leader` a test may change. A handover moves it, and closes its connection with no answer. */
async function playCluster(page, broker, leader) {
  const state = { leader, handovers: [] };
  const status = await broker.get("status");
  const leaderless = { status: 503, json: { error: "no leader" } };
  await page.route("**/status", (route) => route.fulfill(state.leader ? { json: { ...status, cluster: clusterLedBy(state.leader) } } : leaderless));
  await page.route("**/cluster", (route) => route.fulfill({ json: clusterLedBy(state.leader) }));
  await page.route("**/cluster/handover?*", (route) => {
    state.leader = new URL(route.request().url()).searchParams.get("to");
    state.handovers.push(`${route.request().method()} ${state.leader}`);
    return route.abort("connectionclosed");
  });
  await page.reload();
  return state;
}

module.exports = {
  async "shows the nodes only on a cluster, and hands over after asking"({ open, broker }) {
    const page = await open("cluster");
    await page.see("main", "not part of a cluster");
    assert.equal(await page.locator("nav a", { hasText: "Cluster" }).count(), 0);

    const cluster = await playCluster(page, broker, "a:1");
    await page.see("nav a", "Cluster");
    await page.see("tbody tr", /b:2.*follower.*ready.*1,200/);
    await page.see("tbody tr", /c:3.*unreachable.*unknown/);
    assert.equal(await page.locator("tbody button").count(), 1);
    await page.choose("Make leader b:2");
    await page.see("dialog", "Every client is disconnected");
    assert.deepEqual(cluster.handovers, []);
    await page.submit("Hand over");
    await page.see("tbody tr", /b:2\s*leader/);
    assert.deepEqual(cluster.handovers, ["POST b:2"]);
  },

  async "works without a leader, and gives no handover to a plain user"({ open, broker }) {
    const page = await open("", { user: ANN });
    const cluster = await playCluster(page, broker, null);
    await page.see("#health", "No leader");
    await page.see(".problems li", /Node unreachable.*c:3/);
    await page.locator(".problems li", { hasText: "No leader" }).getByRole("link").click();
    await page.seeRows(3);

    cluster.leader = "a:1";
    await page.pollNow();
    await page.see("#health", "Healthy");
    await page.seeNo(".problems li", "No leader");
    assert.equal(await page.locator("tbody button").count(), 0);
  },
};

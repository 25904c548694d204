// The first view.
const assert = require("node:assert/strict");
const { ANN, BOB, html, startBroker, until, writeUsers } = require("./support/broker");

async function fill(broker, name, topic, user) {
  await broker.put(["queues", name], { topic, max_backlog: 1500 }, user);
  const event = { note: "x".repeat(1000) };
  await broker.publish(topic, event);
  assert.equal((await broker.send("POST", ["topics", topic], event)).status, 507);
}

const problem = (page, kind, who) => page.locator(".problems li", { hasText: kind }).filter({ hasText: who }).first();

module.exports = {
  async "names each problem, and leads to it"({ open, broker, site }) {
    await fill(broker, html("full"), "shop/full", ANN);
    await fill(broker, html("vault"), "vault");
    await broker.put(["queues", html("unread")], { topic: "orders" });
    await broker.put(["queues", html("hook")], { topic: "orders", post: `http://${site.host}/` });
    await broker.put(["queues", html("dead")], { topic: "orders", post: `http://${site.host}/`, max_tries: 1 });
    await broker.put(["rules", html("failing")], { statement: "SELECT total FROM 'orders' INTO 'alerts/' || missing" });
    for (const id of [1, 2]) await broker.put(`sets/own/filters/${id}`, { where: "a = 1" }, BOB);
    await broker.stomp([{ destination: "/topic/orders", selector: "Total > 1" }]);
    await broker.publish("orders", [{ total: 5 }, { total: 6 }, { total: 7 }]);
    await broker.publish("kept/history", Array(100).fill({ n: 1 }));
    await until("the letters are dead", async () => (await broker.get(["queues", html("dead")])).dead_letters === 3);

    const page = await open("");
    for (const [kind, who] of [
      ["Full", html("full")],
      ["Backlog", html("unread")],
      ["Webhook fails", html("hook")],
      ["Rule fails", html("failing")],
      ["At a limit", BOB],
      ["Matches nothing", "did you mean total?"],
    ]) {
      await problem(page, kind, who).waitFor();
    }
    await broker.publish("orders", { total: 8 });
    await page.pollNow();
    await problem(page, html("unread"), "It grows by").waitFor();
    const backlog = page.locator(".tiles > div", { hasText: "Backlog" });
    await backlog.getByText(/most in <i>/).waitFor();
    assert.ok(Number(await backlog.locator(".figure").textContent()) < 100, "the history is no backlog");

    await problem(page, "Dead letters", html("dead")).getByRole("link").click();
    await page.see("tbody tr", "Reason: HTTP 500");

    const ann = await open("", { user: ANN });
    await problem(ann, "Full", html("full")).waitFor();
    await problem(ann, "Full", "1 other queue").waitFor();
    assert.doesNotMatch(await ann.textContent("main"), /vault|unread|hook|bob/);
  },

  async "shows a failed reload, and a rule that lags"({ open, broker }) {
    writeUsers((text) => `${text}a broken line\n`);
    try {
      broker.signal("SIGHUP");
      const page = await open("users");
      // A real lag takes a minute to count.
      const rules = [{ name: html("slow"), lag: 1200, lag_seconds: 90, failed: 0, late: 0 }];
      await page.route("**/rules?*", (route) => route.fulfill({ json: { rules, next: null } }));
      await page.follow("Overview");
      await problem(page, "Reload failed", /\b4\b/).waitFor();
      await problem(page, "Rule lags", "1,200 events").waitFor();
    } finally {
      writeUsers();
      broker.signal("SIGHUP");
      await until("the reload succeeds", async () => !(await broker.get("status")).reload_error);
    }
  },

  async "needs no sign-in on an open broker, and shows a store that refuses"({ open }) {
    const broker = await startBroker("--data", "small", "--min-free", "1000t");
    try {
      await broker.send("PUT", "queues/any", {});
      const page = await open("", { user: null, broker });
      await problem(page, "Store refuses", "The data folder").waitFor();
      await page.see("#health", "Cannot store");
      assert.equal(await page.isVisible("#sign-out"), false);
    } finally {
      broker.signal("SIGKILL");
    }
  },
};

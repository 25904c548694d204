// Rights, and requests from other sites.
const assert = require("node:assert/strict");
const { ANN, ROOT, html } = require("./support/broker");

module.exports = {
  async "a user sees only their own, and is told what they may not do"({ open, broker }) {
    await broker.put("queues/vault", { topic: "vault" });
    await broker.put("sets/vault/filters/1", { where: "" });
    await broker.put("rules/vault", { statement: "SELECT * FROM 'vault'" });
    await broker.mqtt("vault", "vault");
    // STOMP's queues belong to nobody.
    await broker.stomp([{ destination: "/queue/shop/common" }]);

    const page = await open("queues/shop%2Fcommon", { user: ANN });
    await page.see(".heading", "only an admin can change it");
    assert.equal(await page.locator(".heading button").count(), 0);
    for (const view of ["Filter sets", "Rules", "Bridges", "Subscriptions", "Connections", "MQTT sessions", "Users", "Queues"]) {
      await page.follow(view);
      await page.see("h1", view);
      await page.seeNo("main", "Loading…");
      const text = await page.textContent("main");
      assert.ok(!text.includes("vault") && (view === "Subscriptions" || !text.includes(ROOT)), text);
    }
    await page.choose("New queue");
    await page.enter({ Name: html("mine"), Topics: "vault" });
    await page.choose("Create");
    await page.see("dialog .outcome", "may not");
    await page.visit("queues/vault");
    await page.see("main .bad");
    assert.equal(await page.locator(".heading button, .tiles").count(), 0);
  },

  async "a page of another site can do nothing, even with the token"({ open, broker, site }) {
    await broker.put("queues/target", { topic: "target" });
    await broker.publish("target", { n: 1 });
    const page = await open("queues/target");
    await page.see("h1", "target");
    const token = await page.evaluate(() => localStorage.getItem("sluice-token"));
    await page.goto(`http://${site.host}/`);

    const outcomes = await page.evaluate(
      async ({ origin, headers }) => {
        const purge = `${origin}/queues/target/purge`;
        const attempt = (url, options) => fetch(url, options).then((response) => response.type, () => "refused");
        const loaded = (tag, attributes) => new Promise((resolve) => document.body.append(Object.assign(document.createElement(tag), attributes, { onload: resolve })));
        await loaded("iframe", { src: `${origin}/#/queues/target` });
        const socket = new WebSocket(origin.replace("http", "ws"), "v12.stomp");
        return Promise.all([
          new Promise((resolve) => Object.assign(socket, { onopen: () => resolve("open"), onerror: () => resolve("refused") })),
          attempt(purge, { method: "POST", mode: "no-cors", credentials: "include" }),
          attempt(purge, { method: "POST", headers }),
          attempt(`${origin}/console/session`, { method: "POST", headers }),
        ]);
      },
      { origin: broker.origin, headers: { Authorization: `Bearer ${token}`, "Sluice-Console": "1" } },
    );
    assert.deepEqual(outcomes, ["refused", "opaque", "refused", "refused"]);
    assert.equal(await page.frames()[1].locator("#view").count(), 0, "the console cannot be framed");

    const submit = (action) => document.body.appendChild(Object.assign(document.createElement("form"), { method: "POST", action })).submit();
    const [answer] = await Promise.all([page.waitForResponse(/purge$/), page.evaluate(submit, `${broker.origin}/queues/target/purge`)]);
    assert.equal(answer.status(), 403);
    assert.equal((await broker.get("queues/target")).events, 1);
  },
};

// The playground.
const assert = require("node:assert/strict");
const { ANN, html, until } = require("./support/broker");
const { PHONE } = require("./support/page");

const at = (where, topic = "#") => `playground?${new URLSearchParams({ where, topic })}`;

/** Publishes 20 events a second while the action runs. */
async function withTraffic(broker, topic, action) {
  let n = 0;
  const timer = setInterval(() => broker.send("POST", ["topics", topic], { n: ++n, note: html("busy") }).catch(() => {}), 50);
  await action().finally(() => clearInterval(timer));
}

module.exports = {
  async "a typed filter gets its events and explains them, within the user's rights"({ open, broker }) {
    const page = await open("playground", { user: ANN });
    await page.locator("#filter").pressSequentially("price == 10");
    await page.see("#verdict", "Column 7: '==' is not an operator");
    const filter = "price < 10\nOR name = 'a:\\b'";
    await page.fill("#filter", filter);
    await page.see("#listening", "listening");
    await broker.publish("vault", { price: 1, name: "hidden" });
    await broker.publish("shop/a", { price: 12, name: "dear" });
    await broker.publish("shop/<i>:", { price: 9.5, name: html("é"), padding: "x".repeat(200000) });
    await page.see("#matching li", html("é"));
    assert.equal(await page.locator("#matching li").count(), 1);

    await page.click("#matching li");
    await page.see("#explanation", "This event matches.");
    await page.see("#explanation", `note: ${html("note")}`);
    await page.fill("#topic", "shop/a");
    await page.see("#explanation", "This event does not match: its topic shop/<i>: is not within shop/a.");
    await page.locator("#recent li", { hasText: "dear" }).click();
    await page.see("#explanation", "price is 12");
    assert.doesNotMatch(await page.textContent("main"), /hidden|vault/);

    await page.fill("#filter", "Price < 10");
    await page.see("#verdict", "did you mean price?");
    await page.choose("Publish");
    await page.see(".outcome", "may not publish");
  },

  async "the old filter's events go when it is broken or cleared"({ open, broker }) {
    const page = await open("playground");
    for (const next of ["old >", ""]) {
      await page.fill("#filter", "old > 0");
      await page.see("#listening", "listening");
      await broker.publish("events", { old: 1 });
      await page.see("#matching li");
      await page.fill("#filter", next);
      await page.seeNo("#matching li");
    }
  },

  async "on a phone: a fault in a long filter, bad JSON, a double click and a reload"({ open, broker }) {
    const page = await open("playground", { viewport: PHONE });
    const filter = `${"quantity > 1 AND ".repeat(20)}price == 1 AND ${"size > 1 AND ".repeat(20)}TRUE`;
    await page.fill("#filter", filter);
    await page.see("#verdict mark", "=");
    const { x, y, width } = await page.locator("#verdict mark").boundingBox();
    assert.ok(x >= 0 && x + width <= PHONE.width && y < PHONE.height);
    await page.reload();
    assert.equal(await page.inputValue("#filter"), filter);

    await page.enter({ Body: '{"price": 1 "size": 2}', Topic: "once" });
    await page.choose("Publish");
    await page.see(".outcome", "Column 13: expected ',' or '}'");
    assert.doesNotMatch(await page.textContent(".outcome"), /curl/);

    await broker.put("queues/once", { topic: "once" });
    await page.enter({ Body: '{"price": 1}' });
    // The first click is answered before the second comes.
    await page.choose("Publish");
    await page.see(".outcome", "Published 1 event");
    await page.button("Publish").hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await page.enter({ Body: "ON = 1" });
    await page.control("As typed").check();
    await page.button("Publish").dblclick();
    await until("the last event is stored", async () => (await broker.get("queues/once/events")).events.some(({ body }) => body === "ON = 1"));
    await page.see(".outcome", "Published 1 event");
    assert.equal((await broker.get("queues/once")).events, 2);
  },

  "focus and selection survive 20 events a second, and the lists can be paused": ({ open, broker }) =>
    withTraffic(broker, "busy", async () => {
      await broker.put(["queues", html("busy")], { topic: "busy" });
      const page = await open(at("n > 0", "busy"));
      const focused = () => page.evaluate(() => document.activeElement.id || document.activeElement.name || document.activeElement.textContent);
      await page.see("#matching li:nth-child(3)");
      await page.focus("#topic");
      await page.keyboard.press("Tab");
      await page.keyboard.press("ArrowDown");
      await page.see("#explanation", "This event matches.");
      const picked = await page.textContent("#matching [aria-selected=true]");
      const heard = async () => Number(/\d+/.exec(await page.textContent("#listening")));
      const before = await heard();
      await until("more events have come than the list holds", async () => (await heard()) > before + 40);
      assert.equal(await page.textContent("#matching [aria-selected=true]"), picked);
      for (const stop of ["matching", "recent", "explanation", "body"]) {
        assert.equal(await focused(), stop);
        await page.keyboard.press("Tab");
      }

      await page.choose("Pause");
      await page.see("#listening", "paused");
      const lists = () => page.locator(".events").allTextContents();
      const paused = await lists();
      await Promise.all([page.waitForEvent("requestfinished", (request) => request.url().includes("console/check")), page.pollNow()]);
      assert.deepEqual(await lists(), paused);
      await page.choose("Resume");
      await page.see("#listening", "listening");

      await page.follow("Queues");
      await page.focus("tbody a");
      await page.evaluate(() => getSelection().selectAllChildren(document.querySelector("tbody a")));
      const depth = await page.textContent("td[data-label=Depth]");
      await page.waitForFunction((old) => document.querySelector("td[data-label=Depth]").textContent !== old, depth);
      assert.equal(await focused(), html("busy"));
      assert.equal(await page.evaluate(() => String(getSelection())), html("busy"));
    }),

  async "seven tabs with filters do not block each other"({ open, openTab, broker }) {
    const tabs = [await open(at("tab > 0"))];
    while (tabs.length < 7) tabs.push(await openTab(at(`tab > -${tabs.length}`)));
    for (const tab of tabs) await tab.see("#listening", "listening");
    await tabs[6].enter({ Body: '{"tab": 1}' });
    await tabs[6].choose("Publish");
    await tabs[6].see(".outcome", "Published 1 event");
    for (const tab of tabs) await tab.see("#matching li", '"tab"');
    await Promise.all(tabs.map((tab) => tab.visit("users")));
    await until("leaving the view has ended the subscriptions", async () => !(await broker.get("status")).subscriptions.live);
  },
};

// Phones, the dark theme, and the keyboard.
const assert = require("node:assert/strict");
const { html } = require("./support/broker");
const { PHONE } = require("./support/page");

const LONG = html("w".repeat(200));

module.exports = {
  async "every view fits a phone, whatever the names, and follows the theme"({ open, broker }) {
    await broker.put(["sets", LONG, "filters", LONG], { where: `note = '${LONG}'`, payload: LONG });
    await broker.put(["queues", LONG], { topic: LONG, set: LONG });
    await broker.put(["rules", `${LONG}!`], { statement: `SELECT * FROM '${LONG}'` });
    await broker.mqtt(html("w".repeat(50)), "phone");
    await broker.publish(LONG, { note: LONG });

    const page = await open("", { viewport: PHONE, colorScheme: "dark" });
    const name = encodeURIComponent(LONG);
    const listings = ["queues", "sets", "rules", "subscriptions", "connections", "sessions", "users", `queues/${name}`, `sets/${name}`, `rules/${name}!`];
    for (const [view, content] of [["", ".problems li"], ...listings.map((view) => [view, "tbody tr"]), ["playground", "#recent li"]]) {
      await page.visit(view);
      await page.see(content);
      const overflow = () => Math.max(...[...document.querySelectorAll("html, .rows")].map((node) => node.scrollWidth - node.clientWidth));
      assert.equal(await page.evaluate(overflow), 0, view);
    }

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.equal(await background(), "rgb(14, 20, 24)");
    await page.click("#theme");
    await page.reload();
    await page.see("#recent li");
    assert.equal(await background(), "rgb(244, 246, 248)");
  },

  async "a queue is made and deleted with the keyboard alone"({ open, broker }) {
    const page = await open("");
    await page.see("#health", "Healthy");
    const focused = () => page.evaluate(() => document.activeElement.textContent);
    async function activate(text) {
      for (let presses = 0; (await focused()) !== text; await page.keyboard.press("Tab")) assert.ok(++presses < 30, `Tab never reaches ${text}`);
      await page.keyboard.press("Enter");
    }
    await activate("Queues");
    await page.see("h1:focus", "Queues");
    await activate("New queue");
    await page.keyboard.type("typed\n");
    await page.see(".heading button", "Delete");
    await activate("Delete");
    await page.keyboard.press("Escape");
    assert.equal(await focused(), "Delete", "the focus returns to where it was");
    await page.keyboard.press("Enter");
    await activate("Delete");
    await page.see("#notice", "Deleted");
    assert.equal(await broker.has("queues/typed"), false);
  },
};

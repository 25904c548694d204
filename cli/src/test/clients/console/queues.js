// Managing queues.
const assert = require("node:assert/strict");
const { html, until } = require("./support/broker");

const NAME = html("a/b?c%");
const LONG_NUMBER = "12345678901234567891";

module.exports = {
  async "create, edit, peek, purge and delete"({ open, broker }) {
    const page = await open("queues");
    await page.choose("New queue");
    await page.enter({ Name: NAME, Topics: "orders", Filter: "total == 1" });
    await page.choose("Create");
    await page.see("dialog .outcome", "'==' is not an operator");
    assert.equal(await page.textContent("dialog mark"), "=");
    await page.submit("Create", { Filter: `note <> '${html("none")}'`, "Most tries": "3" });
    await page.see("h1", NAME);

    await broker.publish("orders", Array.from({ length: 30 }, (_, n) => `{"n":${n},"id":${LONG_NUMBER},"note":"${html("event")}"}`).join("\n"));
    await page.pollNow();
    await page.seeRows(25);
    await page.locator("summary").first().click();
    await page.see("details[open]", `note: ${html("note")}`);
    await page.see("details[open] pre", LONG_NUMBER);
    await page.choose("Next");
    await page.seeRows(5);
    await page.see("tbody tr:first-child", '"n":25');

    await page.choose("Edit");
    await page.enter({ "Drop events older than": "7d", "Most tries": "" });
    await page.choose("Save");
    await page.see("dialog .outcome", "can drop events");
    assert.equal((await broker.get(["queues", NAME])).expire, null);
    await page.submit("Save");
    await page.see(".facts", "after 7 d");
    assert.equal((await broker.get(["queues", NAME])).max_tries, 5);

    await page.choose("Purge");
    await page.see("dialog", "It holds 30 events.");
    await page.keyboard.press("Enter");
    await page.seeNo("dialog");
    assert.equal((await broker.get(["queues", NAME])).events, 30, "Enter alone cancels");
    await page.choose("Purge");
    await page.submit("Purge");
    await page.see("#notice", "Purged 30 events.");

    await page.choose("Delete");
    await page.submit("Delete");
    await page.see("main", "There are no queues.");
    await page.goBack();
    await page.see("main .bad", NAME);
  },

  async "a webhook's last error, its dead letters, and a redrive"({ open, broker, site }) {
    const name = html("hook");
    await broker.put(["queues", name], { topic: "orders", post: `http://${site.host}/hidden-path`, max_tries: 1 });
    await broker.put(["queues", "calm"], { topic: "none" });
    await broker.publish("orders", { note: html("doomed") });
    await until("the letter is dead", async () => (await broker.get(["queues", name])).dead_letters === 1);

    const page = await open("queues");
    await page.seeRows(2);
    await page.control("Needs attention").check();
    await page.seeRows(1);
    await page.follow(name);
    await page.see(".problems", /Last failure: .*500/);
    await page.control("Show").selectOption("dead");
    await page.see("tbody tr", html("doomed"));
    await page.see("tbody tr", "Reason: HTTP 500");

    await page.choose("Edit");
    const [change] = await Promise.all([page.waitForRequest((request) => request.method() === "PATCH"), page.submit("Save", { "Most tries": "2" })]);
    assert.deepEqual(change.postDataJSON(), { max_tries: "2" }, "the webhook keeps its hidden path");

    site.postStatus = 200;
    try {
      await page.choose("Redrive");
      await page.submit("Redrive");
      await page.see("#notice", "Redrove 1 event.");
      await page.see("main", "There are no dead letters.");
    } finally {
      site.postStatus = 500;
    }
  },
};

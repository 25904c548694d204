// Managing rules, and tracing their rows.
const assert = require("node:assert/strict");
const { html, until } = require("./support/broker");

const NAME = html("it's");

module.exports = {
  async "create with a fault at its place, trace a row, and delete"({ open, broker }) {
    await broker.put("queues/rows", { topic: "alerts" });
    const page = await open("rules");
    await page.choose("New rule");
    await page.enter({ Name: NAME, Statement: "SELECT '😀', note\nFROM 'kept/logins'\nWHERE tries == 3" });
    await page.choose("Create");
    await page.see("dialog .outcome", "Line 3, column 13: '==' is not an operator");
    const fromCaret = await page.evaluate(() => document.activeElement.value.slice(document.activeElement.selectionStart));
    assert.equal(fromCaret, "== 3");
    await page.submit("Create", { Statement: `SELECT note, '${html("label")}' AS label FROM 'kept/logins' WHERE tries = 3 INTO 'alerts'` });
    await page.see("main pre", html("label"));

    await broker.publish("kept/logins", { tries: 3, note: html("source") });
    await until("the row is stored", async () => (await broker.get("queues/rows")).events === 1);
    // A rare row is still found behind many newer events.
    await broker.publish("noise", Array(50).fill({ n: 1 }));
    await page.pollNow();
    await page.follow("Trace 1 source");
    await page.see("tbody tr", /kept\/logins.*"tries":3/);

    await page.visit("queues/rows");
    await page.follow(`Trace this row of ${NAME}`);
    await page.seeRows(2);
    await page.see("tbody tr:last-child", html("source"));
    const offset = page.url().split("/").at(-1);
    await page.follow("Rules");
    await page.choose("Trace an offset");
    await page.submit("Trace", { Offset: offset });
    await page.seeRows(2);

    await page.follow(NAME);
    await page.choose("Delete");
    await page.submit("Delete");
    await page.see("main", "There are no rules.");
  },
};

// Managing filter sets.
const assert = require("node:assert/strict");
const { html } = require("./support/broker");

const SET = html("alerts");
const ID = html("first");
const PAYLOAD = `{"to":"${html("ann")}","id":12345678901234567891}`;

module.exports = {
  async "make a set, add, edit, try and delete a filter, and drop the set"({ open, broker }) {
    const page = await open("sets");
    await page.choose("New set");
    await page.enter({ Name: SET, "Id of its first filter": ID, Filter: "price < 10", Payload: '{"to": ann}' });
    await page.choose("Create");
    await page.see("dialog .outcome", "column 8");
    await page.submit("Create", { Payload: PAYLOAD });
    await page.see("tbody tr", PAYLOAD);

    await page.choose("Add a filter");
    await page.enter({ Id: ID, Filter: 'symbol = "ACME"' });
    await page.choose("Add");
    await page.see("dialog .outcome", "already has a filter");
    await page.enter({ Id: ".." });
    await page.choose("Add");
    await page.see("dialog .outcome", "cannot send the names");
    await page.submit("Add", { Id: "second" });
    await page.see("#notice", "text goes in single quotes");
    await page.choose("Dismiss");

    await page.enter({ "Find by id": "<i>" });
    await page.choose(`Edit ${ID}`);
    await page.submit("Save", { Filter: "price < 20" });
    await page.see("tbody tr", "price < 20");
    assert.ok((await broker.send("GET", ["sets", SET, "filters", ID])).text.includes(PAYLOAD), "the payload's number is not rounded");

    const published = async () => (await broker.get("status")).events.published;
    const before = await published();
    await page.enter({ Body: '{"price": 15}' });
    await page.choose("Match");
    await page.see(".outcome", "It matches 1 filter.");
    await page.see(".outcome a", ID);
    assert.equal(await published(), before);

    await page.choose(`Delete ${ID}`);
    await page.submit("Delete");
    await page.see("main", "Nothing fits.");
    await page.choose("Drop");
    await page.see("dialog", "with its 1 filter.");
    await page.submit("Drop");
    await page.see("main", "There are no filter sets.");
  },

  async "a large set is read a page at a time, and the address keeps the page"({ open, broker }) {
    const lines = Array.from({ length: 2000 }, (_, n) => JSON.stringify({ id: `user-${String(n).padStart(4, "0")}`, where: `n = ${n}` }));
    await broker.call("POST", "sets/large/filters", lines.join("\n"));
    await broker.put("sets/other/filters/1", { where: "" });
    const page = await open("sets?search=LARG");
    const limits = [];
    await page.route(/\/filters(\?|$)/, (route) => {
      limits.push(Number(new URL(route.request().url()).searchParams.get("limit")));
      return route.continue();
    });
    await page.seeRows(1);
    await page.follow("large");
    await page.see("tbody tr:first-child", "user-0000");
    await page.choose("Next");
    await page.see("tbody tr:first-child", "user-0025");
    await page.choose("Next");
    await page.reload();
    await page.see("tbody tr:first-child", "user-0050");
    await page.choose("Previous");
    await page.see("tbody tr:first-child", "user-0025");

    await page.enter({ "Find by id": "user-199" });
    await page.seeRows(10);
    await page.enter({ "Find by id": "user-1234" });
    await page.seeRows(1);
    await page.see("tbody tr", "n = 1234");
    assert.ok(limits.length > 0 && limits.every((limit) => limit > 0 && limit <= 25));
  },
};

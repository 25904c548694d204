// Finding the subscription that matters among many.
const assert = require("node:assert/strict");
const { html } = require("./support/broker");

module.exports = {
  async "among 300, the one that matches nothing and the one with a backlog are found"({ open, broker }) {
    const healthy = Array.from({ length: 298 }, (_, n) => ({ destination: "/topic/prices", selector: `price > -${n + 1}` }));
    await broker.stomp([...healthy, { destination: "/topic/prices", selector: `Symbol = '${html("Acme")}'` }]);
    await broker.put(["queues", html("growing")], { topic: "prices" });
    await broker.publish("prices", { price: 1, symbol: "ACME" });

    const page = await open("subscriptions");
    await page.seeRows(25);
    await page.control("Needs attention").check();
    await page.seeRows(2);
    await page.control("Order").selectOption("backlog");
    await page.waitForURL(/sort=backlog/);
    await page.reload();
    await page.see("tbody tr:first-child", html("growing"));
    assert.equal(await page.control("Needs attention").isChecked(), true);

    await page.control("Needs attention").uncheck();
    await page.enter({ Search: "GROUP" });
    await page.seeRows(1);
    await page.enter({ Search: "aCME" });
    await page.see("tbody tr", "did you mean symbol?");
    await page.click("tbody a");
    await page.see("main", "How it is indexed");
    await page.follow("Try in the playground");
    assert.equal(await page.inputValue("#filter"), `Symbol = '${html("Acme")}'`);
    assert.equal(await page.inputValue("#topic"), "prices");
  },
};

// Connections, MQTT sessions and users.
const assert = require("node:assert/strict");
const { ANN, BOB, html, until } = require("./support/broker");

module.exports = {
  async "close a connection, then find its abandoned session and delete it"({ open, broker }) {
    const [gone, staying] = [html("Gone"), html("here")];
    const socket = await broker.mqtt(gone, "shop/a", ANN);
    await broker.mqtt(staying, "shop/b");

    const page = await open("connections");
    await page.see("tbody tr", staying);
    await page.enter({ Search: "gone" });
    await page.seeRows(1);
    await page.see("tbody tr", ANN);
    await page.choose(`Close ${gone}`);
    await page.submit("Close it");
    await until("the client is disconnected", () => socket.destroyed);

    await broker.publish("shop/a", { n: 1 });
    await page.follow("MQTT sessions");
    await page.seeRows(2);
    await page.control("Show").selectOption("0s");
    await page.seeRows(1);
    await page.follow("1");
    await page.follow("its session's subscriptions");
    await page.see("tbody tr", "shop/a");
    await page.visit("sessions?offline=0s");
    await page.choose(`Delete ${gone}`);
    await page.see("dialog", "1 subscription and 1 waiting event");
    await page.submit("Delete");
    await page.see("main", "Nothing fits.");
    assert.deepEqual((await broker.get("sessions")).sessions.map((session) => session.client_id), [staying]);
  },

  async "users show their rights, and their use against their limits"({ open, broker }) {
    for (const id of [1, 2]) await broker.put(`sets/own/filters/${id}`, { where: "a = 1" }, BOB);
    const page = await open("users");
    await page.seeRows(3);
    await page.see("tbody tr", /<i>ann.*Publishes shop\/ann\/#.*Reads shop\/#/);
    await page.control("Needs attention").check();
    await page.seeRows(1);
    await page.see("tbody tr", /<i>bob.*At a limit/);
    await page.see("td[data-label=Filters]", /2\s*of 2/);
  },
};

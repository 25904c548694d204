// Watching bridges.
const { html, startBroker, until } = require("./support/broker");

module.exports = {
  async "a bridge shows its events, and its lag and error once the other end is gone"({ open, broker }) {
    const other = await startBroker("--data", "other-site");
    try {
      await broker.put("bridges/<i>out", { to: `sluice://127.0.0.1:${other.port}`, topic: "alarms", where: `note = '${html("x")}'` });
      await broker.publish("alarms", { note: html("x") });
      await until("the event has crossed", async () => (await broker.get("bridges/<i>out")).forwarded === 1);
      const page = await open("bridges");
      await page.see("tbody tr", /<i>out.*running.*where note = '<i>x/);

      other.signal("SIGKILL");
      await broker.publish("alarms", Array(7).fill({ note: html("x") }));
      await until("the bridge fails", async () => (await broker.get("bridges/<i>out")).lag === 7);
      await page.pollNow();
      await page.see("tbody tr", /Last error.*Bridge fails.*7$/);
    } finally {
      other.signal("SIGKILL");
      await broker.send("DELETE", "bridges/<i>out");
    }
  },
};

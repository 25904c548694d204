// Signing in and out.
const assert = require("node:assert/strict");
const { ANN, PASSWORD, html, until, writeUsers } = require("./support/broker");

const storedToken = (page) => page.evaluate(() => localStorage.getItem("sluice-token"));

const statusWith = async (broker, token) => (await fetch(`${broker.origin}/status`, { headers: { Authorization: `Bearer ${token}` } })).status;

module.exports = {
  async "says what is wrong, keeps the address and no password, and signs every tab out"({ open, openTab, broker }) {
    const page = await open("queues?search=x", { user: null });
    await page.choose("Sign in");
    await page.see(".outcome", "Give a user and a password, or a token.");
    await page.enter({ User: html("nobody"), "Password or token": "wrong" });
    const [refusal] = await Promise.all([page.waitForResponse(/console\/session$/), page.keyboard.press("Enter")]);
    assert.doesNotMatch(String(await refusal.headerValue("WWW-Authenticate")), /Basic/, "that would open the browser's own dialog");
    await page.see(".outcome .bad", /password/);

    await page.enter({ User: ANN, "Password or token": PASSWORD });
    await page.keyboard.press("Enter");
    await page.see("#user", ANN);
    assert.equal(await page.control("Search").inputValue(), "x");
    const kept = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, document.cookie]));
    assert.ok(!kept.includes(PASSWORD) && !kept.includes(Buffer.from(`${ANN}:${PASSWORD}`).toString("base64")));

    const token = await storedToken(page);
    const other = await openTab("rules");
    await other.see("h1", "Rules");
    await page.choose("Sign out");
    await page.see(".sign-in", "You have signed out.");
    await other.see(".sign-in", "ended in another tab");
    assert.equal(await storedToken(page), null);
    await until("the broker has forgotten the token", async () => (await statusWith(broker, token)) === 401);
  },

  async "a token needs no name, and a changed password ends the session"({ open, broker }) {
    const page = await open("", { user: null });
    await page.enter({ "Password or token": PASSWORD });
    await page.choose("Sign in");
    await page.see(".outcome", "needs a user's name");
    await page.enter({ "Password or token": (await broker.call("POST", "console/session", "", { user: ANN })).token });
    await page.choose("Sign in");
    await page.see("#health", "Healthy");
    // Changes a character near the end of the hash.
    writeUsers((text) => text.replace(/^(<i>ann\t\S+)(\S)(\S{8}\t)/m, (_, before, one, after) => before + (one === "A" ? "B" : "A") + after));
    try {
      broker.signal("SIGHUP");
      await page.see(".sign-in", "Your session has ended");
      assert.equal(await page.isVisible("#health"), false);
    } finally {
      writeUsers();
      broker.signal("SIGHUP");
      await until("the password is back", async () => (await broker.send("GET", "status", undefined, { user: ANN })).status === 200);
    }
  },
};

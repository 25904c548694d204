// Uses the console as a person would, and fails with the first thing that is wrong. Usage: console.js PORT CHROMIUM
const assert = require("node:assert/strict");
const { chromium } = require("playwright-core");

const [port, executablePath] = process.argv.slice(2);
const origin = `http://127.0.0.1:${port}`;
const MARKUP = `<img src=x onerror=alert(1)><script>alert(2)</script><i>slanted</i>`;

async function publish(topic, event) {
  const headers = { Authorization: `Basic ${btoa("root:pw")}`, "Sluice-Note": MARKUP };
  const response = await fetch(`${origin}/topics/${encodeURIComponent(topic)}`, { method: "POST", headers, body: JSON.stringify(event) });
  assert.equal(response.status, 200);
}

async function manage(user, method, path, body) {
  const headers = { Authorization: `Basic ${btoa(`${user}:pw`)}` };
  return (await fetch(`${origin}/${path}`, { method, headers, body: JSON.stringify(body) })).status;
}

/** Ann's set feeds a queue of hers that fills up, as does one of the admin's. */
async function fillQueues() {
  assert.equal(await manage("ann", "PUT", "sets/%3Ci%3Ealerts/filters/1", { where: "stock = 0", topic: "shop/stock" }), 200);
  assert.equal(await manage("ann", "PUT", "queues/%3Ci%3Erestock", { topic: "shop/#", set: "<i>alerts", max_backlog: 1500 }), 200);
  assert.equal(await manage("root", "PUT", "queues/vault", { topic: "vault", max_backlog: 1500 }), 200);
  for (const topic of ["shop/stock", "vault"]) {
    const event = { stock: 0, note: "x".repeat(1000) };
    await publish(topic, event);
    assert.equal(await manage("root", "POST", `topics/${topic}`, event), 507);
  }
}

async function use(browser) {
  // Ann may read shop/# only.
  const context = await browser.newContext({ httpCredentials: { username: "ann", password: "pw" }, colorScheme: "light" });
  const page = await context.newPage();
  const faults = [];
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("request", (request) => request.url().startsWith(origin) || faults.push(`a request to ${request.url()}`));
  const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

  await page.goto(origin);
  await see("#health", "Healthy");

  await page.locator("#filter").pressSequentially("price == 10");
  await see("#verdict", "Column 7: '==' is not an operator");

  await page.fill("#filter", "");
  await page.locator("#filter").pressSequentially("price < 10 OR name = '<i>'");
  await see("#subscriptions", "price < 10 OR name = '<i>'");
  await see("#listening", "listening");
  await publish("vault", { price: 1, name: "hidden" });
  await publish("shop/a", { price: 12, name: "dear" });
  await publish("shop/<i>", { price: 9.5, name: MARKUP });
  await see("#matching li", MARKUP);
  assert.equal(await page.locator("#matching li").count(), 1);

  await page.click("#matching li button");
  await see("#explanation", "This event matches.");
  await see("#explanation", `note: ${MARKUP}`);
  assert.equal(await page.locator("main img, main script, main i").count(), 0);

  await page.locator("#recent li button", { hasText: "dear" }).click();
  await see("#explanation", "price is 12");
  assert.doesNotMatch(await page.textContent("main"), /hidden|vault/);

  await page.fill("#filter", "price <");
  await see("#explanation", "expected");
  await page.fill("#filter", "Price < 10");
  await see("#verdict", "did you mean price?");

  await page.click("summary");
  await page.click("#publish button");
  await see("#publish output", "may not publish");

  assert.equal(await page.isHidden("#full"), true);
  await fillQueues();
  await see("#full", "“<i>restock”, 1 not shown here");
  await see("#queues tr", /<i>restock.*the set <i>alerts/);
  await see("#queues [data-label=Refusals]", "1");
  await see("#sets tr", "<i>alerts");
  await see("#subscriptions", "the set <i>alerts");
  assert.equal(await page.locator("main i").count(), 0);
  assert.doesNotMatch(await page.textContent("main"), /vault/);

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.click("#theme");
  assert.notEqual(await background(), light);

  await page.setViewportSize({ width: 360, height: 740 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  assert.deepEqual(faults, []);
}

(async () => {
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  const browser = await chromium.launch({ executablePath, args, chromiumSandbox: process.getuid?.() !== 0 });
  await use(browser).finally(() => browser.close());
})();

// Runs the console's tests, and exits 1 if any fails.
// Usage, in an empty folder and with sluice on the PATH: node run.js CHROMIUM [PATTERN OF NAMES]
const { chromium } = require("playwright-core");
const { startBroker, startOtherSite, writeUsers } = require("./support/broker");
const { BrowserWindow } = require("./support/page");

const FILES = ["sign-in", "attention", "queues", "sets", "rules", "bridges", "subscriptions", "clients", "cluster", "playground", "safety", "layout", "staleness"];
const BROWSER_OPTIONS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic", "--disable-gpu"];

async function runOne(name, test, tabs, shared) {
  const start = Date.now();
  try {
    await test({ ...shared, open: (view, options) => tabs.open(view, options), openTab: (view) => tabs.openTab(view) });
    tabs.checkNoFaults();
    console.log(`ok      ${name} (${Date.now() - start} ms)`);
  } catch (error) {
    process.exitCode = 1;
    console.log(`FAILED  ${name}\n${error.stack}\n${await tabs.describe()}`);
  }
  await tabs.clear();
  await shared.broker.clear();
}

async function main([executablePath, pattern = ""]) {
  writeUsers();
  const site = await startOtherSite();
  const [browser, broker] = await Promise.all([
    chromium.launch({ executablePath, args: BROWSER_OPTIONS, chromiumSandbox: process.getuid?.() !== 0 }),
    startBroker("--data", "data", "--users", "users", "--allow-post", site.host, "--retain", "kept/#=1h"),
  ]);
  const tabs = await BrowserWindow.create(browser, broker);
  for (const file of FILES) {
    for (const [title, test] of Object.entries(require(`./${file}`))) {
      const name = `${file}: ${title}`;
      if (new RegExp(pattern).test(name)) await runOne(name, test, tabs, { broker, site });
    }
  }
  await browser.close();
}

main(process.argv.slice(2)).then(() => process.exit());

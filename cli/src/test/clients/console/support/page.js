// Browser pages that act as a person would, and note whatever must never happen in any test.
const assert = require("node:assert/strict");
const { ROOT } = require("./broker");

/** Only a failing test waits this long. */
const PATIENCE_MILLIS = 45000;

const DESKTOP = { width: 1100, height: 700 };
const PHONE = { width: 360, height: 740 };

/** Runs in the page. The content policy would report a request to anywhere else. */
function watchForMarkup() {
  addEventListener("securitypolicyviolation", (event) => window.reportFault(`the content policy stopped ${event.blockedURI}`));
  const check = () => document.querySelector("i, img[onerror]") && window.reportFault("a user's text became markup");
  new MutationObserver(check).observe(document, { childList: true, subtree: true });
}

/** Fields and buttons are found by what they say: in the dialog if one is open, and otherwise in the page. */
function withHelpers(page, origin) {
  const scope = () => page.locator("dialog[open], body:not(:has(dialog[open]))");
  const control = (label) => scope().locator("label", { has: page.getByText(label, { exact: true }) }).locator("input, textarea, select");
  const button = (name) => scope().getByRole("button", { name, exact: true });
  return Object.assign(page, {
    control,
    button,
    visit: (view) => page.goto(`${origin}/#/${view}`),
    see: (selector, hasText) => page.locator(selector, { hasText }).first().waitFor(),
    seeNo: (selector, hasText) => page.locator(selector, { hasText }).first().waitFor({ state: "hidden" }),
    seeRows: (n) => page.waitForFunction((wanted) => document.querySelectorAll("tbody tr").length === wanted, n),
    /** As coming back to the tab does. It saves waiting for the next poll. */
    pollNow: () => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange"))),
    follow: (name) => page.getByRole("link", { name, exact: true }).first().click(),
    choose: (name) => button(name).click(),
    async enter(values) {
      for (const [label, value] of Object.entries(values)) await control(label).fill(value);
    },
    /** Fills the open dialog, sends it, and waits until it has closed. */
    async submit(action, values = {}) {
      await page.see("dialog[open]");
      await page.enter(values);
      await page.choose(action);
      await page.seeNo("dialog");
    },
  });
}

/** The browser's one window. A new one for each test would take longer than most tests do. */
class BrowserWindow {
  #faults = [];
  #context;
  #broker;
  #page;

  static async create(browser, broker) {
    const made = new BrowserWindow();
    made.#broker = broker;
    made.#context = await browser.newContext();
    made.#context.setDefaultTimeout(PATIENCE_MILLIS);
    await made.#context.exposeFunction("reportFault", (fault) => made.#faults.push(fault));
    await made.#context.addInitScript(watchForMarkup);
    made.#page = await made.#newTab();
    return made;
  }

  async #newTab() {
    const page = await this.#context.newPage();
    page.on("dialog", (dialog) => this.#faults.push(`the browser's own dialog: ${dialog.message()}`));
    page.on("pageerror", (error) => this.#faults.push(error.stack));
    return withHelpers(page, this.#broker.origin);
  }

  /** Loads the console afresh, signed in as `user` unless that is null. */
  async open(view, { user = ROOT, broker = this.#broker, viewport = DESKTOP, colorScheme = "light" } = {}) {
    const page = withHelpers(this.#page, broker.origin);
    const token = user && (await broker.call("POST", "console/session", "", { user })).token;
    await page.goto(`${broker.origin}/health`);
    await page.evaluate((text) => {
      localStorage.clear();
      if (text) localStorage.setItem("sluice-token", text);
    }, token);
    await Promise.all([page.setViewportSize(viewport), page.emulateMedia({ colorScheme })]);
    await page.visit(view);
    return page;
  }

  async openTab(view) {
    const tab = await this.#newTab();
    await tab.visit(view);
    return tab;
  }

  checkNoFaults() {
    assert.deepEqual(this.#faults, []);
  }

  /** For a failure's report. */
  async describe() {
    return [...this.#faults, this.#page.url(), (await this.#page.innerText("body")).slice(0, 3000)].join("\n");
  }

  /** Removes what a test has left. */
  async clear() {
    await Promise.all(this.#context.pages().filter((tab) => tab !== this.#page).map((tab) => tab.close()));
    await this.#page.unrouteAll();
    this.#faults.length = 0;
  }
}

module.exports = { PHONE, BrowserWindow };

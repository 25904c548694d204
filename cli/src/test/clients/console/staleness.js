// A broker that stops answering.
const assert = require("node:assert/strict");

/** The page takes 4 seconds at most. This is less than the timeout of a request, which would show it too. */
const STALE_WITHIN_MILLIS = 12000;

module.exports = {
  async "a frozen broker is marked within seconds, and Publish shows no old success"({ open, broker }) {
    const page = await open("playground");
    await page.see("#health", "Healthy");
    await page.choose("Publish");
    await page.see(".outcome", "Published 1 event");
    broker.signal("SIGSTOP");
    try {
      await page.locator("#stale", { hasText: /The broker does not answer\. These figures are from \d\d:/ }).waitFor({ timeout: STALE_WITHIN_MILLIS });
      assert.equal(await page.textContent("#health"), "Stale");
      await page.choose("Publish");
      assert.equal(await page.textContent(".outcome"), "Waiting for the broker…");
    } finally {
      broker.signal("SIGCONT");
    }
    await page.see(".outcome", "Published 1 event");
    await page.see("#health", "Healthy");
    assert.equal(await page.isVisible("#stale"), false);
  },
};

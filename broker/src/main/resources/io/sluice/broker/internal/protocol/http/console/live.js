// The playground's subscription.

import { subscribe } from "./api.js";
import { byId } from "./dom.js";
import { eventItem } from "./events.js";
import { count } from "./format.js";

const MAX_SHOWN = 40;

/** Beyond this many in a second the page leaves for a while, to spare the broker. */
const MAX_PER_SECOND = 500;
const PAUSE_MILLIS = 2000;

let current = new AbortController();

export function stopListening() {
  current.abort();
  byId("listening").textContent = "";
}

export async function listen(topic, filter) {
  stopListening();
  const { signal } = (current = new AbortController());
  const list = byId("matching");
  const say = (text) => signal.aborted || (byId("listening").textContent = `· ${text}`);
  list.replaceChildren();
  let total = 0;
  let isSampling = false;
  while (!signal.aborted) {
    const attempt = new AbortController();
    let window = { start: 0, events: 0 };
    try {
      for await (const events of subscribe(topic, filter, AbortSignal.any([signal, attempt.signal]))) {
        if (signal.aborted) return;
        total += events.length;
        list.prepend(...events.slice(-MAX_SHOWN).reverse().map(eventItem));
        [...list.children].slice(MAX_SHOWN).forEach((item) => item.remove());
        if (Date.now() - window.start > 1000) window = { start: Date.now(), events: 0 };
        window.events += events.length;
        isSampling ||= window.events > MAX_PER_SECOND;
        say(isSampling ? "listening, to a sample of many" : `listening, ${count(total)} so far`);
        if (window.events > MAX_PER_SECOND) break;
      }
    } catch (error) {
      say(error.message);
    }
    attempt.abort();
    await new Promise((resume) => setTimeout(resume, PAUSE_MILLIS));
  }
}

// The playground's subscription.

import { count } from "./format.js";
import { poll } from "./poller.js";
import { subscribe } from "./stomp.js";

const MAX_SHOWN = 40;

/** Beyond either of these in a second the page leaves for a while, so that it never holds a publisher up for long. */
const MAX_EVENTS_PER_SECOND = 500;
const MAX_CHARACTERS_PER_SECOND = 1 << 20;
const REST_MILLIS = 2000;

const DRAW_MILLIS = 100;

/** Until `signal` aborts, and while the page is in view, calls `show` with the latest events, and `say` with how it goes. */
export function listen({ topic, where, signal, show, say }) {
  let events = [];
  let total = 0;
  let isSampling = false;
  let drawing = null;

  const sayListening = () => say(isSampling ? "listening, to a sample of many" : `listening, ${count(total)} so far`);

  function draw() {
    drawing = null;
    if (signal.aborted) return;
    show(events);
    sayListening();
  }

  /** Gives the reason why the subscription ended, or null if the page ended it. */
  async function listenOnce(turn) {
    const leave = new AbortController();
    const ended = AbortSignal.any([turn, leave.signal]);
    document.addEventListener("visibilitychange", () => leave.abort(), { signal: ended });
    let second = { start: 0 };

    function onEvent(event) {
      events = [{ ...event, number: ++total }, ...events.slice(0, MAX_SHOWN - 1)];
      drawing ??= setTimeout(draw, DRAW_MILLIS);
      if (event.time - second.start > 1000) second = { start: event.time, events: 0, characters: 0 };
      if (++second.events > MAX_EVENTS_PER_SECOND || (second.characters += event.body.length) > MAX_CHARACTERS_PER_SECOND) {
        isSampling = true;
        leave.abort();
      }
    }

    const reason = await subscribe({ topic, where, signal: ended, onSubscribed: sayListening, onEvent });
    const hasLeft = ended.aborted;
    leave.abort();
    return hasLeft ? null : reason;
  }

  // Starting again after each publish would miss the very event that was published.
  poll({ signal, millis: REST_MILLIS, isRestartable: false, load: listenOnce, show: (reason) => reason && say(reason) });
}

// Asking the broker again and again, while the page is in view.

const pollers = new Set();

/** For after a change, which may show anywhere. */
export const pollAllNow = () => pollers.forEach((pollNow) => pollNow());

document.addEventListener("visibilitychange", pollAllNow);

/**
 * Until `signal` aborts, calls `load` with a signal of its own, then `show` or `fail`, and then pauses for `millis`.
 * Returns a function that polls at once. An answer that this overtakes is never shown, so a `load` that must run to
 * its end says that it is not restartable.
 */
export function poll({ signal, millis = 2000, isRestartable = true, load, show, fail }) {
  let timer;
  let isLoading = false;
  let turn = new AbortController();

  function stop() {
    clearTimeout(timer);
    turn.abort();
  }

  async function pollNow() {
    if (signal.aborted || document.hidden || (isLoading && !isRestartable)) return;
    stop();
    const own = (turn = new AbortController()).signal;
    isLoading = true;
    const [outcome] = await Promise.allSettled([load(own)]);
    if (own.aborted) return;
    isLoading = false;
    timer = setTimeout(pollNow, millis);
    if (outcome.status === "fulfilled") show(outcome.value);
    else fail(outcome.reason);
  }

  pollers.add(pollNow);
  signal.addEventListener("abort", () => {
    pollers.delete(pollNow);
    stop();
  });
  pollNow();
  return pollNow;
}

/** Runs the action once typing has paused, unless the view has gone by then. */
export function afterTyping(signal, action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || action(), 150);
  };
}

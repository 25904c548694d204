// Checks a filter as it is typed, listens with it, and explains any event that the user picks.

import { address, setParameters } from "./address.js";
import { get } from "./api.js";
import { element, update } from "./dom.js";
import { eventList } from "./event-list.js";
import { explanation } from "./explanation.js";
import { field } from "./form.js";
import { count, sentence } from "./format.js";
import { listen } from "./live.js";
import { badge, button, excerpt, findings, heading, muted } from "./parts.js";
import { afterTyping, poll } from "./poller.js";
import { publishCard } from "./publish.js";

/** The filter travels in a URL, which has at most 64 KiB. */
const MAX_ENCODED_LENGTH = 60000;

async function check(query, signal) {
  const isTooLong = String(new URLSearchParams(query)).length > MAX_ENCODED_LENGTH;
  return { query, ...(isTooLong ? { error: "this filter is too long for the playground; sluice explain takes it" } : await get(["console", "check"], query, signal)) };
}

function verdict({ query, error, column, suspect, indexed, recent, findings: found }) {
  if (error) return [element("p.bad", column ? `Column ${column}: ${error}` : sentence(error)), column && excerpt(query.where, column)];
  if (!query.where.trim()) return [element("p.muted", "An empty filter matches every event."), findings(found)];
  const summary = [
    suspect ? badge("Probably a mistake", "warn") : badge("Valid", "good"),
    indexed ? badge("Indexed", "good") : badge("Tried on every event", "warn"),
    recent.events > 0 && muted(`Matches ${count(recent.matches)} of ${count(recent.events)} recent events.`),
  ];
  return [element("p", summary.map((part) => [part, " "])), findings(found)];
}

/** The two lists of events and the explanation. They follow each answer to a check. */
class Panes {
  #signal;
  #query = null;
  #isValid = false;
  #isPaused = false;
  #picked = null;
  #recentEvents = [];
  #listening = new AbortController();
  #state = element("span.muted", { id: "listening" });
  #explanation = element("div.explanation", { id: "explanation", tabindex: 0, role: "region", "aria-label": "Explanation" });
  #matching = this.#list("matching", "Matching now");
  #recent = this.#list("recent", "Recent events");

  node = element(
    "div.panes",
    element("div", element("h2", "Matching now ", this.#state), this.#matching.node),
    element("div", element("h2", "Recent events"), this.#recent.node),
    element("div", element("h2", "Explanation"), this.#explanation),
  );

  constructor(signal) {
    this.#signal = signal;
  }

  show({ query, error, events = this.#recentEvents }) {
    const isNew = JSON.stringify([query, !error]) !== JSON.stringify([this.#query, this.#isValid]);
    [this.#query, this.#isValid, this.#recentEvents] = [query, !error, events];
    const isJudged = !error && query.where.trim() !== "";
    const marked = events.map((event) => ({ ...event, matches: event.matches && isJudged }));
    if (isNew) {
      this.#recent.replace(marked);
      this.#matching.replace([]);
      this.#listen();
      this.#explain();
    } else if (!this.#isPaused) {
      this.#recent.offer(marked);
    }
  }

  /** Returns whether the lists are now paused. */
  togglePause() {
    this.#isPaused = !this.#isPaused;
    this.#listen();
    return this.#isPaused;
  }

  #list(id, label) {
    const isPicked = ({ number, time }) => this.#picked?.list === id && this.#picked.event.number === number && this.#picked.event.time === time;
    const onPick = (event) => {
      this.#picked = { list: id, event };
      this.#matching.draw();
      this.#recent.draw();
      this.#explain();
    };
    return eventList({ id, label, isPicked, onPick });
  }

  #listen() {
    this.#listening.abort();
    const say = (text) => update(this.#state, text && `· ${text}`);
    say(this.#isPaused && "paused");
    // Merely opening the view subscribes to nothing.
    if (this.#isPaused || !this.#isValid || (!this.#query.where.trim() && this.#query.topic === "#")) return;
    this.#listening = new AbortController();
    listen({ ...this.#query, signal: AbortSignal.any([this.#signal, this.#listening.signal]), show: this.#matching.offer, say });
  }

  async #explain() {
    const [picked, query] = [this.#picked, this.#query];
    if (!picked) return;
    // STOMP does not say whether a body is an untyped row, so a live event is taken to be like the others on its topic.
    const row = this.#recentEvents.find(({ topic }) => topic === picked.event.topic)?.row;
    const content = await explanation({ row, ...picked.event }, query);
    if (picked === this.#picked && JSON.stringify(query) === JSON.stringify(this.#query)) this.#explanation.replaceChildren(content);
  }
}

export function playgroundView(signal) {
  const { where, topic = "#" } = address().parameters;
  const fields = [
    field({ id: "filter", label: "Filter", value: where, rows: 2, placeholder: "symbol = 'ACME' AND price < 10", "aria-describedby": "verdict" }),
    field({ id: "topic", label: "Topics", value: topic }),
  ];
  const [filterInput, topicInput] = fields.map((label) => label.querySelector("[id]"));
  const typed = () => ({ topic: topicInput.value.trim() || "#", where: filterInput.value });
  const outcome = element("div", { id: "verdict", "aria-live": "polite" });
  const panes = new Panes(signal);

  const checkNow = poll({
    signal,
    load: (turn) => check(typed(), turn),
    show(answer) {
      filterInput.ariaInvalid = "column" in answer;
      update(outcome, verdict(answer));
      panes.show(answer);
    },
    fail: (error) => update(outcome, verdict({ error: error.message })),
  });

  const oninput = afterTyping(signal, () => {
    setParameters({ ...typed(), ...(typed().topic === "#" && { topic: "" }) });
    checkNow();
  });
  const pause = button("Pause", () => update(pause, panes.togglePause() ? "Resume" : "Pause"));
  return [heading("Playground", pause), element("section.card", element("div.inputs", { oninput }, fields), outcome, panes.node), publishCard()];
}

// What each condition of a filter made of an event.

import { request } from "./api.js";
import { element } from "./dom.js";
import { sentence } from "./format.js";
import { badge, wholeEvent } from "./parts.js";

const TONES = { TRUE: "good", FALSE: "bad", UNKNOWN: "warn" };

function verdict({ error, result, on_topic }, event, pattern) {
  if (error) return element("p.bad", sentence(error));
  if (!on_topic) return element("p.bad", `This event does not match: its topic ${event.topic} is not within ${pattern}.`);
  return result === "TRUE" ? element("p.good", "This event matches.") : element("p.bad", "This event does not match.");
}

function line({ depth, result, text }) {
  const code = element(result ? "code" : text.startsWith("hint: ") ? "code.warn" : "code.muted", text);
  code.style.setProperty("--depth", depth);
  return element("div.line", result ? badge(result, TONES[result]) : element("span"), code);
}

export async function explanation(event, { topic: pattern, where }) {
  const body = JSON.stringify({ ...event, pattern });
  const answer = await request("POST", ["console", "explain"], { parameters: { where }, body }).catch((error) => ({ error: error.message }));
  return element("div", verdict(answer, event, pattern), element("div.warn", answer.note), answer.lines?.map(line), wholeEvent(event));
}

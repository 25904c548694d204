// Events in lists, and the explanation of the one that is picked.

import { post } from "./api.js";
import { byId, element } from "./dom.js";

const MAX_PREVIEW = 200;
const MAX_SHOWN = 20000;
const TONES = { TRUE: "good", FALSE: "bad", UNKNOWN: "warn" };

let picked = null;
let filter = "";
let asked = 0;

export function eventItem(event) {
  const head = element(
    "span.head",
    element("b", event.topic),
    event.matches === true && element("span.badge.good", "match"),
    element("span.muted", new Date(event.time).toLocaleTimeString("en-GB")),
  );
  const button = element("button", head, element("code", event.body.slice(0, MAX_PREVIEW)));
  // On the way down too, since a busy list moves before a click is complete.
  button.onmousedown = button.onclick = () => {
    document.querySelector(".picked")?.classList.remove("picked");
    button.classList.add("picked");
    picked = event;
    explain();
  };
  return element("li", button);
}

export function explainWith(typed) {
  filter = typed;
  if (picked) explain();
}

async function explain() {
  const event = picked;
  const turn = ++asked;
  const answer = await post("console/explain", { where: filter }, JSON.stringify(event)).catch((error) => ({ error: error.message }));
  if (turn !== asked) return;
  const verdict = answer.error ?? (answer.result === "TRUE" ? "This event matches." : "This event does not match.");
  const headers = Object.entries(event.headers).map(([name, value]) => `${name}: ${value}\n`);
  byId("explanation").replaceChildren(
    element(answer.result === "TRUE" ? "p.good" : "p.bad", verdict),
    element("div.warn", answer.note),
    ...(answer.lines ?? []).map(explanationLine),
    element("pre", `${event.topic}\n${headers.join("")}${event.body}`.slice(0, MAX_SHOWN)),
  );
}

function explanationLine({ depth, result, text }) {
  const code = element(result ? "code" : text.startsWith("hint: ") ? "code.warn" : "code.muted", text);
  code.style.setProperty("--depth", depth);
  return element("div.line", result ? element(`span.badge.${TONES[result]}`, result) : element("span"), code);
}

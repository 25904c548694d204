// Small pieces that several views share.

import { href } from "./address.js";
import { element } from "./dom.js";
import { shorten } from "./format.js";

const MAX_LISTED_CHARACTERS = 300;
const MAX_SHOWN_CHARACTERS = 20000;
const EXCERPT_RADIUS = 40;

export const link = (text, path, parameters) => element("a", { href: href(path, parameters) }, text);

/** A rule's input is a queue too, but only the rule has a view. */
export const ruleOfQueue = (name) => /^\$rule:(.*)$/s.exec(name)?.[1];

/** The queue of an MQTT session is named after its client, with a random number. */
export const queueTitle = (name) => name.replace(/^\$mqtt:(.*):[0-9a-f]+$/, "$1 (MQTT)");

export const queueLink = (name) => link(queueTitle(name), ruleOfQueue(name) ? ["rules", ruleOfQueue(name)] : ["queues", name]);

/** `tone` is good, warn, bad or muted. */
export const badge = (text, tone) => element(`span.badge.${tone}`, text);

/** `label` names the row that the button acts on, for those who cannot see it. */
export const button = (text, onclick, { kind = "plain", label } = {}) =>
  element(`button.${kind}`, { type: "button", "data-key": text, "aria-label": label && `${text} ${label}`, onclick }, text);

export const muted = (...children) => element("span.muted", children);

export const code = (text) => element("code", text);

/** For a text in a row of a listing. */
export const shortCode = (text) => code(shorten(text, MAX_LISTED_CHARACTERS));

/** A second line of details. */
export function below(...details) {
  const shown = details.filter(Boolean);
  return shown.length > 0 && element("small.muted", shown.map((detail, at) => [at > 0 && " · ", detail]));
}

export function warnings(...messages) {
  const shown = messages.flat().filter(Boolean);
  return shown.length > 0 && element("ul.findings", shown.map((message) => element("li", message)));
}

export const findings = (found) => warnings(found.map(({ message }) => message));

/** What a subscription or a queue takes: the matches of a set, those of a filter, or everything. */
export const selection = (set, filter, show = shortCode) =>
  set ? element("span", muted("the set "), link(set, ["sets", set])) : filter?.trim() ? show(filter) : muted("every event");

export const playgroundLink = (text, topic, where) => element("a.button", { href: href("playground", { topic, where }) }, text);

export const heading = (title, ...actions) =>
  element("div.heading", element("h1", { tabindex: -1 }, title), element("div.actions", actions));

export const card = (title, ...content) => element("section.card", { "aria-label": title }, element("h2", title), content);

/** Each entry is a name and its value. Entries that are false, or have no value, are left out. */
export const facts = (...entries) =>
  element(
    "dl.facts",
    entries.filter((entry) => entry?.[1]).map(([name, value]) => element("div", { "data-key": name }, element("dt", name), element("dd", value))),
  );

/** Each entry is a name, a figure and a detail. */
export const tiles = (...entries) =>
  element("dl.tiles", entries.map(([name, figure, detail]) => element("div", element("dt", name), element("dd.figure", figure), element("dd.muted", detail))));

/** The text around a fault, with the fault marked. Unlike a caret on a line of its own, the mark stays in place when lines wrap. */
export function excerpt(text, column) {
  const characters = [...text];
  const at = column - 1;
  const from = Math.max(0, at - EXCERPT_RADIUS);
  const before = `${from > 0 ? "…" : ""}${characters.slice(from, at).join("")}`;
  const after = shorten(characters.slice(at + 1).join(""), EXCERPT_RADIUS);
  const fault = characters[at] ?? " ";
  return element("pre.excerpt", before, element("mark", fault === "\n" ? " \n" : fault), after);
}

export function wholeEvent({ topic, headers, body }) {
  const lines = [topic, ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`), body];
  return element("pre.event", shorten(lines.join("\n"), MAX_SHOWN_CHARACTERS));
}

/** The start of an event's body, which opens to the whole event. */
export const eventDetails = (event) => element("details", element("summary", shortCode(event.body || "(no body)")), wholeEvent(event));

/** A problem has a `kind`, a `tone` and a `text`. */
export const problemBadges = (problems) => problems.map(({ kind, tone }) => [badge(kind, tone), " "]);

export const problemList = (problems) =>
  problems.length > 0 &&
  element("ul.problems.card", problems.map(({ kind, tone, text }) => element("li", element("span", badge(kind, tone)), element("span", text))));

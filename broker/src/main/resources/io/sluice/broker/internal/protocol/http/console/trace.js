// The events behind a rule's row. The address has the offset of a stored row, or those of a row's sources.

import { address, go, href } from "./address.js";
import { get } from "./api.js";
import { openForm } from "./dialog.js";
import { element } from "./dom.js";
import { field } from "./form.js";
import { count, plural } from "./format.js";
import { below, eventDetails, heading, link, muted, shortCode } from "./parts.js";
import { listing } from "./table.js";

const MAX_INDENT = 8;

/** A row that is not stored has no offset, but its headers name its sources. */
export function sourcesLink({ headers }) {
  const sources = headers["sluice-sources"];
  const total = Number(headers["sluice-source-count"]);
  const parameters = { rule: headers["sluice-rule"], sources: total };
  return sources && element("a.button", { href: href(["trace", sources], parameters) }, `Trace ${plural(total, "source")}`);
}

export const traceOffset = () =>
  openForm({
    title: "Trace a stored event",
    fields: field({ name: "offset", label: "Offset", required: true, inputmode: "numeric", pattern: "[0-9]+", wide: true }),
    action: "Trace",
    submit: ({ offset }) => go(["trace", offset]),
  });

async function traceOf(offset, signal) {
  const gone = (error) => (error.status === 404 ? { events: [{ offset, depth: 0, kept: false }], complete: true } : Promise.reject(error));
  const { events, complete } = await get(["trace", offset], {}, signal).catch(gone);
  return events.map((event, at) => ({ ...event, key: `${offset} ${at}`, isCut: !complete && at === events.length - 1 }));
}

/** Each offset is a request, so a page is a few of them. */
async function load(offsets, { after, limit }, signal) {
  const [from, to] = [Number(after), Number(after) + limit];
  const traces = await Promise.all(offsets.slice(from, to).map((offset) => traceOf(offset, signal)));
  return { rows: traces.flat(), next: to < offsets.length ? to : null };
}

function origin({ offset, depth, topic, headers }) {
  const rule = headers?.["sluice-rule"];
  const indent = depth > 0 && element("span.indent", `${"\u2003".repeat(Math.min(depth, MAX_INDENT) - 1)}↳`);
  return element("div.traced", indent, element("div", topic && shortCode(topic), below(`offset ${offset}`, rule && ["a row of ", link(rule, ["rules", rule])])));
}

const content = (event) => [
  event.kept ? eventDetails(event) : muted("Not kept by a history or a queue, or not yours to read."),
  event.isCut && element("p.warn", "The trace stops here, since it is too long."),
];

export function traceView(signal, name) {
  const offsets = name.split(",");
  const { rule, sources } = address().parameters;
  return [
    element("p.parent", rule ? link(`‹ ${rule}`, ["rules", rule]) : link("‹ Rules", "rules")),
    heading(rule ? `Sources of a row of ${rule}` : `Trace of offset ${name}`),
    Number(sources) > offsets.length && element("p.muted", `The row names the first ${offsets.length} of its ${count(Number(sources))} sources.`),
    listing({
      signal,
      load: (query, turn) => load(offsets, query, turn),
      // Stored events do not change.
      millis: 60000,
      columns: [["Event", "name", origin], ["Body", "wide", content]],
      key: (event) => event.key,
    }),
  ];
}

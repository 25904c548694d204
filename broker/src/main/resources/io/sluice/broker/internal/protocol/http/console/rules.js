// The rules, and one rule with its recent rows.

import { go } from "./address.js";
import { get, request } from "./api.js";
import { detail, ownerActions } from "./detail.js";
import { confirmFirst, openForm } from "./dialog.js";
import { element } from "./dom.js";
import { field } from "./form.js";
import { age, bytes, count, dateTime, plural } from "./format.js";
import { notify } from "./notice.js";
import { badge, below, button, card, eventDetails, facts, heading, link, problemBadges, problemList, shortCode, tiles } from "./parts.js";
import { attentionControl, listing, searchControl, table } from "./table.js";
import { sourcesLink, traceOffset } from "./trace.js";

const LAGGING_SECONDS = 60;

export function ruleProblems({ blocked, lag, lag_seconds, failed, late, last_failure }) {
  const lost = [failed > 0 && plural(failed, "failure"), late > 0 && plural(late, "late event")].filter(Boolean).join(" and ");
  return [
    blocked && { kind: "Rule blocked", tone: "bad", text: "A full queue refuses its rows, and its input waits." },
    (lost || (last_failure && !blocked)) && { kind: "Rule fails", tone: "warn", text: [lost && `${lost}.`, last_failure && `Last failure: ${last_failure}`].filter(Boolean).join(" ") },
    lag_seconds > LAGGING_SECONDS && { kind: "Rule lags", tone: "warn", text: `${plural(lag, "event")} to take, the oldest from ${age(lag_seconds)} ago.` },
  ].filter(Boolean);
}

const create = () =>
  openForm({
    title: "New rule",
    fields: [
      field({ name: "name", label: "Name", required: true }),
      field({ name: "from", label: "Start in the history", placeholder: "Now, or earliest, or like 1h" }),
      field({
        name: "statement",
        label: "Statement",
        rows: 7,
        required: true,
        placeholder: "SELECT device, AVG(temp) AS mean FROM 'site/#'\nGROUP BY device WINDOW TUMBLING 5 MINUTES\nHAVING mean > 30 INTO 'alerts/hot'",
      }),
    ],
    action: "Create",
    source: "statement",
    async submit({ name, statement, from }) {
      const rule = await request("PUT", ["rules", name], { body: JSON.stringify({ statement, from: from || undefined }) });
      go(["rules", name]);
      notify(rule.created ? `Created the rule “${name}”.` : `The rule “${name}” was already there.`, rule.warnings);
    },
  });

const remove = ({ name, keys }) =>
  confirmFirst({
    title: `Delete the rule “${name}”?`,
    consequence: `It publishes no more rows. Its statement and its state, of ${plural(keys, "key")}, are lost for good.`,
    action: "Delete",
    async run() {
      await request("DELETE", ["rules", name]);
      go("rules");
      notify(`Deleted the rule “${name}”.`);
    },
  });

export const rulesView = (signal) => [
  heading("Rules", button("Trace an offset", traceOffset), button("New rule", create, { kind: "primary" })),
  listing({
    signal,
    path: "rules",
    controls: [searchControl("Name, owner or statement"), attentionControl],
    columns: [
      ["Rule", "name", (rule) => [link(rule.name, ["rules", rule.name]), below(rule.owner)]],
      ["Statement", "wide", (rule) => shortCode(rule.statement)],
      ["State", "state", (rule) => [problemBadges(ruleProblems(rule)), rule.backfilling && badge("Backfilling", "muted")]],
      ["Events", "number", (rule) => count(rule.input)],
      ["Rows", "number", (rule) => count(rule.output)],
      ["Lag", "number", (rule) => [count(rule.lag), below(rule.lag > 0 && age(rule.lag_seconds))]],
    ],
    key: (rule) => rule.name,
    none: "There are no rules. A rule is a statement that turns events into new ones, such as averages or alerts.",
  }),
];

const summary = (rule) => [
  problemList(ruleProblems(rule)),
  tiles(
    ["Events taken", count(rule.input), rule.backfilling && "backfilling"],
    ["Rows published", count(rule.output)],
    ["Lag", count(rule.lag), rule.lag > 0 && `the oldest from ${age(rule.lag_seconds)} ago`],
    ["Keys", count(rule.keys), `${bytes(rule.state_bytes)} of state`],
    ["Late", count(rule.late)],
    ["Failed", count(rule.failed)],
  ),
  card(
    "Statement",
    element("pre", rule.statement),
    facts(
      ["Owner", rule.owner],
      ["Watermark", rule.watermark && dateTime(rule.watermark)],
      ["Dead letters", rule.late + rule.failed > 0 && link("See recent ones", "playground", { topic: `dead-letter/${rule.name}` })],
    ),
  ),
];

/** Rows are stored only if something takes them, so they come from the broker's sample of recent events. */
async function recentRows(name, signal) {
  const where = `$header."sluice-rule" = '${name.replaceAll("'", "''")}'`;
  const { events, error } = await get(["console", "check"], { where }, signal);
  if (error) throw new Error(error);
  return { rows: events.filter((event) => event.matches), next: null };
}

const rowsCard = (signal, name) =>
  card(
    "Recent rows",
    table({
      signal,
      load: (query, turn) => recentRows(name, turn),
      millis: 3000,
      columns: [
        ["Topic", "name", (row) => [shortCode(row.topic), below(dateTime(row.time))]],
        ["Row", "wide", eventDetails],
        ["Trace", "actions", sourcesLink],
      ],
      key: (row) => row.number,
      none: "No row of this rule is among the recent events that you may read.",
    }),
  );

export const ruleView = (signal, name) =>
  detail({
    signal,
    view: "rules",
    parent: "Rules",
    name,
    actions: (rule) => ownerActions(rule, "delete", button("Delete", () => remove(rule), { kind: "risky" })),
    summary,
    rest: () => rowsCard(signal, name),
  });

// Making a queue, and changing one.

import { go } from "./address.js";
import { request } from "./api.js";
import { openForm } from "./dialog.js";
import { field, fieldError } from "./form.js";
import { notify } from "./notice.js";

const SIZE_UNITS = [[2 ** 30, "g"], [2 ** 20, "m"], [2 ** 10, "k"], [1, ""]];
const TIME_UNITS = [[86400000, "d"], [3600000, "h"], [60000, "min"], [1000, "s"], [1, "ms"]];

/** In the largest unit that loses nothing, as the broker reads it. */
function exactly(amount, units) {
  const [size, unit] = units.find(([size]) => amount % size === 0);
  return `${amount / size}${unit}`;
}

const time = (seconds) => (seconds ? exactly(Math.round(seconds * 1000), TIME_UNITS) : "");

/** A queue's settings as the form shows them. */
const valuesOf = (queue) => ({
  where: queue.where ?? "",
  set: queue.set ?? "",
  topic: queue.topic,
  max_backlog: exactly(queue.max_backlog, SIZE_UNITS),
  when_full: queue.when_full,
  expire: time(queue.expire),
  ack_timeout: time(queue.ack_timeout),
  retry: `${time(queue.retry_first)}..${time(queue.retry_longest)}`,
  max_tries: String(queue.max_tries ?? ""),
  post: queue.post ?? "",
});

const settingFields = (values, isSigned) =>
  [
    { name: "where", label: "Filter", rows: 2, placeholder: "Empty for every event" },
    { name: "topic", label: "Topics", placeholder: "#" },
    { name: "set", label: "Filter set", placeholder: "In place of a filter" },
    { name: "max_backlog", label: "Largest backlog", placeholder: "The broker's, or like 64m" },
    { name: "when_full", label: "When full", options: [["refuse", "Refuse the publisher"], ["drop-oldest", "Drop the oldest events"]] },
    { name: "expire", label: "Drop events older than", placeholder: "Never, or like 7d" },
    { name: "ack_timeout", label: "Ack timeout", placeholder: "The default, or like 30s" },
    { name: "retry", label: "Retry after", placeholder: "The default, or like 1s..10min" },
    { name: "max_tries", label: "Most tries", placeholder: "The default", inputmode: "numeric" },
    { name: "post", label: "Webhook", placeholder: "None, or a URL", hint: values.post && "Its path is hidden. To change it, type the whole URL." },
    { name: "secret", label: "Webhook's secret", type: "password", autocomplete: "new-password", placeholder: isSigned ? "Unchanged" : "None" },
  ].map((setting) => field({ ...setting, value: values[setting.name] }));

/** Only what was changed, so that a default stays a default and a webhook keeps its hidden path. Null restores a default. */
function changes(values, before) {
  if (values.where.trim() && values.set) throw fieldError("set", "a queue takes a filter or a filter set, and not both");
  const changed = Object.entries(values).filter(([name, value]) => value !== (before[name] ?? ""));
  return Object.fromEntries(changed.map(([name, value]) => [name, value === "" ? null : value]));
}

export const createQueue = () =>
  openForm({
    title: "New queue",
    fields: [
      field({ name: "name", label: "Name", required: true }),
      field({ name: "from", label: "Start in the history", placeholder: "Now, or earliest, or like 1h" }),
      settingFields({}),
      field({ name: "exclusive", label: "Exclusive", hint: "One consumer at a time, in order", type: "checkbox" }),
    ],
    action: "Create",
    source: "where",
    async submit({ name, ...values }) {
      const queue = await request("PUT", ["queues", name], { body: JSON.stringify(changes(values, {})) });
      go(["queues", name]);
      notify(queue.created ? `Created the queue “${name}”.` : `The queue “${name}” was already there.`, queue.warnings);
    },
  });

/** Whether the new settings may drop events that the queue holds now. */
const dropsEvents = (queue, changed, values) =>
  queue.events > 0 && (changed.expire || (values.when_full === "drop-oldest" && ("when_full" in changed || "max_backlog" in changed)));

export function editQueue(queue) {
  const before = valuesOf(queue);
  let warnedOf;
  openForm({
    title: `Edit “${queue.name}”`,
    fields: [settingFields(before, queue.signed), queue.signed && field({ name: "unsigned", label: "Stop signing", type: "checkbox" })],
    action: "Save",
    source: "where",
    async submit({ unsigned, ...values }) {
      const changed = { ...changes(values, before), ...(unsigned && { secret: null }) };
      const body = JSON.stringify(changed);
      if (dropsEvents(queue, changed, values) && warnedOf !== body) {
        warnedOf = body;
        throw new Error("this can drop events that the queue holds now, for good. Save again to go ahead");
      }
      notify(`Saved “${queue.name}”.`, (await request("PATCH", ["queues", queue.name], { body })).warnings);
    },
  });
}

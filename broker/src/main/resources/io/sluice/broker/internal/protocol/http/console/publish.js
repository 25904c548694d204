// Sending an event that the user has typed.

import { request } from "./api.js";
import { element } from "./dom.js";
import { field, fieldError, form } from "./form.js";
import { clock, plural } from "./format.js";
import { jsonFault } from "./json.js";
import { card } from "./parts.js";

export const bodyFields = () => [
  field({ name: "body", label: "Body", value: '{"symbol": "ACME", "price": 9.5}', rows: 2 }),
  field({ name: "topic", label: "Topic", value: "events", required: true }),
  field({ name: "raw", label: "As typed", hint: "For a body that is not JSON", type: "checkbox" }),
];

/** The broker would take broken JSON as best it can, or advise on curl. Here the fault is shown at its place. */
export function sendEvent(path, { body, raw }, parameters) {
  const fault = !raw && jsonFault(body);
  if (fault) throw fieldError("body", `${fault.message}. To send a body that is not JSON, tick As typed`, fault.column);
  return request("POST", path, { parameters: { ...parameters, raw: raw || null }, body }).catch((error) => {
    error.message = error.message.replace("needs ?raw=true", "needs As typed");
    throw error;
  });
}

export function publishCard() {
  async function submit({ topic, ...event }) {
    const { published } = await sendEvent(["topics", topic], event);
    return element("p.good", `Published ${plural(published, "event")} at ${clock(Date.now())}.`);
  }
  return card("Publish an event", form({ fields: bodyFields(), action: "Publish", submit }));
}

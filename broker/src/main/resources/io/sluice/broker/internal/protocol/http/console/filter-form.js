// Adding a filter to a set, and changing one.

import { go } from "./address.js";
import { find, request } from "./api.js";
import { openForm } from "./dialog.js";
import { field, fieldError } from "./form.js";
import { jsonFault } from "./json.js";
import { notify } from "./notice.js";

const filterFields = ({ where, topic, expires, payload }) => [
  field({ name: "where", label: "Filter", value: where, rows: 3, placeholder: "Empty for every event" }),
  field({ name: "topic", label: "Topics", value: topic, placeholder: "#" }),
  field({ name: "expires", label: "Expires", value: expires, placeholder: "Never, or like 7d, or a time" }),
  field({ name: "payload", label: "Payload", value: payload, wide: true, placeholder: "None, or JSON that a reader gets with a match" }),
];

function put(set, id, { where, topic, expires, payload }) {
  const fault = payload.trim() && jsonFault(payload);
  if (fault) throw fieldError("payload", `the payload is not JSON: ${fault.message}`, fault.column);
  const others = JSON.stringify({ where, topic: topic || null, expires: expires || null });
  // The payload goes as it was typed, so that no number in it is rounded.
  const body = payload.trim() ? `${others.slice(0, -1)},"payload":${payload}}` : others;
  return request("PUT", ["sets", set, "filters", id], { body });
}

/** Without a set's name it asks for one, since a set is made by its first filter. */
export const addFilter = (givenSet) =>
  openForm({
    title: givenSet ? `Add a filter to “${givenSet}”` : "New filter set",
    fields: [
      !givenSet && field({ name: "set", label: "Name", required: true }),
      field({ name: "id", label: givenSet ? "Id" : "Id of its first filter", required: true, wide: Boolean(givenSet) }),
      filterFields({}),
    ],
    action: givenSet ? "Add" : "Create",
    source: "where",
    async submit({ set = givenSet, id, ...filter }) {
      // The broker would replace it without a word.
      if (await find(["sets", set, "filters", id])) throw fieldError("id", `the set already has a filter “${id}”; edit that one, or choose another id`);
      const { warnings } = await put(set, id, filter);
      // Among a million filters, the new one would not be on the page.
      go(["sets", set], { search: givenSet && id });
      notify(`Added the filter “${id}”.`, warnings);
    },
  });

export const editFilter = (set, filter) =>
  openForm({
    title: `Edit the filter “${filter.id}”`,
    fields: filterFields(filter),
    action: "Save",
    source: "where",
    submit: async (values) => notify(`Saved the filter “${filter.id}”.`, (await put(set, filter.id, values)).warnings),
  });

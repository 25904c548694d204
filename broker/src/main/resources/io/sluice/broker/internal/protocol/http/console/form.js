// The one form. It sends once at a time, and shows a refusal at its place.

import { element, update } from "./dom.js";
import { sentence } from "./format.js";
import { excerpt } from "./parts.js";
import { pollAllNow } from "./poller.js";

/**
 * A labelled control. `options` makes it a choice of [value, text] pairs, and `rows` a text area. `wide` takes a whole line
 * of a form. Other keys are attributes.
 */
export function field({ label, hint, value = "", options, rows, wide = rows > 0, ...attributes }) {
  const plain = { spellcheck: "false", autocapitalize: "off", autocomplete: "off" };
  const control = options
    ? element("select", attributes, options.map(([choice, text]) => Object.assign(element("option", text), { value: choice })))
    : element(rows ? "textarea" : "input", { ...plain, rows, ...attributes });
  if (attributes.type === "checkbox") {
    control.checked = Boolean(value);
    return element("label.tick", control, element("span", label), hint && element("small", hint));
  }
  control.value = value;
  // The address may hold a choice that is not offered.
  if (control.selectedIndex < 0) control.selectedIndex = 0;
  return element(wide ? "label.wide" : "label", element("span", label), control, hint && element("small", hint));
}

export const valueOf = (control) => (control.type === "checkbox" ? control.checked : control.value);

/** The place that follows the text. */
function lineAndColumn(text) {
  const lines = text.split("\n");
  return `line ${lines.length}, column ${[...lines.at(-1)].length + 1}`;
}

/**
 * `submit` gets the fields' values by name, and returns what to show. If it throws an error with a `column`, that is a place
 * in the field that the error names as `field`, or else in the field `source`.
 */
export function form({ fields = [], action, kind = "primary", source, submit, otherButtons }) {
  const outcome = element("div.outcome", { role: "status" });
  // A quick broker answers the first click of a double click before the second comes.
  const send = element(`button.${kind}`, { onclick: (click) => click.detail > 1 && click.preventDefault() }, action);
  const node = element("form", { onsubmit }, fields, outcome, element("div.actions", otherButtons, send));
  const controls = () => [...node.querySelectorAll("[name]")];

  async function onsubmit(event) {
    event.preventDefault();
    // A button that is really disabled would lose the focus.
    if (send.ariaDisabled) return;
    send.ariaDisabled = true;
    controls().forEach((control) => (control.ariaInvalid = null));
    update(outcome, element("p.muted", "Waiting for the broker…"));
    const values = Object.fromEntries(controls().map((control) => [control.name, valueOf(control)]));
    try {
      update(outcome, await submit(values));
      pollAllNow();
    } catch (error) {
      showRefusal(error, values);
    }
    send.ariaDisabled = null;
  }

  function showRefusal({ message, column, field: name = column && source }, values) {
    const before = name && column ? [...values[name]].slice(0, column - 1).join("") : null;
    // The broker's own excerpt follows the first line.
    const reason = message.split("\n")[0].replace(/column \d+/, (given) => (before?.includes("\n") ? lineAndColumn(before) : given));
    update(outcome, element("p.bad", sentence(reason)), before !== null && excerpt(values[name], column));
    const control = controls().find((candidate) => candidate.name === name);
    if (control) {
      control.ariaInvalid = true;
      control.focus();
      if (before !== null) control.setSelectionRange(before.length, before.length);
    }
    outcome.scrollIntoView({ block: "nearest" });
  }

  return node;
}

/** An error that a form shows at that field. */
export const fieldError = (name, message, column) => Object.assign(new Error(message), { field: name, column });

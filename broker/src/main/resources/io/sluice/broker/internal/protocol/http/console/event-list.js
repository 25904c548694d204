// A list of events to pick from. It is one stop for Tab, and the arrow keys move within it.

import { element, holdsSelection, update } from "./dom.js";
import { clock } from "./format.js";
import { badge } from "./parts.js";

const MAX_PREVIEW = 200;

/** Events have a `number` that tells them apart. `isPicked` tests one, since two lists share what is picked. */
export function eventList({ id, label, isPicked, onPick }) {
  const node = element("ol.events", { id, role: "listbox", tabindex: 0, "aria-label": label, onkeydown, onblur: () => offer(latest) });
  let shown = [];
  let latest = [];

  const idOf = (event) => `${id}-${event.number}`;

  function onkeydown(press) {
    const at = shown.findIndex(isPicked);
    const event = shown[{ ArrowDown: at + 1, ArrowUp: Math.max(0, at - 1), Home: 0, End: shown.length - 1 }[press.key]];
    if (!event) return;
    press.preventDefault();
    onPick(event);
    document.getElementById(idOf(event)).scrollIntoView({ block: "nearest" });
  }

  const item = (event) =>
    element(
      "li",
      // On the way down, since a busy list moves before a click is complete.
      { id: idOf(event), "data-key": event.number, role: "option", "aria-selected": String(isPicked(event)), onmousedown: () => onPick(event) },
      element("span.head", element("b", event.topic), event.matches === true && badge("match", "good"), element("span.muted", clock(event.time))),
      element("code", event.body.slice(0, MAX_PREVIEW)),
    );

  function draw() {
    update(node, shown.map(item));
    const picked = shown.find(isPicked);
    if (picked) node.setAttribute("aria-activedescendant", idOf(picked));
    else node.removeAttribute("aria-activedescendant");
  }

  function replace(events) {
    shown = latest = events;
    draw();
  }

  /** The list stands still while the user is in it with the keyboard, or has selected text in it. */
  function offer(events) {
    latest = events;
    if (shown.length === 0 || !(node.matches(":focus-visible") || holdsSelection(node))) replace(events);
  }

  return { node, draw, replace, offer };
}

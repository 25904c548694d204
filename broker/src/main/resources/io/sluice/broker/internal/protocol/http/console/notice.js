// Says what an action has done.

import { byId, element, update } from "./dom.js";
import { button, warnings } from "./parts.js";

const SHOWN_MILLIS = 8000;

let timer;

export function clearNotice() {
  clearTimeout(timer);
  update(byId("notice"));
}

/** A notice with warnings stays until it is dismissed, or the view changes. */
export function notify(text, cautions = []) {
  clearNotice();
  update(byId("notice"), element("div", element("p", text), warnings(cautions)), button("Dismiss", clearNotice));
  if (cautions.length === 0) timer = setTimeout(clearNotice, SHOWN_MILLIS);
}

// The top of a view of one thing, such as a queue.

import { get } from "./api.js";
import { element, update } from "./dom.js";
import { sentence } from "./format.js";
import { heading, link, muted } from "./parts.js";
import { poll } from "./poller.js";
import { mayChange } from "./session.js";

/**
 * Polls the route `view/name`. `actions` and `summary` are built anew from each answer. `rest` is built once, after the first
 * answer, and is hidden while there is no such thing.
 */
export function detail({ signal, view, parent, name, title = name, actions, summary, rest = () => [] }) {
  const top = element("div", heading(title));
  const failure = element("p.card.bad", { role: "alert" });
  const body = element("div.stack");
  const others = element("div.stack");
  poll({
    signal,
    load: (turn) => get([view, name], {}, turn),
    show(thing) {
      update(top, heading(title, actions(thing)));
      update(failure);
      update(body, summary(thing));
      body.classList.remove("old");
      others.hidden = false;
      if (!others.hasChildNodes()) update(others, rest(thing));
    },
    fail(error) {
      update(failure, sentence(error.message));
      body.classList.add("old");
      if (error.status === 403 || error.status === 404) {
        update(top, heading(title));
        update(body);
        others.hidden = true;
      }
    },
  });
  return [element("p.parent", link(`‹ ${parent}`, view)), top, failure, body, others];
}

/** The buttons, or why this user does not get them. A user sees only what is their own, or nobody's. */
export const ownerActions = (thing, verb, ...buttons) => (mayChange(thing) ? buttons : muted(`It has no owner, so only an admin can ${verb} it.`));

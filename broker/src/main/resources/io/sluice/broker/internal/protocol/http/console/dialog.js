// Forms and questions that open over the view.

import { element } from "./dom.js";
import { form } from "./form.js";
import { notify } from "./notice.js";
import { button } from "./parts.js";

export const closeDialogs = () => document.querySelectorAll("dialog").forEach((dialog) => dialog.close());

/** Takes the options of `form`. It stays open, with what was typed, until `submit` succeeds. */
export function openForm({ title, submit, ...options }) {
  const dialog = element("dialog", { "aria-labelledby": "dialog-title", onclose: () => dialog.remove() });
  const submitAndClose = async (values) => {
    try {
      await submit(values);
    } catch (error) {
      // Cancel cannot call back a request that has been sent.
      if (!dialog.open) notify("The last change failed.", [error.message]);
      throw error;
    }
    dialog.close();
  };
  dialog.append(
    element("h2", { id: "dialog-title" }, title),
    form({ ...options, submit: submitAndClose, otherButtons: button("Cancel", () => dialog.close()) }),
  );
  document.body.append(dialog);
  dialog.showModal();
}

/** Cancel is the first control, and so has the focus: a stray Enter destroys nothing. */
export const confirmFirst = ({ title, consequence, action, kind = "danger", run }) =>
  openForm({ title, fields: element("p.wide", consequence), action, kind, submit: run });

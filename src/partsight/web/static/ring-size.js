// A dialog that starts a project from a ring's size, with no photo.

import { button, h } from "./dom.js";
import { Form } from "./form.js";
import { _ } from "./language.js";

/**
 * @param {import("./parts.js").Notices} notices The page's.
 * @param {Record<string, string>} earlier What was typed last time, perhaps wrongly.
 * @param {(sizes: Record<string, string>) => unknown} then
 */
export function askForRing(notices, earlier, then) {
  const form = new Form(notices);
  const fields = form.fields("engrave", ["ring_size", "ring_width_mm", "ring_thickness_mm"]);
  form.set(earlier);
  for (const input of Object.values(form.inputs)) input.required = true;
  const title = _("A ring by its size");
  const buttons = [h("button", { class: "primary" }, _("Start")), button(_("Cancel"), () => dialog.close())];
  const content = [h("h2", {}, title), fields, h("div", { class: "row" }, buttons)];
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() });
  dialog.append(h("form", { class: "stack", method: "dialog", onsubmit: () => then(form.values()) }, content));
  document.body.append(dialog);
  dialog.showModal();
}

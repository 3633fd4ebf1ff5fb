// What the Engrave page asks before it starts a ring, adds a picture, works through a list or moves the machine.

import { ask, get, post } from "./api.js";
import { Dialog } from "./dialog.js";
import { fill, h, remembered } from "./dom.js";
import { ringOf } from "./engrave-draft.js";
import { usualProfile } from "./engrave-state.js";
import { _, capitalised, number } from "./language.js";
import { SURFACES } from "./maps.js";
import { PHOTOS } from "./parts.js";

/** @typedef {import("./engrave-state.js").Engraving} Engraving */

const POLL_MS = 400;

/** @param {string} text */
const hint = (text) => h("p", { class: "hint" }, text);

/** @param {Engraving} engraving */
export function askForRing(engraving) {
  const dialog = new Dialog(_("A ring by its size"), engraving.notices);
  const fields = dialog.form.fields("engrave", ["ring_size", "ring_width_mm", "ring_thickness_mm"]);
  dialog.form.set(ringOf(engraving.state.draft) ?? {});
  dialog.require(...Object.keys(dialog.form.inputs));
  dialog.show(fields, _("Start"), (sizes) => engraving.start("", sizes));
}

/**
 * @param {Engraving} engraving
 * @param {File} [file]
 */
export function askForPicture(engraving, file) {
  const dialog = new Dialog(_("A relief or a photo"), engraving.notices);
  const { form } = dialog;
  const choices = { relief: _("A relief, cut in layers"), dots: _("Dots, for a photo's shades") };
  const depths = h("div", { class: "pair" }, form.fields("engrave", ["depth_mm", "layer_mm"]));
  const content = [
    dialog.fileField(_("A gray picture, or an STL"), `${PHOTOS},.stl`, { file }),
    form.add("kind", { kind: "choice", label: _("Burn it as"), choices }),
    depths,
    form.field("engrave", "hatch_mm", { blank: "" }),
    form.field("engrave", "invert"),
    hint(_("White is the surface. Try on scrap how deep one layer of your laser cuts.")),
  ];
  form.onedit = () => {
    depths.hidden = form.inputs.kind.value !== "relief";
    form.inputs.layer_mm.required = !depths.hidden;
    form.inputs.depth_mm.required = !depths.hidden;
  };
  dialog.require("depth_mm", "layer_mm", "hatch_mm");
  dialog.show(content, _("Add"), ({ kind, depth_mm, layer_mm, ...layout }) => {
    const [chosen] = dialog.files;
    if (kind === "relief") return engraving.addArtwork(chosen, { ...layout, depth_mm, layer_mm }, "relief");
    return engraving.addArtwork(chosen, { ...layout, dither: true });
  });
}

/**
 * @param {Engraving} engraving
 * @param {File} [file]
 */
export function askForOrders(engraving, file) {
  const dialog = new Dialog(_("An order list"), engraving.notices);
  const { form } = dialog;
  const content = [
    hint(_("Each row gets a job, with its own text in the place and at the size of the chosen one.")),
    dialog.fileField(_("The list, as CSV"), ".csv,.tsv,.txt", { file }),
    form.field("engrave", "text"),
    engraving.isPlainRing
      ? form.field("engrave", "ring_size", { blank: _("54 for all, or {size}") })
      : h(
          "p",
          { class: "note" },
          _(
            "Every job is for this same part: {0}. For a size in each row, start from a ring by its size, with one text on a wall.",
            engraving.state.draft?.project.part.name,
          ),
        ),
    hint(_("A column's heading in braces stands for each row's cell.")),
  ];
  form.set({ text: remembered.get("order-text", _("{name}")) });
  dialog.require(...Object.keys(form.inputs));
  dialog.show(content, _("Make the jobs"), (templates) => {
    remembered.set("order-text", templates.text);
    return engraving.makeOrders(dialog.files[0], templates);
  });
}

/**
 * @param {import("./parts.js").Notices} notices
 * @param {object} request
 * @param {AbortSignal} signal
 * @returns {Promise<{id: string, notes: string[]}>}
 */
async function acquired(notices, request, signal) {
  const tell = async () => {
    const { activity, done } = await get("acquiring").catch(() => ({}));
    if (activity && isRunning) notices.tell(`${capitalised(activity)}: ${number(100 * done, 0)} %`);
  };
  let isRunning = true;
  const timer = setInterval(tell, POLL_MS);
  try {
    return await post("acquiring", request, signal);
  } finally {
    isRunning = false;
    clearInterval(timer);
  }
}

/**
 * @param {Engraving} engraving
 * @param {(id: string, notes: string[]) => Promise<boolean>} open Takes the project that has the wall's picture.
 */
export async function askToAcquire(engraving, open) {
  const { notices } = engraving;
  const project = engraving.state.draft?.project;
  /** @type {string[]} */
  const ports = await get("acquiring/ports");
  const dialog = new Dialog(_("Photograph a part on the machine"), notices);
  const { form } = dialog;
  const choices = {
    "": _("Choose…"),
    ...Object.fromEntries(ports.map((port) => [port, port])),
    virtual: _("A simulated machine"),
  };
  const walls = { outer: SURFACES.outer, inner: _("The largest hole's wall") };
  const parts = { "": _("A new one: photograph its profile too"), ...(project && { open: project.part.name }) };
  const fields = [
    form.field("acquire", "port", { kind: "choice", choices }),
    form.fields("acquire", ["camera", "px_per_mm", "chuck_side"]),
    h("div", { class: "wide" }, form.field("acquire", "machine")),
    h("div", { class: "wide" }, form.add("which", { kind: "choice", label: _("Part"), choices: parts })),
    form.field("acquire", "surface", { choices: walls }),
    form.fields("acquire", ["height", "from_deg", "to_deg"]),
  ];
  const warning = _(
    "The machine starts to move at once, with the laser off. Clamp the part, set the zeros and raise the head as for engraving, and close your G-code sender.",
  );
  await form.refresh();
  const rig = remembered.get("rig", {});
  form.set({ ...rig, port: rig.port in choices ? rig.port : null, machine: usualProfile()?.id });
  form.onedit = () => {
    form.inputs.height.disabled = Boolean(form.inputs.which.value);
  };
  dialog.require("port", "height");
  let isMoving = false;
  dialog.oncancel = () => (isMoving ? ask("DELETE", "acquiring") : dialog.element.close());
  const content = [h("div", { class: "pair" }, fields), h("p", { class: "note" }, warning)];
  dialog.show(content, _("Start"), async ({ which, height, ...options }, signal) => {
    const { port, camera, px_per_mm, chuck_side } = options;
    if (!which && !engraving.mayBeLeft()) return false;
    remembered.set("rig", { port, camera, px_per_mm, chuck_side });
    const request = which ? { options, project } : { options: { ...options, height } };
    let answer = { id: "", notes: /** @type {string[]} */ ([]) };
    isMoving = true;
    fill(dialog.cancelling, _("Stop the machine"));
    const isTaken = await notices.during(_("Moving the machine…"), async () => {
      answer = await acquired(notices, request, signal);
    });
    isMoving = false;
    fill(dialog.cancelling, _("Cancel"));
    return isTaken && open(answer.id, answer.notes);
  });
}

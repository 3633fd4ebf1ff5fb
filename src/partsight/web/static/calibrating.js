// A dialog that makes a calibration from photos of a chessboard.

import { ask, command } from "./api.js";
import { Dialog } from "./dialog.js";
import { h } from "./dom.js";
import { _ } from "./language.js";
import { PHOTOS } from "./parts.js";

/** @param {(calibration: import("./api.js").Report) => unknown} then */
export function askForCalibration(then) {
  const dialog = new Dialog(_("Calibrate the camera"));
  const advice = _(
    "Lay a printed chessboard flat where the parts will lie, filling the picture. Afterwards, do not move or refocus the camera.",
  );
  const content = [
    h("p", { class: "hint" }, advice),
    dialog.fileField(_("Photos of the board"), PHOTOS, { multiple: true }),
    dialog.form.fields("calibrate", ["square_mm", "camera_distance_mm"]),
    dialog.form.add("title", { kind: "text", label: _("Your own name for it"), attributes: { maxlength: 200 } }),
  ];
  dialog.show(content, _("Calibrate"), ({ title, ...options }, signal) =>
    dialog.notices.during(_("Finding the board…"), async () => {
      const calibration = await command("calibrate", { file: dialog.files, ...options }, signal);
      if (title) await ask("PUT", `files/calibration/${calibration.id}/title`, { title }, signal);
      if (dialog.element.open) then(calibration);
    }),
  );
}

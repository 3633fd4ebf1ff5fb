// What a typed value or a gesture on the Engrave page asks of the server.

import { withDecimalPoint } from "./language.js";

/** @typedef {import("./engrave-draft.js").Item} Item */
/** @typedef {import("./form.js").Value} Value */
/** @typedef {Record<string, any>} Options */

/**
 * A value in a field that the project does not have yet.
 * @typedef {object} Typed
 * @property {number | null} key The item that was chosen when it was typed, or null for the laser.
 * @property {string} name
 * @property {Value} value
 * @property {"typing" | "sent" | "refused"} status
 */

/** @typedef {{shift?: number[], factor?: number, degrees?: number}} Gesture */

const USUAL_TILT_DEG = 15;

/**
 * The change to a layout that a field's value means.
 * @param {Typed} typed
 * @param {Item} item
 * @returns {Options}
 */
function layoutChange({ name, value }, { stored, drawn }) {
  const byHand = { mark: null, mark_deg: null };
  const given = typeof value === "string" ? withDecimalPoint(value.trim()) : value;
  /** @type {Record<string, Options>} */
  const changes = {
    size_mm: { size_mm: given, width_mm: null, fit: false },
    x_mm: { x_mm: given, y_mm: given ? drawn.fixed?.y_mm : null, ...byHand },
    y_mm: { y_mm: given, x_mm: given ? drawn.fixed?.x_mm : null, ...byHand },
    mark: given ? { mark: given, x_mm: null } : { x_mm: drawn.fixed?.x_mm, ...byHand },
    mark_deg: { mark_deg: given, mark: stored.layout.mark ?? 1, x_mm: null },
    fit: { fit: given, size_mm: null, width_mm: null },
    around: { repeat: given ? "around" : 1 },
    curved: { curved: given, x_mm: null, y_mm: null, size_mm: null, width_mm: null, repeat: 1 },
  };
  return changes[name] ?? { [name]: given };
}

/**
 * Values that were refused one by one may be right together, as a place across and up on a ring's face.
 * @param {Typed[]} all
 * @param {Item} item
 */
export function jointChange(all, item) {
  const changes = all.map((typed) => layoutChange(typed, item));
  const own = all.map(({ name }, index) => name in changes[index] && { [name]: changes[index][name] });
  return Object.assign({}, ...changes, ...own);
}

/** @param {Typed} typed */
export function setupChange({ name, value }) {
  const given = String(value).trim();
  if (name === "crown_mm") return { crown_mm: given || 0, surface: "outer" };
  if (name === "bore_crown_mm") return { crown_mm: given || 0, surface: "inner" };
  return { [name]: name === "tilt_deg" ? given || USUAL_TILT_DEG : given, surface: "inner" };
}

/**
 * @param {Gesture} gesture
 * @param {Item} item
 * @returns {Options}
 */
export function gestureChange({ shift = [0, 0], factor = 1, degrees = 0 }, { drawn: { middle, fixed } }) {
  if (shift.some(Boolean)) return { drop_at: [middle[0] + shift[0], middle[1] + shift[1]] };
  const side = fixed.size_mm ? "size_mm" : "width_mm";
  const size = Number((fixed[side] * factor).toFixed(3));
  const angle = ((((fixed.angle_deg + degrees) % 360) + 540) % 360) - 180;
  return { layout: { ...fixed, [side]: size, angle_deg: angle } };
}

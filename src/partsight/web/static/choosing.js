// Pointing at the photo: to choose one part by a click or a box, and to close false holes.

import { button, h } from "./dom.js";
import { _ } from "./language.js";
import { COLOURS } from "./parts.js";
import { pathThrough } from "./viewer.js";

/** @typedef {number[]} Point */
/** @typedef {import("./viewer.js").Viewer} Viewer */

const LEAST_BOX_PX = 6; // on the screen; a shorter drag is a click

/** A viewer's tool, which is taken up by its button. The space bar acts in the middle of the view. */
class Tool {
  /**
   * @param {Viewer} viewer
   * @param {string} name
   * @param {string} hint
   */
  constructor(viewer, name, hint) {
    this.viewer = viewer;
    this.taking = button(name, () => this.takeUp(viewer.tool !== this), { "aria-pressed": "false" });
    this.hint = h("p", { class: "hint", hidden: true }, hint);
  }

  /** @param {boolean} isTaken */
  takeUp(isTaken) {
    const { viewer } = this;
    if (isTaken) viewer.tool?.takeUp(false);
    if (isTaken || viewer.tool === this) viewer.tool = isTaken ? this : null;
    viewer.element.classList.toggle("drawing", Boolean(viewer.tool));
    this.taking.setAttribute("aria-pressed", String(isTaken));
    this.hint.hidden = !isTaken;
    if (isTaken) viewer.element.focus();
    this.cancel();
  }

  /** @param {boolean} isOffered */
  enable(isOffered) {
    this.taking.disabled = !isOffered;
    if (!isOffered && this.viewer.tool === this) this.takeUp(false);
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    if (event.key === "Escape") this.takeUp(false);
    else if (event.key === " " && this.press(this.viewer.middle)) this.release(this.viewer.middle);
    return ["Escape", " "].includes(event.key);
  }

  /** @type {(point: Point) => boolean} */
  press(_point) {
    return false;
  }

  /** @param {Point} _point */
  move(_point) {}

  /** @param {Point} _point */
  release(_point) {}

  cancel() {}
}

/** It stays taken up, as a press anywhere but in a hole still moves the view. */
export class Filler extends Tool {
  /** @type {import("./dimensions.js").Dimensions | null} */
  dimensions = null;
  #points = "";
  #onfill;
  #clearing = button(_("Open them again"), () => this.#onfill(""));
  elements = [h("div", { class: "row halves" }, this.taking, this.#clearing), this.hint];

  /**
   * @param {Viewer} viewer
   * @param {(points: string) => void} onfill
   */
  constructor(viewer, onfill) {
    super(viewer, _("Close a hole"), _("Click in each hole that the part does not have, such as a highlight."));
    this.#onfill = onfill;
  }

  /**
   * @param {boolean} hasPhoto
   * @param {string} points As the field has them.
   */
  offer(hasPhoto, points) {
    this.enable(hasPhoto);
    this.#points = points.trim();
    this.#clearing.disabled = !this.#points;
  }

  /** @param {Point} point */
  #inPhoto(point) {
    return this.viewer.toWorld(point).map((/** @type {number} */ value) => Math.round(10 * value) / 10);
  }

  /** @param {Point} point */
  press(point) {
    const context = h("canvas").getContext("2d");
    const holes = this.dimensions?.loops.filter((loop) => loop.hole) ?? [];
    return holes.some(({ points }) => context.isPointInPath(pathThrough([points], true), ...this.#inPhoto(point)));
  }

  /** @param {Point} point */
  release(point) {
    if (this.press(point)) this.#onfill([this.#points, this.#inPhoto(point).join(" ")].filter(Boolean).join("; "));
  }
}

/** It is put down after one use, so that dragging moves the view again. */
export class Chooser extends Tool {
  /** @type {Point[]} Where the drag began and where it is now, in the photo. */
  #corners = [];
  #onchoose;
  #clearing = button(_("All parts"), () => this.#choose({}));
  elements = [h("div", { class: "row halves" }, this.taking, this.#clearing), this.hint];

  /**
   * @param {Viewer} viewer
   * @param {(fields: {pick: string, box: string, fill: string}) => void} onchoose
   */
  constructor(viewer, onchoose) {
    super(viewer, _("Choose one"), _("Click on a part, or drag a box around it."));
    this.#onchoose = onchoose;
  }

  /**
   * @param {boolean} hasPhoto
   * @param {boolean} isChosen
   */
  offer(hasPhoto, isChosen) {
    this.enable(hasPhoto);
    this.#clearing.disabled = !isChosen;
  }

  /** @param {{pick?: string, box?: string}} fields */
  #choose({ pick = "", box = "" }) {
    this.takeUp(false);
    this.#onchoose({ pick, box, fill: "" }); // another part has other holes
  }

  /** @param {Point} point */
  press(point) {
    this.#corners = [this.viewer.toWorld(point), this.viewer.toWorld(point)];
    return true;
  }

  /** @param {Point} point */
  move(point) {
    if (this.#corners.length) this.#corners[1] = this.viewer.toWorld(point);
    this.viewer.redraw();
  }

  /** @param {Point} point */
  release(point) {
    if (!this.#corners.length) return;
    this.move(point);
    const [start, end] = this.#corners;
    const typed = (/** @type {number[]} */ numbers) => numbers.map(Math.round).join(" ");
    const isClick = Math.hypot(end[0] - start[0], end[1] - start[1]) * this.viewer.scale < LEAST_BOX_PX;
    this.#choose(isClick ? { pick: typed(start) } : { box: typed([...start, ...end]) });
  }

  cancel() {
    this.#corners = [];
    this.viewer.redraw();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} pixel
   */
  paint(context, pixel) {
    if (!this.#corners.length) return;
    const [[left, top], [right, bottom]] = this.#corners;
    context.strokeStyle = COLOURS.green;
    context.lineWidth = 2 * pixel;
    context.strokeRect(left, top, right - left, bottom - top);
  }
}

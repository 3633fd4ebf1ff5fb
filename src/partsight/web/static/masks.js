// The open lesson's photo, and the tools that paint its mask. Only the gesture that is under way is kept here.

import { health } from "./api.js";
import { button, Choice, h, svg } from "./dom.js";
import { _ } from "./language.js";
import { pathThrough, stroke, Viewer } from "./viewer.js";

/**
 * @typedef {import("./mask.js").Mark} Mark
 * @typedef {import("./mask.js").Pixel} Pixel
 * @typedef {number[]} Point On the screen.
 */

const MASK_COLOUR = "#0b57ff";
const CLOSING_PX = 9;
const DOUBLE_CLICK_PX = 2;
const LEAST_BOX_PX = 6;
const SPECK_PX = 10;
/** @type {Record<string, string>} */
const TOOL_KEYS = { b: "brush", p: "polygon", c: "magic" };
/** @type {WeakMap<Mark, Path2D>} */
const paths = new WeakMap();

export class MaskEditor {
  viewer = new Viewer(_("Photo and mask"));
  #state;
  /** The id of the photo that the viewer has. */
  #photo = "";
  /** @type {Pixel[]} Of a stroke or a box, while the button is down. */
  #trail = [];
  /** @type {Point | null} */
  #pointer = null;
  #tools = new Choice({ brush: _("Brush"), polygon: _("Polygon"), magic: _("Click or box") }, () => this.#toolChosen());
  #ways = new Choice({ add: _("Add"), erase: _("Erase") }, () => this.#wayChosen());
  #size = h("input", { type: "range", min: 2, max: 120, value: 24, oninput: this.viewer.redraw });
  #undo = button(_("Undo"), () => this.#step("undo"));
  #redo = button(_("Redo"), () => this.#step("redo"));
  controls = h(
    "span",
    { class: "row" },
    this.#tools.elements,
    h("span"),
    this.#ways.elements,
    h("label", {}, h("span", {}, _("Size")), this.#size),
    this.#undo,
    this.#redo,
  );

  /** @param {import("./teaching.js").Teaching} state */
  constructor(state) {
    this.#state = state;
    this.viewer.front.style.opacity = "0.5";
    this.viewer.paint = (context) => this.#paint(context);
    this.viewer.annotate = () => this.#guides();
    const canPropose = health.extras.includes("train");
    this.#tools.offer({ magic: canPropose });
    this.#tools.buttons.magic.title = canPropose
      ? _("SAM 2 proposes a mask. The first use downloads it, 150 MB.")
      : _("This needs partsight's extra “train”.");
  }

  /** The mask that can be painted now. */
  get #mask() {
    const lesson = this.#state.open;
    return lesson?.facts && lesson.task !== "roughness" ? lesson.mask : null;
  }

  get #adds() {
    return this.#ways.value === "add";
  }

  get #brushWidth() {
    return Math.max(1, Math.round(this.#size.value / this.viewer.scale));
  }

  /** @returns {Mark} */
  get #brushStroke() {
    return { adds: this.#adds, width: this.#brushWidth, lines: [this.#trail] };
  }

  render() {
    const lesson = this.#state.open;
    const photo = lesson?.facts && lesson.file ? lesson.file.id : "";
    if (photo !== this.#photo) {
      this.#photo = photo;
      this.#trail = [];
      if (photo) this.viewer.showPhoto(photo, lesson?.facts);
      else this.viewer.showBlank([1, 1]);
    }
    const mask = this.#mask;
    const hasCorners = Boolean(mask?.corners.length);
    if (hasCorners) {
      this.#tools.set("polygon");
      this.#ways.set(mask?.cornersAdd ? "add" : "erase");
    }
    this.#undo.disabled = !mask?.marks.length && !hasCorners;
    this.#redo.disabled = !mask?.undone.length;
    this.viewer.tool = mask ? this : null;
    this.viewer.element.classList.toggle("drawing", Boolean(mask));
    this.viewer.redraw();
  }

  /** A polygon that encloses something is closed, and one that does not is dropped. */
  #toolChosen() {
    this.#trail = [];
    if (!this.#mask?.corners.length || this.#tools.value === "polygon") return;
    this.#state.edit(({ mask }) => {
      mask.closePolygon();
      mask.corners = [];
    });
  }

  #wayChosen() {
    if (!this.#mask?.corners.length) return;
    this.#state.edit(({ mask }) => {
      mask.cornersAdd = this.#adds;
    });
  }

  /** @param {"undo" | "redo"} step */
  #step(step) {
    const control = step === "undo" ? this.#undo : this.#redo;
    if (!control.disabled) this.#state.edit(({ mask }) => mask[step]());
  }

  /** @param {CanvasRenderingContext2D} context */
  #paint(context) {
    const marks = [...(this.#mask?.marks ?? [])];
    if (this.#trail.length > 0 && this.#tools.value === "brush") marks.push(this.#brushStroke);
    context.beginPath();
    context.rect(0, 0, this.viewer.size[0], this.viewer.size[1]);
    context.clip();
    context.fillStyle = MASK_COLOUR;
    for (const mark of marks) {
      const path = paths.get(mark) ?? pathThrough(mark.lines, !mark.width, 0.5);
      paths.set(mark, path);
      context.globalCompositeOperation = mark.adds ? "source-over" : "destination-out";
      if (!mark.width) context.fill(path, "evenodd");
      stroke(context, path, MASK_COLOUR, mark.width || 1);
    }
  }

  /** @param {Pixel} pixel */
  #onScreen(pixel) {
    return this.viewer.toScreen(pixel.map((value) => value + 0.5));
  }

  /** @param {Point} point */
  #pixelAt(point) {
    return this.viewer.toWorld(point).map(Math.floor);
  }

  /** Rings around what is painted but too small to see, as it still makes the photo defective. */
  #speckRings() {
    const mask = this.#mask;
    const spots = mask?.isCounted ? (mask.coverage?.spots ?? []) : [];
    const specks = spots.filter(([, , width, height]) => Math.max(width, height) * this.viewer.scale < SPECK_PX);
    return specks.map(([left, top, width, height]) => {
      const [cx, cy] = this.viewer.toScreen([left + width / 2, top + height / 2]);
      return svg("circle", { class: "rule speck", cx, cy, r: SPECK_PX });
    });
  }

  /** @param {Point} at Where the next press would act. */
  #toolGuide(at) {
    const tool = this.#tools.value;
    const corners = (this.#mask?.corners ?? []).map((pixel) => this.#onScreen(pixel));
    if (tool === "brush" && this.#pointer) {
      return svg("circle", { class: "rule", cx: at[0], cy: at[1], r: (this.#brushWidth * this.viewer.scale) / 2 });
    }
    if (tool === "polygon" && corners.length > 0) {
      return [
        svg("polyline", { class: "rule polygon", points: [...corners, at].join(" ") }),
        svg("circle", { class: "handle", cx: corners[0][0], cy: corners[0][1], r: 5 }),
        svg("text", { x: this.viewer.middle[0], y: 18 }, _("To close it, click the first corner or press Enter.")),
      ];
    }
    if (tool === "magic" && this.#trail.length > 0) {
      const [x, y] = this.#onScreen(this.#trail[0]);
      return svg("path", { class: "rule", d: `M${x} ${y}H${at[0]}V${at[1]}H${x}Z` });
    }
    return null;
  }

  #guides() {
    if (!this.#mask) return null;
    const [x, y] = this.viewer.middle;
    const cross = svg("path", { class: "rule aim", d: `M${x - 12} ${y}h24M${x} ${y - 12}v24` });
    return [cross, this.#speckRings(), this.#toolGuide(this.#pointer ?? [x, y])];
  }

  /**
   * @param {Pixel} pixel
   * @param {Point} point
   * @param {number} distance On the screen.
   */
  #isNear(pixel, point, distance) {
    const [x, y] = this.#onScreen(pixel);
    return Math.hypot(x - point[0], y - point[1]) < distance + this.viewer.scale / 2;
  }

  /** A polygon closes at its first corner, or with a double click. */
  #addCorner(/** @type {Point} */ point) {
    this.#state.edit(({ mask }) => {
      const closesAt = (/** @type {number} */ index, /** @type {number} */ distance) =>
        mask.canClosePolygon && this.#isNear(mask.corners[index], point, distance);
      mask.cornersAdd = this.#adds;
      if (closesAt(0, CLOSING_PX) || closesAt(mask.corners.length - 1, DOUBLE_CLICK_PX)) mask.closePolygon();
      else mask.corners = [...mask.corners, this.#pixelAt(point)];
    });
  }

  /** @param {Pixel[]} points A click, or two corners of a box. */
  #propose(points) {
    const { size } = this.viewer;
    const window = this.viewer.window.map((value, index) => Math.round(Math.max(0, Math.min(value, size[index % 2]))));
    this.#state.propose({ window, points }, this.#adds);
  }

  /** @param {Point | null} point */
  hover(point) {
    this.#pointer = point;
    this.viewer.redraw();
  }

  /** @param {Point} point */
  press(point) {
    if (this.#tools.value === "polygon") this.#addCorner(point);
    else if (this.#tools.value === "brush" || this.#trail.length === 0) this.#trail = [this.#pixelAt(point)];
    this.hover(point);
    return true;
  }

  /** @param {Point} point */
  move(point) {
    if (this.#tools.value === "brush" && this.#trail.length > 0) this.#trail.push(this.#pixelAt(point));
    this.hover(point);
  }

  /** Ends a stroke or a box that is under way. */
  release(point = this.#pointer ?? this.viewer.middle) {
    const start = this.#trail[0];
    if (!start) return;
    const mark = this.#brushStroke;
    this.#trail = [];
    if (this.#tools.value === "brush") this.#state.edit(({ mask }) => mask.add(mark));
    else if (this.#isNear(start, point, LEAST_BOX_PX)) this.#propose([start]);
    else this.#propose([start, this.#pixelAt(point)]);
  }

  /** The press was the start of a pinch, so it is taken back. A polygon's earlier corners stay. */
  cancel() {
    this.#trail = [];
    if (this.#mask?.corners.length) this.#step("undo");
    this.viewer.redraw();
  }

  /** The space bar acts at the cross in the middle, and the arrows move the photo under it. */
  #pressInMiddle() {
    const hadBegun = this.#trail.length > 0;
    this.press(this.viewer.middle);
    if (this.#tools.value === "brush" || hadBegun) this.release(this.viewer.middle);
    this.hover(null);
  }

  #abandon() {
    this.#trail = [];
    this.viewer.redraw();
    if (!this.#mask?.corners.length) return;
    this.#state.edit(({ mask }) => {
      mask.corners = [];
    });
  }

  /** A key on the photo itself. Returns whether it was used. */
  key(/** @type {KeyboardEvent} */ event) {
    if (event.key === " ") this.#pressInMiddle();
    else if (event.key === "Escape") this.#abandon();
    else if (event.key === "Enter" && this.#mask?.canClosePolygon) this.#state.edit(({ mask }) => mask.closePolygon());
    else return false;
    return true;
  }

  /** A key anywhere on the page, outside a field. */
  shortcut(/** @type {KeyboardEvent} */ event) {
    if (!this.#mask) return;
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey) {
      if (key !== "y" && key !== "z") return;
      event.preventDefault(); // or the browser would also undo what was last typed
      this.#step(key === "y" || event.shiftKey ? "redo" : "undo");
    } else if (key === "escape") this.#abandon();
    else if (key === "x") this.#ways.choose(this.#adds ? "erase" : "add");
    else this.#tools.buttons[TOOL_KEYS[key]]?.click();
  }
}

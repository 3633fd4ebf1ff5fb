// @ts-nocheck
// A flat view to pan and zoom: a picture, a layer that is painted in its coordinates, and labels that keep their size.

import { clamp, fill, h, svg } from "./dom.js";
import { attachGestures, fitToElement, oncePerFrame, zoomButtons } from "./gestures.js";
import { number } from "./language.js";
import { COLOURS } from "./parts.js";
import { Tiles } from "./tiles.js";

const MOST_MAGNIFIED = 64;

export class Viewer {
  /** @type {((context: CanvasRenderingContext2D, screenPixel: number) => unknown) | null} */
  paint = null;
  /** @type {(() => unknown) | null} It gives SVG elements, in screen pixels. */
  annotate = null;
  /** @type {any} It gets the pointer and the keys before the view does. */
  tool = null;
  back = h("canvas");
  front = h("canvas");
  size = [1, 1];
  scale = 1;
  offset = [0, 0];
  margin = 0.03;
  redraw = oncePerFrame(() => this.#draw());
  #picture = null;
  #isFitted = true;
  #onshown = null;
  #labels = svg("svg");
  #readout = h("output");

  constructor(label) {
    this.element = h("div", { class: "view", tabindex: 0, role: "application", "aria-label": label }, this.back, this.front, this.#labels, zoomButtons(this, this.#readout));
    attachGestures(this.element, this);
    new ResizeObserver(() => (this.#isFitted ? this.fit() : this.redraw())).observe(this.element);
  }

  #show(picture, size) {
    [this.#picture, this.size] = [picture, size];
    this.#readout.hidden = !picture;
    this.element.setAttribute("aria-busy", "true");
    this.fit();
  }

  // Resolves once the first view is on the screen, or soon if the view is out of sight.
  showPhoto(id, facts) {
    this.#show(new Tiles(id, facts, this.redraw), [facts.width, facts.height]);
    return new Promise((resolve) => setTimeout((this.#onshown = resolve), this.element.clientWidth ? 2000 : 0));
  }

  /** @param {ImageBitmap} image */
  showImage(image) {
    this.#show(image, [image.width, image.height]);
  }

  showBlank(size) {
    this.#show(null, size);
  }

  get middle() {
    return [this.element.clientWidth / 2, this.element.clientHeight / 2];
  }

  get window() {
    return [...this.toWorld([0, 0]), ...this.toWorld(this.middle.map((half) => 2 * half))];
  }

  toWorld = (point) => point.map((value, axis) => (value - this.offset[axis]) / this.scale);
  toScreen = (point) => point.map((value, axis) => value * this.scale + this.offset[axis]);

  #scaleFor(size) {
    return Math.min(...this.middle.map((half, axis) => (2 * half) / size[axis])) || 1;
  }

  lookAt(centre, size) {
    this.scale = Math.min(this.#scaleFor(size), this.#picture ? MOST_MAGNIFIED : Infinity);
    this.offset = this.middle.map((half, axis) => half - centre[axis] * this.scale);
    this.#isFitted = false;
    this.redraw();
  }

  fit() {
    this.lookAt(this.size.map((side) => side / 2), this.size.map((side) => side * (1 + this.margin)));
    this.#isFitted = true;
  }

  zoom(factor, at = this.middle) {
    const [fixed, whole] = [this.toWorld(at), this.#scaleFor(this.size)];
    this.scale = clamp(this.scale * factor, whole / 2, this.#picture ? Math.max(whole, MOST_MAGNIFIED) : 100 * whole);
    this.drag(...at.map((value, axis) => value - this.toScreen(fixed)[axis]));
  }

  drag(...moves) {
    this.offset = this.offset.map((value, axis) => clamp(value + moves[axis], -this.size[axis] * this.scale + 20, 2 * this.middle[axis] - 20));
    this.#isFitted = false;
    this.redraw();
  }

  nudge(dx, dy, event) {
    this.drag(...[dx, dy].map((move) => -move / (event.shiftKey ? 10 : 1)));
  }

  #draw() {
    if (!this.element.clientWidth) return;
    const [scale, x, y] = [this.scale, ...this.offset].map((value) => value * devicePixelRatio);
    const [back, front] = [this.back, this.front].map((canvas) => (fitToElement(canvas, this.element), canvas.getContext("2d")));
    back.reset();
    const isComplete = !(this.#picture instanceof Tiles) || this.#picture.draw(back, scale, [x, y], this.window);
    if (this.#picture instanceof ImageBitmap) {
      back.imageSmoothingQuality = "high";
      back.drawImage(this.#picture, x, y, this.size[0] * scale, this.size[1] * scale);
    }
    front.reset();
    front.setTransform(scale, 0, 0, scale, x, y);
    front.lineJoin = front.lineCap = "round";
    this.paint?.(front, 1 / this.scale);
    fill(this.#labels, this.annotate?.());
    fill(this.#readout, `${number(100 * this.scale, 0)} %`);
    this.element.setAttribute("aria-busy", String(!isComplete));
    if (isComplete) this.#onshown?.();
  }
}

export function pathThrough(lines, isClosed, shift = 0) {
  const path = new Path2D();
  for (const line of lines) {
    path.moveTo(line[0][0] + shift, line[0][1] + shift);
    for (const [x, y] of line) path.lineTo(x + shift + 1e-3 * (line.length === 1), y + shift);
    if (isClosed) path.closePath();
  }
  return path;
}

export function stroke(context, path, colour, width) {
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.stroke(path);
}

/**
 * A fill for what is left out.
 * @param {CanvasRenderingContext2D} context
 * @param {number} pixel
 */
export function stripes(context, pixel) {
  const tile = h("canvas", { width: 12, height: 12 }).getContext("2d");
  tile.fillStyle = "#141a2188";
  tile.fillRect(0, 0, 12, 12);
  stroke(tile, new Path2D("M-6 6L6-6M0 12L12 0M6 18L18 6"), COLOURS.pink, 2);
  const pattern = /** @type {CanvasPattern} */ (context.createPattern(tile.canvas, "repeat"));
  pattern.setTransform(new DOMMatrix().scale(pixel));
  return pattern;
}

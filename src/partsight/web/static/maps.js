// @ts-nocheck
// The UV maps, on which artwork is dragged, scaled and turned. Lengths are in mm on the sheet.

import { h, svg } from "./dom.js";
import { ARROWS } from "./gestures.js";
import { _, number } from "./language.js";
import { METAL } from "./scene.js";
import { Viewer, stripes, stroke } from "./viewer.js";

const BURN = "#2a2019";
const PAD_PX = 5;
const HANDLE_PX = 11;
const TEXTURE_PX = 2048;

/** @type {Record<string, string>} */
export const SURFACES = { outer: _("Outer wall"), face: _("Face"), inner: _("Inner walls") };
export const surfaceName = ({ surface, hole }) => (surface === "inner" ? _("Inner wall {0}", hole) : SURFACES[surface]);

export class Maps {
  #marks = [];
  #grip = null;

  /**
   * @param {import("./engrave-state.js").Engraving} editor
   * @param {() => void} onpreview Called whenever the marks move.
   */
  constructor(editor, onpreview) {
    this.editor = editor;
    this.onpreview = onpreview;
    this.viewer = Object.assign(new Viewer(_("UV maps")), { tool: this, margin: 0.04 });
    this.viewer.paint = (context, pixel) => this.sheet && this.#paint(context, pixel);
    this.viewer.annotate = () => this.sheet && [this.#titles(), this.#found(), this.#handles()];
  }

  /** @param {import("./engrave-draft.js").Draft} draft */
  show({ sheet, items, pictures }) {
    if (String(sheet.size_mm) !== String(this.sheet?.size_mm)) this.viewer.showBlank(sheet.size_mm);
    this.sheet = sheet;
    this.pictures = pictures;
    this.unreached = new Path2D(sheet.maps.map((map) => map.unreached).join(""));
    this.metal = new Path2D(sheet.maps.map((map) => map.path).join(""));
    this.#marks = items.map(({ key, stored, drawn, shades }) => {
      return { ...drawn, key, picture: shades, layout: stored.layout, areas: new Path2D(drawn.areas), lines: new Path2D(drawn.lines) };
    });
    this.#redraw();
  }

  /** Artwork that does not fit has no place on the maps. */
  get #chosen() {
    return this.#marks.find((mark) => mark.key === this.editor.state.selected && mark.middle);
  }

  #burn(context, width) {
    for (const mark of this.#marks) {
      context.save();
      if (this.#grip?.mark === mark) context.transform(...["a", "b", "c", "d", "e", "f"].map((term) => this.#preview()[term]));
      if (mark.picture) {
        context.drawImage(mark.picture, ...mark.shades.box);
      } else {
        if (mark.layout.hatch_mm) Object.assign(context, { fillStyle: BURN }).fill(mark.areas, "evenodd");
        for (const path of [mark.areas, mark.lines]) stroke(context, path, BURN, width);
      }
      context.restore();
    }
  }

  #layPictures(context) {
    for (const map of this.sheet.maps) {
      if (this.pictures[map.wall]) context.drawImage(this.pictures[map.wall], ...map.corner, ...map.size_mm);
    }
  }

  // The stones and hallmarks on the walls' pictures.
  #found() {
    return this.sheet.maps.flatMap((map) => map.marks).map(([place, left, top, ...sides]) => {
      const [x, y] = this.viewer.toScreen([left, top]);
      const [width, height] = sides.map((side) => side * this.viewer.scale);
      return [svg("rect", { class: "found", x, y, width, height }), svg("text", { x: x + width + 8, y }, place)];
    });
  }

  #paint(context, pixel) {
    Object.assign(context, { fillStyle: METAL }).fill(this.metal, "evenodd");
    this.#layPictures(context);
    Object.assign(context, { fillStyle: stripes(context, pixel) }).fill(this.unreached);
    this.#burn(context, 1.1 * pixel);
  }

  texture() {
    const scale = TEXTURE_PX / Math.max(...this.sheet.size_mm);
    const [width, height] = this.sheet.size_mm.map((side) => Math.round(side * scale));
    const context = Object.assign(h("canvas", { width, height }).getContext("2d"), { fillStyle: METAL, lineJoin: "round" });
    context.fillRect(0, 0, width, height);
    context.scale(width / this.sheet.size_mm[0], height / this.sheet.size_mm[1]);
    this.#layPictures(context);
    this.#burn(context, 2 / scale);
    return context.canvas;
  }

  #titles() {
    return this.sheet.maps.map((map) => {
      const [[x, y], room] = [this.viewer.toScreen(map.corner), map.size_mm[0] * this.viewer.scale];
      const size = map.size_mm.map((side) => number(side, 1)).join(" × ");
      return svg("text", { x, y: y - 9, class: "title" }, room > 200 ? `${surfaceName(map)} · ${size} mm` : room > 80 || map.surface !== "inner" ? surfaceName(map) : map.hole);
    });
  }

  // On the screen: a placement's middle, its half sides, and its two handles.
  #box({ middle, size_mm: size, layout }) {
    const [x, y] = this.viewer.toScreen(middle);
    const [a, b] = size.map((side) => (((layout.curved ? size[1] : side) / 2) * this.viewer.scale) + PAD_PX);
    return { x, y, a, b, scale: [x + a, y + b], turn: [x + a + 22, y - b] };
  }

  #handles() {
    if (!this.#chosen || this.#grip) return null;
    const { x, y, a, b, scale, turn } = this.#box(this.#chosen);
    return [
      svg("path", { class: "frame", d: `M${turn}H${x - a}V${y + b}H${x + a}V${y - b}` }),
      svg("rect", { class: "handle scale", x: scale[0] - 5, y: scale[1] - 5, width: 10, height: 10 }),
      svg("circle", { class: "handle turn", cx: turn[0], cy: turn[1], r: 6 }),
    ];
  }

  #target([x, y]) {
    const isOn = (mark) => {
      const box = mark.middle && this.#box(mark);
      return box && Math.abs(x - box.x) <= box.a && Math.abs(y - box.y) <= box.b;
    };
    const box = this.#chosen && this.#box(this.#chosen);
    const handle = box && ["scale", "turn"].find((name) => Math.hypot(x - box[name][0], y - box[name][1]) < HANDLE_PX);
    if (handle) return { mark: this.#chosen, action: handle };
    const mark = this.#marks.findLast(isOn);
    return mark ? { mark, action: "move" } : null;
  }

  // What the pointer has done since it was pressed.
  #change() {
    const { mark, action, from, to } = this.#grip;
    const { middle } = mark;
    const [before, now] = [from, to].map((point) => point.map((value, axis) => value - middle[axis]));
    const degrees = ((Math.atan2(before[1], before[0]) - Math.atan2(now[1], now[0])) * 180) / Math.PI;
    return {
      shift: to.map((value, axis) => (action === "move" ? value - from[axis] : 0)),
      factor: action === "scale" ? Math.max(0.05, Math.hypot(...now) / Math.hypot(...before)) : 1,
      degrees: action === "turn" ? Math.round(degrees) : 0,
    };
  }

  #preview() {
    const [{ shift, factor, degrees }, [x, y]] = [this.#change(), this.#grip.mark.middle];
    return new DOMMatrix().translate(x + shift[0], y + shift[1]).rotate(-degrees).scale(factor).translate(-x, -y);
  }

  hover(point) {
    const cursors = { move: "move", scale: "nwse-resize", turn: "alias" };
    this.viewer.element.style.cursor = cursors[point && this.#target(point)?.action] ?? "";
  }

  press(point) {
    const [target, from] = [this.#target(point), this.viewer.toWorld(point)];
    if (target) this.editor.select(target.mark.key);
    this.pressed = target && { ...target, from, to: from, point };
    return Boolean(target);
  }

  move(point) {
    // A hand that shakes as it clicks moves nothing.
    if (!this.#grip && Math.hypot(...point.map((value, axis) => value - this.pressed.point[axis])) < 3) return;
    // The marks are new if a typed value arrived since the press.
    const mark = this.#marks.find((own) => own.key === this.pressed.mark.key && own.middle);
    this.#grip = mark && { ...this.pressed, mark, to: this.viewer.toWorld(point) };
    this.#redraw();
  }

  async release() {
    const grip = this.#grip;
    if (grip) await this.editor.adjust(grip.mark.key, this.#change());
    if (grip === this.#grip) this.cancel();
  }

  cancel() {
    this.#grip = null;
    this.#redraw();
  }

  #redraw() {
    this.viewer.redraw();
    this.onpreview();
  }

  key(event) {
    const mark = this.#chosen;
    const step = event.shiftKey ? 1 : 0.1;
    const changes = { s: { factor: 1 / 1.1 }, S: { factor: 1.1 }, r: { degrees: 5 }, R: { degrees: -5 } };
    const change = event.key in ARROWS ? { shift: ARROWS[event.key].map((way) => way * step) } : changes[event.key];
    if (!mark || !(change || event.key === "Delete")) return false;
    if (change) this.editor.adjust(mark.key, change);
    else this.editor.remove(mark.key);
    return true;
  }
}

// A drawing whose features can be clicked, with a balloon for each check and datum. Lengths are in mm, with y down.

import { ballooned } from "./balloons.js";
import { _ } from "./language.js";
import { COLOURS } from "./parts.js";
import { pathThrough, stroke, Viewer } from "./viewer.js";

/** @typedef {number[]} Point */
/** @typedef {{name: string, shape: string, point: Point, on_edge: Point, radius: number, path: Point[]}} Feature */

/**
 * @typedef {object} Marked
 * @property {string[]} shapes Those that a click may take.
 * @property {string[]} lit The names of the features that are picked, or that the chosen check is on.
 * @property {{feature: string, text: string, look: string}[]} balloons
 */

const REACH_PX = 12;
const CROSS_PX = 5;

/** @type {(one: Point, other: Point) => number} */
const apart = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);

/** @type {(point: Point, start: Point, end: Point) => number} */
function fromSegment(point, start, end) {
  const [dx, dy] = [end[0] - start[0], end[1] - start[1]];
  const along = ((point[0] - start[0]) * dx + (point[1] - start[1]) * dy) / (dx * dx + dy * dy || 1);
  const share = Math.min(1, Math.max(0, along));
  return apart(point, [start[0] + share * dx, start[1] + share * dy]);
}

/** @type {(point: Point, feature: Feature) => number} */
function fromEdge(point, { shape, point: centre, radius, path }) {
  if (shape === "circle") return Math.abs(apart(point, centre) - radius);
  return Math.min(...path.slice(1).map((end, index) => fromSegment(point, path[index], end)));
}

/**
 * @param {Feature[]} features
 * @param {(feature: Feature) => number} cost
 * @param {number} most
 */
function cheapest(features, cost, most) {
  const costs = features.map((feature) => ({ feature, value: cost(feature) })).filter(({ value }) => value < most);
  return costs.sort((one, other) => one.value - other.value)[0]?.feature;
}

/** @param {Feature[]} features */
function edgesOf(features) {
  const lines = features.map(({ path }) => path).filter((path) => path.length);
  const edges = pathThrough(lines, false);
  for (const { point, radius } of features.filter(({ shape }) => shape === "circle")) {
    edges.moveTo(point[0] + radius, point[1]);
    edges.arc(point[0], point[1], radius, 0, 2 * Math.PI);
  }
  return edges;
}

/** @type {(features: Feature[], arm: number) => Path2D} */
function crossesOf(features, arm) {
  const marked = features.filter(({ path }) => !path.length);
  return new Path2D(
    marked.map(({ point: [x, y] }) => `M${x - arm} ${y}h${2 * arm}M${x} ${y - arm}v${2 * arm}`).join(""),
  );
}

/** A viewer's tool. A press that meets no feature moves the view. */
export class PlanDrawing {
  viewer = new Viewer(_("Drawing"));
  /** @type {Map<string, Feature>} */
  #features = new Map();
  #edges = new Path2D();
  /** @type {Marked} */
  #marked = { shapes: [], lit: [], balloons: [] };
  /** @type {Feature | undefined} */
  #aimedAt;
  #onpick;

  /** @param {(name: string) => unknown} onpick */
  constructor(onpick) {
    this.#onpick = onpick;
    Object.assign(this.viewer, { tool: this, margin: 0.3 });
    this.viewer.paint = (context, pixel) => this.#paint(context, pixel);
    this.viewer.annotate = () => {
      const placed = this.#marked.balloons.map((one) => ({
        ...one,
        at: this.#features.get(one.feature)?.on_edge ?? [],
      }));
      return ballooned(
        this.viewer,
        placed.filter(({ at }) => at.length),
      );
    };
  }

  /** @param {Feature[]} features */
  show(features) {
    const reached = features.flatMap(({ shape, point, radius, path }) =>
      shape === "circle" ? [-radius, radius].map((way) => point.map((value) => value + way)) : path,
    );
    const [low, high] = [Math.min, Math.max].map((end) =>
      reached.reduce((best, one) => best.map((value, axis) => end(value, one[axis]))),
    );
    const moved = (/** @type {Point} */ point) => point.map((value, axis) => value - low[axis]);
    const shown = features.map((one) => ({
      ...one,
      point: moved(one.point),
      on_edge: moved(one.on_edge),
      path: one.path.map(moved),
    }));
    this.#features = new Map(shown.map((feature) => [feature.name, feature]));
    this.#edges = edgesOf(shown);
    this.#aimedAt = undefined;
    this.viewer.showBlank(moved(high));
  }

  /** @param {Marked} marked */
  mark(marked) {
    this.#marked = marked;
    this.viewer.redraw();
  }

  get takeable() {
    return [...this.#features.values()].filter(({ shape }) => this.#marked.shapes.includes(shape));
  }

  /**
   * A corner or a centre comes before an edge, and an edge before the hole that the place is in.
   * @param {Point} place On the screen.
   */
  #featureAt(place) {
    const point = this.viewer.toWorld(place);
    const reach = REACH_PX / this.viewer.scale;
    const features = this.takeable.sort((one, other) => one.radius - other.radius);
    const centred = features.filter(({ path }) => !path.length);
    const holes = features.filter(({ shape, name }) => shape === "circle" && name !== "outer");
    return (
      cheapest(centred, (feature) => apart(point, feature.point), reach) ??
      cheapest(features, (feature) => fromEdge(point, feature), reach) ??
      holes.find((hole) => apart(point, hole.point) < hole.radius)
    );
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} pixel
   */
  #paint(context, pixel) {
    stroke(context, this.#edges, "#dbe3ea", 1.5 * pixel);
    stroke(context, crossesOf(this.takeable, CROSS_PX * pixel), "#8b98a5", pixel);
    const lit = this.#marked.lit.flatMap((name) => this.#features.get(name) ?? []);
    /** @type {[Feature[], string][]} */
    const layers = [
      [lit, COLOURS.orange],
      [this.#aimedAt ? [this.#aimedAt] : [], COLOURS.green],
    ];
    for (const [features, colour] of layers) {
      for (const path of [edgesOf(features), crossesOf(features, 2 * CROSS_PX * pixel)])
        stroke(context, path, colour, 3.5 * pixel);
    }
  }

  /** @param {Point | null} place */
  hover(place) {
    const feature = place ? this.#featureAt(place) : undefined;
    if (feature === this.#aimedAt) return;
    this.#aimedAt = feature;
    this.viewer.element.style.cursor = feature ? "pointer" : "";
    this.viewer.redraw();
  }

  /** @param {Point} place */
  press(place) {
    this.hover(place);
    return Boolean(this.#aimedAt);
  }

  /** @param {Point} place */
  release(place) {
    const feature = this.#aimedAt;
    this.hover(null);
    if (feature && feature === this.#featureAt(place)) this.#onpick(feature.name);
  }

  move() {}

  cancel() {}

  key() {
    return false;
  }
}

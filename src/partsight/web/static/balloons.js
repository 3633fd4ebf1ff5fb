// Numbered balloons on a view, each near its place and off the others.

import { svg } from "./dom.js";

/** @typedef {{at: number[], text: string, look: string}} Balloon `look` is its class. */

const RADIUS_PX = 12;
const MOST_SHOWN = 120;
const REACHES_PX = [32, 58, 84];
const TURNS = [0, 1, -1, 2, -2, 3, -3, 4].map((step) => (step * Math.PI) / 4);

/**
 * Those that come first get the best spots. One that finds no room is left out until the view is zoomed.
 * @param {import("./viewer.js").Viewer} viewer
 * @param {Balloon[]} balloons
 */
export function ballooned(viewer, balloons) {
  const size = viewer.middle.map((half) => 2 * half);
  const [middleX, middleY] = viewer.toScreen(viewer.size.map((side) => side / 2));
  /** @type {number[][]} */
  const taken = [];
  /** @type {(point: number[], margin: number) => boolean} */
  const isInView = (point, margin) => point.every((value, axis) => value >= margin && value <= size[axis] - margin);
  /** @param {number[]} spot */
  const isFree = ([x, y]) => taken.every(([otherX, otherY]) => Math.hypot(x - otherX, y - otherY) > 2.3 * RADIUS_PX);
  return balloons.map(({ at, text, look }) => {
    const [x, y] = viewer.toScreen(at);
    if (taken.length >= MOST_SHOWN || !isInView([x, y], 0)) return null;
    const outwards = Math.atan2(y - middleY, x - middleX);
    const spots = REACHES_PX.flatMap((reach) =>
      TURNS.map((turn) => [x + reach * Math.cos(outwards + turn), y + reach * Math.sin(outwards + turn)]),
    );
    const spot = spots.find((one) => isInView(one, RADIUS_PX) && isFree(one));
    if (!spot) return null;
    taken.push(spot);
    return svg(
      "g",
      { class: `balloon ${look}` },
      svg("path", { d: `M${x} ${y}L${spot}` }),
      svg("circle", { cx: spot[0], cy: spot[1], r: RADIUS_PX + 1.5 * Math.max(0, text.length - 2) }),
      svg("text", { x: spot[0], y: spot[1] }, text),
    );
  });
}

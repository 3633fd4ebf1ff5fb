// A comparison with a drawing: its tables, and rings on the photo around whatever stopped the pass.

import { ballooned } from "./balloons.js";
import { button, h, svg, table } from "./dom.js";
import { _, number } from "./language.js";
import { downloads, notes, printLink, shortened, verdictOf } from "./parts.js";
import { SIGNS, worstFirst } from "./verdicts.js";

/** @typedef {import("./api.js").Report} Report */
/** @typedef {Record<string, any>} Compared A part or a hole, as in result.json. */
/** @typedef {{kind: string, verdict: string, hole: number | null, check: number | null, at_px: number[], radius_px: number}} Flag */

/**
 * How the tables show a place on the photo.
 * @typedef {object} Pointer
 * @property {(centre: number[], radiusPx: number) => void} lookAt
 * @property {(part: number, hole: number, text: string) => Node | string} holeButton
 */

const LEAST_RING_PX = 12;
const RING_GAP_PX = 6;
const MOST_LABELS = 40;

/** @type {(value: number | null, isSigned?: boolean) => string} */
const millimetres = (value, isSigned = false) => number(value, 3, isSigned);

/** @param {Flag} flag */
function flagName({ kind, hole, check, verdict }) {
  /** @type {Record<string, string>} */
  const names = {
    edge: hole ? _("Hole {0}", hole) : _("Outer edge"),
    missing: _("Missing hole"),
    extra: hole ? _("Extra hole {0}", hole) : _("Extra hole"),
    unseen: hole ? _("Unseen edge of hole {0}", hole) : _("Unseen edge"),
    mark: _("Unexplained mark"),
    check: _("Check {0}", check),
  };
  return `${SIGNS[verdict]} ${names[kind] ?? kind}`;
}

/**
 * @param {Report} report
 * @param {import("./viewer.js").Viewer} viewer
 */
export function flagMarks(report, viewer) {
  /** @type {Flag[]} */
  const flags = report.parts.flatMap((/** @type {Compared} */ part) => part.flags ?? []);
  const checks = worstFirst(report.parts.flatMap((/** @type {Compared} */ part) => part.checks ?? []));
  const balloons = checks
    .filter((check) => check.at_px)
    .map(({ at_px: at, number: place, verdict }) => {
      return { at, text: `${verdict === "pass" ? "" : SIGNS[verdict]}${place}`, look: `is-${verdict}` };
    });
  const [left, top, right, bottom] = viewer.window;
  const ringed = flags.filter((flag) => !(flag.check && balloons.length));
  const inView = ringed.filter(({ at_px: [x, y], radius_px: reach }) => {
    return x + reach > left && x - reach < right && y + reach > top && y - reach < bottom;
  });
  const rings = inView.map((flag, index) => {
    const [x, y] = viewer.toScreen(flag.at_px);
    const radius = Math.max(LEAST_RING_PX, flag.radius_px * viewer.scale + RING_GAP_PX);
    const look = { class: `flag is-${flag.verdict}` };
    return [
      svg("circle", { ...look, cx: x, cy: y, r: radius }),
      index < MOST_LABELS && svg("text", { ...look, x, y: y + radius + 13 }, flagName(flag)),
    ];
  });
  return [rings, ballooned(viewer, balloons)];
}

/**
 * @param {Compared} part
 * @param {number} toleranceMm
 * @param {Pointer} pointer
 */
function holeTable(part, toleranceMm, pointer) {
  /** @param {Compared} hole A stored result may have no verdict for each hole. */
  const isUrgent = ({ verdict, worst }) => {
    return verdict ? verdict !== "pass" : Math.abs(worst.deviation_mm) + worst.uncertainty_mm > toleranceMm;
  };
  /** @param {Compared} hole */
  const row = (hole) => {
    const name = [SIGNS[hole.verdict], _("Hole {0}", hole.number)].filter(Boolean).join(" ");
    const place = hole.nominal_centre_mm.map((/** @type {number} */ value) => number(value, 1));
    const style = { class: `is-${hole.verdict}` };
    return [
      h("span", style, pointer.holeButton(part.number, hole.number, name)),
      place.join(";\u00a0"),
      millimetres(hole.position_error_mm),
      millimetres(hole.diameter_error_mm, true),
    ];
  };
  const header = ["", _("Drawn at"), _("Off by, mm"), _("Ø error, mm")];
  return shortened(part.holes, (shown) => table(header, shown.map(row)), isUrgent);
}

/**
 * A plan's checks: those that fail, then those that are unknown, then the rest.
 * @param {Compared} part
 * @param {Pointer} pointer
 */
function checkTable(part, pointer) {
  /** @type {Compared[]} */
  const checks = part.checks;
  /** @param {Compared} check */
  const row = (check) => {
    const name = `${SIGNS[check.verdict]} ${check.number} ${check.name}`;
    const place = check.at_px ?? part.flags.find((/** @type {Flag} */ flag) => flag.check === check.number)?.at_px;
    const look = { class: `is-${check.verdict}`, title: check.reason };
    const unit = check.unit === "deg" ? "°" : "";
    const [least, most] = [check.limits[0], check.limits[1] + check.bonus].map((limit) => millimetres(limit) + unit);
    return [
      place ? button(name, () => pointer.lookAt(place, 0), look) : h("span", look, name),
      check.value === null ? "–" : `${millimetres(check.value)}${unit} ±\u00a0${millimetres(check.uncertainty)}`,
      check.limits[0] > 0 ? `${least} …\u00a0${most}` : `≤\u00a0${most}`,
    ];
  };
  const drawn = (/** @type {Compared[]} */ shown) => table([_("Check"), _("Measured"), _("Limits")], shown.map(row));
  return shortened(worstFirst(checks), drawn, (check) => check.verdict !== "pass");
}

/**
 * @param {Compared} part
 * @param {Pointer} pointer
 */
function flagButtons(part, pointer) {
  /** @type {Flag[]} */
  const flags = part.flags ?? [];
  const withoutRow = flags.filter((flag) => flag.kind !== "check" && (flag.kind !== "edge" || !flag.hole));
  const buttons = withoutRow.map((flag) => {
    const look = () => pointer.lookAt(flag.at_px, flag.radius_px);
    return button(flagName(flag), look, { class: `is-${flag.verdict}` });
  });
  return buttons.length > 0 && h("div", { class: "row small" }, buttons);
}

/**
 * @param {Report} report
 * @param {Pointer} pointer
 */
export function comparisonPanel(report, pointer) {
  /** @param {Record<string, number>} edge */
  const deviation = (edge) => `${millimetres(edge.deviation_mm, true)} ± ${millimetres(edge.uncertainty_mm)} mm`;
  /** @param {Compared} part */
  const section = (part) => [
    report.parts.length > 1 && h("h3", {}, `${SIGNS[part.verdict]} ${_("Part {0}", part.number)}`),
    flagButtons(part, pointer),
    table(null, [
      [_("Most metal"), deviation(part.most)],
      [_("Least metal"), deviation(part.least)],
    ]),
    report.plan ? checkTable(part, pointer) : holeTable(part, report.settings.tolerance_mm, pointer),
  ];
  const placing = report.plan?.datums.length
    ? _("In mm, from the datums {0}.", report.plan.datums.join(", "))
    : _("After a best fit of all edges, in which those that are far off count less.");
  return [
    verdictOf(report),
    notes(report.warnings),
    shortened(
      report.parts,
      (shown) => shown.map(section),
      (part) => part.verdict !== "pass",
    ),
    h("p", { class: "hint" }, placing),
    printLink(report, report.plan ? "first-article.html" : "report.html", _("Print the report")),
    downloads(report, ["first-article.html", "report.html"]),
  ];
}

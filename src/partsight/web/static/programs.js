// What the Engrave page has made: a surface's program, or the jobs of an order list.

import { h, table } from "./dom.js";
import { _, asTyped, capitalised, LABELS, number } from "./language.js";
import { SURFACES } from "./maps.js";
import { archiveLink, downloads, notes, printLink, releaseNote, shortened } from "./parts.js";

/** @typedef {import("./api.js").Report} Report */
/** @typedef {Record<string, any>} Order A row of a list, as in result.json. */

/** @param {Report} report */
function program(report) {
  const names = report.placements.map((/** @type {{name: string}} */ placed) => placed.name);
  return [
    h("h3", {}, SURFACES[report.surface]),
    releaseNote(report),
    downloads(report, ["toolpath.nc", "frame.nc"]),
    "toolpath.nc" in report.links &&
      table(null, [
        [_("Burns"), names.join(", ")],
        [LABELS.power, asTyped(report.settings.power)],
        [LABELS.feed, asTyped(report.settings.feed)],
        [_("Line to burn"), `${number(report.burned_mm, 1)} mm`],
        [_("Burning time"), `${number(report.burning_seconds, 0)} s`],
      ]),
  ];
}

/** @param {Report} report */
function orders(report) {
  /** @type {Order[]} */
  const rows = report.rows;
  /** @param {Order} row */
  const job = ({ number: place, text, reason, cells, diameter_mm: diameter }) => {
    if (reason) return notes([`✕ ${place}. ${Object.values(cells).filter(Boolean).join(", ")}: ${reason}`]);
    const wanted =
      `${place}/toolpath.nc` in report.links ? ["toolpath.nc", "frame.nc"] : ["artwork.svg", "artwork.dxf"];
    const links = wanted.map((name) =>
      h("a", { class: "button", href: report.links[`${place}/${name}`], download: "" }, name),
    );
    return [
      h("p", {}, h("b", {}, `${place}. ${text}`), diameter && ` · Ø ${number(diameter, 2)} mm`),
      h("div", { class: "row small" }, links),
    ];
  };
  const proofs = h("a", { class: "button", href: report.links["proofs.html"], target: "_blank" }, _("See the proofs"));
  return [
    h("h3", {}, report.input.name),
    releaseNote(report),
    h("p", { class: "figure" }, _("{0} of {1} made", rows.filter((row) => !row.reason).length, rows.length)),
    h("div", { class: "row small" }, proofs, printLink(report, "proofs.html", _("Print them")), archiveLink(report)),
    shortened(
      rows,
      (shown) => shown.map(job),
      (row) => Boolean(row.reason),
    ),
  ];
}

/**
 * @param {Report[]} reports
 * @param {number} surfaces How many have artwork.
 */
export function programsPanel(reports, surfaces) {
  const hasFrame = reports.some(({ links }) => Object.keys(links).some((name) => name.endsWith("frame.nc")));
  const remarks = [
    reports.length < surfaces && _("Other surfaces have artwork too. Make the toolpath to get their programs."),
    hasFrame && _("Run frame.nc first: it traces the artwork's frame with the laser off."),
  ];
  /** @param {Report} report */
  const section = (report) => [
    report.rows ? orders(report) : program(report),
    h("p", { class: "hint" }, capitalised(report.setup)),
    notes(report.warnings),
  ];
  return [notes(remarks.filter((remark) => remark !== false)), reports.map(section)];
}

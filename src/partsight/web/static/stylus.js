// A stylus trace's parameters, each with its verdict if it has a limit.

import { h, table } from "./dom.js";
import { _, number, significant } from "./language.js";
import { downloads, notes, verdictOf } from "./parts.js";
import { SIGNS } from "./verdicts.js";

export const TRACES = ".x3p,.smd,.prf,.tx1,.txt,.csv,.tsv,.dat,.asc";
const PARAMETERS = [
  ["ra_um", "Ra", "µm"],
  ["rq_um", "Rq", "µm"],
  ["rz_um", "Rz", "µm"],
  ["rt_um", "Rt", "µm"],
  ["rp_um", "Rp", "µm"],
  ["rv_um", "Rv", "µm"],
  ["rsk", "Rsk", ""],
  ["rku", "Rku", ""],
  ["rsm_mm", "RSm", "mm"],
];

/** @type {(file: import("./api.js").StoredFile | null) => boolean} Several files are traces if all of them are. */
export const isTrace = (file) =>
  file?.members?.length
    ? file.members.every(isTrace)
    : TRACES.split(",").some((suffix) => file?.name.toLowerCase().endsWith(suffix));

/** @param {import("./api.js").Report} report */
export function tracePanel(report) {
  const measured = PARAMETERS.filter(([key]) => report[key] != null);
  const rows = measured.map(([key, name, unit]) => [
    `${SIGNS[report.tests?.[key]?.verdict] ?? ""} ${name}`,
    unit ? `${significant(report[key])} ${unit}` : number(report[key], 2),
  ]);
  const method = _("Cut-off {0} mm; sampling lengths: {1}", significant(report.cutoff_mm), report.sampling_lengths);
  return [
    report.verdict in SIGNS && verdictOf(report),
    h("p", { class: "figure" }, `Ra ${significant(report.ra_um)} µm`),
    h("p", {}, `VDI ${report.vdi_3400} · ${report.iso_n}`),
    table(null, rows),
    h("p", { class: "hint" }, method),
    notes(report.warnings),
    h("h3", {}, _("Download")),
    downloads(report),
  ];
}

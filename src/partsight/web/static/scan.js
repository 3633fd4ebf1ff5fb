// A scan in 3D, with its artefacts or its classes in colour.

import { command, get } from "./api.js";
import { button, Choice, fill, h, swatch, table } from "./dom.js";
import { JobPage } from "./job.js";
import { _, asTyped, FORMS, number } from "./language.js";
import { COLOURS, downloads, notes, verdictOf } from "./parts.js";
import { Scene } from "./scene.js";

/** @typedef {import("./api.js").Report} Report */

/** @type {Record<string, number>} */
const DRAWN = { before: 0, marked: 1, after: 2 };
const JOBS = { clean: _("Remove artefacts"), segment: _("Find classes"), deviate: _("Compare with CAD") };
const FOR_CAD = ["cad", "tolerance_mm", "scan_unit", "cad_unit", "accuracy_mm", "fixture_mm"];
const SCORES = 101;

/**
 * @param {Report} report
 * @param {AbortSignal} signal
 */
async function findingsOf(report, signal) {
  const hasPoints = report.command !== "deviate" || "deviations.ply" in report.links;
  const cloud = hasPoints ? await get(`results/${report.id}/cloud`, signal) : null;
  const colours = report.command === "segment" ? await get(`results/${report.id}/colours`, signal) : null;
  return { reports: [report], address: report.id, cloud, colours };
}

/**
 * @param {Report} report
 * @param {[string, number[]][]} colours
 */
function classTable(report, colours) {
  const rows = colours.map(([name, colour]) => {
    const points = report.classes[name];
    return [[swatch(`rgb(${colour})`), name], number(points, 0), number((100 * points) / report.points, 1)];
  });
  return table([_("Class"), _("Points"), "%"], rows);
}

/** @param {Report} report */
function deviationPanel(report) {
  const lengths = [
    [_("Most metal"), number(report.most_mm, 3, true)],
    [_("Least metal"), number(report.least_mm, 3, true)],
    ["RMS", number(report.rms_mm, 3)],
    [_("Scanner's noise"), number(report.noise_mm, 3)],
  ].map(([name, length]) => [name, `${length} mm`]);
  const limits = [-1, 0, 1].map((share) => h("span", {}, number(share * report.settings.tolerance_mm, 3, true)));
  const measured = [
    table(null, [...lengths, [_("Surface seen"), `${number(report.seen_percent, 0)} %`]]),
    h("div", { class: "colour-scale" }, limits),
  ];
  return [verdictOf(report), report.most_mm !== null && measured];
}

export class ScanPage extends JobPage {
  #scene = new Scene(_("Point cloud"));
  #tabs = new Choice(
    { before: _("Before"), marked: _("Artefacts"), after: _("After") },
    (/** @type {string} */ key) => {
      this.#scene.removed = DRAWN[key];
      this.#scene.redraw();
    },
  );
  #drawnFile = "";
  #listedJob = "clean";
  /** @type {Record<string, HTMLElement>} */
  #groups;

  constructor() {
    super("scan", _("Working on the scan…"));
    const form = this.form;
    this.#tabs.choose("marked");
    const job = form.add("job", { kind: "choice", label: _("Job"), choices: JOBS });
    this.#groups = {
      model: form.field("clean", "model", {
        storedAs: () => String(FORMS[this.#listedJob].model.storedAs),
        choices: { "": _("Shipped") },
      }),
      threshold: form.field("clean", "threshold"),
      cad: h("div", { class: "pair" }, form.fields("deviate", FOR_CAD)),
    };
    this.build({
      title: _("Drop a 3D scan"),
      about: _(
        "PLY, PCD, NumPy or a depth image, straight from the scanner. You get the same file without its artefacts, each point's class, or its deviations from CAD.",
      ),
      choose: _("Choose a scan"),
      accept: ".ply,.pcd,.e57,.xyz,.xyzn,.xyzrgb,.asc,.pts,.csv,.npy,.png,.tif,.tiff",
      samples: { parts: _("Parts on a table") },
      fields: [job, Object.values(this.#groups), form.field("clean", "intrinsics")],
      stage: [h("div", { class: "bar" }, this.#tabs.elements), this.#scene.element],
    });
  }

  /** @type {JobPage["implied"]} Each job has models of its own, and each model its own scores. */
  implied(field) {
    return { job: { model: "", threshold: "" }, model: { threshold: "" } }[field] ?? {};
  }

  /** @type {JobPage["unused"]} */
  unused({ job }) {
    if (job === "deviate") return ["model", "threshold"];
    return job === "clean" ? FOR_CAD : [...FOR_CAD, "threshold"];
  }

  /** @param {File[]} files */
  async drop(files) {
    if (files.length > 1 || !/\.(stl|3mf|step|stp)$/i.test(files[0].name)) return super.drop(files);
    this.change({ job: "deviate", model: "", threshold: "" });
    await this.form.addFile("cad", files[0]);
  }

  /** @type {JobPage["arrange"]} */
  arrange(settings, file) {
    const { job } = settings;
    const unused = this.unused(settings, file);
    for (const [name, group] of Object.entries(this.#groups)) group.hidden = unused.includes(name);
    if (job === this.#listedJob || job === "deviate") return;
    this.#listedJob = job;
    this.form.refresh().catch((error) => this.notices.complain(error.message));
  }

  /** @type {JobPage["forEach"]} */
  forEach({ job, ...fields }) {
    return { job, fields };
  }

  /** @type {JobPage["compute"]} */
  async compute(file, { job, ...options }, signal) {
    return findingsOf(await command(job, { file: file.id, ...options }, signal), signal);
  }

  /** @type {JobPage["recall"]} */
  async recall(entry, signal) {
    const findings = await findingsOf(await get(`results/${entry.id}`, signal), signal);
    return { findings, options: { ...entry.options, job: entry.command } };
  }

  /** @type {JobPage["present"]} */
  present(findings, file) {
    const scene = this.#scene;
    scene.element.hidden = !findings?.cloud;
    for (const tab of this.#tabs.elements) tab.hidden = findings?.reports[0].command !== "clean";
    if (!findings || !file) return null;
    const { reports, cloud, colours } = findings;
    const [report] = reports;
    const { bearing, height, magnified, shift } = scene;
    if (cloud) scene.showPoints(new Uint8Array(cloud, 4 * SCORES));
    const drawn = `${file.id} ${report.cad}`; // a comparison is drawn in its model's frame
    if (this.#drawnFile === drawn) Object.assign(scene, { bearing, height, magnified, shift });
    this.#drawnFile = drawn;
    const main = Object.keys(report.links).filter((name) => /^(cleaned|labelled)/.test(name));
    const files = h("div", { class: "stack" }, h("h3", {}, _("Download")), downloads(report, main));
    if (report.command === "deviate") return [deviationPanel(report), notes(report.warnings ?? []), files];
    const counts = new Uint32Array(cloud, 0, SCORES);
    const figures = colours ? classTable(report, colours) : this.#cleaning(report, counts, files);
    return [figures, notes(report.warnings), files];
  }

  /**
   * The slider only recolours, as every point came with its score. The files are offered at their own threshold alone.
   * @param {Report} report
   * @param {Uint32Array} counts The points with each score.
   * @param {HTMLElement} files
   */
  #cleaning(report, counts, files) {
    const made = Math.round(100 * (report.threshold ?? 0.5));
    const figure = h("p", { class: "figure" });
    const detail = h("p");
    const readout = h("span");
    const slider = h("input", { type: "range", min: 1, max: 99, value: made, oninput: () => draw() });
    const remake = () => this.change({ threshold: asTyped(slider.value / 100) });
    const remaking = button(_("Make the files at this threshold"), remake, { class: "primary" });
    const draw = () => {
      const threshold = Number(slider.value);
      const isMade = threshold === made;
      const removed = isMade ? report.removed : counts.slice(threshold + 1).reduce((sum, count) => sum + count, 0);
      fill(figure, _("{0} % removed", number((100 * removed) / report.points, 2)));
      fill(detail, swatch(COLOURS.orange), _("{0} of {1} points", number(removed, 0), number(report.points, 0)));
      fill(readout, _("Threshold: {0}", number(threshold / 100, 2)));
      remaking.hidden = isMade;
      files.hidden = !isMade;
      this.#scene.threshold = threshold;
      this.#scene.redraw();
    };
    draw();
    const hint = h("p", { class: "hint" }, _("A lower threshold removes more, and with it more of the true surface."));
    return [figure, detail, report.threshold && [h("label", {}, readout, slider), hint, remaking]];
  }
}

// A photo of a surface to a verdict, its Ra and its defects.

import { command, get, pictureOf } from "./api.js";
import { together } from "./batch.js";
import { cavityPanel } from "./cavity.js";
import { button, h, svg, table } from "./dom.js";
import { JobPage } from "./job.js";
import { _, capitalised, ngettext, number, significant } from "./language.js";
import {
  COLOURS,
  downloads,
  handOver,
  notes,
  PHOTOS,
  shortened,
  stripedHint,
  tabbedStage,
  verdictOf,
} from "./parts.js";
import { isTrace, TRACES, tracePanel } from "./stylus.js";
import { SIGNS, worstFirst } from "./verdicts.js";
import { pathThrough, stripes, stroke, Viewer } from "./viewer.js";

/** @typedef {import("./api.js").Report} Report */
/** @typedef {import("./job.js").Findings} Findings */
/** @typedef {Record<string, any>} Defect As in result.json, with its `label`. */

const MOST_LABELS = 30;
const CHART_PX = 288;
const FOR_PHOTOS = ["defect_model", "roughness_model", "px_per_mm", "background_percent", "part_mask"];
const SERIES = { "": _("Separate parts"), cavity: _("One surface, such as a cavity") };
const FOR_TRACES = ["rz_max_um", "rt_max_um", "cutoff_mm", "standard"];
/** @type {Record<string, string>} */
const KINDS = {
  burn: _("burn"),
  scratch: _("scratch"),
  dirt: _("dirt"),
  rough: _("rough patch"),
  dark: _("dark"),
  bright: _("bright"),
};

/** @param {Defect} defect */
function kindOf(defect) {
  const kind = defect.kind ?? defect.tone;
  return Object.hasOwn(KINDS, kind) ? KINDS[kind] : kind;
}

/**
 * The interval as a bar, between any limits.
 * @param {Record<string, number>} roughness
 * @param {Record<string, number>} settings
 */
function intervalChart({ ra_um, low_um, high_um }, { ra_min_um, ra_max_um }) {
  const limits = [ra_min_um, ra_max_um].filter(Boolean);
  const least = Math.min(low_um, ...limits) / 1.15;
  const most = Math.max(high_um, ...limits) * 1.15;
  const x = (/** @type {number} */ value) => (CHART_PX * Math.log(value / least)) / Math.log(most / least);
  return svg(
    "svg",
    { class: "interval", viewBox: `0 0 ${CHART_PX} 46`, "aria-hidden": "true" },
    svg("rect", { y: 17, width: CHART_PX, height: 8, rx: 4, fill: "#e4e8ec" }),
    svg("rect", { x: x(low_um), y: 15, width: x(high_um) - x(low_um), height: 12, rx: 3, fill: "#8fc3e6" }),
    svg("circle", { cx: x(ra_um), cy: 21, r: 5, fill: "#0067a3" }),
    limits.map((limit) => [
      svg("path", { d: `M${x(limit)} 8V33`, stroke: "#16202b", "stroke-width": 2 }),
      svg("text", { x: x(limit), y: 44 }, `${limit === ra_max_um ? "≤" : "≥"} ${significant(limit)}`),
    ]),
  );
}

/**
 * @param {Report} report
 * @param {AbortSignal} signal
 * @returns {Promise<Findings>}
 */
async function findingsOf(report, signal) {
  if (report.command === "cavity") return { reports: [report], address: report.id, isSeries: true };
  if (report.command === "profile") {
    return { reports: [report], address: report.id, plot: await pictureOf(report, "profile.png", signal) };
  }
  /** @param {string} name */
  const area = async (name) => {
    const mark = await get(`results/${report.id}/marks/${name}`, signal);
    return pathThrough(mark.lines, true, 0.5);
  };
  /** @type {Defect[]} */
  const found = report.familiar ? report.defects : [];
  const defects = found.map((defect, index) => ({ ...defect, label: `${index + 1} ${kindOf(defect)}` }));
  const [marked, leftOut, map] = await Promise.all([
    defects.length ? area("mask") : null,
    report.links["left-out.png"] ? area("left-out") : null,
    report.roughness ? pictureOf(report, "roughness.png", signal) : null,
  ]);
  return { reports: [report], address: report.id, defects, marked, leftOut, map };
}

/**
 * @param {Findings} findings
 * @param {CanvasRenderingContext2D} context
 * @param {number} pixel
 */
function paintMarks({ leftOut, marked }, context, pixel) {
  if (leftOut) {
    context.fillStyle = stripes(context, pixel);
    context.fill(leftOut, "evenodd");
  }
  if (!marked) return;
  // The line keeps a little away from a defect, so that the defect itself stays visible.
  stroke(context, marked, COLOURS.orange, 13 * pixel);
  context.globalCompositeOperation = "destination-out";
  stroke(context, marked, "#000", 8 * pixel);
  context.fillStyle = "#000";
  context.fill(marked, "evenodd");
}

/** @param {Record<string, any>} settings */
function photoFields({ defect_model: detector, series: _series, ...options }) {
  if (detector === "none" && !options.roughness_model)
    throw new Error(_("Choose a defect model or a roughness model."));
  return { ...options, defect_model: detector === "none" ? "" : detector };
}

/**
 * A table among the photos gives their positions.
 * @param {import("./api.js").Member[]} members
 */
function seriesFields(members) {
  const refused = members.find((member) => !member.id);
  if (refused) throw new Error(refused.refusal);
  const ids = (/** @type {boolean} */ isTable) => members.filter((one) => isTrace(one) === isTable).map(({ id }) => id);
  return { file: ids(false), positions: ids(true) };
}

/**
 * @param {Record<string, any>} roughness
 * @param {Record<string, number>} settings
 */
function roughnessPanel(roughness, settings) {
  const interval = _("{0} to {1} µm, nine times in ten", significant(roughness.low_um), significant(roughness.high_um));
  return [
    h("p", { class: "figure" }, `Ra ${significant(roughness.ra_um)} µm`),
    h("p", {}, `${interval} · VDI ${roughness.vdi_3400} · ${roughness.iso_n}`),
    intervalChart(roughness, settings),
  ];
}

export class SurfacePage extends JobPage {
  viewer = new Viewer(_("Photo"));
  #map = new Viewer(_("Map of Ra"));
  #showing = new AbortController();
  #forTraces = h("div", { class: "pair" }, this.form.fields("profile", FOR_TRACES));
  #stage = tabbedStage(
    { photo: this.viewer, map: this.#map },
    { photo: _("Photo"), map: _("Map of Ra") },
    _("Marks"),
    this.viewer.redraw,
  );

  constructor() {
    super("surface", _("Inspecting…"));
    const form = this.form;
    this.build({
      title: _("Drop a photo of a surface, or a stylus trace"),
      about: _(
        "You get a verdict, the defects and the roughness Ra. For your own parts, first show partsight some of them on the Teach page.",
      ),
      choose: _("Choose a photo or a trace"),
      accept: `${PHOTOS},${TRACES}`,
      samples: { sound: _("Sound"), marked: _("With defects"), "too-rough": _("Too rough") },
      fields: [
        form.fields("inspect", ["defect_model", "roughness_model"]),
        h(
          "div",
          { class: "pair" },
          form.fields("inspect", ["ra_min_um", "ra_max_um", "px_per_mm", "background_percent"]),
        ),
        form.field("inspect", "part_mask"),
        form.add("series", { kind: "choice", label: _("Several photos are"), choices: SERIES }),
        this.#forTraces,
      ],
      stage: this.#stage.elements,
    });
  }

  /** @type {JobPage["implied"]} As on the command line, the shipped detector gives way unless it was asked for. */
  implied(field, value, preferences) {
    return field === "roughness_model" && value && !preferences.defect_model ? { defect_model: "none" } : {};
  }

  /** @type {JobPage["isPhoto"]} */
  isPhoto(file) {
    return !isTrace(file);
  }

  /** @type {JobPage["unused"]} */
  unused(_settings, file) {
    if (isTrace(file)) return [...FOR_PHOTOS, "series"];
    return file && !file.members ? [...FOR_TRACES, "series"] : FOR_TRACES;
  }

  /** @type {JobPage["arrange"]} */
  arrange(_settings, file) {
    this.#forTraces.hidden = !isTrace(file);
    this.#stage.elements[0].hidden = isTrace(file);
  }

  /** @type {JobPage["forEach"]} */
  forEach(settings, file) {
    if (isTrace(file)) return { job: "profile", fields: settings };
    return settings.series ? null : { job: "inspect", fields: photoFields(settings) };
  }

  /** @type {JobPage["compute"]} */
  async compute(file, settings, signal) {
    if (isTrace(file)) return findingsOf(await command("profile", { ...settings, file: file.id }, signal), signal);
    const inputs = file.members ? seriesFields(file.members) : { file: file.id };
    const report = await command(file.members ? "cavity" : "inspect", { ...photoFields(settings), ...inputs }, signal);
    return findingsOf(report, signal);
  }

  /** @type {JobPage["recall"]} */
  async recall({ id, command: job, inputs, options: { positions, ...given } }, signal) {
    const findings = await findingsOf(await get(`results/${id}`, signal), signal);
    const options = { defect_model: given.roughness_model ? "none" : "shipped", ...given };
    if (job !== "cavity") return { findings, options };
    const names = Object.entries({ ...inputs, ...(positions && { [positions]: "positions.csv" }) });
    const members = names.map(([key, name]) => ({ id: key, name: String(name), saved: 0 }));
    return { findings, options: { ...options, series: job }, file: together(members) };
  }

  /**
   * @param {Report} report
   * @param {import("./api.js").Member[]} members
   */
  #presentSeries(report, members) {
    /** @type {Parameters<typeof cavityPanel>[1]} */
    const show = (cavity, photo) => {
      this.#showing.abort();
      this.#showing = new AbortController();
      const { signal } = this.#showing;
      const id = members.find(({ name }) => name === photo.name)?.id;
      return this.notices.during("", async () => {
        const [map, overlay] = await Promise.all(
          [cavity.map, photo.overlay].map((name) => pictureOf(report, name, signal)),
        );
        signal.throwIfAborted();
        if (map) this.#map.showImage(map);
        this.#stage.tabs.offer({ map });
        this.#stage.tabs.choose("photo");
        this.viewer.showBlank([1, 1]);
        if (overlay) this.viewer.showImage(overlay);
        else this.viewer.showPhoto(id, await get(`photos/${id}`, signal));
      });
    };
    const [worst] = worstFirst(report.cavities);
    show(worst, worstFirst(worst.photos)[0]);
    return cavityPanel(report, show, (roughness) => roughnessPanel(roughness, report.settings));
  }

  /** @type {JobPage["present"]} */
  present(findings, file) {
    this.#showing.abort();
    this.#showOnStage(isTrace(file) || findings?.isSeries ? null : findings);
    if (findings?.isSeries) return this.#presentSeries(findings.reports[0], file?.members ?? []);
    if (findings?.plot) this.viewer.showImage(findings.plot);
    else if (isTrace(file)) this.viewer.showBlank([1, 1]);
    if (!findings) return null;
    if (isTrace(file)) return tracePanel(findings.reports[0]);
    const { reports, defects, leftOut } = findings;
    const [report] = reports;
    const teachDefects = () => handOver("teach", (page) => page.adopt("defects", file, defects.length && report.id));
    const teachRa = () =>
      handOver("teach", (page) => page.adopt("roughness", file, null, { scale: this.settings.px_per_mm }));
    return [
      verdictOf(report),
      this.#modelTable(report),
      h("h3", {}, _("Roughness")),
      this.#roughness(report),
      defects.length > 0 && this.#defectTable(defects, report.unit),
      leftOut && stripedHint(_("Striped: not judged")),
      notes(report.warnings),
      h("div", { class: "row halves" }, button(_("Teach defects"), teachDefects), button(_("Teach Ra"), teachRa)),
      h("h3", {}, _("Download")),
      downloads(report),
    ];
  }

  /** @param {Findings | null} findings */
  #showOnStage(findings) {
    const { tabs, hasOverlay } = this.#stage;
    const viewer = this.viewer;
    /** @param {Defect} defect */
    const label = (defect) => {
      const [x, y] = viewer.toScreen([defect.centre_px[0], defect.box_px[1]]);
      return svg("text", { x, y: y - 14, class: "defect" }, defect.label);
    };
    viewer.paint = (context, pixel) => findings && hasOverlay.checked && paintMarks(findings, context, pixel);
    viewer.annotate = () => hasOverlay.checked && findings?.defects.slice(0, MOST_LABELS).map(label);
    viewer.redraw();
    if (findings?.map) this.#map.showImage(findings.map);
    tabs.offer({ map: findings?.map });
  }

  /**
   * What each model made of it, so that the user knows which one to teach.
   * @param {Report} report
   */
  #modelTable({ verdict, tests }) {
    const rows = Object.entries({ defects: "defect_model", roughness: "roughness_model" })
      .filter(([test]) => tests[test])
      .map(([test, field]) => [
        `${SIGNS[tests[test].verdict]} ${this.form.labels[field]}`,
        this.form.worded(field, this.settings[field]),
      ]);
    return verdict !== "pass" && table(null, rows);
  }

  /** @param {Report} report */
  #roughness(report) {
    const { roughness } = report;
    if (!roughness) {
      const reason = report.models.roughness
        ? capitalised(report.roughness_reason)
        : _("Ra needs a model of your own camera and process. Make one on the Teach page.");
      return h("p", { class: "hint" }, reason);
    }
    return roughnessPanel(roughness, report.settings);
  }

  /**
   * @param {Defect[]} defects
   * @param {string} unit
   */
  #defectTable(defects, unit) {
    /** @param {Defect} defect */
    const row = (defect) => {
      const [, , width, height] = defect.box_px;
      const look = () => {
        this.#stage.tabs.choose("photo");
        this.viewer.lookAt(defect.centre_px, [2 * width + 80, 2 * height + 80]);
      };
      const sides = [defect.length, defect.width].map((side) => number(side, unit === "mm" ? 3 : 0));
      return [button(defect.label, look), sides.join(" × "), number(defect.score, 2)];
    };
    return [
      h("h3", {}, ngettext("{0} defect", "{0} defects", defects.length)),
      shortened(defects, (shown) => table([_("Kind"), _("Size, {0}", unit), _("Score")], shown.map(row))),
    ];
  }
}

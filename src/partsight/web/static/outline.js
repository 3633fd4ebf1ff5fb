// A photo to its outline, its solid, and its deviations from a drawing.

import { ask, command, entryOf, fileOf, get, health, pictureOf } from "./api.js";
import { askForCalibration } from "./calibrating.js";
import { Chooser, Filler } from "./choosing.js";
import { comparisonPanel, flagMarks } from "./comparison.js";
import { Dimensions, length, numberedHoles, sizeOf } from "./dimensions.js";
import { button, h, swatch, table } from "./dom.js";
import { JobPage } from "./job.js";
import { _, capitalised, number } from "./language.js";
import { COLOURS, downloads, handOver, notes, PHOTOS, shortened, tabbedStage } from "./parts.js";
import { Scene } from "./scene.js";
import { Viewer } from "./viewer.js";

/** @typedef {import("./api.js").Report} Report */
/** @typedef {import("./api.js").StoredFile} StoredFile */
/** @typedef {import("./comparison.js").Pointer} Pointer */
/** @typedef {import("./job.js").Findings} Findings */
/** @typedef {Record<string, any>} Measured A part or a hole, as in result.json. */

const MAIN_FILES = ["outline.dxf", "outline.svg", "solid.step", "solid.stl", "solid.3mf", "solid.glb"];
const OF_ONE_PHOTO = ["pick", "box", "fill"];
// The outline beside a verdict must be the one that was judged.
const ONLY_FOR_TRACING = ["rough_only", "smooth", "offset_mm", "align", ...OF_ONE_PHOTO];
const LEAST_VIEW_PX = 120;

/**
 * @param {Report | null} outline
 * @param {Report | null} comparison
 * @param {AbortSignal} signal
 * @returns {Promise<Findings>}
 */
async function findingsOf(outline, comparison, signal) {
  const [overlay, solid, deviations] = await Promise.all([
    fileOf(outline ?? comparison, "overlay.svg", signal),
    fileOf(outline, "solid.glb", signal),
    pictureOf(comparison, "deviations.png", signal),
  ]);
  const reports = [comparison, outline].filter((report) => report !== null);
  const dimensions = overlay && new Dimensions(new TextDecoder().decode(overlay), outline ?? reports[0]);
  return { reports, address: reports[0].id, outline, comparison, dimensions, solid, deviations };
}

/**
 * A height of 0 is one for comparing, and none for a solid.
 * @param {string} typed
 */
const solidHeight = (typed) => (Number(typed.replace(",", ".")) === 0 ? "" : typed);

/**
 * @param {Measured} part
 * @param {Report} report
 * @param {Pointer} pointer
 * @param {Set<number>} flagged The numbers of the holes that stopped the pass.
 */
function partSizes(part, { unit, parts }, pointer, flagged) {
  /** @param {Measured} hole */
  const row = (hole) => [
    pointer.holeButton(part.number, hole.number, _("Hole {0}", hole.number)),
    `${sizeOf(hole, unit)} ${unit}`,
  ];
  const holes = numberedHoles(part).toSorted((one, other) => one.number - other.number);
  return [
    h("h3", {}, parts.length > 1 ? `${_("Part {0}", part.number)}, ${unit}` : _("Size, {0}", unit)),
    h("p", { class: "figure" }, part.cut_off ? _("Cut off by the frame") : sizeOf(part.outer, unit)),
    table(null, [
      [_("Area"), `${number(part.area, 2)} ${unit}²`],
      [_("Length of cut"), `${number(part.perimeter, 2)} ${unit}`],
      [_("Fit to the edge, RMS"), `${length(part.residual_rms, unit)} ${unit}`],
    ]),
    shortened(
      holes,
      (shown) => table(null, shown.map(row)),
      (hole) => flagged.has(hole.number),
    ),
  ];
}

export class OutlinePage extends JobPage {
  viewer = new Viewer(_("Photo"));
  fieldsOfOneFile = OF_ONE_PHOTO;
  #chooser = new Chooser(this.viewer, (fields) => this.change(fields));
  #filler = new Filler(this.viewer, (fill) => this.change({ fill }));
  #solid = new Scene(_("Solid"));
  #deviations = new Viewer(_("Deviations"));
  #stage = tabbedStage(
    { photo: this.viewer, solid: this.#solid, deviations: this.#deviations },
    { photo: _("Photo"), solid: _("Solid"), deviations: _("Deviations") },
    _("Dimensions"),
    this.viewer.redraw,
  );
  /** @type {HTMLElement} */
  #comparing;
  #planning = button(_("Make a plan from it"), () => this.#openPlan());
  #planLink = h("a", { class: "button", download: "" }, _("Download"));
  #planned = h(
    "div",
    { class: "row halves" },
    button(_("Edit the plan"), () => this.#openPlan()),
    this.#planLink,
  );
  /** @type {Map<string, string>} For each calibration that was made here, how well it fits. */
  #fits = new Map();

  constructor() {
    super("outline", _("Tracing…"));
    const form = this.form;
    const calibrate = () => askForCalibration((calibration) => this.#calibrated(calibration));
    this.#comparing = h(
      "div",
      { class: "pair" },
      form.fields("compare", ["tolerance_mm", "drawing_unit"]),
      h("div", { class: "wide" }, form.field("compare", "layer")),
    );
    this.build({
      title: _("Drop a photo of a part"),
      about: _(
        "You get its outline as a drawing, its sizes, and a solid. Photograph it from straight above, on a plain background. Drop many for a batch.",
      ),
      choose: _("Choose a photo"),
      accept: PHOTOS,
      samples: { bracket: _("Bracket"), ring: _("Ring"), washer: _("Washer with drawing") },
      fields: [
        h("div", { class: "pair" }, form.fields("outline", ["px_per_mm", "height"])),
        form.field("outline", "sheet"),
        form.field("outline", "calibration"),
        h("div", { class: "row small" }, button(_("Calibrate from a chessboard…"), calibrate)),
        form.field("outline", "model"),
        h(
          "div",
          { class: "pair" },
          form.fields("outline", ["rough_only", "smooth", "offset_mm", "align"]),
          health.extras.includes("step") && form.field("outline", "step"),
        ),
        h("h3", {}, _("One part of several")),
        this.#chooser.elements,
        h("div", { class: "pair" }, form.fields("outline", ["pick", "box"])),
        h("h3", {}, _("False holes")),
        this.#filler.elements,
        form.field("outline", "fill"),
        h("h3", {}, _("Compare with a drawing")),
        form.field("compare", "drawing"),
        this.#comparing,
        this.#planning,
        form.field("compare", "plan"),
        this.#planned,
      ],
      stage: this.#stage.elements,
    });
  }

  /** @type {JobPage["unused"]} */
  unused({ calibration, drawing, plan, height, px_per_mm: scale, sheet, box }, file) {
    const names = drawing || plan ? [...ONLY_FOR_TRACING] : [];
    if (plan || !drawing) names.push("tolerance_mm", "drawing_unit", "layer");
    if (calibration || sheet) names.push("px_per_mm");
    if (sheet) names.push("calibration");
    if (box) names.push("pick");
    if (file?.members) names.push(...OF_ONE_PHOTO);
    if (!(calibration || scale || sheet)) names.push("step", "offset_mm");
    if (!solidHeight(height)) names.push("step");
    return names;
  }

  /** @type {JobPage["implied"]} A plan names its drawing, and must not be laid on another. */
  implied(field, value, preferences) {
    const { plan, drawing } = /** @type {Record<string, string>} */ ({ ...preferences, [field]: value });
    if (!["plan", "drawing"].includes(field) || !plan || this.form.isPlanOf(plan, drawing)) return {};
    return field === "plan" ? { drawing: "" } : { plan: "" };
  }

  #openPlan() {
    const { drawing, plan, drawing_unit, layer } = this.settings;
    return handOver("plan", (page) =>
      page.start({ drawing, stored: plan, options: plan ? {} : { drawing_unit, layer } }),
    );
  }

  /** @type {JobPage["arrange"]} */
  arrange({ calibration, drawing, plan, pick, box, fill }, file) {
    const isTracing = !(drawing || plan || file?.members);
    this.#chooser.offer(Boolean(file) && isTracing, Boolean(pick || box) && isTracing);
    this.#filler.offer(Boolean(file) && isTracing, isTracing ? fill : "");
    this.#comparing.hidden = !drawing || Boolean(plan);
    this.#planning.hidden = this.#comparing.hidden;
    this.#planned.hidden = !plan;
    this.#planLink.href = `/api/files/plan/${plan}`;
    this.form.inputs.calibration.title = this.#fits.get(calibration) ?? "";
  }

  /** @param {Report} calibration */
  #calibrated({ id, px_per_mm: scale, residual_rms_px: residual }) {
    this.#fits.set(id, _("{0} px/mm; the board fits to {1} px", number(scale, 3), number(residual, 2)));
    return this.notices.during("", () => this.form.choose("calibration", id));
  }

  /** @param {File[]} files */
  async drop(files) {
    const suffix = files[0].name.toLowerCase().split(".").at(-1) ?? "";
    const field = files.length === 1 && { dxf: "drawing", toml: "plan" }[suffix];
    await (field ? this.form.addFile(field, files[0]) : super.drop(files));
  }

  /** @type {JobPage["forEach"]} */
  forEach({ step, ...fields }) {
    if (fields.drawing || fields.plan) return { job: "compare", fields };
    const { drawing: _drawing, plan: _plan, ...others } = fields;
    return { job: "outline", fields: { ...others, height: solidHeight(fields.height), step } };
  }

  /** @type {JobPage["compute"]} */
  async compute(file, settings, signal) {
    const { drawing, plan, tolerance_mm, drawing_unit, layer, step, ...others } = settings;
    const shared = { ...others, file: file.id };
    const tracing = { ...shared, height: solidHeight(others.height), step };
    const outline = await command("outline", tracing, signal);
    if (!(drawing || plan)) return findingsOf(outline, null, signal);
    let comparison;
    try {
      comparison = await command("compare", { ...shared, drawing, plan, tolerance_mm, drawing_unit, layer }, signal);
    } catch (error) {
      signal.throwIfAborted();
      const refusal = /** @type {Error} */ (error).message;
      return { ...(await findingsOf(outline, null, signal)), address: null, refusal };
    }
    await ask("PUT", `results/${comparison.id}/outline/${outline.id}`, undefined, signal);
    return findingsOf(outline, comparison, signal);
  }

  /** @type {JobPage["recall"]} */
  async recall(entry, signal) {
    const report = await get(`results/${entry.id}`, signal);
    if (entry.command === "outline")
      return { findings: await findingsOf(report, null, signal), options: entry.options };
    const traced = entry.outline ? await entryOf(entry.outline, signal) : null;
    const outline = traced && (await get(`results/${traced.id}`, signal));
    return { findings: await findingsOf(outline, report, signal), options: { ...traced?.options, ...entry.options } };
  }

  /** @type {JobPage["present"]} */
  present(findings, file) {
    this.#showOnStage(findings);
    if (!findings || !file) return null;
    const { outline, comparison, refusal } = findings;
    const pointer = this.#pointer(findings.dimensions);
    const reason = refusal && [h("b", {}, _("Not compared")), h("p", {}, capitalised(refusal))];
    return [
      reason && h("div", { class: "verdict refused", role: "alert" }, reason),
      comparison && comparisonPanel(comparison, pointer),
      outline
        ? this.#measurements(outline, comparison, file, pointer)
        : button(_("Trace again, for the sizes and files"), () => this.run()),
    ];
  }

  /** @param {Findings | null} findings */
  #showOnStage(findings) {
    const { dimensions, comparison, solid, deviations } = findings ?? /** @type {Record<string, any>} */ ({});
    const { tabs, hasOverlay } = this.#stage;
    const viewer = this.viewer;
    this.#filler.dimensions = dimensions;
    viewer.paint = (context, pixel) => {
      dimensions?.paint(context, pixel);
      this.#chooser.paint(context, pixel);
    };
    viewer.annotate = () => [
      hasOverlay.checked && dimensions?.annotate(viewer),
      comparison && flagMarks(comparison, viewer),
    ];
    viewer.redraw();
    if (solid) this.#solid.showSolid(solid);
    if (deviations) this.#deviations.showImage(deviations);
    tabs.offer({ solid, deviations });
    // A stored comparison may have nothing to draw on the photo.
    if (deviations && !dimensions) tabs.choose("deviations");
  }

  /**
   * @param {Dimensions | null} dimensions
   * @returns {Pointer}
   */
  #pointer(dimensions) {
    /** @type {Pointer["lookAt"]} */
    const lookAt = (centre, radiusPx) => {
      const side = Math.max(LEAST_VIEW_PX, 4 * radiusPx);
      this.#stage.tabs.choose("photo");
      this.viewer.lookAt(centre, [side, side]);
    };
    /** @type {Pointer["holeButton"]} */
    const holeButton = (part, hole, text) => {
      const loop = dimensions?.find(part, hole);
      return loop ? button(text, () => lookAt(loop.middle, loop.halves[0])) : text;
    };
    return { lookAt, holeButton };
  }

  /**
   * @param {Report} outline
   * @param {Report | null} comparison
   * @param {StoredFile} file
   * @param {Pointer} pointer
   */
  #measurements(outline, comparison, file, pointer) {
    /** @type {Measured[]} */
    const parts = outline.parts;
    /** @type {Map<number, Set<number>>} For each part that did not pass, its flagged holes. */
    const flagged = new Map();
    for (const part of comparison?.parts ?? []) {
      const holes = (part.flags ?? []).map((/** @type {Measured} */ flag) => flag.hole);
      if (part.verdict !== "pass") flagged.set(part.number, new Set(holes));
    }
    const sizes = (/** @type {Measured} */ part) =>
      partSizes(part, outline, pointer, flagged.get(part.number) ?? new Set());
    const hasSolid = "solid.glb" in outline.links;
    const isOffset = Boolean(outline.settings.offset_mm);
    const isGuessed = parts.some((part) => part.uncertain_share);
    const warnings = outline.warnings.filter((/** @type {string} */ text) => !comparison?.warnings.includes(text));
    const engrave = () => handOver("engrave", (page) => page.start(outline.id));
    const correct = () => handOver("teach", (page) => page.adopt("outline", file, outline.id));
    return [
      notes(warnings),
      isGuessed && h("p", { class: "hint" }, swatch(COLOURS.orange), _("Guessed: the photo shows no edge there")),
      shortened(
        parts,
        (shown) => shown.map(sizes),
        (part) => flagged.has(part.number),
      ),
      !hasSolid && h("p", { class: "hint" }, _("Give a scale and a height for the solid and for engraving.")),
      h(
        "div",
        { class: "row halves" },
        button(_("Engrave it"), engrave, { class: "primary", disabled: !hasSolid || isOffset }),
        button(_("Correct the mask"), correct),
      ),
      h("h3", {}, _("Download")),
      downloads(outline, MAIN_FILES),
    ];
  }
}

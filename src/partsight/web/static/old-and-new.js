// The old and the new model side by side, on the photos that training held out.

import { button, h } from "./dom.js";
import { _, number, significant } from "./language.js";
import { GOOD } from "./lesson.js";
import { handOver, notes } from "./parts.js";
import { VERDICTS } from "./verdicts.js";

/**
 * @typedef {"old" | "new"} Side
 * @typedef {{value: number | string | null, picture: string | null}} Answer
 * @typedef {{name: string, truth: number | string | null, old: Answer, new: Answer}} Case
 * @typedef {object} Report
 * @property {string} id
 * @property {import("./lesson.js").Task} task
 * @property {{dataset: string}} settings
 * @property {{id: string, name: string, kind: string}} model
 * @property {string | null} old
 * @property {Partial<Record<Side, number | null>>} scores
 * @property {Case[]} cases
 * @property {Record<string, string>} links
 * @property {string[]} [warnings]
 * @property {{photo: string, measured_um: number, estimated_um: number}[]} [furthest_off]
 */

const MOST_NAMED = 3;

/** For each task: where its models are kept and used, and how their answers read. */
export const MODELS = {
  outline: {
    kind: "outline-model",
    page: "outline",
    field: "model",
    score: _("Mean overlap with your masks (IoU); higher is better"),
    legend: _("Orange is too much, and blue too little."),
    mean: (/** @type {number} */ iou) => number(iou, 3),
    value: () => "",
  },
  defects: {
    kind: "defect-model",
    page: "surface",
    field: "defect_model",
    score: _("Right verdicts"),
    legend: _("Blue is your mask, and orange what the model found."),
    mean: (/** @type {number} */ share) => `${number(100 * share, 0)} %`,
    value: (/** @type {any} */ verdict) => VERDICTS[verdict],
  },
  roughness: {
    kind: "roughness-model",
    page: "surface",
    field: "roughness_model",
    score: _("Mean error of Ra, with no reading counted as 100 %; lower is better"),
    legend: "",
    mean: (/** @type {number} */ percent) => `${number(percent, 1)} %`,
    value: (/** @type {any} */ ra) => `Ra ${significant(ra)} µm`,
  },
};

/** @param {Report} report */
function modelButtons({ task, model }) {
  const { page, field } = MODELS[task];
  const use = () => handOver(page, (target) => target.form.choose(field, model.id));
  const link = h("a", { href: `/api/files/${model.kind}/${model.id}`, download: "" });
  return h(
    "div",
    { class: "row" },
    button(_("Use the new model"), use, { class: "primary" }),
    button(_("Download"), () => link.click()),
  );
}

/**
 * The two ways to be wrong. A good photo that is `unknown` is stopped too.
 * @param {Report} report
 * @param {Side} side
 */
function errorsOf({ cases }, side) {
  const good = cases.filter((photo) => photo.truth === GOOD);
  const defective = cases.filter((photo) => photo.truth !== GOOD);
  const missed = defective.filter((photo) => photo[side].value === "pass");
  const stopped = good.filter((photo) => photo[side].value !== "pass");
  return { good, defective, missed, stopped };
}

/**
 * @param {Report} report
 * @param {Side} side
 */
function errorLines(report, side) {
  const { good, defective, missed, stopped } = errorsOf(report, side);
  return [
    h("p", {}, _("Defective photos that pass: {0} of {1}", missed.length, defective.length)),
    h("p", {}, _("Good photos that are stopped: {0} of {1}", stopped.length, good.length)),
  ];
}

/** @param {Report} report */
function whatToAdd(report) {
  const { defective, missed, stopped } = errorsOf(report, "new");
  const names = (/** @type {Case[]} */ photos) => photos.slice(0, MOST_NAMED).map((photo) => photo.name);
  return [
    !defective.length && _("Add defective photos. Without them, nobody knows what this model misses."),
    missed.length > 0 && _("Add more defects like those in {0}, and paint them.", names(missed).join(", ")),
    stopped.length > 0 && _("Add more good photos like {0}.", names(stopped).join(", ")),
  ].filter((text) => text !== false);
}

/**
 * @param {Report} report
 * @param {Side} side
 */
function summary(report, side) {
  const oldTitle = report.old ? _("Old: {0}", report.old) : _("Old: the shipped model");
  const score = report.scores[side];
  return h(
    "div",
    { class: "stack" },
    h("p", {}, side === "old" ? oldTitle : _("New: {0}", report.model.name)),
    h("p", { class: "figure" }, score == null ? "–" : MODELS[report.task].mean(score)),
    report.task === "defects" && errorLines(report, side),
    side === "new" && modelButtons(report),
  );
}

/** @param {Case} photo */
function caseTitle({ name, truth }) {
  if (typeof truth === "number") return `${name} · ${_("measured {0} µm", significant(truth))}`;
  if (truth === GOOD) return `${name} · ${_("good")}`;
  return truth ? `${name} · ${truth}` : name;
}

/**
 * @param {Report} report
 * @param {Answer} answer
 */
function answerView(report, { value, picture }) {
  const text = value == null ? _("No reading") : MODELS[report.task].value(value);
  const image = picture && h("img", { src: report.links[picture], alt: "", loading: "lazy" });
  return h("div", {}, h("b", {}, text), image);
}

/** @param {Report} report */
export function comparison(report) {
  const { score, legend } = MODELS[report.task];
  const sides = /** @type {Side[]} */ (["old", "new"]).filter((side) => side in report.scores);
  const pair = (/** @type {(side: Side) => Element} */ view) => h("div", { class: "pair" }, sides.map(view));
  return [
    h("h2", {}, _("On photos that the new model did not learn from: {0}", report.cases.length)),
    h("p", { class: "hint" }, `${score}. ${legend}`),
    pair((side) => summary(report, side)),
    report.task === "defects" && notes(whatToAdd(report)),
    report.cases.map((photo) => [h("p", {}, caseTitle(photo)), pair((side) => answerView(report, photo[side]))]),
  ];
}

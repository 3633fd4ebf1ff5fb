// A station's screen: the verdict to read across a room, the camera's picture, the counts and the last failures.

import { button, fill, h, table } from "./dom.js";
import { _, capitalised, language, languageList, number } from "./language.js";
import { SIGNS, VERDICTS } from "./verdicts.js";

/** @typedef {{serial: string, verdict: string, reason: string | null, folder: string | null, seconds: number}} Answer */

const POLL_MS = 200;
const SILENT_MS = 3000;
const GOOD_WHITE = [0.6, 0.98]; // of full scale

const banner = h("div", { class: "verdict refused", role: "status" });
const problem = h("p", { class: "note", role: "alert", hidden: true });
const sent = h("p", { class: "hint", role: "log" });
const teaching = h("div", { class: "stack" });
const counts = h("div");
const failures = h("div", { class: "stack" });
const picture = h("canvas", { role: "img", "aria-label": _("The camera's picture") });
const sight = h("p", { class: "sight" });
const isLive = h("input", { type: "checkbox", onchange: keepLooking });
const serial = h("input", { type: "text", autocomplete: "off", maxlength: 200 });
const recipes = h("select", { autocomplete: "off", onchange: () => act("POST", "recipe", { name: recipes.value }) });
/** @type {Map<unknown, string>} */
const drawn = new Map();
let leastBlurPx = Number.POSITIVE_INFINITY;
let isLooking = false;
let acting = 0;

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 */
async function asked(method, path, body) {
  const headers = { "Partsight-Page": language, "Content-Type": "application/json" };
  const signal = path === "status" ? AbortSignal.timeout(SILENT_MS) : null;
  const response = await fetch(`${location.origin}/${path}`, { method, headers, signal, body: JSON.stringify(body) });
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

/** @type {(...given: Parameters<typeof asked>) => Promise<void>} */
async function act(method, path, body) {
  problem.hidden = true;
  acting += 1;
  try {
    await asked(method, path, body);
  } catch (error) {
    fill(problem, capitalised(/** @type {Error} */ (error).message));
    problem.hidden = false;
  } finally {
    acting -= 1;
  }
}

/**
 * What is drawn anew at each poll could not be clicked, and a screen reader would say it again.
 * @param {unknown} part
 * @param {unknown} basis
 */
function isOutdated(part, basis) {
  const before = drawn.get(part);
  drawn.set(part, JSON.stringify(basis));
  return before !== drawn.get(part);
}

/**
 * @param {string} kind
 * @param {string} word
 * @param {(string | null)[]} lines
 */
function announce(kind, word, ...lines) {
  if (!isOutdated(banner, [kind, word, lines])) return;
  banner.className = `verdict ${kind}`;
  const paragraphs = lines.map((line) => line && h("p", {}, line));
  fill(banner, h("b", {}, word), paragraphs);
}

/** @param {Response} response */
async function paint(response) {
  const image = await createImageBitmap(await response.blob());
  Object.assign(picture, { width: image.width, height: image.height });
  picture.getContext("2d").drawImage(image, 0, 0);
  image.close();
}

/** @param {{white: number, blur_px: number | null}} seen */
function advice({ white, blur_px: blurPx }) {
  const [least, most] = GOOD_WHITE;
  const remark = (white < least && _("Raise the exposure.")) || (white > most && _("Lower the exposure.")) || "";
  const exposure = `${_("Brightest: {0} %.", number(100 * white, 0))} ${remark}`;
  if (blurPx === null) return `${exposure} ${_("No edge is in view to focus on.")}`;
  leastBlurPx = Math.min(leastBlurPx, blurPx);
  return `${exposure} ${_("Blur: {0} px, at best {1}.", number(blurPx, 1), number(leastBlurPx, 1))}`;
}

const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));

async function keepLooking() {
  if (isLooking) return;
  isLooking = true;
  leastBlurPx = Number.POSITIVE_INFINITY;
  while (isLive.checked) {
    try {
      const response = await asked("GET", "live.jpg");
      await paint(response);
      fill(sight, advice(JSON.parse(response.headers.get("Partsight-Sight") ?? "")));
    } catch (error) {
      fill(sight, capitalised(/** @type {Error} */ (error).message));
    }
    await pause();
  }
  isLooking = false;
  fill(sight);
  drawn.delete(picture);
}

/** @param {Answer} answer */
const folderName = ({ folder }) => folder?.split(/[/\\]/).at(-1);

/**
 * @param {Answer} answer
 * @param {string} text
 */
function teachButton(answer, text) {
  const name = folderName(answer);
  const send = async () => {
    fill(sent);
    await act("POST", "teach", { name });
    if (problem.hidden) fill(sent, _("{0} waits on the workbench's Teach page.", answer.serial || name));
    serial.focus(); // a scanner's next Enter must trigger, and not press this again
  };
  return name && button(text, send);
}

/** @param {Answer} answer */
function failureLine(answer) {
  const { serial, verdict, reason } = answer;
  const name = folderName(answer);
  const title = `${SIGNS[verdict]} ${serial || name || "–"}`;
  const link = name ? h("a", { href: `/failures/${encodeURIComponent(name)}`, target: "_blank" }, title) : title;
  return h(
    "p",
    {},
    h("b", {}, link),
    " ",
    h("span", { class: "hint" }, capitalised(reason ?? "")),
    " ",
    teachButton(answer, _("Teach")),
  );
}

/** @param {Record<string, any>} status */
function drawVerdict({ busy, ready, fault, last }) {
  if (busy) announce("refused", _("Working…"));
  else if (fault && !ready) announce("unknown", _("NOT READY"), capitalised(fault));
  else if (!last) announce("refused", _("Ready"));
  else if (last.verdict === "done") announce("refused", _("Measured"), last.serial);
  else announce(last.verdict, VERDICTS[last.verdict], last.serial, capitalised(last.reason ?? ""));
}

/** @param {Record<string, any>} status */
async function draw(status) {
  drawVerdict(status);
  if (isOutdated(recipes, status.recipes)) {
    const options = status.recipes.map((/** @type {string} */ name) => h("option", { value: name }, name));
    fill(recipes, options);
  }
  if (isOutdated(teaching, status.last))
    fill(teaching, status.last && teachButton(status.last, _("Wrong verdict? Send it to Teach")));
  if (!acting && recipes.value !== status.recipe) recipes.value = status.recipe;
  if (isOutdated(counts, status.counts)) {
    const words = Object.entries({ ...VERDICTS, ...(status.counts.done && { done: _("Measured") }) });
    const rows = words.map(([verdict, word]) => [word, h("b", { class: "figure" }, number(status.counts[verdict], 0))]);
    fill(counts, table(null, rows));
  }
  if (isOutdated(failures, status.failures)) fill(failures, status.failures.map(failureLine));
  if (status.last && !isLooking && isOutdated(picture, status.last)) {
    await asked("GET", "frame.jpg").then(paint, () => picture.getContext("2d").reset());
  }
}

/** @param {Event} event */
function onsubmit(event) {
  event.preventDefault();
  act("POST", "inspect", { serial: serial.value.trim() });
  serial.value = "";
}

const labelled = (/** @type {string} */ text, /** @type {Element} */ input) =>
  h("label", {}, h("span", {}, text), input);
const reset = () => confirm(_("Set the counts to zero?")) && act("DELETE", "counts");
const trigger = [labelled(_("Serial number"), serial), h("button", { class: "primary" }, _("Inspect"))];
const panel = [
  labelled(_("Recipe"), recipes),
  h("form", { class: "with-button", onsubmit }, trigger),
  teaching,
  sent,
  problem,
  h("label", { class: "check" }, isLive, h("span", {}, _("Live picture, for focus and exposure"))),
  counts,
  button(_("Reset the counts"), reset),
  h("h2", {}, _("Last failures")),
  failures,
];
const logo = h("h1", {}, h("img", { src: "/static/logo.svg", alt: "" }), "partsight");
const stage = h("div", { class: "stage" }, banner, picture, sight);
document.documentElement.lang = language;
fill(
  document.body,
  h("header", {}, logo, languageList()),
  h("main", { class: "page station" }, stage, h("div", { class: "panel" }, panel)),
);
serial.focus();

for (;;) {
  try {
    await draw(await (await asked("GET", "status")).json());
  } catch {
    // The last verdict must not pass for the next part's.
    announce("unknown", _("NOT READY"), _("The station does not answer."));
  }
  await pause();
}

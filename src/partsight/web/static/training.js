// Training on a dataset: the run as the server last told of it, its report, and the panel that is drawn from them.

import { ask, get, health, post } from "./api.js";
import { button, fill, h } from "./dom.js";
import { Form } from "./form.js";
import { _, capitalised, ngettext, number, significant } from "./language.js";
import { comparison, MODELS } from "./old-and-new.js";
import { notes } from "./parts.js";

/**
 * @typedef {import("./old-and-new.js").Report} Report
 * @typedef {object} Run
 * @property {"idle" | "running" | "done" | "failed" | "cancelled"} state
 * @property {{task: string, dataset: string}} [request]
 * @property {number} [began] In seconds since 1970.
 * @property {string} [activity]
 * @property {number} [done] The share of that activity.
 * @property {string} [result]
 * @property {string} [problem]
 * @property {boolean} [has_checkpoint]
 */

const POLL_MS = 700;

export class Training {
  /** @type {Run} */
  run = { state: "idle" };
  /** @type {Report | null} Of the last run, or of the one that was opened from the history. */
  report = null;
  minutes = "";
  /** For each task, the id of the model to compare with. */
  oldModels = { outline: "", defects: "", roughness: "" };
  isStarting = false;
  /** Why the server could not be asked. The run itself may go on. */
  silence = "";

  #state;
  #notices;
  #changed;
  #timer = 0;
  #polls = 0;

  /**
   * @param {import("./teaching.js").Teaching} state
   * @param {import("./parts.js").Notices} notices
   * @param {() => void} changed
   */
  constructor(state, notices, changed) {
    this.#state = state;
    this.#notices = notices;
    this.#changed = changed;
  }

  /** The report, if it is about the dataset that is shown. */
  get reportHere() {
    const { task, dataset } = this.#state;
    return this.report?.task === task && this.report.settings.dataset === dataset ? this.report : null;
  }

  get options() {
    const { task, scale } = this.#state;
    return { old: this.oldModels[task], minutes: this.minutes, px_per_mm: task === "roughness" ? scale : "" };
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  setOption(name, value) {
    if (name === "old") this.oldModels[this.#state.task] = value;
    else if (name === "minutes") this.minutes = value;
    else this.#state.setScale(value);
    this.#changed();
  }

  async start() {
    const state = this.#state;
    if (!state.saveEdited()) return;
    const question = ngettext(
      "{0} photo is not saved yet. Train without it?",
      "{0} photos are not saved yet. Train without them?",
      state.waitingCount,
    );
    if (state.waitingCount > 0 && !confirm(question)) return;
    const { old, minutes, px_per_mm: scale } = this.options;
    const { task, dataset } = state;
    const request = { task, dataset, old, minutes: minutes.trim(), px_per_mm: scale.trim() };
    this.isStarting = true;
    this.#changed();
    if (await state.areSaved()) {
      await this.#notices.during(_("Starting…"), () => state.inTurn(() => post("training", request)));
      await this.poll();
    }
    this.isStarting = false;
    this.#changed();
  }

  async cancel() {
    await this.#notices.during("", () => ask("DELETE", "training"));
    await this.poll();
  }

  /** Asks how the run is going, and asks again for as long as it goes on. */
  async poll() {
    this.#polls += 1;
    const poll = this.#polls;
    clearTimeout(this.#timer);
    const answer = await get("training").catch((error) => error);
    if (poll !== this.#polls) return;
    const earlier = this.run;
    const isSilent = answer instanceof Error;
    this.silence = isSilent ? answer.message : "";
    if (!isSilent) this.run = answer;
    if (this.run.state === "running") this.#timer = setTimeout(() => this.poll(), POLL_MS);
    this.#changed();
    const { result, problem } = this.run;
    const wasWatched = earlier.state === "running";
    if (problem && wasWatched) this.#notices.complain(problem);
    if (result && result !== earlier.result && (wasWatched || !this.report)) await this.#takeReport(result, wasWatched);
  }

  /**
   * @param {string} id
   * @param {boolean} isNews
   */
  async #takeReport(id, isNews) {
    this.report = await get(`results/${id}`).catch(() => null); // it may have been deleted from the history
    // A photo that is open may be about to be painted, so it is not taken away.
    const isShown = this.reportHere && (this.#state.tab === "models" || (isNews && !this.#state.open));
    this.#state.showTab(isShown ? "models" : "photo");
  }

  /** @param {string} id A training's result. */
  async showReport(id) {
    this.report = await get(`results/${id}`);
    this.#state.showTab(this.reportHere ? "models" : "photo");
  }
}

export class TrainingPanel {
  #state;
  #training;
  #notices;
  #form;
  #scale;
  #scaleHint = h("p", { class: "hint" }, _("With a scale, the model refuses photos of another magnification."));
  #start;
  #bar = h("progress", { "aria-label": _("Training") });
  #running;
  #status = h("p", { class: "hint", role: "status" });
  #failure = h("p", { class: "note", role: "alert" });
  #warnings = h("div", { class: "stack" });
  /** @type {Report | null} The one that `comparison` shows. */
  #report = null;
  /** What the list of old models was last read for. */
  #listed = "";
  comparison = h("div", { class: "comparison", hidden: true, tabindex: 0 });

  /**
   * @param {import("./teaching.js").Teaching} state
   * @param {Training} training
   * @param {import("./parts.js").Notices} notices
   */
  constructor(state, training, notices) {
    this.#state = state;
    this.#training = training;
    this.#notices = notices;
    this.#form = new Form(notices, undefined, (name, value) => training.setOption(name, String(value)));
    this.#scale = this.#form.field("train roughness", "px_per_mm");
    this.#start = button(_("Train"), () => training.start(), { class: "primary" });
    const cancel = button(_("Cancel"), () => training.cancel());
    this.#running = h("div", { class: "with-button" }, this.#bar, cancel);
    const oldModel = this.#form.add("old", {
      kind: "file",
      label: _("Compare with"),
      storedAs: () => MODELS[state.task].kind,
      choices: { "": _("The shipped model, if any") },
    });
    this.elements = [
      h("h3", {}, _("Training")),
      oldModel,
      this.#scale,
      this.#scaleHint,
      h("div", { class: "pair" }, this.#form.field("train outline", "minutes"), this.#start),
      this.#running,
      this.#status,
      this.#failure,
      this.#warnings,
    ];
  }

  get #isPossible() {
    return this.#state.task === "roughness" || health.extras.includes("train");
  }

  #statusText() {
    const { run, silence } = this.#training;
    if (silence) return silence;
    if (run.state === "running") {
      const activity = run.activity ? capitalised(run.activity) : _("Starting…");
      const minutes = Math.max(0, Date.now() / 1000 - (run.began ?? 0)) / 60;
      return `${run.request?.dataset}: ${activity} · ${number(minutes, 1)} min`;
    }
    if (!this.#isPossible) return _("This needs partsight's extra “train”.");
    if (run.has_checkpoint) return _("Cancelled. Training again goes on from its last checkpoint.");
    if (run.state === "cancelled") return _("Cancelled.");
    const waiting = this.#state.waitingCount;
    if (waiting > 0) return ngettext("{0} photo is not saved yet.", "{0} photos are not saved yet.", waiting);
    if (this.#training.report && this.#state.tab !== "models") {
      return _("{0} is ready. History has its results.", this.#training.report.model.name);
    }
    return "";
  }

  /** @param {Report} report */
  #warningsOf(report) {
    const readings = (report.furthest_off ?? []).map((photo) => {
      const measured = significant(photo.measured_um);
      const estimated = significant(photo.estimated_um);
      return h("p", { class: "hint" }, _("{0}: measured {1} µm, estimated {2}", photo.photo, measured, estimated));
    });
    const heading = readings.length > 0 && h("h3", {}, _("Furthest off: check these readings"));
    return [notes(report.warnings ?? []), heading, readings];
  }

  listOldModels() {
    this.#form.refresh().catch((error) => this.#notices.complain(error.message));
  }

  render() {
    const { run, isStarting, options, reportHere: report } = this.#training;
    const isRunning = run.state === "running";
    const isForRa = this.#state.task === "roughness";
    this.#form.set(options);
    this.#scale.hidden = !isForRa;
    this.#scaleHint.hidden = !isForRa || Boolean(this.#state.scale);
    this.#start.disabled = isRunning || isStarting || !this.#isPossible;
    this.#running.hidden = !isRunning;
    if (run.activity) this.#bar.value = run.done;
    else this.#bar.removeAttribute("value");
    const status = this.#statusText();
    if (this.#status.textContent !== status) fill(this.#status, status);
    const failure = run.problem ? `${run.request?.dataset}: ${capitalised(run.problem)}` : "";
    if (this.#failure.textContent !== failure) fill(this.#failure, failure);
    this.#failure.hidden = !failure;
    if (report !== this.#report) {
      this.#report = report;
      fill(this.comparison, report && comparison(report));
      fill(this.#warnings, report && this.#warningsOf(report));
    }
    const listed = `${this.#state.task} ${run.result}`;
    if (listed !== this.#listed) {
      this.#listed = listed;
      this.listOldModels();
    }
  }
}

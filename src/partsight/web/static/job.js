// What the Outline, Scan and Surface pages share: one input, a form, and a result that follows them.
// Every event changes the state, and `#draw` alone puts it on the screen.

import { areAllKept, get, isSample, sampleNamed, upload } from "./api.js";
import { batchCharts, batchPanel, runBatch, together, uploadedTogether } from "./batch.js";
import { button, fill, h, remembered } from "./dom.js";
import { Form } from "./form.js";
import { _, asTyped } from "./language.js";
import { announceAddress, dropButton, Notices, notes, page, sampleButtons, welcome } from "./parts.js";

/** @typedef {import("./api.js").Entry} Entry */
/** @typedef {import("./api.js").Report} Report */
/** @typedef {import("./api.js").StoredFile} StoredFile */
/** @typedef {import("./form.js").Value} Value */
/** @typedef {Record<string, any>} Settings */

/**
 * All that a result needs to be shown, fetched before any of it is.
 * @typedef {{reports: Report[], address: string | null, [key: string]: any}} Findings
 */

/**
 * @typedef {object} Opened
 * @property {StoredFile} file
 * @property {"sample" | "result"} [origin] What the options belong to. The user's own file has none.
 * @property {Settings} [options]
 * @property {Findings} [findings]
 */

/**
 * @typedef {object} State
 * @property {(StoredFile & {photo: any}) | null} file
 * @property {Settings} preferences What the user has typed and chosen.
 * @property {Settings} overrides Settings of a sample or an old result, which are shown in place of the user's.
 * @property {"sample" | "result" | null} origin
 * @property {Settings | null} opening While another file is on its way: what is edited meanwhile.
 * @property {boolean} isRefused The other file could not be opened, and the user has not yet dismissed the reason.
 * @property {(Findings & {request: string}) | null} result With the file and the settings that it answers.
 * @property {string} remark
 */

/** @type {(values: Settings, keeps: (name: string, value: any) => boolean) => Settings} */
const filtered = (values, keeps) =>
  Object.fromEntries(Object.entries(values).filter(([name, value]) => keeps(name, value)));

/** @param {Value} value */
const trimmed = (value) => (typeof value === "string" ? value.trim() : value);

/** @param {Report} batch */
const findingsOfBatch = (batch) => ({ reports: [batch], address: batch.id, batch });

export class JobPage {
  notices = new Notices();
  /** @type {import("./viewer.js").Viewer | null} On pages that show photos. */
  viewer = null;
  /** @type {HTMLElement} */
  element = h("section");
  /** @type {string[]} Fields that mean nothing for another file, so that they end with this one. */
  fieldsOfOneFile = [];
  /** @type {State} */
  #state;
  /** @type {Settings} */
  #defaults = {};
  /** @type {Partial<State>} */
  #drawn = {};
  #lastRequest = "";
  #running = new AbortController();
  #loading = new AbortController();
  #welcome = h("div");
  /** It covers the stage while the page holds a batch. */
  #charts = h("div", { class: "empty charts", hidden: true });
  #remarks = h("div", { class: "remarks", role: "status" });
  #content = h("div", { class: "stack" });

  /**
   * @param {string} name
   * @param {string} activity
   */
  constructor(name, activity) {
    this.name = name;
    this.activity = activity;
    this.form = new Form(
      this.notices,
      () => this.#commit(),
      (field, value) => this.#edit({ [field]: value, ...this.implied(field, value, this.#state.preferences) }),
    );
    this.notices.ondismiss = () => this.#commit();
    // A window keeps its own settings through a reload. A new one starts from those last used.
    const preferences = JSON.parse(sessionStorage.getItem(name) ?? "null") ?? remembered.get(name, {});
    sessionStorage.setItem(name, JSON.stringify(preferences));
    this.#state = {
      file: null,
      preferences,
      overrides: {},
      origin: null,
      opening: null,
      isRefused: false,
      result: null,
      remark: "",
    };
  }

  /**
   * Runs the page's commands, and fetches what showing them needs. It must change nothing on the page.
   * @abstract
   * @param {StoredFile} _file
   * @param {Settings} _settings
   * @param {AbortSignal} _signal
   * @returns {Promise<Findings>}
   */
  compute(_file, _settings, _signal) {
    throw new TypeError("abstract");
  }

  /**
   * The same for a result in the history, with its options as the form names them. It must run no command.
   * @abstract
   * @param {Entry} _entry
   * @param {AbortSignal} _signal
   * @returns {Promise<{findings: Findings, options: Settings, file?: StoredFile}>}
   */
  recall(_entry, _signal) {
    throw new TypeError("abstract");
  }

  /**
   * Puts findings on the stage, or with null clears it. It must not wait for anything.
   * @abstract
   * @param {Findings | null} _findings
   * @param {StoredFile | null} _file
   * @returns {any} The panel's content.
   */
  present(_findings, _file) {
    throw new TypeError("abstract");
  }

  /**
   * The command and the fields for each of several files, or null if `compute` takes them as one.
   * @abstract
   * @param {Settings} _settings
   * @param {StoredFile} _file
   * @returns {{job: string, fields: Settings} | null}
   */
  forEach(_settings, _file) {
    throw new TypeError("abstract");
  }

  /**
   * The fields that play no part, given the others. They are disabled, and show their defaults.
   * @param {Settings} _settings
   * @param {StoredFile | null} _file
   * @returns {string[]}
   */
  unused(_settings, _file) {
    return [];
  }

  /**
   * What else changes when the user changes a field.
   * @param {string} _field
   * @param {Value} _value
   * @param {Settings} _preferences
   * @returns {Settings}
   */
  implied(_field, _value, _preferences) {
    return {};
  }

  /**
   * Shows and hides fields to suit the settings.
   * @param {Settings} _settings
   * @param {StoredFile | null} _file
   */
  arrange(_settings, _file) {}

  /** @param {StoredFile} _file */
  isPhoto(_file) {
    return Boolean(this.viewer);
  }

  /** @param {Record<string, any>} parts */
  build({ title, about, choose, accept, samples, fields, stage }) {
    const sample = (/** @type {string} */ name) => this.sample(name);
    const invitation = h("p", {}, _("Or try a generated sample:"));
    this.#welcome = welcome(title, about, invitation, sampleButtons(samples, sample, "row"));
    const side = [
      dropButton(choose, accept, true, (/** @type {File[]} */ files) => this.drop(files)),
      fields,
      h("h3", {}, _("Samples")),
      sampleButtons(samples, sample),
    ];
    const outdated = h("p", { class: "outdated" }, _("This result is for the earlier file or settings."));
    const panel = h("div", { class: "panel" }, outdated, this.#remarks, this.#content);
    this.element = page(this.name, side, [stage, this.#welcome, this.#charts, this.notices.element], panel);
    this.#defaults = this.form.values();
    this.#draw();
  }

  /** What the form shows. */
  get settings() {
    const given = { ...this.#state.preferences, ...this.#state.overrides };
    return Object.fromEntries(Object.entries(this.#defaults).map(([name, usual]) => [name, given[name] ?? usual]));
  }

  /** The result that the address names, which is none as soon as it is outdated. */
  get address() {
    return this.#isStale ? null : (this.#state.result?.address ?? null);
  }

  /** @param {Settings} settings */
  #used(settings, file = /** @type {StoredFile | null} */ (this.#state.file)) {
    const unused = this.unused(settings, file);
    const used = Object.entries(settings).filter(([name]) => !unused.includes(name));
    return Object.fromEntries(used.map(([name, value]) => [name, trimmed(value)]));
  }

  get #request() {
    return JSON.stringify([this.#state.file?.id, this.#used(this.settings)]);
  }

  get #isStale() {
    const { result, opening, isRefused } = this.#state;
    return Boolean(result && (opening || isRefused || result.request !== this.#request));
  }

  /** @param {Partial<State>} changes */
  #update(changes) {
    this.#state = { ...this.#state, ...changes };
    if (changes.preferences) {
      sessionStorage.setItem(this.name, JSON.stringify(changes.preferences));
      remembered.set(this.name, changes.preferences);
    }
    this.#draw();
  }

  #draw() {
    const { file, result, remark } = this.#state;
    const settings = this.settings;
    const unused = this.unused(settings, file);
    this.form.set(filtered(settings, (name) => !unused.includes(name)));
    for (const [name, input] of Object.entries(this.form.inputs)) input.disabled = unused.includes(name);
    this.arrange(settings, file);
    if (file?.photo && file !== this.#drawn.file) this.viewer?.showPhoto(file.id, file.photo);
    if (file !== this.#drawn.file || result !== this.#drawn.result) {
      const batch = result?.batch;
      const own = this.present(batch ? null : result, file);
      fill(this.#content, file && h("h2", {}, file.name), batch ? batchPanel(batch, this.name) : own);
      fill(this.#charts, batch ? batchCharts(batch) : button(_("Cancel"), () => this.#close()));
      this.#charts.hidden = !(batch || (file?.members && !result));
    }
    this.#drawn = { file, result };
    fill(this.#remarks, notes([this.#overridesRemark(), remark].filter(Boolean)));
    this.#welcome.hidden = Boolean(file);
    this.#content.inert = this.#isStale;
    this.element.classList.toggle("stale", this.#isStale);
    announceAddress(this.element);
  }

  #overriddenLabels() {
    const names = Object.keys(this.#state.overrides);
    return names.map((name) => `“${this.form.labels[name]}”`).join(", ");
  }

  #overridesRemark() {
    const labels = this.#overriddenLabels();
    if (!labels || this.#state.origin !== "result") return "";
    return _("The form shows this earlier result's settings. Your own differ in {0}.", labels);
  }

  /**
   * What the user types is theirs, and lasts. Whoever edits an old result's settings takes up all of them.
   * @param {Settings} edits
   */
  #edit(edits) {
    const { preferences, overrides, origin, opening } = this.#state;
    const isOfSample = origin === "sample";
    this.#update({
      preferences: { ...preferences, ...(isOfSample ? {} : overrides), ...edits },
      overrides: isOfSample ? filtered(overrides, (name) => !(name in edits)) : {},
      opening: opening && { ...opening, ...edits },
      remark: "",
    });
  }

  /**
   * Fills in fields as the user would.
   * @param {Settings} edits
   */
  change(edits) {
    this.#edit(edits);
    this.#commit();
  }

  #commit() {
    this.#update({ isRefused: false });
    if (!this.#state.opening && this.#request !== this.#lastRequest) this.run();
  }

  /** Works on the file with the settings that are shown. Any earlier run is given up. */
  async run() {
    const { file } = this.#state;
    if (!file) return;
    const signal = this.#giveUpRun();
    const request = this.#request;
    const settings = this.#used(this.settings);
    this.#lastRequest = request;
    const work = async () => {
      const findings = await this.#findings(file, settings, signal);
      signal.throwIfAborted();
      this.#update({ result: { ...findings, request } });
    };
    await this.notices.during(this.activity, work, file.name, () => this.run());
  }

  /** @type {JobPage["compute"]} */
  async #findings(file, settings, signal) {
    const each = file.members && this.forEach(settings, file);
    if (!each) return this.compute(file, settings, signal);
    return findingsOfBatch(
      await runBatch(file.members ?? [], { ...each, options: settings }, this.notices.tell, signal),
    );
  }

  #close() {
    this.#giveUpRun();
    this.#update({ file: null, result: null, overrides: {}, origin: null, remark: "" });
  }

  #giveUpRun() {
    this.#running.abort();
    this.#running = new AbortController();
    this.#lastRequest = "";
    return this.#running.signal;
  }

  /**
   * A file of the user's own never gets another's settings unasked, nor loses them unannounced.
   * @returns {Partial<State>}
   */
  #withoutOverrides() {
    const { preferences, overrides, origin } = this.#state;
    const labels = this.#overriddenLabels();
    const ended = { overrides: {}, origin: null, remark: "" };
    if (!labels) return ended;
    if (origin === "sample") {
      return { ...ended, remark: _("Your own settings are back in place of the sample's: {0}.", labels) };
    }
    const differences = Object.entries(overrides).map(([name, value]) => {
      const preferred = this.form.worded(name, preferences[name] ?? this.#defaults[name]);
      return _("{0}: {1} (yours: {2})", this.form.labels[name], this.form.worded(name, value), preferred);
    });
    const question = _("Use the earlier result's settings for this file? Cancel brings your own back.");
    return confirm([question, "", ...differences].join("\n"))
      ? { ...ended, preferences: { ...preferences, ...overrides } }
      : ended;
  }

  /**
   * @param {"sample" | "result"} origin
   * @param {Settings} options
   * @param {StoredFile} file
   * @returns {Partial<State>}
   */
  #overridden(origin, options, file) {
    const given = { ...this.#defaults };
    for (const [name, usual] of Object.entries(this.#defaults)) {
      const value = options[name] || usual;
      const text = typeof value === "number" ? asTyped(value) : String(value);
      given[name] = typeof usual === "boolean" ? text === "true" : text;
    }
    const preferred = { ...this.#defaults, ...this.#state.preferences };
    const overrides = filtered(this.#used(given, file), (name, value) => value !== trimmed(preferred[name]));
    const others = Object.entries(filtered(options, (name) => !(name in this.#defaults)));
    const listed = others.map(([name, value]) => `${name} = ${value}`).join(", ");
    const remark = listed && _("This result was also given options that the form does not have: {0}", listed);
    return { overrides, origin, remark };
  }

  /**
   * @param {Opened} opened
   * @param {any} photo
   */
  #take({ file, origin, options = {}, findings }, photo) {
    const isLasting = (/** @type {string} */ name) => !this.fieldsOfOneFile.includes(name);
    const edits = filtered(this.#state.opening ?? {}, isLasting);
    const { preferences, overrides } = this.#state;
    this.#update({ preferences: filtered(preferences, isLasting), overrides: filtered(overrides, isLasting) });
    const settings = origin ? this.#overridden(origin, options, file) : this.#withoutOverrides();
    this.#giveUpRun();
    this.#update({ ...settings, file: { ...file, photo }, result: null, opening: null });
    if (findings) {
      this.#lastRequest = this.#request;
      this.#update({ result: { ...findings, request: this.#request } });
    }
    if (origin && Object.keys(edits).length) this.#edit(edits);
  }

  /**
   * @param {string} activity
   * @param {(signal: AbortSignal) => Promise<Opened>} fetched
   * @param {string} [subject]
   */
  async #load(activity, fetched, subject) {
    this.#loading.abort();
    this.#loading = new AbortController();
    const { signal } = this.#loading;
    this.#update({ opening: {}, isRefused: false });
    const work = async () => {
      const opened = await fetched(signal);
      const [photo] = await Promise.all([
        !opened.file.members && this.isPhoto(opened.file) && get(`photos/${opened.file.id}`, signal),
        this.form.refresh(),
      ]);
      signal.throwIfAborted();
      this.#take(opened, photo);
      this.#commit();
    };
    const isTaken = await this.notices.during(activity, work, subject, () => this.#load(activity, fetched, subject));
    // The verdict on the screen must not pass for that of a file that was refused.
    if (!isTaken && !signal.aborted) this.#update({ opening: null, isRefused: true });
  }

  /** @param {File[]} files */
  async drop(files) {
    /** @param {AbortSignal} signal */
    const uploaded = async (signal) => {
      if (files.length > 1) return { file: await uploadedTogether(files, this.notices.tell, signal) };
      return { file: await upload("input", files[0], signal) };
    };
    await this.#load(_("Opening…"), uploaded, files.length > 1 ? undefined : files[0].name);
  }

  /** @param {string} name */
  sample(name) {
    return this.#load(_("Making the sample…"), async (signal) => {
      const { file, options } = await sampleNamed(name, signal);
      return { file, options, origin: "sample" };
    });
  }

  async enter() {
    const { result } = this.#state;
    const [isKept] = await Promise.all([areAllKept(result?.reports ?? []), this.form.refresh()]);
    if (!isKept && result === this.#state.result) this.#close();
  }

  /** @param {Entry} entry */
  async open(entry) {
    if (entry.id === this.address && (await areAllKept(this.#state.result?.reports ?? []))) {
      await this.form.refresh();
      return;
    }
    await this.#load(_("Opening…"), async (signal) => ({
      file: { id: entry.input, name: entry.name },
      origin: isSample(entry.input) ? "sample" : "result",
      ...(await (entry.command === "batch" ? this.#recallBatch(entry, signal) : this.recall(entry, signal))),
    }));
  }

  /** @type {JobPage["recall"]} */
  async #recallBatch({ id, options }, signal) {
    const batch = await get(`results/${id}`, signal);
    return {
      file: together(batch.outcomes.map((/** @type {Record<string, any>} */ outcome) => outcome.member)),
      options: filtered(options, (name) => name in this.#defaults),
      findings: findingsOfBatch(batch),
    };
  }
}

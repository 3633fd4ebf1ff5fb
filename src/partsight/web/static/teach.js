// The Teach page: photos with what is true of them, gathered into a dataset. All of it is drawn from `Teaching`.

import { button, Choice, fill, h, isTyping } from "./dom.js";
import { Form } from "./form.js";
import { _, capitalised, ngettext } from "./language.js";
import { LessonForm, suggest } from "./lesson-form.js";
import { LessonList, TASK_NAMES } from "./lesson-list.js";
import { MaskEditor } from "./masks.js";
import { ADDRESS_EVENT, dropButton, Notices, notes, PHOTOS, page, welcome } from "./parts.js";
import { Teaching } from "./teaching.js";
import { Training, TrainingPanel } from "./training.js";

/** @typedef {import("./lesson.js").Task} Task */

const ADVICE = {
  outline: _("Paint the metal, and not its holes. About 20 photos make a difference."),
  defects: _(
    "Start with about 30 good photos, of at least 4 parts. Defective ones with painted defects make it better.",
  ),
  roughness: _("Photograph about 30 specimens with one camera and light, and measure each with a stylus."),
};
const MOST_PROBLEMS = 3;

export class TeachPage {
  notices = new Notices();
  #state = new Teaching(this.notices, () => this.#render());
  #training = new Training(this.#state, this.notices, () => this.#render());

  #editor = new MaskEditor(this.#state);
  #form = new LessonForm(this.#state, this.notices);
  #list = new LessonList(this.#state);
  #trainingPanel = new TrainingPanel(this.#state, this.#training, this.notices);
  #tasks = new Choice(TASK_NAMES, (task) => this.#state.turnTo(/** @type {Task} */ (task)));
  #tabs = new Choice({ photo: _("Photo"), models: _("Old and new") }, (tab) => this.#state.showTab(tab));
  #naming = new Form(
    this.notices,
    () => this.#state.applyTypedName(),
    (_name, text) => this.#typeName(String(text)),
  );
  #names = h("datalist", { id: "datasets" });
  #fromStation = button("", () => this.#state.takeFromStation(), { class: "primary", hidden: true });
  #advice = h("p", { class: "hint" });
  #problems = h("div", { class: "stack" });
  #tabBar = h("div", { class: "bar" }, this.#tabs.elements);
  #toolBar = h("div", { class: "bar" }, this.#editor.controls);
  #welcome = welcome(
    _("Teach partsight your parts"),
    _("Drop photos here, say what is true of each, and press Train."),
    button(_("Try it on a sample"), () => this.#state.trySample()),
  );
  /** @type {import("./lesson.js").Lesson | null} The one that the keyboard was last given to. */
  #focused = null;

  constructor() {
    this.#editor.viewer.element.append(this.#welcome);
    const side = [
      h("div", { class: "row halves" }, this.#tasks.elements),
      this.#naming.add("dataset", { kind: "text", label: _("Dataset"), attributes: { list: "datasets" } }),
      this.#names,
      dropButton(_("Choose photos"), PHOTOS, true, (files) => this.drop(files)),
      this.#fromStation,
      this.#advice,
      this.#list.elements,
    ];
    const stage = [
      this.#tabBar,
      this.#toolBar,
      this.#editor.viewer.element,
      this.#trainingPanel.comparison,
      this.notices.element,
    ];
    const panel = h("div", { class: "panel" }, this.#form.element, this.#problems, this.#trainingPanel.elements);
    this.element = page("teach", side, stage, panel);
    this.element.addEventListener("keydown", this.#keyPressed.bind(this));
  }

  get hasUnsavedWork() {
    return this.#state.hasUnsavedWork;
  }

  /** The training whose results are on the stage. */
  get address() {
    return this.#state.tab === "models" ? (this.#training.reportHere?.id ?? null) : null;
  }

  async enter() {
    const state = this.#state;
    this.#trainingPanel.listOldModels();
    this.#render();
    if (state.open && state.tab === "photo") state.show(state.open);
    await Promise.all([state.refresh(), state.listInbox(), this.#training.poll()]);
  }

  /** @param {File[]} files */
  drop(files) {
    return this.#state.addFiles(files);
  }

  /**
   * Takes a photo from another page.
   * @param {Task} task
   * @param {import("./lesson.js").StoredFile} file
   * @param {string | null} [resultId] The result whose mask it starts with.
   * @param {{scale?: string | number}} [known] Its px/mm.
   */
  adopt(task, file, resultId, known = {}) {
    const scale = task === "roughness" ? String(known.scale ?? "") : "";
    return this.#state.adopt(task, { name: file.name, file, resultId: resultId || "", scale });
  }

  /** @param {import("./api.js").Entry} entry A training, from the history. */
  async open({ id, options }) {
    await Promise.all([this.#state.turnTo(options.task, options.dataset), this.#training.poll()]);
    await this.notices.during(_("Opening…"), () => this.#training.showReport(id));
  }

  /** @param {string} text */
  #typeName(text) {
    this.#state.typedName = text;
  }

  /** @param {KeyboardEvent} event */
  #keyPressed(event) {
    if (event.key === "Enter" && event.repeat) {
      event.preventDefault(); // a key that is held down would save the next photos unseen
    } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      this.#editor.release();
      if (this.#state.tab === "photo") this.#state.saveAndGoOn();
    } else if (!isTyping(event) && this.#state.tab === "photo") {
      this.#editor.shortcut(event);
    }
  }

  #renderProblems() {
    const failed = this.#state.lessons.filter((lesson) => lesson.problem && (lesson.isWaiting || lesson.isEdited));
    const texts = failed.slice(0, MOST_PROBLEMS).map(({ name, problem }) => {
      const cause = capitalised(problem.replace(`${name}: `, ""));
      return _("{0} is not saved. {1}", name, cause);
    });
    fill(this.#problems, notes(texts));
    this.#problems.hidden = texts.length === 0;
  }

  /** The keyboard moves with the form, and never later, when the user may be typing elsewhere. */
  #focusOpenLesson() {
    const lesson = this.#state.open;
    if (lesson === this.#focused) return;
    this.#focused = lesson;
    if (lesson?.task === "roughness") this.#form.focusReading();
    else if (lesson) this.#editor.viewer.element.focus();
  }

  #render() {
    const { task, dataset, typedName, names, open, tab } = this.#state;
    const hasReport = Boolean(this.#training.reportHere);
    const isComparing = hasReport && tab === "models";
    this.#tasks.set(task);
    this.#naming.set({ dataset: typedName ?? dataset });
    suggest(this.#names, names);
    fill(this.#advice, ADVICE[task]);
    const sent = this.#state.fromStation.length;
    this.#fromStation.hidden = !sent;
    fill(this.#fromStation, ngettext("{0} photo from the station", "{0} photos from the station", sent));
    this.#tabs.set(tab);
    this.#tabBar.hidden = !hasReport;
    this.#toolBar.hidden = isComparing || !open || task === "roughness";
    this.#welcome.hidden = Boolean(open);
    this.#editor.viewer.element.hidden = isComparing;
    this.#trainingPanel.comparison.hidden = !isComparing;
    this.#editor.render();
    this.#form.render();
    this.#list.render();
    this.#trainingPanel.render();
    this.#renderProblems();
    this.#focusOpenLesson();
    dispatchEvent(new Event(ADDRESS_EVENT));
  }
}

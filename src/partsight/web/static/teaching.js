// The Teach page's one state, and every change to it. The page is drawn from this, and holds nothing else.
//
// Each photo has a lesson of its own, so a late answer or a keystroke can only reach the photo that it is for,
// and turning to another photo, task or dataset loses nothing.

import { ask, command, get, isSample, post } from "./api.js";
import { remembered } from "./dom.js";
import { _ } from "./language.js";
import { datasetAddress, Lesson } from "./lesson.js";

/**
 * @typedef {import("./lesson.js").Task} Task
 * @typedef {import("./lesson.js").Item} Item
 */

const SAMPLES = { outline: "bracket", defects: "marked", roughness: "sound" };
const PLAIN_NAME = /^[\p{L}\p{N}][\p{L}\p{N} ._-]*$/u;
const KEPT_OVER_RELOAD = "teaching";

/**
 * @param {Task} task
 * @returns {string}
 */
function lastDataset(task) {
  return remembered.get(`dataset-${task}`, _("my-parts"));
}

/** @param {Item} item */
function mayReplace(item) {
  return confirm(_("The dataset already has this photo as {0}. Replace what it says of it?", item.name));
}

export class Teaching {
  /** @type {Task} */
  task = remembered.get("task", "outline");
  dataset = lastDataset(this.task);
  /** @type {string | null} The dataset's name while it is being typed. */
  typedName = null;
  isTryingSample = false;
  /** @type {string[]} Of this task's datasets. */
  names = [];
  /** @type {Item[]} This dataset's saved photos. */
  items = [];
  /** @type {Lesson[]} The photos that are open, waiting, edited or being saved, of every task and dataset. */
  lessons = [];
  /** @type {Lesson | null} */
  open = null;
  /** Either "photo" or "models". */
  tab = "photo";
  /** @type {Record<string, string>} In px/mm, for each dataset of Ra. */
  scales = remembered.get("dataset-scales", {});

  /** @type {{task: Task, file: import("./lesson.js").StoredFile}[]} The photos that a station has sent. */
  #inbox = [];
  #notices;
  #changed;
  #listings = 0;
  /** @type {Map<string, string>} For each dataset, the kind of defect that was last saved. The next starts with it. */
  #lastKinds = new Map();
  /** @type {Promise<unknown>} */
  #lastWrite = Promise.resolve();

  /**
   * @param {import("./parts.js").Notices} notices
   * @param {() => void} changed Called after each change.
   */
  constructor(notices, changed) {
    this.#notices = notices;
    this.#changed = changed;
    this.#restore();
    addEventListener("pagehide", () => this.#keep());
  }

  get lessonsHere() {
    return this.lessons.filter((lesson) => lesson.task === this.task && lesson.dataset === this.dataset);
  }

  /** This dataset's lessons that still need saving. */
  get pending() {
    return this.lessonsHere.filter((lesson) => !lesson.saving && (lesson.isWaiting || lesson.isEdited));
  }

  /** How many of those nothing has been said of. */
  get waitingCount() {
    return this.pending.filter((lesson) => !lesson.isEdited && !lesson.saved).length;
  }

  get hasUnsavedWork() {
    return this.lessons.some((lesson) => lesson.isEdited || lesson.saving || (lesson.upload && !lesson.saved));
  }

  /** The dataset's px/mm as typed, or else as the photos brought it. */
  get scale() {
    if (Object.hasOwn(this.scales, this.dataset)) return this.scales[this.dataset];
    return this.lessonsHere.find((lesson) => lesson.scale)?.scale ?? "";
  }

  /** Those of one task that are not yet on the page: of this task, if it has any. */
  get fromStation() {
    const waiting = this.#inbox.filter(
      ({ task, file }) => !this.lessons.some((lesson) => lesson.task === task && lesson.file?.id === file.id),
    );
    const task = waiting.some((one) => one.task === this.task) ? this.task : waiting[0]?.task;
    return waiting.filter((one) => one.task === task);
  }

  async listInbox() {
    /** @type {Task[]} */
    const tasks = ["outline", "defects"];
    const lists = await Promise.all(tasks.map((task) => get(`files/station-${task}`)));
    this.#inbox = tasks.flatMap((task, index) => lists[index].map((/** @type {any} */ file) => ({ task, file })));
    this.#changed();
  }

  /** They stay in the inbox until each is saved or removed, so closing the page loses none. */
  takeFromStation() {
    const waiting = this.fromStation;
    return this.#notices.during(_("Opening…"), async () => {
      const files = await Promise.all(waiting.map(({ task, file }) => post(`inbox/${task}/${file.id}`)));
      this.applyTypedName();
      if (waiting[0].task !== this.task || this.isTryingSample) this.#leaveFor(waiting[0].task);
      this.#inbox = this.#inbox.filter((one) => !waiting.includes(one));
      await this.#bring(files.map((file) => ({ name: file.name, file })));
    });
  }

  #keep() {
    const { task, dataset, isTryingSample } = this;
    const lessons = this.lessons.filter((lesson) => lesson.file);
    const open = this.open ? lessons.indexOf(this.open) : -1;
    sessionStorage.removeItem(KEPT_OVER_RELOAD);
    try {
      sessionStorage.setItem(KEPT_OVER_RELOAD, JSON.stringify({ task, dataset, isTryingSample, lessons, open }));
    } catch {
      // The masks are too large for the browser's store. It has already asked whether to leave unsaved work.
    }
  }

  #restore() {
    const kept = JSON.parse(sessionStorage.getItem(KEPT_OVER_RELOAD) ?? "null");
    if (!kept) return;
    this.task = kept.task;
    this.dataset = kept.dataset;
    this.isTryingSample = kept.isTryingSample;
    this.lessons = kept.lessons.map(Lesson.fromJSON);
    this.open = this.lessons[kept.open] ?? null;
  }

  /** Runs work on a dataset after all that was asked for before it. */
  inTurn(/** @type {() => Promise<unknown>} */ work) {
    const done = this.#lastWrite.then(work);
    this.#lastWrite = done.catch(() => {});
    return done;
  }

  /** Reads the dataset's list again. */
  async refresh() {
    this.#listings += 1;
    const listing = this.#listings;
    const requests = [get(`datasets/${this.task}`), get(datasetAddress(this.task, this.dataset))];
    const answer = await Promise.all(requests).catch((error) => error);
    if (listing !== this.#listings) return;
    if (answer instanceof Error) {
      this.#notices.complain(answer.message);
      return;
    }
    this.names = answer[0];
    this.items = answer[1];
    this.#changed();
  }

  /**
   * @param {Task} task
   * @param {string} dataset
   */
  turnTo(task, dataset = lastDataset(task), isTryingSample = false) {
    const isElsewhere = task !== this.task || dataset !== this.dataset;
    this.task = task;
    this.dataset = dataset;
    this.typedName = null;
    this.isTryingSample = isTryingSample;
    remembered.set("task", task);
    if (!isTryingSample) remembered.set(`dataset-${task}`, dataset);
    if (isElsewhere) this.items = [];
    const stays = this.open && this.lessonsHere.includes(this.open);
    const showing = this.show(stays ? this.open : (this.pending[0] ?? null));
    return Promise.all([showing, this.refresh()]);
  }

  /** New photos go along to the dataset that is named, so that its name can be typed late. */
  applyTypedName() {
    const name = this.typedName?.trim() ?? this.dataset;
    this.typedName = null;
    if (name === this.dataset) return true;
    if (!PLAIN_NAME.test(name)) {
      this.#notices.complain(_("Name the dataset with letters, digits, spaces and dashes."));
      this.#changed();
      return false;
    }
    for (const lesson of this.pending) {
      if (!lesson.isWaiting || (lesson.saved && lesson.isEdited)) continue;
      if (!lesson.isEdited) lesson.reset();
      lesson.dataset = name;
    }
    this.turnTo(this.task, name);
    return true;
  }

  /** @param {string} scale */
  setScale(scale, dataset = this.dataset) {
    this.scales = { ...this.scales, [dataset]: scale };
    remembered.set("dataset-scales", this.scales);
    this.#changed();
  }

  /** @param {string} tab */
  showTab(tab) {
    this.tab = tab;
    this.#changed();
  }

  /** @param {Lesson} lesson */
  #drop(lesson) {
    this.lessons = this.lessons.filter((other) => other !== lesson);
    if (this.open === lesson) this.open = null;
  }

  /** A lesson that was only looked at is read afresh next time, as the dataset may change. */
  #leave(/** @type {Lesson} */ lesson) {
    if (lesson.isEdited || lesson.saving) return;
    if (lesson.isWaiting) lesson.reset();
    else this.#drop(lesson);
  }

  /** @param {Lesson} lesson */
  async #load(lesson) {
    await lesson.stored();
    const twins = () => this.lessons.filter((other) => other !== lesson && other.showsSamePhotoAs(lesson));
    if (!lesson.saving) await Promise.all(twins().map((twin) => twin.saving));
    await lesson.load();
    const editedTwin = twins().find((twin) => twin.isEdited && !twin.saving);
    if (editedTwin && this.open === lesson && !lesson.isEdited) {
      this.#drop(lesson);
      await this.show(editedTwin);
    }
  }

  /**
   * The form is the lesson's at once. Its picture follows.
   * @param {Lesson | null} lesson
   */
  async show(lesson) {
    if (this.open && this.open !== lesson) this.#leave(this.open);
    this.open = lesson;
    this.tab = "photo";
    this.#changed();
    if (!lesson) return;
    if (!lesson.facts) await this.#attempt(lesson, _("Opening…"), () => this.#load(lesson));
    this.#count(lesson);
  }

  /** @param {Item} item */
  showItem(item) {
    const known = this.lessonsHere.find((lesson) => lesson.saved?.name === item.name);
    if (known?.saving) return;
    const { task, dataset } = this;
    const lesson = known ?? new Lesson({ task, dataset, name: item.name, saved: item, isWaiting: false });
    if (!known) this.lessons.push(lesson);
    this.show(lesson);
  }

  /**
   * A failure stays with its lesson, as the next activity clears the page's message.
   * @param {Lesson} lesson
   * @param {string} activity
   * @param {() => Promise<unknown>} work
   */
  async #attempt(lesson, activity, work) {
    lesson.problem = "";
    const recorded = async () => {
      try {
        await work();
      } catch (error) {
        lesson.problem = /** @type {Error} */ (error).message;
        throw error;
      } finally {
        this.#changed();
      }
    };
    return this.#notices.during(activity, recorded, lesson.name);
  }

  /** @param {Lesson} lesson */
  async #count(lesson) {
    // Saving counts again, and reports a failure.
    await lesson.count().catch(() => {});
    this.#changed();
  }

  /**
   * Every change that the user makes to the open photo goes through here.
   * @param {(lesson: Lesson) => void} change
   */
  edit(change) {
    const lesson = this.open;
    if (!lesson) return;
    const wasDefective = lesson.isDefective;
    change(lesson);
    const kind = lesson.task === "defects" && !wasDefective && this.#lastKinds.get(lesson.dataset);
    if (kind && lesson.isDefective && !lesson.value("label")) lesson.typed = { ...lesson.typed, label: kind };
    lesson.isEdited = true;
    this.#changed();
    this.#count(lesson);
  }

  /**
   * @param {{window: number[], points: number[][]}} prompt
   * @param {boolean} adds
   */
  propose(prompt, adds) {
    this.edit((lesson) => {
      const proposal = lesson.propose(prompt, adds);
      this.#notices.during(_("Proposing a mask…"), () => proposal.finally(() => this.#count(lesson)), lesson.name);
    });
  }

  discardEdits() {
    if (!this.open || !confirm(_("Discard your changes to {0}?", this.open.name))) return;
    this.open.reset();
    this.show(this.open);
  }

  /** @param {Partial<Lesson>[]} photos */
  async #bring(photos) {
    const { task, dataset } = this;
    const lessons = photos.map((photo) => new Lesson({ ...photo, task, dataset }));
    this.lessons.push(...lessons);
    await this.show(lessons[0]);
    // Once stored they open sooner, and outlast a reload. One that fails says so when it is opened.
    for (const lesson of lessons) {
      if (this.lessons.includes(lesson)) await lesson.stored().catch(() => {});
    }
  }

  /** The user's own photos never join the samples. */
  #leaveSample() {
    if (!this.isTryingSample) return;
    for (const lesson of this.pending) {
      if (!lesson.isEdited) this.#drop(lesson);
    }
    this.turnTo(this.task);
  }

  /** @param {Task} task */
  #leaveFor(task) {
    this.#leaveSample();
    this.turnTo(task);
  }

  /** @param {File[]} files */
  addFiles(files) {
    this.applyTypedName();
    this.#leaveSample();
    return this.#bring(files.map((file) => ({ name: file.name, upload: file })));
  }

  /**
   * @param {Task} task
   * @param {Partial<Lesson>} photo One that another page has stored.
   */
  adopt(task, photo) {
    if (isSample(photo.file?.id)) this.turnTo(task, _("samples"), true);
    else if (task !== this.task || this.isTryingSample) this.#leaveFor(task);
    return this.#bring([photo]);
  }

  async trySample() {
    const task = this.task;
    await this.#notices.during(_("Making the sample…"), async () => {
      const { file, options } = await post(`samples/${SAMPLES[task]}?plain=true`);
      const result = task === "defects" ? await command("inspect", { file: file.id }) : null;
      if (task !== this.task || this.open) return;
      const scale = task === "roughness" ? String(options.px_per_mm) : "";
      this.turnTo(task, _("samples"), true);
      await this.#bring([{ name: file.name, file, resultId: result?.id, scale }]);
    });
  }

  /** The pending lesson after this one. Those that have failed come last. */
  #after(/** @type {Lesson} */ lesson) {
    const place = this.lessons.indexOf(lesson);
    const others = this.pending.filter((other) => other !== lesson);
    const sound = others.filter((other) => !other.problem);
    return sound.find((other) => this.lessons.indexOf(other) > place) ?? sound[0] ?? others[0] ?? null;
  }

  /** Takes a waiting photo off the page. */
  forget(/** @type {Lesson} */ lesson) {
    if (lesson.isEdited && !confirm(_("Discard your changes to {0}?", lesson.name))) return;
    if (lesson === this.open) this.show(this.#after(lesson));
    this.#drop(lesson);
    this.#changed();
    if (lesson.file) this.#notices.during("", () => ask("DELETE", `inbox/${lesson.task}/${lesson.file?.id}`));
  }

  /** @param {Item} item */
  async remove(item) {
    if (!confirm(_("Remove {0} from the dataset?", item.name))) return;
    const address = `${datasetAddress(this.task, this.dataset)}/${encodeURIComponent(item.name)}`;
    const lessons = this.lessonsHere.filter((lesson) => lesson.saved?.name === item.name);
    await this.#notices.during(_("Removing…"), async () => {
      await this.inTurn(() => ask("DELETE", address));
      for (const lesson of lessons) {
        lesson.saved = null;
        if (!lesson.isWaiting) this.#drop(lesson);
      }
      await this.refresh();
    });
  }

  /**
   * The lesson stays on the page, whole, until the dataset has it.
   * @param {Lesson} lesson
   * @param {() => Promise<void>} write
   */
  #write(lesson, write) {
    if (lesson.task === "defects" && lesson.isDefective) this.#lastKinds.set(lesson.dataset, lesson.value("label"));
    const proposed = Promise.all(lesson.mask.proposals);
    proposed.catch(() => {}); // it is awaited below, perhaps much later
    const work = async () => {
      try {
        await this.inTurn(() => proposed.then(write));
        if (lesson.scale && !Object.hasOwn(this.scales, lesson.dataset)) this.setScale(lesson.scale, lesson.dataset);
        this.#drop(lesson);
      } finally {
        lesson.saving = null;
        const hasFailedHere = this.pending.includes(lesson) && lesson.canBeSaved;
        if (hasFailedHere && !this.open && this.tab === "photo") this.open = lesson;
        if (!this.lessons.some((other) => other.saving)) await this.refresh();
      }
    };
    lesson.saving = this.#attempt(lesson, _("Saving…"), work);
    return lesson.saving;
  }

  /** Finishes these lessons' polygons. If one cannot be saved as it is, it is opened with the reason. */
  #areComplete(/** @type {Lesson[]} */ lessons) {
    for (const lesson of lessons) lesson.mask.closePolygon();
    const faulty = lessons.find((lesson) => lesson.fault);
    if (!faulty) return true;
    this.show(faulty);
    this.#notices.complain(faulty.fault);
    return false;
  }

  /** The next photo opens at once, so that whatever is typed from now on is its own. */
  saveAndGoOn() {
    if (!this.applyTypedName()) return;
    const lesson = this.open;
    if (!lesson?.canBeSaved || !this.#areComplete([lesson])) return;
    this.#write(lesson, () => lesson.save(mayReplace));
    this.show(this.#after(lesson));
  }

  /** Starts saving every photo of this dataset that was edited. Returns whether all of them could be. */
  saveEdited() {
    if (!this.applyTypedName()) return false;
    const edited = this.pending.filter((lesson) => lesson.isEdited && lesson.canBeSaved);
    if (!this.#areComplete(edited)) return false;
    for (const lesson of edited) this.#write(lesson, () => lesson.save(mayReplace));
    if (this.open?.saving) this.show(null);
    return true;
  }

  /** A photo that was painted or named is saved as it was left. One with defects that a model found waits on. */
  saveAllAsGood() {
    if (!this.saveEdited()) return;
    const unmarked = this.pending.filter((lesson) => !lesson.resultId);
    for (const lesson of unmarked) this.#write(lesson, () => lesson.saveAsGood());
    this.show(this.pending[0] ?? null);
  }

  /** Resolves, once the saves that are under way have ended, to whether all of this dataset's succeeded. */
  async areSaved() {
    const outcomes = await Promise.all(this.lessonsHere.map((lesson) => lesson.saving ?? true));
    return outcomes.every(Boolean);
  }
}

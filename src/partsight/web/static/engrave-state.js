// The Engrave page's one state, and every change to it. Nothing here touches the screen.

import { areAllKept, command, get, post, upload } from "./api.js";
import { remembered } from "./dom.js";
import { gestureChange, jointChange, setupChange } from "./engrave-changes.js";
import { draftOf, holdingOf, projectFile, ringOf, surfacesOf } from "./engrave-draft.js";
import { UNLISTED } from "./form.js";
import { _ } from "./language.js";

/** @typedef {import("./api.js").Report} Report */
/** @typedef {import("./engrave-changes.js").Gesture} Gesture */
/** @typedef {import("./engrave-changes.js").Typed} Typed */
/** @typedef {import("./engrave-draft.js").Draft} Draft */
/** @typedef {import("./engrave-draft.js").Item} Item */
/** @typedef {import("./form.js").Value} Value */
/** @typedef {Record<string, any>} Options */

/**
 * @typedef {object} State
 * @property {Draft | null} draft
 * @property {Draft[]} earlier
 * @property {string} saved The project as it was last opened, saved or made.
 * @property {string} source The id of what was opened, or of what it was saved as.
 * @property {string | null} savedName
 * @property {{id: string, parts: number[], part: number} | null} outline The traced photo that the part is from.
 * @property {number | null} selected An item's key.
 * @property {number} surface The map that new items go on.
 * @property {{text?: string, font?: string}} wording What is typed for the next text.
 * @property {string} font That of the last text.
 * @property {Typed[]} typed
 * @property {number} waiting How many changes the server has not answered yet.
 * @property {number} opening How many of those open another project.
 * @property {{draft: Draft, reports: Report[]} | null} made Programs, with the draft that they are for.
 */

const MOST_UNDONE = 100;
let lastKey = 0;

/** @returns {{id: string, machine: Options} | null} The profile that the user last chose. */
export const usualProfile = () => remembered.get("machine", null);

export class Engraving {
  /** @type {State} */
  state = {
    draft: null,
    earlier: [],
    saved: "",
    source: "",
    savedName: null,
    outline: null,
    selected: null,
    surface: 0,
    wording: {},
    font: "",
    typed: [],
    waiting: 0,
    opening: 0,
    made: null,
  };
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #refusals = 0;

  /**
   * @param {import("./parts.js").Notices} notices
   * @param {() => void} draw Called after each change of the state.
   */
  constructor(notices, draw) {
    this.notices = notices;
    this.draw = draw;
  }

  /** @param {Partial<State>} changes */
  #update(changes) {
    this.state = { ...this.state, ...changes };
    this.draw();
  }

  /** For what can only happen once a project is open. */
  get #draft() {
    return /** @type {Draft} */ (this.state.draft);
  }

  /** @param {number | null} key */
  #item(key) {
    return this.state.draft?.items.find((item) => item.key === key);
  }

  get chosen() {
    return this.#item(this.state.selected);
  }

  /** What the Text and Font fields show: what is typed, or else the chosen text's. */
  get wording() {
    const { chosen } = this;
    const placed = chosen?.stored.is_text ? { text: chosen.stored.name, font: chosen.font } : {};
    return { text: "", font: this.state.font, ...placed, ...this.state.wording };
  }

  get #unplacedText() {
    const text = this.state.wording.text?.trim() ?? "";
    return text === this.chosen?.stored.name.trim() ? "" : text;
  }

  /** Programs are on offer only while the project that they were made from is all that the page shows. */
  get programs() {
    const { made, draft, typed, waiting } = this.state;
    const isCurrent = made && made.draft === draft && !typed.length && !waiting && !this.#unplacedText;
    return isCurrent ? made.reports : [];
  }

  get hasUnsavedWork() {
    const { draft, saved } = this.state;
    return Boolean(draft?.items.length) && JSON.stringify(draft?.project) !== saved;
  }

  /**
   * Changes are made in turn, each on the last one's project. One that is refused leaves the project as it was.
   * @param {() => unknown} work
   * @param {string} [activity]
   */
  #inTurn(work, activity = "") {
    const before = this.#queue;
    this.#update({ waiting: this.state.waiting + 1 });
    const done = this.notices.during(activity, async () => {
      await before;
      try {
        await work();
      } catch (error) {
        this.#refusals += 1;
        throw error;
      } finally {
        this.#update({ waiting: this.state.waiting - 1 });
      }
    });
    this.#queue = done;
    return done;
  }

  /**
   * @param {Options} change As the server takes it.
   * @param {{key: number, font: string}[]} [identities] Of the placements afterwards.
   */
  async #apply(change, identities = this.#draft.items) {
    const before = this.#draft;
    const answer = await post("projects/edit", { project: before.project, ...change });
    const draft = await draftOf(answer, identities, before);
    this.#update({ draft, earlier: [...this.state.earlier.slice(-MOST_UNDONE), before] });
  }

  /**
   * Does nothing if the item has gone meanwhile.
   * @param {number | null} key
   * @param {(item: Item) => Options} changeOf
   */
  async #applyTo(key, changeOf) {
    const item = this.#item(key);
    if (item) await this.#apply({ index: this.#draft.items.indexOf(item), ...changeOf(item) });
  }

  /**
   * Opens a traced part, a DXF, a project or an engraving's result.
   * @param {string} source Its id.
   * @param {Options} [options]
   * @param {boolean} [hasProgram] The source is a result, whose program is offered again.
   */
  async start(source, options = {}, hasProgram = false) {
    if (this.mayBeLeft()) return this.replace(source, options, hasProgram);
    this.draw();
    return false;
  }

  mayBeLeft() {
    return !this.hasUnsavedWork || confirm(_("Leave the project without saving it?"));
  }

  /**
   * As `start`, with no question.
   * @param {string} source
   * @param {Options} [options]
   * @param {boolean} [hasProgram]
   * @param {string[]} [notes] On how it came about.
   */
  replace(source, options = {}, hasProgram = false, notes = []) {
    this.#update({ opening: this.state.opening + 1 });
    const work = async () => {
      try {
        await this.#open(source, options, hasProgram, notes);
      } finally {
        this.#update({ opening: this.state.opening - 1 });
      }
    };
    return this.#inTurn(work, _("Opening…"));
  }

  /**
   * @param {string} source
   * @param {Options} options
   * @param {boolean} hasProgram
   * @param {string[]} notes
   */
  async #open(source, options, hasProgram, notes) {
    const before = this.state.draft;
    // The next part goes on the same laser.
    const machine = before && !before.profiles.includes("") ? before.project.machine : usualProfile()?.machine;
    const answer = await post("projects/start", { part: source, options, machine });
    const identities = answer.fonts.map((/** @type {string | null} */ font) => {
      return { key: ++lastKey, font: font ?? UNLISTED };
    });
    const draft = await draftOf({ ...answer, notes: [...notes, ...answer.notes] }, identities, null);
    const made = hasProgram ? { draft, reports: [await get(`results/${source}`)] } : null;
    this.#update({
      draft,
      made,
      source,
      earlier: [],
      saved: JSON.stringify(draft.project),
      savedName: null,
      outline: answer.parts.length ? { id: source, parts: answer.parts, part: answer.part } : null,
      selected: draft.items.at(-1)?.key ?? null,
      surface: 0,
      wording: {},
      typed: [],
    });
  }

  /** @param {number} key */
  select(key) {
    this.commit();
    this.#update({ selected: key });
  }

  /**
   * @param {string} name
   * @param {Value} value
   */
  compose(name, value) {
    if (name === "surface") this.#update({ surface: Number(value) });
    else this.#update({ wording: { ...this.state.wording, [name]: value } });
  }

  /**
   * @param {number | null} key
   * @param {string} name
   * @param {Value} value
   */
  type(key, name, value) {
    const before = this.state.typed.find((typed) => typed.key === key && typed.name === name);
    const typed = this.state.typed.filter((other) => other !== before);
    // A refused tick that is taken back leaves nothing to change.
    const isTakenBack = typeof value === "boolean" && before?.status === "refused";
    if (!isTakenBack) typed.push({ key, name, value, status: "typing" });
    this.#update({ typed });
  }

  /** Sends what is typed to the project. */
  commit() {
    for (const typed of this.state.typed) {
      if (typed.status === "typing") this.#send(typed);
    }
  }

  /** @param {(typed: Typed) => boolean} isDropped */
  #dropTyped(isDropped) {
    this.#update({ typed: this.state.typed.filter((typed) => !isDropped(typed)) });
  }

  /** @param {Typed} typed */
  async #applyTyped(typed) {
    const refused = this.state.typed.filter((other) => other.key === typed.key && other.status === "refused");
    const apply = (/** @type {Typed[]} */ all) =>
      this.#applyTo(typed.key, (item) => ({ layout: jointChange(all, item) }));
    if (!refused.length) return apply([typed]);
    await apply([...refused, typed]).then(
      () => this.#dropTyped((other) => refused.includes(other)),
      () => apply([typed]),
    );
  }

  /**
   * A refused value stays in its field, and no program is made until it is put right.
   * @param {Typed} typed
   */
  #send(typed) {
    typed.status = "sent";
    return this.#inTurn(async () => {
      if (!this.state.typed.includes(typed)) return;
      try {
        if (typed.key === null) await this.#apply({ setup: setupChange(typed) });
        else await this.#applyTyped(typed);
      } catch (error) {
        typed.status = "refused";
        throw error;
      }
      if (typed.name === "machine") {
        remembered.set("machine", typed.value ? { id: typed.value, machine: this.#draft.project.machine } : null);
      }
      this.#dropTyped((other) => other === typed);
    });
  }

  /**
   * @param {number} key
   * @param {Gesture} gesture
   */
  adjust(key, gesture) {
    return this.#inTurn(async () => {
      await this.#applyTo(key, (item) => gestureChange(gesture, item));
      this.#dropTyped((typed) => typed.key === key && typed.status === "refused");
    });
  }

  /** @param {number} key */
  remove(key) {
    return this.#inTurn(async () => {
      if (!this.#item(key)) return;
      const items = this.#draft.items.filter((item) => item.key !== key);
      const placements = items.map((item) => item.stored);
      await this.#apply({ project: { ...this.#draft.project, placements } }, items);
      this.#dropTyped((typed) => typed.key === key);
    });
  }

  /**
   * The new item is chosen at once, so that its arrival cannot change the fields under the user's fingers.
   * @param {() => Promise<Options>} optionsOf `engrave`'s, for the new text or artwork.
   * @param {string} [activity]
   */
  async #add(optionsOf, activity) {
    const { selected, surface: map } = this.state;
    const key = ++lastKey;
    this.commit();
    const adding = this.#inTurn(async () => {
      const { surface, hole } = this.#draft.sheet.maps[map];
      const options = await optionsOf();
      const identities = [...this.#draft.items, { key, font: options.font ?? "" }];
      await this.#apply({ add: { surface, hole, ...options } }, identities);
    }, activity);
    this.select(key);
    const isAdded = await adding;
    if (!isAdded && this.state.selected === key) this.#update({ selected });
    return isAdded;
  }

  /** @param {(wording: {text: string, font: string}) => Promise<boolean>} place */
  async #placeText(place) {
    const typed = this.state.wording;
    const { text, font } = this.wording;
    if (font === UNLISTED) {
      this.notices.complain(_("The workspace does not have this text's font. Add it, or choose another."));
      return;
    }
    const isPlaced = await place({ text: text.trim(), font });
    if (isPlaced) this.#update({ font, wording: this.state.wording === typed ? {} : this.state.wording });
  }

  /** @param {Options} [layout] */
  addText(layout = {}) {
    return this.#placeText((wording) => this.#add(async () => ({ ...wording, ...layout })));
  }

  /**
   * @param {File} file
   * @param {Options} [options]
   * @param {"art" | "relief"} [role]
   */
  addArtwork(file, options = {}, role = "art") {
    return this.#add(async () => ({ ...options, [role]: (await upload("artwork", file)).id }), _("Opening…"));
  }

  reword() {
    const { selected: key } = this.state;
    /** @param {{text: string, font: string}} wording */
    const replace = async (wording) => {
      const item = this.#item(key);
      if (!item) return;
      const { items } = this.#draft;
      const index = items.indexOf(item);
      const add = { ...wording, surface: item.stored.layout.surface };
      await this.#apply({ index, add }, items.with(index, { ...item, font: wording.font }));
    };
    return this.#placeText((wording) => this.#inTurn(() => replace(wording)));
  }

  /** Refused values are the latest changes, so they go first. */
  undo() {
    return this.#inTurn(() => {
      const { earlier, typed, selected } = this.state;
      const draft = earlier.at(-1);
      if (typed.length) {
        this.#update({ typed: [] });
      } else if (draft) {
        const stays = draft.items.some((item) => item.key === selected);
        this.#update({ draft, earlier: earlier.slice(0, -1), selected: stays ? selected : draft.items.at(-1)?.key });
      }
    });
  }

  /** Resolves to whether the project now has all that the fields show. If not, the reason is on the screen. */
  async #settle() {
    const refusals = this.#refusals;
    for (const typed of this.state.typed) {
      if (typed.status !== "sent") this.#send(typed);
    }
    while (this.state.waiting) await this.#queue;
    const [left] = this.state.typed;
    if (left?.key) this.#update({ selected: left.key });
    return !left && refusals === this.#refusals;
  }

  /** @returns {Promise<string | null>} The saved file's id. */
  async save() {
    if (!(await this.#settle())) return null;
    const { project } = this.#draft;
    const name = prompt(_("The project's name"), this.state.savedName ?? project.part.name);
    if (!name) return null;
    const work = async () => {
      const stored = await upload("project", projectFile(project, name));
      this.#update({ source: stored.id, savedName: name, saved: JSON.stringify(project) });
    };
    return (await this.#inTurn(work, _("Saving…"))) ? this.state.source : null;
  }

  make() {
    return this.notices.during(_("Making the toolpath…"), async () => {
      if (!(await this.#settle())) return;
      const text = this.#unplacedText;
      if (text)
        throw new Error(
          _("“{0}” is typed, but is not on the part. Add it, replace a text with it, or erase it.", text),
        );
      const draft = this.#draft;
      const file = projectFile(draft.project, draft.project.part.name);
      const reports = [];
      for (const surface of surfacesOf(draft)) reports.push(await command("engrave", { file, surface }));
      // The history now has the project.
      if (draft === this.state.draft) this.#update({ made: { draft, reports }, saved: JSON.stringify(draft.project) });
    });
  }

  /** Each row of an order list may then have a size of its own. */
  get isPlainRing() {
    const { draft } = this.state;
    const isOnWall = draft?.items.length === 1 && draft.items[0].stored.layout.surface !== "face";
    return Boolean(ringOf(draft) && isOnWall && draft.profiles.length);
  }

  /**
   * A job for each row, with its text in the chosen one's place. Other surfaces get one program for all rows.
   * @param {File} list
   * @param {{text?: string, ring_size?: string}} templates
   */
  async makeOrders(list, { text, ring_size: size }) {
    let isMade = false;
    await this.notices.during(_("Making the toolpath…"), async () => {
      if (!(await this.#settle())) return;
      const draft = this.#draft;
      const { font, stored, drawn } = /** @type {Item} */ (this.chosen);
      if (font === UNLISTED)
        throw new Error(_("The workspace does not have this text's font. Add it, or choose another."));
      const layout = drawn.kept ?? stored.layout;
      const placements = draft.project.placements.filter((/** @type {Options} */ other) => other !== stored);
      const file = projectFile({ ...draft.project, placements }, draft.project.part.name);
      const part = size ? { ...ringOf(draft), ...holdingOf(draft, layout), ring_size: size } : { file };
      const reports = [await command("engrave", { ...part, ...layout, text, font, list })];
      for (const surface of surfacesOf(draft)) {
        if (surface !== layout.surface) reports.push(await command("engrave", { file, surface }));
      }
      if (draft === this.state.draft) this.#update({ made: { draft, reports } });
      isMade = true;
    });
    return isMade;
  }

  async forgetDeletedPrograms() {
    const { made } = this.state;
    const isKept = await areAllKept(made?.reports ?? []);
    if (!isKept && made === this.state.made) this.#update({ made: null, saved: "" });
  }
}

// The Plan page's one state, and every change to it. Nothing here touches the screen.

import { post } from "./api.js";
import { _, withDecimalPoint } from "./language.js";

/** @typedef {Record<string, any>} Check As in the plan's file, with its limits as they are typed. */
/** @typedef {{check: Check[], datums: number[][], [key: string]: any}} Plan */
/** @typedef {{problem?: string, drawn?: number, features?: string[], notes?: string[]}} Judged What the server makes of a check. */

/**
 * @typedef {object} Opened
 * @property {string} drawing A stored file's id.
 * @property {string} name
 * @property {import("./plan-drawing.js").Feature[]} features
 * @property {Record<string, {shapes: string[], options: string[]}>} kinds
 * @property {string[]} notes
 */

const KEPT_OVER_RELOAD = "planning";
const MOST_UNDONE = 100;
const OF_TWO_FEATURES = ["distance", "angle", "concentricity", "parallelism", "perpendicularity"];
const ANY_SIZE = [0, 1e5];
export const DATUMS = ["A", "B"];

/** @param {Plan} plan */
function asSent(plan) {
  const checks = plan.check.map((check) => ({ ...check, limits: check.limits.map(withDecimalPoint) }));
  return { ...plan, check: checks };
}

export class Planning {
  /** @type {Opened | null} */
  opened = null;
  /** @type {Plan} It is never changed, but replaced. */
  plan = { check: [], datums: [] };
  /** @type {Plan[]} */
  earlier = [];
  /** @type {Judged[]} */
  judged = [];
  /** @type {string[]} The names of the datums' features. */
  datums = [];
  /** A kind of check, or a datum's letter. */
  tool = "diameter";
  /** @type {string[]} The features that were clicked for the next check. */
  picked = [];
  selected = -1;
  /** The keystrokes in one field are undone together. */
  #isTyping = false;
  /** The plan as it was last opened or saved. */
  #saved = "";
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #notices;
  #changed;

  /**
   * @param {import("./parts.js").Notices} notices
   * @param {() => void} changed
   */
  constructor(notices, changed) {
    this.#notices = notices;
    this.#changed = changed;
    addEventListener("pagehide", () => this.#keep());
  }

  get hasUnsavedWork() {
    return Boolean(this.opened) && JSON.stringify(this.plan) !== this.#saved;
  }

  get needsTwo() {
    return OF_TWO_FEATURES.includes(this.tool);
  }

  #keep() {
    if (!this.opened) return;
    const { drawing, name, notes } = this.opened;
    sessionStorage.setItem(
      KEPT_OVER_RELOAD,
      JSON.stringify({ drawing, name, notes, plan: this.plan, saved: this.#saved }),
    );
  }

  /** Takes up what a reload interrupted. */
  async restore() {
    const kept = JSON.parse(sessionStorage.getItem(KEPT_OVER_RELOAD) ?? "null");
    if (this.opened || !kept) return;
    const { drawing, plan, name, notes, saved } = kept;
    await this.#inTurn(async () => {
      if (this.opened) return;
      this.#take({ ...(await post("plans/start", { drawing, plan: asSent(plan) })), plan, name, notes });
      this.#saved = saved;
    }, _("Opening…"));
  }

  /**
   * @param {() => unknown} work
   * @param {string} [activity]
   */
  #inTurn(work, activity = "") {
    const before = this.#queue;
    const done = this.#notices.during(activity, () => before.then(work).finally(this.#changed));
    this.#queue = done;
    return done;
  }

  /** @param {Opened & {plan: Plan, checks: Judged[], datums: string[]}} answer */
  #take({ plan, checks, datums, ...opened }) {
    Object.assign(this, { opened, plan, datums, judged: checks, earlier: [], picked: [], selected: -1 });
    this.#saved = JSON.stringify(plan);
  }

  /** @param {{drawing?: string, stored?: string, plan?: object, options?: object}} request */
  async start(request) {
    if (this.hasUnsavedWork && !request.plan && !confirm(_("Leave the plan without saving it?"))) return false;
    return this.#inTurn(async () => this.#take(await post("plans/start", request)), _("Reading the dimensions…"));
  }

  /** @param {Partial<Plan>} changes */
  #replace(changes) {
    this.earlier = [...this.earlier.slice(-MOST_UNDONE), this.plan];
    this.plan = { ...this.plan, ...changes };
  }

  /** @param {object} [change] As the server takes it. */
  async #ask(change = {}) {
    const answer = await post("plans/edit", { drawing: this.opened?.drawing, plan: asSent(this.plan), ...change });
    this.judged = answer.checks;
    this.datums = answer.datums;
    return /** @type {Plan} */ (answer.plan);
  }

  /** @param {string} field Of the chosen check, with which the user has finished. */
  commit(field) {
    const index = this.selected;
    this.#isTyping = false;
    return this.#inTurn(async () => {
      if (field === "along") await this.#followDrawnSize(index);
      await this.#ask();
    });
  }

  /**
   * A distance along one direction has another size. Limits that were not typed keep their tolerance about it.
   * @param {number} index
   */
  async #followDrawnSize(index) {
    const check = this.plan.check[index];
    const probe = { ...this.plan, check: [{ ...check, limits: ANY_SIZE }] };
    const { checks } = await post("plans/edit", { drawing: this.opened?.drawing, plan: probe });
    const shift = checks[0].drawn - (this.judged[index]?.drawn ?? Number.NaN);
    const isUntyped = check.limits.every(Number.isFinite) && check === this.plan.check[index];
    if (!shift || !isUntyped) return;
    const limits = check.limits.map((/** @type {number} */ limit) => Number(Math.max(0, limit + shift).toFixed(4)));
    this.plan = { ...this.plan, check: this.plan.check.with(index, { ...check, limits }) };
  }

  /** @param {string} tool */
  takeUp(tool) {
    this.tool = tool;
    this.picked = [];
    this.#changed();
  }

  /** @param {number} index */
  select(index) {
    this.selected = index;
    this.picked = [];
    this.#changed();
  }

  /**
   * Resolves to whether a check was added, or found to be there.
   * @param {string} feature
   */
  async pick(feature) {
    const features = [...this.picked, feature];
    const { tool } = this;
    this.picked = this.needsTwo && features.length < 2 ? features : [];
    this.#changed();
    if (this.picked.length) return false;
    if (DATUMS.includes(tool)) {
      await this.#inTurn(async () => {
        const { datums } = await this.#ask({ features, datum: DATUMS.indexOf(tool) });
        this.#replace({ datums });
      });
      return false;
    }
    return this.#inTurn(async () => {
      const known = this.judged.findIndex(
        (one, index) => this.plan.check[index].kind === tool && String(one.features) === String(features),
      );
      // Two features may have a distance in x, and another in y.
      if (known >= 0 && tool !== "distance") return this.select(known);
      const { check } = await this.#ask({ features, kind: tool });
      this.#replace({ check: [...this.plan.check, ...check.slice(-1)] });
      this.selected = this.plan.check.length - 1;
    });
  }

  /**
   * Of the chosen check. A key that is empty or off is left out.
   * @param {Check} changes
   */
  type(changes) {
    const entries = Object.entries({ ...this.plan.check[this.selected], ...changes });
    const check = Object.fromEntries(
      entries.filter(([key, value]) => key === "name" || (value !== "" && value !== false)),
    );
    if (!this.#isTyping) this.#replace({});
    this.#isTyping = true;
    this.plan = { ...this.plan, check: this.plan.check.with(this.selected, check) };
    this.#changed();
  }

  /** @param {(plan: Plan) => Partial<Plan>} changesOf */
  change(changesOf) {
    return this.#inTurn(() => {
      this.#replace(changesOf(this.plan));
      this.selected = -1;
      return this.#ask();
    });
  }

  undo() {
    return this.#inTurn(() => {
      this.plan = this.earlier.pop() ?? this.plan;
      this.selected = -1;
      return this.#ask();
    });
  }

  /**
   * @param {string} name
   * @returns {Promise<string | null>} The stored plan's id.
   */
  async save(name) {
    let id = null;
    await this.#inTurn(async () => {
      const { plan, opened } = this;
      id = (await post("plans/save", { drawing: opened?.drawing, plan: asSent(plan), name })).id;
      this.#saved = JSON.stringify(plan);
      if (opened) opened.name = name;
    }, _("Saving…"));
    return id;
  }
}

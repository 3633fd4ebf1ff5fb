// The workspace's calibrations, drawings, plans, projects, models and other files: to find, name and delete.

import { ask, get } from "./api.js";
import { button, fill, h, table } from "./dom.js";
import { _, dateAndTime, number } from "./language.js";
import { handOver, shortened } from "./parts.js";

/** @typedef {import("./api.js").StoredFile & {kind: string}} Listed */

/** @type {Record<string, string>} */
const KINDS = {
  calibration: _("Calibration"),
  drawing: _("Drawing"),
  plan: _("Plan"),
  project: _("Project"),
  cad: _("CAD model"),
  machine: _("Machine profile"),
  font: _("Font"),
  artwork: _("Artwork"),
  list: _("An order list"),
  intrinsics: _("Camera file"),
  "part-mask": _("Mask"),
  "outline-model": _("Model of outlines"),
  "clean-model": _("Model of artefacts"),
  "segment-model": _("Model of classes"),
  "roughness-model": _("Model of Ra"),
  "defect-model": _("Model of defects"),
  "station-outline": _("Photo from the station"),
  "station-defects": _("Photo from the station"),
};

/** @type {Record<string, (id: string) => unknown>} */
const OPENERS = {
  project: (id) => handOver("engrave", (page) => page.start(id)),
  plan: (id) => handOver("plan", (page) => page.start({ stored: id })),
};

/** @param {Listed} file */
const detailOf = ({ px_per_mm: scale, drawing }) => (scale ? `${number(scale, 3)} px/mm` : (drawing ?? ""));

export class Library {
  /** @type {Listed[]} */
  #files = [];
  #search = "";
  #notices;
  element = h("div", { class: "library", hidden: true });

  /** @param {import("./parts.js").Notices} notices */
  constructor(notices) {
    this.#notices = notices;
  }

  /**
   * @param {string} search
   * @param {AbortSignal} [signal]
   */
  async list(search, signal) {
    this.#search = search;
    this.#files = await get("files", signal);
    this.#draw();
  }

  #draw() {
    const words = this.#search.toLowerCase().split(/\s+/);
    const found = this.#files.filter((file) => {
      const text = [file.title, file.name, KINDS[file.kind], detailOf(file)].join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    const header = [_("Name"), _("Kind"), _("Added"), h("span", { class: "unseen" }, _("Actions"))];
    const rows = (/** @type {Listed[]} */ shown) => shown.map((file) => this.#row(file));
    const none = h("p", { class: "hint" }, _("There are no such files yet."));
    fill(this.element, found.length ? shortened(found, (shown) => table(header, rows(shown))) : none);
  }

  /** @param {Listed} file */
  #row(file) {
    const { id, kind, name, title, time } = file;
    const link = h("a", { href: `/api/files/${kind}/${id}`, download: "" }, name);
    const actions = [
      OPENERS[kind] && button(_("Open"), () => OPENERS[kind](id), { "aria-label": _("Open {0}", title || name) }),
      button("✎", () => this.#rename(file), { "aria-label": _("Name {0}", title || name) }),
      button("✕", () => this.#remove(file), { "aria-label": _("Delete {0}", title || name) }),
    ];
    return [
      [title && [h("b", {}, title), " · "], link],
      [KINDS[kind], detailOf(file)].filter(Boolean).join(" · "),
      dateAndTime(time),
      h("span", { class: "row" }, actions),
    ];
  }

  /** @param {Listed} file */
  async #rename({ kind, id, title }) {
    const typed = prompt(_("Your own name for it"), title);
    if (typed !== null) await this.#change("PUT", `files/${kind}/${id}/title`, { title: typed });
  }

  /** @param {Listed} file */
  async #remove({ kind, id, title, name }) {
    const question = _("Delete {0} from the workspace? This cannot be undone.", title || name);
    if (confirm(question)) await this.#change("DELETE", `files/${kind}/${id}`);
  }

  /** @type {(method: string, path: string, body?: object) => Promise<boolean>} */
  #change(method, path, body) {
    return this.#notices.during("", async () => {
      await ask(method, path, body);
      await this.list(this.#search);
    });
  }
}

// Past results, newest first.

import { ask, get } from "./api.js";
import { button, Choice, fill, h } from "./dom.js";
import { Form } from "./form.js";
import { _, dateAndTime, number, significant } from "./language.js";
import { Library } from "./library.js";
import { SURFACES } from "./maps.js";
import { Notices } from "./parts.js";
import { VERDICTS } from "./verdicts.js";

/** @typedef {import("./api.js").Entry} Entry */

const AT_ONCE = 60;
/** @type {Record<string, string>} */
const HOMES = {
  outline: "outline",
  compare: "outline",
  engrave: "engrave",
  clean: "scan",
  segment: "scan",
  deviate: "scan",
  profile: "surface",
  inspect: "surface",
  cavity: "surface",
  train: "teach",
};
/** @type {Record<string, string>} */
const NAMES = {
  outline: _("Outline"),
  compare: _("Comparison"),
  engrave: _("Engraving"),
  clean: _("Cleaning"),
  segment: _("Classes"),
  deviate: _("Against CAD"),
  profile: _("Stylus trace"),
  inspect: _("Surface"),
  cavity: _("Cavity"),
  batch: _("Batch"),
  train: _("Training"),
};

/** @param {Entry} entry */
export const homeOf = ({ command, options }) => HOMES[command === "batch" ? options.job : command];

/**
 * It tells apart the results of one file.
 * @param {Entry["figures"]} figures
 */
function mainFigure({ ra_um: ra, length_mm: length, most_deviation_mm: most, least_deviation_mm: least }) {
  if (ra != null) return `Ra ${significant(ra)} µm`;
  if (most != null) return `${number(most > -least ? most : least, 3, true)} mm`;
  return length != null && `${number(length, 2)} mm`;
}

export class HistoryPage {
  notices = new Notices();
  /** @type {{entries: Entry[], hasOlder: boolean}} */
  #state = { entries: [], hasOlder: false };
  #loading = new AbortController();
  #form = new Form(this.notices, undefined, () => this.enter());
  #library = new Library(this.notices);
  #tabs = new Choice({ results: _("Results"), files: _("Files") }, () => this.enter());
  #cards = h("ul", { class: "cards" });
  #none = h("p", { class: "hint", hidden: true }, _("There are no such results yet."));
  #more = button(_("Show older"), () => this.#load(this.#state.entries), { hidden: true });

  constructor() {
    const filters = [
      this.#form.add("command", { kind: "choice", label: _("Show"), choices: { "": _("Everything"), ...NAMES } }),
      this.#form.add("verdict", { kind: "choice", label: _("Verdict"), choices: { "": _("Any"), ...VERDICTS } }),
      this.#form.add("search", { kind: "text", label: _("Search") }),
    ];
    const content = [
      h("div", { class: "row" }, this.#tabs.elements, filters),
      this.#library.element,
      this.#cards,
      this.#none,
      this.#more,
      this.notices.element,
    ];
    this.element = h("section", { class: "page history", id: "page-history", hidden: true }, content);
  }

  enter() {
    // The newest result would push the old cards along under the pointer.
    fill(this.#cards);
    const showsFiles = this.#tabs.value === "files";
    const { command, verdict } = this.#form.inputs;
    for (const input of [command, verdict]) input.parentNode.hidden = showsFiles;
    this.#library.element.hidden = !showsFiles;
    this.#more.hidden = true;
    this.#none.hidden = true;
    return this.#load([]);
  }

  /** @param {Entry[]} newer Those that stay. */
  #load(newer) {
    this.#loading.abort();
    this.#loading = new AbortController();
    const { signal } = this.#loading;
    if (this.#tabs.value === "files")
      return this.notices.during("", () => this.#library.list(this.#form.values().search, signal));
    const filters = Object.entries(this.#form.values()).filter(([, value]) => value);
    const query = new URLSearchParams([...filters, ["skip", newer.length], ["most", AT_ONCE]]);
    return this.notices.during("", async () => {
      const older = await get(`results?${query}`, signal);
      this.#state = { entries: [...newer, ...older], hasOlder: older.length === AT_ONCE };
      this.#draw();
    });
  }

  #draw() {
    const { entries, hasOlder } = this.#state;
    const cards = entries.map((entry) => this.#card(entry));
    fill(this.#cards, cards);
    this.#more.hidden = !hasOlder;
    this.#none.hidden = entries.length > 0;
  }

  /** @param {Entry} entry */
  async #remove({ id, name }) {
    if (!confirm(_("Delete this result of {0}?", name))) return;
    await this.notices.during("", async () => {
      await ask("DELETE", `results/${id}`);
      this.#state.entries = this.#state.entries.filter((entry) => entry.id !== id);
      this.#draw();
    });
  }

  /** @param {Entry} entry */
  async #rename(entry) {
    const title = prompt(_("Your own name for this result"), entry.title)?.trim();
    if (title === undefined) return;
    await this.notices.during("", async () => {
      await ask("PUT", `results/${entry.id}/title`, { title });
      entry.title = title;
      this.#draw();
    });
  }

  /** @param {Entry} entry */
  #card(entry) {
    const { id, command, name, verdict } = entry;
    const picture = entry.has_thumbnail
      ? h("img", { src: `/api/results/${id}/thumbnail`, alt: "", loading: "lazy" })
      : h("span", { class: "blank" });
    const kind = [NAMES[command] ?? command, SURFACES[entry.options.surface]];
    const words = [
      entry.title && h("b", {}, entry.title),
      h("b", {}, name),
      entry.artwork.length > 0 && h("b", {}, entry.artwork.join(", ")),
      h("span", {}, [...kind, mainFigure(entry.figures)].filter(Boolean).join(" · ")),
      h("span", { class: "hint" }, dateAndTime(entry.time)),
    ];
    const badge = verdict && h("span", { class: `badge ${verdict}` }, VERDICTS[verdict]);
    const href = homeOf(entry) ? `#${homeOf(entry)}/${id}` : `/api/results/${id}`;
    const link = h("a", { href }, picture, badge, h("span", { class: "stack" }, words));
    const removing = button("✕", () => this.#remove(entry), { "aria-label": _("Delete the result of {0}", name) });
    const renaming = button("✎", () => this.#rename(entry), { "aria-label": _("Name the result of {0}", name) });
    return h("li", { "data-id": id }, link, h("span", { class: "tools" }, renaming, removing));
  }
}

// Pieces that several pages show.

import { health, PassingError } from "./api.js";
import { button, Choice, chooseFiles, fill, h, swatch } from "./dom.js";
import { _, capitalised, number } from "./language.js";
import { VERDICTS } from "./verdicts.js";

export const PHOTOS = ".png,.jpg,.jpeg,.tif,.tiff,.bmp,.webp,.heic,.heif,.hif,.avif";
export const COLOURS = { blue: "#2ea8f5", orange: "#ffa630", pink: "#f070d0", green: "#00be8c" };
export const ADDRESS_EVENT = "partsight-address";
const MOST_LISTED = 30;
const MOST_LETTERS_AT_ONCE = 260; // a longer reason would push the measurements off the screen

/** What a page is doing, and why it could not. */
export class Notices {
  ondismiss = () => {};
  /** @type {string[]} */
  #activities = [];
  #problem = h("div", { class: "problem", role: "alert" });
  #busy = h("div", { class: "busy", role: "status" });
  element = h("div", { class: "notices" }, this.#problem, this.#busy);

  /**
   * @param {string} text
   * @param {() => unknown} [again]
   */
  complain(text, again) {
    const dismiss = () => {
      this.complain("");
      this.ondismiss();
    };
    const dismissing = button("✕", dismiss, { "aria-label": _("Dismiss") });
    fill(
      this.#problem,
      text && [h("p", {}, capitalised(text)), again && button(_("Try again"), () => again()), dismissing],
    );
  }

  /** @param {string} detail How far the activity has come. */
  tell = (detail) => this.#showActivity(detail);

  #showActivity(detail = "") {
    const activity = this.#activities.findLast(Boolean);
    fill(this.#busy, activity && `${activity} ${detail}`.trim());
    this.element.ariaBusy = String(this.#activities.length > 0);
  }

  /**
   * Resolves to whether the work succeeded. Work that was given up fails with no complaint.
   * @param {string} activity
   * @param {() => unknown} work
   * @param {string} [subject] What a complaint is about.
   * @param {() => unknown} [again] Offered if the cause may pass.
   */
  async during(activity, work, subject, again) {
    this.complain("");
    this.#activities.push(activity);
    this.#showActivity();
    try {
      await work();
      return true;
    } catch (error) {
      const { name, message } = /** @type {Error} */ (error);
      const prefix = subject && !message.startsWith(subject) ? `${subject}: ` : "";
      if (name !== "AbortError")
        this.complain(prefix + capitalised(message), error instanceof PassingError ? again : undefined);
      return false;
    } finally {
      this.#activities.splice(this.#activities.indexOf(activity), 1);
      this.#showActivity();
    }
  }
}

/** @param {string[]} texts */
export function notes(texts) {
  return texts.map((text) => h("p", { class: "note" }, capitalised(text)));
}

/** @param {string} text What the stripes on a view mean. */
export function stripedHint(text) {
  return h(
    "p",
    { class: "hint" },
    swatch(`repeating-linear-gradient(135deg, ${COLOURS.pink} 0 2px, #444 2px 5px)`),
    text,
  );
}

/** @param {import("./api.js").Report} result */
export function verdictOf(result) {
  const { verdict, reason } = result;
  const isLong = reason.length > MOST_LETTERS_AT_ONCE;
  const cause = h("p", { class: isLong && "brief" }, capitalised(reason));
  const unfold = () => {
    cause.className = "";
    unfolding.remove();
  };
  const unfolding = button(_("More"), unfold);
  const words = [h("b", {}, VERDICTS[verdict]), cause, isLong && unfolding];
  return [h("div", { class: `verdict ${verdict}`, role: "status" }, words), releaseNote(result)];
}

/**
 * @param {string} text
 * @param {string} accept
 * @param {boolean} multiple
 * @param {(files: File[]) => unknown} then
 */
export function dropButton(text, accept, multiple, then) {
  const words = [h("b", {}, text), h("span", { class: "hint" }, _("or drop it on this page"))];
  return button(words, () => chooseFiles(accept, multiple, then), { class: "drop" });
}

/**
 * @param {Record<string, string>} samples
 * @param {(name: string) => unknown} then
 */
export function sampleButtons(samples, then, kind = "row small") {
  const buttons = Object.entries(samples).map(([name, text]) => button(text, () => then(name)));
  return h("div", { class: kind }, buttons);
}

/**
 * @param {string} title
 * @param {string} text
 * @param {any[]} more
 */
export function welcome(title, text, ...more) {
  const logo = h("img", { src: "/static/logo.svg", alt: "" });
  return h("div", { class: "empty" }, logo, h("h2", {}, title), h("p", {}, text), more);
}

/**
 * @param {import("./api.js").Report} result
 * @param {string[]} first
 */
export function downloads(result, first = []) {
  const names = new Set([...first.filter((name) => name in result.links), ...Object.keys(result.links)]);
  const links = [...names].map((name) => {
    const opening = name.endsWith(".html") ? { target: "_blank" } : { download: "" };
    return h("a", { class: "button", href: result.links[name], ...opening }, name);
  });
  return h("div", { class: "row small" }, links);
}

/**
 * @param {import("./api.js").Report} result
 * @param {string} name Of one of its pages.
 * @param {string} text
 */
export function printLink(result, name, text) {
  const href = `/api/results/${result.id}/printed/${name}`;
  return name in result.links && h("a", { class: "button", href, target: "_blank" }, text);
}

/** @param {import("./api.js").Report} result */
export const archiveLink = ({ id }) =>
  h("a", { class: "button", href: `/api/results/${id}/all.zip`, download: "" }, _("All files, as ZIP"));

/**
 * A stored verdict or program lacks whatever later releases check.
 * @param {import("./api.js").Report} result
 */
export function releaseNote({ partsight: version }) {
  const text = _("partsight {0} made this. Make it again before you rely on it.", version);
  return version !== health.version && h("p", { class: "note" }, text);
}

/**
 * The first few of a long list, and a button for all. Urgent items come first, and are never left out.
 * @template Item
 * @param {Item[]} items
 * @param {(shown: Item[]) => any} drawn
 * @param {(item: Item) => boolean} [isUrgent]
 */
export function shortened(items, drawn, isUrgent = () => false) {
  const urgent = items.filter(isUrgent);
  const all = [...urgent, ...items.filter((item) => !isUrgent(item))];
  const few = all.slice(0, Math.max(MOST_LISTED, urgent.length));
  const showAll = button(_("Show all {0}", number(all.length, 0)), () => fill(element, drawn(all)));
  const element = h("div", { class: "stack" }, drawn(few), few.length < all.length && showAll);
  return element;
}

/**
 * Tabs of which each shows one view, and a tick box for what is drawn over the photo.
 * @param {Record<string, {element: HTMLElement}>} views
 * @param {Record<string, string>} labels
 * @param {string} overlayLabel
 * @param {() => void} redraw
 */
export function tabbedStage(views, labels, overlayLabel, redraw) {
  const tabs = new Choice(labels, (/** @type {string} */ chosen) => {
    for (const [name, view] of Object.entries(views)) view.element.hidden = name !== chosen;
  });
  tabs.choose(Object.keys(labels)[0]);
  const hasOverlay = h("input", { type: "checkbox", checked: true, onchange: redraw });
  const tick = h("label", {}, hasOverlay, h("span", {}, overlayLabel));
  const bar = h("div", { class: "bar" }, tabs.elements, h("span", { class: "gap" }), tick);
  return { tabs, hasOverlay, elements: [bar, Object.values(views).map((view) => view.element)] };
}

/**
 * @param {string} name
 * @param {any} side
 * @param {any} stage
 * @param {any} panel
 */
export function page(name, side, stage, panel) {
  const heading = h("h2", { class: "unseen" }, _("Settings"));
  const columns = [h("div", { class: "side" }, heading, side), h("div", { class: "stage" }, stage), panel];
  return h("section", { class: "page", id: `page-${name}`, hidden: true }, columns);
}

/**
 * Says that a page's `address` may have changed.
 * @param {HTMLElement} element
 */
export function announceAddress(element) {
  element.dispatchEvent(new Event(ADDRESS_EVENT, { bubbles: true }));
}

/** @type {{go: (name: string) => Promise<any>}} main.js fills this in, as it imports the pages. */
export const navigation = { go: async () => null };

/**
 * Shows another page, and passes it work.
 * @param {string} name
 * @param {(page: any) => unknown} work
 */
export async function handOver(name, work) {
  return work(await navigation.go(name));
}

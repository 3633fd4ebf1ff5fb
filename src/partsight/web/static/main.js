// The pages, and which of them the address names: #PAGE, or #PAGE/RESULT.

import { entryOf } from "./api.js";
import { fill, h } from "./dom.js";
import { EngravePage } from "./engrave.js";
import { HistoryPage, homeOf } from "./history.js";
import { _, language, languageList } from "./language.js";
import { OutlinePage } from "./outline.js";
import { ADDRESS_EVENT, navigation } from "./parts.js";
import { PlanPage } from "./plan.js";
import { ScanPage } from "./scan.js";
import { SurfacePage } from "./surface.js";
import { TeachPage } from "./teach.js";

/**
 * @typedef {object} Page
 * @property {HTMLElement} element
 * @property {import("./parts.js").Notices} notices
 * @property {() => Promise<unknown>} enter Brings the page up to date when it is shown.
 * @property {(entry: import("./api.js").Entry) => Promise<unknown>} [open] In place of `enter`, for a result.
 * @property {(files: File[]) => unknown} [drop]
 * @property {string | null} [address] The id of the result that the page shows.
 * @property {boolean} [hasUnsavedWork]
 */

/** @type {Record<string, string>} */
const TITLES = {
  outline: _("Outline"),
  plan: _("Plan"),
  engrave: _("Engrave"),
  scan: _("Scan"),
  surface: _("Surface"),
  teach: _("Teach"),
  history: _("History"),
};

/** @type {Record<string, Page>} */
const pages = {
  outline: new OutlinePage(),
  plan: new PlanPage(),
  engrave: new EngravePage(),
  scan: new ScanPage(),
  surface: new SurfacePage(),
  teach: new TeachPage(),
  history: new HistoryPage(),
};

const links = Object.fromEntries(
  Object.entries(TITLES).map(([name, title]) => [name, h("a", { href: `#${name}` }, title)]),
);
let current = "outline";
/** @type {string | null} The address that the current page has finished opening. */
let followed = null;
let turn = 0;

/** @param {string} name */
function show(name) {
  current = name;
  for (const [key, page] of Object.entries(pages)) {
    page.element.hidden = key !== name;
    links[key].ariaCurrent = key === name ? "page" : null;
  }
  document.title = `${TITLES[name]} · partsight`;
}

/** A reload must give what is on the screen, and never an earlier result. */
function showAddress() {
  const { address } = pages[current];
  if (address === undefined || location.hash !== followed) return;
  followed = address ? `#${current}/${address}` : `#${current}`;
  if (followed !== location.hash) history.replaceState(null, "", followed);
}

async function follow() {
  const { hash } = location;
  const [named, id] = hash.slice(1).split("/");
  const name = Object.hasOwn(pages, named) ? named : "outline";
  const page = pages[name];
  const thisTurn = ++turn;
  followed = null;
  try {
    const entry = id ? await entryOf(id) : null;
    if (thisTurn !== turn) return;
    show(name);
    await (entry && homeOf(entry) === name ? page.open?.(entry) : page.enter());
    if (id && !entry) page.notices.complain(_("That result was deleted."));
  } catch (error) {
    if (thisTurn !== turn) return;
    show(name);
    page.notices.complain(/** @type {Error} */ (error).message);
  }
  if (thisTurn !== turn) return;
  followed = hash;
  showAddress();
}

navigation.go = async (name) => {
  history.pushState(null, "", `#${name}`);
  await follow();
  return pages[name];
};

/**
 * A file that misses its target must not make the browser leave the page for it.
 * @param {DragEvent} event
 */
function takeFiles(event) {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dropping", event.type === "dragover");
  const files = [...event.dataTransfer.files];
  if (event.type !== "drop" || !files.length) return;
  const dialog = document.querySelector("dialog[open]");
  const chooser = dialog?.querySelector("input[type=file]:enabled");
  if (chooser instanceof HTMLInputElement) chooser.files = event.dataTransfer.files;
  if (!dialog) pages[current].drop?.(files);
}

const logo = h("h1", {}, h("img", { src: "/static/logo.svg", alt: "" }), "partsight");
const header = h("header", {}, logo, h("nav", {}, Object.values(links)), languageList());
const sections = Object.values(pages).map((page) => page.element);
document.documentElement.lang = language;
fill(document.body, header, h("main", {}, sections));

addEventListener("dragover", takeFiles);
addEventListener("dragleave", takeFiles);
addEventListener("drop", takeFiles);
addEventListener("beforeunload", (event) => {
  if (Object.values(pages).some((page) => page.hasUnsavedWork)) event.preventDefault();
});
addEventListener(ADDRESS_EVENT, showAddress);
addEventListener("hashchange", follow);
await follow();

// gettext for the page. `make catalogues` collects the calls to _ and ngettext. The server words its own reasons.

import { h, remembered } from "./dom.js";

const LANGUAGES = { en: "English", it: "Italiano" };
const preferred = navigator.languages.map((tag) => tag.slice(0, 2)).find((code) => code in LANGUAGES);
/** @type {string} */
export const language = remembered.get("language", preferred ?? "en");
const { words, labels, forms } = await (await fetch(`/api/language/${language}`)).json();

/** @type {Record<string, string>} Each option's name on the page. */
export const LABELS = labels;
/** @type {Record<string, Record<string, import("./form.js").Field>>} For each command, the field of each option. */
export const FORMS = forms;

/** @type {(text: string, values: unknown[]) => string} */
const formatted = (text, values) => text.replace(/\{(\d+)\}/g, (_match, index) => String(values[index]));

/** @type {(text: string, ...values: unknown[]) => string} */
export const _ = (text, ...values) => formatted(words[text] ?? text, values);

/**
 * @param {string} one
 * @param {string} many
 * @param {number} count
 */
export function ngettext(one, many, count) {
  const [singular, plural] = words[one] ?? [one, many];
  return formatted(count === 1 ? singular : plural, [number(count, 0)]);
}

/**
 * @param {number | null | undefined} value
 * @param {number} digits
 */
export function number(value, digits, isSigned = false) {
  if (value == null) return "–";
  return value.toLocaleString(language, {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
    signDisplay: isSigned ? "exceptZero" : "negative",
    useGrouping: !digits && Math.abs(value) >= 1e4, // a point between thousands would be misread as a decimal one
  });
}

/** @param {number} value */
export const significant = (value) => value.toLocaleString(language, { maximumSignificantDigits: 3 });

/**
 * A number for a field, with all its digits.
 * @param {number} value
 */
export const asTyped = (value) => value.toLocaleString(language, { maximumFractionDigits: 20, useGrouping: false });

/**
 * The server refuses 10,050 as it may be thousands. Where the page itself writes a decimal comma, it is not.
 * @template Value
 * @param {Value} typed
 */
export const withDecimalPoint = (typed) =>
  typeof typed === "string" && asTyped(0.5).includes(",") ? typed.replace(/^(\s*-?\d+),(\d+\s*)$/, "$1.$2") : typed;

export function languageList() {
  const options = Object.entries(LANGUAGES).map(([value, text]) =>
    h("option", { value, selected: value === language }, text),
  );
  const onchange = () => {
    remembered.set("language", list.value);
    location.reload();
  };
  const list = h("select", { "aria-label": _("Language"), onchange }, options);
  return list;
}

/** @param {number} [seconds] Since 1970. */
export function dateAndTime(seconds = 0, isToTheSecond = false) {
  const timeStyle = isToTheSecond ? "medium" : "short";
  return new Date(seconds * 1000).toLocaleString(language, { dateStyle: "medium", timeStyle });
}

/**
 * With a capital first letter, unless it starts with a file's name.
 * @param {string} text
 */
export const capitalised = (text) => text.replace(/^\p{Ll}(?=\p{L}*[ ,'])/u, (first) => first.toUpperCase());

// Fields made from the commands' options. Numbers go to the server as typed, and it reads decimal commas.
// A form only shows values and reports edits: the page's state holds them.

import { ask, get, upload } from "./api.js";
import { button, chooseFiles, fill, h } from "./dom.js";
import { _, asTyped, dateAndTime, FORMS, number, significant } from "./language.js";
import { PHOTOS } from "./parts.js";

/** @typedef {import("./api.js").StoredFile} StoredFile */
/** @typedef {import("./parts.js").Notices} Notices */
/** @typedef {string | boolean} Value */
/** @typedef {Record<string, Value>} Values */

/**
 * The server describes each command's options so. A page describes the few fields that are no option.
 * @typedef {object} Field
 * @property {"text" | "number" | "switch" | "choice" | "file"} kind
 * @property {string} label
 * @property {string | null} [blank] What an empty text or number stands for.
 * @property {number | null} [least]
 * @property {number | null} [most]
 * @property {Record<string, unknown>} [attributes] Of a text's input.
 * @property {Record<string, string>} [choices] In a list of files, those that are no files.
 * @property {string | (() => string)} [storedAs] The kind of file.
 * @property {string} [unlisted] What to call a value that is not among the files.
 * @property {boolean} [outlivesFile] The value stays chosen when its file is deleted.
 */

/** @type {Record<string, string>} For each kind of stored file but the models. */
const SUFFIXES = {
  cad: ".stl,.3mf,.step,.stp",
  calibration: ".json",
  drawing: ".dxf",
  font: ".ttf,.otf,.ttc",
  intrinsics: ".txt",
  machine: ".toml",
  "part-mask": PHOTOS,
  plan: ".toml",
};
const FILE_ID = /^[0-9a-f]{16}$/;

/** @param {Field} field */
function limitsOf({ least, most }) {
  return [least != null && `≥ ${significant(least)}`, most != null && `≤ ${significant(most)}`]
    .filter(Boolean)
    .join("; ");
}

/** @param {Field} field */
const blankOf = ({ blank }) => (Number(blank) ? asTyped(Number(blank)) : blank);

/** @param {StoredFile} file */
export const nameOf = ({ title, name }) => title || name;

/** A list that shows any value that it is given, so that none turns into another in silence. */
class Options {
  /** @type {HTMLSelectElement} */
  select = h("select", { autocomplete: "off" });
  /** @type {(value: string) => string} */
  nameUnlisted = (value) => value;
  #drawn = "";

  /** @param {Record<string, string>} [choices] */
  constructor(choices = {}) {
    this.offered = Object.entries(choices);
  }

  /** @param {string} value */
  show(value) {
    const options = [...this.offered];
    if (!this.has(value)) options.push([value, this.nameUnlisted(value)]);
    // A list that is filled anew closes under the user's pointer.
    if (JSON.stringify(options) !== this.#drawn) {
      this.#drawn = JSON.stringify(options);
      const elements = options.map(([key, text]) => h("option", { value: key }, text));
      fill(this.select, elements);
    }
    if (this.select.value !== value) this.select.value = value;
  }

  /** @param {string} value */
  has(value) {
    return this.offered.some(([key]) => key === value);
  }

  get first() {
    return this.offered[0]?.[0] ?? "";
  }
}

/** The workspace's files of one kind. */
class FileOptions extends Options {
  /** @type {string | null} */
  listedKind = null;
  /** @type {StoredFile[]} */
  files = [];

  /**
   * @param {() => string} kind
   * @param {Record<string, string>} fixed The choices that are no files.
   * @param {HTMLElement} deleting The button that deletes the chosen file.
   * @param {string} unlisted
   */
  constructor(kind, fixed, deleting, unlisted) {
    super(fixed);
    this.kind = kind;
    this.fixed = fixed;
    this.deleting = deleting;
    this.nameUnlisted = (/** @type {string} */ value) => {
      if (this.listedKind !== kind()) return "…";
      return value && !FILE_ID.test(value) ? value : unlisted;
    };
  }

  async refresh() {
    const kind = this.kind();
    /** @type {StoredFile[]} */
    const files = await get(`files/${kind}`);
    if (kind !== this.kind()) return;
    this.listedKind = kind;
    this.files = files;
    this.offered = Object.entries(this.fixed);
    for (const file of files) {
      const hasNamesake = files.some((other) => other !== file && nameOf(other) === nameOf(file));
      const scale = file.px_per_mm && `${number(file.px_per_mm, 2)} px/mm`;
      const words = [nameOf(file), scale, (hasNamesake || scale) && dateAndTime(file.time, hasNamesake)];
      this.offered.push([file.id, words.filter(Boolean).join(" · ")]);
    }
    this.show(this.select.value);
  }

  /** @param {string} value */
  show(value) {
    super.show(value);
    this.deleting.hidden = Object.hasOwn(this.fixed, value) || !this.has(value);
  }
}

/** A value for a list of files that stands for a file that the workspace does not have. */
export const UNLISTED = "0".repeat(16);

export class Form {
  /** @type {Record<string, any>} */
  inputs = {};
  /** @type {Record<string, string>} */
  labels = {};
  /** @type {Record<string, Options>} */
  #options = {};
  /** @type {Record<string, FileOptions>} */
  #files = {};

  /**
   * @param {Notices} notices
   * @param {(name: string) => void} [oncommit] Called when the user has finished with a field.
   * @param {(name: string, value: Value) => void} [onedit] Called before that, and at each keystroke.
   */
  constructor(notices, oncommit = () => {}, onedit = () => {}) {
    this.notices = notices;
    this.oncommit = oncommit;
    this.onedit = onedit;
  }

  /**
   * The fields of some of a command's options.
   * @param {string} command
   * @param {string[]} names
   */
  fields(command, names) {
    return names.map((name) => this.field(command, name));
  }

  /**
   * @param {string} command
   * @param {string} name
   * @param {Partial<Field>} [changes]
   */
  field(command, name, changes = {}) {
    return this.add(name, { ...FORMS[command][name], ...changes });
  }

  /**
   * @param {string} name
   * @param {Field} field
   * @returns {HTMLElement}
   */
  add(name, field) {
    this.labels[name] = field.label;
    switch (field.kind) {
      case "switch":
        return this.#switch(name);
      case "choice":
        return this.#list(name, new Options(field.choices));
      case "file":
        return this.#file(name, field);
      case "number":
        return this.#text(name, { inputmode: "decimal", placeholder: blankOf(field), title: limitsOf(field) });
      default:
        return this.#text(name, { placeholder: field.blank, ...field.attributes });
    }
  }

  /**
   * @param {string} name
   * @param {HTMLElement} input
   */
  #register(name, input) {
    this.inputs[name] = input;
    return [h("span", {}, this.labels[name]), input];
  }

  /**
   * @param {string} name
   * @param {Record<string, unknown>} attributes
   */
  #text(name, attributes) {
    let isEdited = false;
    const oninput = () => {
      isEdited = true;
      this.onedit(name, input.value);
    };
    const commit = () => {
      if (!isEdited) return;
      isEdited = false;
      this.oncommit(name);
    };
    const events = { oninput, onchange: commit, onblur: commit };
    const input = h("input", { type: "text", autocomplete: "off", ...events, ...attributes });
    return h("label", {}, this.#register(name, input));
  }

  /** @param {string} name */
  #switch(name) {
    const input = h("input", { type: "checkbox", onchange: () => this.#pick(name, input.checked) });
    return h("label", { class: "check wide" }, this.#register(name, input).reverse());
  }

  /**
   * @param {string} name
   * @param {Options} options
   */
  #list(name, options) {
    this.#options[name] = options;
    options.show(options.first);
    options.select.addEventListener("change", () => this.#pick(name, options.select.value));
    return h("label", {}, this.#register(name, options.select));
  }

  /**
   * The workspace's files of one kind, and buttons that add and delete one.
   * @param {string} name
   * @param {Field} field
   */
  #file(name, { label, storedAs = "", choices = {}, unlisted = _("A deleted file"), outlivesFile = false }) {
    const kind = typeof storedAs === "string" ? () => storedAs : storedAs;
    const deleting = button("✕", () => this.#deleteFile(name, outlivesFile), {
      "aria-label": _("Delete the file: {0}", label),
      title: _("Delete the file"),
    });
    const pickFile = () => {
      const accept = kind().endsWith("-model") ? ".model" : SUFFIXES[kind()];
      chooseFiles(accept, false, (/** @type {File[]} */ [file]) => this.addFile(name, file));
    };
    const adding = button("+", pickFile, { "aria-label": _("Add a file: {0}", label), title: _("Add a file") });
    const options = new FileOptions(kind, choices, deleting, unlisted);
    this.#files[name] = options;
    return h("div", { class: "with-button wide" }, this.#list(name, options), deleting, adding);
  }

  /**
   * @param {string} name
   * @param {File} file
   */
  addFile(name, file) {
    return this.notices.during(_("Uploading…"), async () => {
      const stored = await upload(this.#files[name].kind(), file);
      await this.choose(name, stored.id);
    });
  }

  /**
   * @param {string} name
   * @param {boolean} outlivesFile
   */
  async #deleteFile(name, outlivesFile) {
    const options = this.#files[name];
    const { value, text } = options.select.selectedOptions[0];
    if (!confirm(_("Delete {0} from the workspace? This cannot be undone.", text))) return;
    await this.notices.during("", async () => {
      await ask("DELETE", `files/${options.kind()}/${value}`);
      await options.refresh();
      if (!outlivesFile && options.select.value === value) this.#pick(name, options.first);
    });
  }

  /**
   * @param {string} name
   * @param {Value} value
   */
  #pick(name, value) {
    this.#options[name]?.show(String(value));
    this.onedit(name, value);
    this.oncommit(name);
  }

  /**
   * Chooses a stored file as the user would.
   * @param {string} name
   * @param {string} id
   */
  async choose(name, id) {
    await this.#files[name].refresh();
    this.#pick(name, id);
  }

  /**
   * Changes what a list offers. The next `set` shows it.
   * @param {string} name
   * @param {[string, string][]} offered
   */
  offer(name, offered) {
    this.#options[name].offered = offered;
  }

  /**
   * Whether a stored plan is for a stored drawing, in a form that has both lists.
   * @param {string} plan
   * @param {string} drawing
   */
  isPlanOf(plan, drawing) {
    const { drawing: named, drawing_id: bound } = this.#files.plan.files.find(({ id }) => id === plan) ?? {};
    return bound ? bound === drawing : this.nameOfFile("drawing", drawing)?.toLowerCase() === named?.toLowerCase();
  }

  /**
   * @param {string} field
   * @param {string} id
   */
  nameOfFile(field, id) {
    return this.#files[field].files.find((file) => file.id === id)?.name;
  }

  refresh() {
    return Promise.all(Object.values(this.#files).map((options) => options.refresh()));
  }

  /** @returns {Record<string, any>} */
  values() {
    const read = (/** @type {HTMLInputElement} */ input) =>
      input.type === "checkbox" ? input.checked : input.value.trim();
    return Object.fromEntries(Object.entries(this.inputs).map(([name, input]) => [name, read(input)]));
  }

  /**
   * A field that is not named shows its default. One that is already right is not touched, so its caret stays.
   * @param {Record<string, any>} values
   */
  set(values) {
    for (const [name, input] of Object.entries(this.inputs)) {
      const options = this.#options[name];
      const value = values[name] ?? options?.first ?? "";
      const text = typeof value === "number" && !options ? asTyped(value) : String(value);
      if (options) {
        options.show(text);
      } else if (input.type === "checkbox") {
        input.checked = text === "true";
      } else if (input.value !== text) {
        input.value = text;
        if (input === document.activeElement) input.select();
      }
    }
  }

  /**
   * A field's value in the words that the form shows.
   * @param {string} name
   * @param {Value} value
   */
  worded(name, value) {
    if (typeof value === "boolean") return value ? _("yes") : _("no");
    const options = this.#options[name];
    if (!options) return value || "–";
    return options.offered.find(([key]) => key === value)?.[1] ?? options.nameUnlisted(value);
  }
}

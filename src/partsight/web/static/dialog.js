// A dialog with a form, which stays open with what was typed until its work succeeds.

import { button, h } from "./dom.js";
import { Form } from "./form.js";
import { _ } from "./language.js";
import { Notices } from "./parts.js";

export class Dialog {
  /** Closing it in any way gives its request up. */
  #request = new AbortController();
  #chooser = h("input", { type: "file", required: true });
  cancelling = button(_("Cancel"), () => this.oncancel());
  oncancel = () => this.element.close();

  /**
   * @param {string} title
   * @param {Notices} [notices] A page's, which the dialog borrows while it covers that page.
   */
  constructor(title, notices = new Notices()) {
    this.title = title;
    this.notices = notices;
    this.form = new Form(notices);
    /** @type {HTMLDialogElement} */
    this.element = h("dialog", { "aria-label": title });
  }

  /**
   * The field for its files, which a drop fills too.
   * @param {string} label
   * @param {string} accept
   * @param {{multiple?: boolean, file?: File}} [options]
   */
  fileField(label, accept, { multiple = false, file } = {}) {
    Object.assign(this.#chooser, { accept, multiple });
    if (file) {
      const chosen = new DataTransfer();
      chosen.items.add(file);
      this.#chooser.files = chosen.files;
    }
    return h("label", {}, h("span", {}, label), this.#chooser);
  }

  /** @returns {File[]} */
  get files() {
    return [...this.#chooser.files];
  }

  /** @param {string[]} names */
  require(...names) {
    for (const name of names) this.form.inputs[name].required = true;
  }

  /**
   * @param {any} content
   * @param {string} action
   * @param {(values: Record<string, any>, signal: AbortSignal) => Promise<boolean>} work Whether it succeeded.
   */
  show(content, action, work) {
    const { element, notices } = this;
    const home = notices.element.parentNode;
    const fields = h("fieldset", {}, content);
    const starting = h("button", { class: "primary" }, action);
    /** @param {Event} event */
    const onsubmit = async (event) => {
      event.preventDefault();
      fields.disabled = starting.disabled = true;
      this.cancelling.focus();
      const isDone = await work(this.form.values(), this.#request.signal);
      fields.disabled = starting.disabled = false;
      if (isDone) element.close();
    };
    element.addEventListener("close", () => {
      this.#request.abort();
      notices.complain("");
      home?.append(notices.element);
      element.remove();
    });
    notices.complain("");
    const buttons = h("div", { class: "row" }, starting, this.cancelling);
    element.append(h("form", { class: "stack", onsubmit }, h("h2", {}, this.title), fields, buttons), notices.element);
    document.body.append(element);
    element.showModal();
  }
}

// Placing text and artwork on a part, and making the laser's program. `#draw` shows the state, and holds none itself.

import { command, get, sampleNamed, upload } from "./api.js";
import { button, chooseFiles, fill, h, isTyping } from "./dom.js";
import { askForOrders, askForPicture, askForRing, askToAcquire } from "./engrave-dialogs.js";
import { surfacesOf } from "./engrave-draft.js";
import { Engraving, usualProfile } from "./engrave-state.js";
import { Form, nameOf, UNLISTED } from "./form.js";
import { oncePerFrame } from "./gestures.js";
import { _, asTyped, dateAndTime, number } from "./language.js";
import { Maps, surfaceName } from "./maps.js";
import { announceAddress, Notices, notes, PHOTOS, page, stripedHint, welcome } from "./parts.js";
import { programsPanel } from "./programs.js";
import { Scene } from "./scene.js";

/** @typedef {import("./api.js").Entry} Entry */
/** @typedef {import("./engrave-draft.js").Draft} Draft */

const ARTWORK = `.svg,.dxf,${PHOTOS}`;
/** @type {Record<string, number>} */
const HEIGHTS_DEG = { outer: 22, inner: 38, face: 65 };
const MOST_TRACED = 30;

/** @param {File} file */
const isProject = (file) => file.name.toLowerCase().endsWith(".json");

/** @param {MouseEvent} event */
const isSecondClick = (event) => event.detail > 1;

/**
 * The stored profile that describes a project's machine.
 * @param {Draft} draft
 */
function profileOf({ profiles }) {
  const usual = usualProfile()?.id ?? "";
  return profiles.includes(usual) ? usual : (profiles[0] ?? UNLISTED);
}

/** @param {Draft} draft */
function machineNotes({ project, profiles }) {
  const usual = usualProfile();
  const isSame =
    !usual || profiles.includes(usual.id) || JSON.stringify(usual.machine) === JSON.stringify(project.machine);
  return isSame ? [] : [_("This project does not have the machine profile that you last chose.")];
}

export class EngravePage {
  notices = new Notices();
  #engraving = new Engraving(this.notices, () => this.#draw());
  #scene = new Scene(_("Solid"));
  #maps = new Maps(
    this.#engraving,
    oncePerFrame(() => this.#scene.wrapIn(this.#maps.texture())),
  );
  #adding = new Form(this.notices, undefined, (name, value) => this.#engraving.compose(name, value));
  #laser = new Form(
    this.notices,
    () => this.#engraving.commit(),
    (name, value) => this.#engraving.type(null, name, value),
  );
  #layout = new Form(
    this.notices,
    () => this.#engraving.commit(),
    (name, value) => this.#engraving.type(this.#engraving.state.selected, name, value),
  );
  #parts = new Form(this.notices, undefined, (_name, part) => this.#choosePart(Number(part)));
  #sources = h("select", { autocomplete: "off", onchange: () => this.#chooseSource() });
  #heading = h("b");
  #undoing = button(_("Undo"), () => this.#engraving.undo());
  #rewording = button(_("Replace the chosen text"), () => this.#reword());
  #making = button(_("Make the toolpath"), () => this.#engraving.make(), { class: "primary" });
  #ordering = button(_("For an order list…"), () => this.#order());
  #list = h("ul", { class: "list" });
  #notes = h("div", { class: "stack" });
  #programs = h("div", { class: "stack" });
  #welcome = welcome(
    _("Choose a part to engrave"),
    _(
      "Trace one on the Outline page with a scale and a height, open a DXF or a saved project, give a ring's size, or photograph one on the machine.",
    ),
    button(_("Try it on a sample ring"), () => this.#sample()),
  );
  #partField = this.#parts.field("engrave", "part", { kind: "choice" });
  #tools = h("fieldset", {}, this.#addingFields(), h("h3", {}, _("Laser")), this.#laserFields());
  #properties = this.#layoutFields();
  #panel = h(
    "div",
    { class: "panel" },
    this.#list,
    this.#properties,
    this.#making,
    this.#ordering,
    this.#notes,
    this.#programs,
  );
  /** @type {Record<string, unknown>} What each costly part of the page was last drawn from. */
  #drawn = {};

  constructor() {
    const pickFile = () => chooseFiles(".dxf,.json", false, (/** @type {File[]} */ [file]) => this.#openFile(file));
    const opening = button("+", pickFile, {
      "aria-label": _("Open a DXF or a project"),
      title: _("Open a DXF or a project"),
    });
    const sourceField = h("label", {}, h("span", {}, _("Part or project")), this.#sources);
    const side = [
      h("div", { class: "with-button" }, sourceField, opening),
      button(_("A ring by its size…"), () => askForRing(this.#engraving)),
      button(_("Photograph on the machine…"), () => this.#acquire()),
      this.#partField,
      this.#tools,
    ];
    const saving = button(_("Save the project"), () => this.#save());
    const bar = h("div", { class: "bar" }, this.#heading, h("span", { class: "gap" }), this.#undoing, saving);
    const stage = [bar, this.#maps.viewer.element, this.#scene.element, this.#welcome, this.notices.element];
    this.#scene.element.classList.add("lesser");
    this.element = page("engrave", side, stage, this.#panel);
    this.element.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
      if (!(event.ctrlKey || event.metaKey) || event.key !== "z" || isTyping(event)) return;
      event.preventDefault(); // or the browser would also undo what was last typed
      this.#engraving.undo();
    });
    this.#draw();
  }

  #addingFields() {
    const form = this.#adding;
    /** @param {MouseEvent} event */
    const onclick = (event) => {
      if (isSecondClick(event)) event.preventDefault();
    };
    /** @param {Event} event */
    const onsubmit = (event) => {
      event.preventDefault();
      this.#engraving.addText();
    };
    const text = form.field("engrave", "text", { attributes: { required: true, dir: "auto" } });
    const pickFile = () =>
      chooseFiles(ARTWORK, false, (/** @type {File[]} */ [file]) => this.#engraving.addArtwork(file));
    return h(
      "form",
      { class: "stack", onsubmit },
      h("h3", {}, _("Add")),
      form.field("engrave", "surface", { choices: {} }),
      h("div", { class: "with-button" }, text, h("button", { class: "primary", onclick }, _("Add text"))),
      form.field("engrave", "font", { unlisted: _("Not in the workspace") }),
      this.#rewording,
      button(_("Add artwork…"), pickFile),
      button(_("Add a relief or a photo…"), () => askForPicture(this.#engraving)),
    );
  }

  #laserFields() {
    const form = this.#laser;
    return h(
      "div",
      { class: "pair" },
      form.fields("engrave", ["power", "feed", "height", "tilt_deg", "crown_mm"]),
      form.add("bore_crown_mm", { kind: "number", label: _("Dome, bore, mm") }),
      h("div", { class: "wide" }, form.field("engrave", "centre_on")),
      form.field("engrave", "machine", { unlisted: _("As in the project"), outlivesFile: true }),
    );
  }

  #layoutFields() {
    const form = this.#layout;
    const keys = _("On the maps, the arrows move it, S and Shift+S scale it, and R and Shift+R turn it.");
    const more = h(
      "div",
      { class: "pair" },
      form.fields("engrave", ["margin_mm", "gap_mm", "hatch_angle_deg", "passes", "cross_hatch", "overlap"]),
      h("p", { class: "hint wide" }, keys),
    );
    return h(
      "div",
      { class: "pair" },
      form.fields("engrave", ["size_mm", "angle_deg", "x_mm", "y_mm", "hatch_mm", "repeat"]),
      form.fields("engrave", ["depth_mm", "layer_mm", "mark", "mark_deg"]),
      form.add("around", { kind: "switch", label: _("Repeat all the way round") }),
      form.fields("engrave", ["curved", "fit"]),
      h("details", { class: "wide" }, h("summary", {}, _("More")), more),
    );
  }

  get hasUnsavedWork() {
    return this.#engraving.hasUnsavedWork;
  }

  get address() {
    return this.#engraving.programs[0]?.id ?? null;
  }

  async enter() {
    const lists = [this.#listSources(), this.#adding.refresh(), this.#laser.refresh()];
    await Promise.all([...lists, this.#engraving.forgetDeletedPrograms()]);
  }

  /** @param {Entry} entry */
  async open({ id }) {
    const isShown = this.#engraving.programs.some((report) => report.id === id);
    await Promise.all([isShown || this.#engraving.start(id, {}, true), this.enter()]);
  }

  /**
   * @param {string} source The id of an outline's result, a DXF or a project. A ring by its size has none.
   * @param {Record<string, unknown>} [options]
   */
  async start(source, options) {
    const [isOpen] = await Promise.all([this.#engraving.start(source, options), this.#listSources()]);
    return isOpen;
  }

  /** @param {File[]} files */
  async drop(files) {
    const [file] = files;
    const { draft, opening } = this.#engraving.state;
    if (files.length > 1) this.notices.complain(_("Drop one file at a time."));
    else if (draft && /\.(csv|tsv)$/i.test(file.name)) this.#order(file);
    else if (draft && /\.stl$/i.test(file.name)) askForPicture(this.#engraving, file);
    else if (draft && !opening && !isProject(file)) await this.#engraving.addArtwork(file);
    else await this.#openFile(file);
  }

  async #listSources() {
    /** @type {[Entry[], Entry[]]} */
    const [outlines, projects] = await Promise.all([
      get(`results?command=outline&most=${MOST_TRACED}`),
      get("files/project"),
    ]);
    const solids = outlines.filter((entry) => entry.options.height && "length_mm" in entry.figures);
    /** @param {Entry} source One photo may have been traced at several scales and heights. */
    const option = ({ id, time, figures, options, ...names }) => {
      const size =
        figures && `${number(figures.length_mm, 1)} × ${asTyped(Number(String(options.height).replace(",", ".")))} mm`;
      return h(
        "option",
        { value: id },
        [nameOf({ id, ...names }), size, dateAndTime(time)].filter(Boolean).join(" · "),
      );
    };
    fill(
      this.#sources,
      h("option", { value: "", disabled: true }, _("Choose…")),
      h("optgroup", { label: _("Saved projects") }, projects.map(option)),
      h("optgroup", { label: _("Traced parts") }, solids.map(option)),
    );
    this.#draw();
  }

  #acquire() {
    /** @type {Parameters<typeof askToAcquire>[1]} */
    const open = async (id, notes) => {
      const [isOpen] = await Promise.all([this.#engraving.replace(id, {}, false, notes), this.#listSources()]);
      return isOpen;
    };
    return this.notices.during("", () => askToAcquire(this.#engraving, open));
  }

  /** @param {File} [file] */
  #order(file) {
    if (this.#engraving.chosen?.stored.is_text) askForOrders(this.#engraving, file);
    else this.notices.complain(_("First place a text as each order shall have it, and choose it."));
  }

  #chooseSource() {
    return this.#engraving.start(this.#sources.value);
  }

  /** @param {number} part */
  #choosePart(part) {
    const { outline } = this.#engraving.state;
    return outline && this.#engraving.start(outline.id, { part });
  }

  /** @param {File} file */
  async #openFile(file) {
    const height = isProject(file) ? undefined : prompt(_("The part's height, in mm"));
    if (height === null) return;
    await this.notices.during(_("Uploading…"), async () => {
      const stored = await upload(isProject(file) ? "project" : "drawing", file);
      await this.start(stored.id, { height });
    });
  }

  #sample() {
    return this.notices.during(_("Making the sample…"), async () => {
      const { file, options } = await sampleNamed("ring");
      const traced = await command("outline", { file: file.id, ...options });
      const { draft, opening } = this.#engraving.state;
      // The user may have opened a part of their own meanwhile.
      if (draft || opening || !(await this.start(traced.id))) return;
      this.#engraving.compose("text", "Per sempre ♥");
      await this.#engraving.addText({ size_mm: 2.2, hatch_mm: 0.05 });
    });
  }

  #reword() {
    return this.#adding.inputs.text.reportValidity() && this.#engraving.reword();
  }

  async #save() {
    const id = await this.#engraving.save();
    if (!id) return;
    h("a", { href: `/api/files/project/${id}`, download: "" }).click();
    await this.notices.during("", () => this.#listSources());
  }

  /**
   * @param {string} part
   * @param {unknown} basis What it is drawn from.
   */
  #isOutdated(part, basis) {
    const isOutdated = this.#drawn[part] !== basis;
    this.#drawn[part] = basis;
    return isOutdated;
  }

  #draw() {
    const { draft, source, outline, earlier, typed, opening } = this.#engraving.state;
    const parts = outline?.parts ?? [];
    this.#sources.value = source;
    if (this.#sources.selectedIndex < 0) this.#sources.value = "";
    this.#parts.offer(
      "part",
      parts.map((part) => [String(part), String(part)]),
    );
    this.#parts.set({ part: outline?.part });
    this.#partField.hidden = parts.length < 2;
    this.#welcome.hidden = Boolean(draft);
    this.#tools.disabled = !draft || opening > 0;
    this.#panel.inert = opening > 0;
    this.#undoing.disabled = opening > 0 || !(earlier.length || typed.length);
    this.#making.hidden = !draft?.items.length;
    this.#ordering.hidden = !this.#engraving.chosen?.stored.is_text;
    this.#properties.hidden = !this.#engraving.chosen;
    if (draft) {
      this.#drawStage(draft);
      this.#drawTools(draft);
      this.#drawList(draft);
      this.#drawLayout(draft);
      this.#drawNotes(draft);
      this.#drawPrograms(draft);
    }
    announceAddress(this.element);
  }

  /** @param {Draft} draft */
  #drawStage(draft) {
    const { chosen } = this.#engraving;
    fill(this.#heading, draft.project.part.name);
    if (this.#isOutdated("solid", draft.solid)) this.#scene.showSolid(draft.solid);
    if (this.#isOutdated("maps", draft)) this.#maps.show(draft);
    this.#maps.viewer.redraw();
    if (!chosen?.drawn.middle) return;
    const view = [chosen.drawn.facing_deg, HEIGHTS_DEG[chosen.stored.layout.surface]];
    if (this.#isOutdated("view", `${chosen.key} ${view}`)) this.#scene.face(...view);
  }

  /**
   * Shows the project's values, but what is typed in place of them.
   * @param {Form} form
   * @param {number | null} key
   * @param {Record<string, unknown>} values
   */
  #drawFields(form, key, values) {
    const typed = this.#engraving.state.typed.filter((entry) => entry.key === key);
    form.set({ ...values, ...Object.fromEntries(typed.map(({ name, value }) => [name, value])) });
    for (const [name, input] of Object.entries(form.inputs)) {
      input.ariaInvalid = String(typed.some((entry) => entry.name === name && entry.status === "refused"));
    }
  }

  /** @param {Draft} draft */
  #drawTools(draft) {
    const { state, wording, chosen } = this.#engraving;
    const { power, feed, part, tilt_deg: tilts } = draft.project;
    /** @type {any[]} */
    const maps = draft.sheet.maps;
    this.#adding.offer(
      "surface",
      maps.map((map, index) => [String(index), surfaceName(map)]),
    );
    this.#adding.set({ surface: state.surface, ...wording });
    this.#rewording.disabled = !chosen?.stored.is_text;
    const holding = {
      height: part.height_mm,
      centre_on: part.centre_on,
      tilt_deg: tilts.inner,
      crown_mm: part.crowns_mm[0],
      bore_crown_mm: part.crowns_mm[1],
    };
    this.#drawFields(this.#laser, null, { power, feed, ...holding, machine: profileOf(draft) });
  }

  /** @param {Draft} draft */
  #drawList({ items }) {
    const rows = items.map(({ key, stored }) => ({ key, name: stored.name, surface: surfaceName(stored.layout) }));
    // A button that is replaced while it is pressed gets no click.
    if (this.#isOutdated("list", JSON.stringify(rows))) {
      const elements = rows.map((row) => this.#row(row));
      fill(this.#list, elements);
    }
    for (const [index, { key }] of items.entries()) {
      this.#list.children[index].firstChild.ariaPressed = String(key === this.#engraving.state.selected);
    }
  }

  /** @param {{key: number, name: string, surface: string}} row */
  #row({ key, name, surface }) {
    /** @param {MouseEvent} event By the second click, the next row has moved under the pointer. */
    const remove = (event) => isSecondClick(event) || this.#engraving.remove(key);
    return h(
      "li",
      {},
      button([h("span", {}, name), h("small", {}, surface)], () => this.#engraving.select(key)),
      button("✕", remove, { "aria-label": _("Remove {0}", name) }),
    );
  }

  /** @param {Draft} draft */
  #drawLayout({ sheet }) {
    const { chosen } = this.#engraving;
    if (!chosen) return;
    const { key, stored, drawn } = chosen;
    const around = stored.layout.repeat === "around";
    const layout = drawn.fixed ?? stored.layout;
    const { fit, mark, mark_deg, surface, hole } = stored.layout;
    this.#drawFields(this.#layout, key, { ...layout, fit, mark, mark_deg, around, repeat: drawn.copies });
    /** @type {any[]} */
    const maps = sheet.maps;
    const hasMarks = maps.some(
      (map) => map.surface === surface && (surface !== "inner" || map.hole === hole) && map.marks.length,
    );
    const isRelief = stored.picture?.kind === "relief";
    const shown = {
      mark: hasMarks,
      mark_deg: hasMarks,
      depth_mm: isRelief,
      layer_mm: isRelief || layout.passes > 1 || layout.layer_mm,
    };
    for (const [name, isShown] of Object.entries(shown)) this.#layout.inputs[name].parentNode.hidden = !isShown;
    this.#layout.inputs.repeat.disabled = around;
    this.#layout.inputs.curved.parentNode.hidden = layout.surface !== "face";
  }

  /** @param {Draft} draft */
  #drawNotes(draft) {
    const problems = draft.items.flatMap((item) => item.drawn.problem ?? []);
    fill(
      this.#notes,
      !draft.items.length && h("p", { class: "hint" }, _("Add text or artwork, and then drag it on the maps.")),
      notes([...machineNotes(draft), ...draft.notes, ...problems]),
      draft.sheet.maps.some((/** @type {any} */ map) => map.unreached) &&
        stripedHint(_("Striped: the beam cannot reach it at this tilt")),
    );
  }

  /** @param {Draft} draft */
  #drawPrograms(draft) {
    const { programs } = this.#engraving;
    if (!this.#isOutdated("programs", programs.map((report) => report.id).join())) return;
    fill(this.#programs, programs.length > 0 && programsPanel(programs, surfacesOf(draft).length));
    if (programs.length) this.#programs.scrollIntoView({ block: "nearest" });
  }
}

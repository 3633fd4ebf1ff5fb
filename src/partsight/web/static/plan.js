// Making an inspection plan by clicking a drawing's features and typing limits. `#draw` shows the state.

import { button, Choice, fill, h } from "./dom.js";
import { Form } from "./form.js";
import { _, asTyped, number } from "./language.js";
import { handOver, Notices, notes, page, welcome } from "./parts.js";
import { PlanDrawing } from "./plan-drawing.js";
import { DATUMS, Planning } from "./plan-state.js";

/** @typedef {import("./plan-state.js").Check} Check */

const TOOLS = {
  diameter: _("Diameter"),
  radius: _("Radius"),
  distance: _("Distance"),
  angle: _("Angle"),
  position: _("Position"),
  concentricity: _("Concentricity"),
  roundness: _("Roundness"),
  straightness: _("Straightness"),
  parallelism: _("Parallelism"),
  perpendicularity: _("Perpendicularity"),
  profile: _("Profile"),
  A: _("Datum {0}", "A"),
  B: _("Datum {0}", "B"),
};
const SIZES = ["diameter", "radius", "distance", "angle"];

/** @param {string | number} limit */
const shown = (limit) => (typeof limit === "number" ? asTyped(limit) : limit);

/** @param {Check} check */
const limitsOf = ({ kind, limits: [lower, upper] }) =>
  SIZES.includes(kind) ? `${shown(lower)} … ${shown(upper)}` : `≤ ${shown(upper)}`;

export class PlanPage {
  notices = new Notices();
  #state = new Planning(this.notices, () => this.#draw());
  #drawing = new PlanDrawing((name) => this.#pick(name));
  #sources = new Form(this.notices, (name) => this.#startFrom(name));
  #aim = new Form(this.notices);
  #editing = new Form(
    this.notices,
    (name) => this.#state.commit(name),
    (name, value) => this.#type(name, value),
  );
  #tools = new Choice(TOOLS, (tool) => this.#state.takeUp(tool));
  #heading = h("b");
  #prompt = h("span", { role: "status" });
  #undoing = button(_("Undo"), () => this.#state.undo());
  #datums = h("div", { class: "row small" });
  #list = h("ul", { class: "list" });
  #drawnSize = h("p", { class: "hint wide" });
  #problems = h("div", { class: "stack", role: "status" });
  #notes = h("div", { class: "stack" });
  #optional = {
    along: this.#editing.add("along", { kind: "text", label: _("Only along"), blank: _("x, y or degrees") }),
    maximum_material: this.#editing.add("maximum_material", { kind: "switch", label: _("At maximum material") }),
    all_around: this.#editing.add("all_around", { kind: "switch", label: _("All around its contour") }),
  };
  #properties = this.#checkFields();
  #toolbox = this.#toolFields();
  #welcome = welcome(
    _("Drop a drawing"),
    _(
      "You get an inspection plan from the DXF's dimensions. Click its features for more checks, and type their limits.",
    ),
  );
  #panel = h(
    "div",
    { class: "panel" },
    button(_("Save, and inspect with it"), () => this.#save(), { class: "primary" }),
    this.#datums,
    this.#properties,
    this.#problems,
    this.#list,
  );
  /** @type {unknown} */
  #drawnOpened = null;
  #drawnTool = "";

  constructor() {
    const form = this.#sources;
    const side = [
      form.field("compare", "drawing"),
      form.field("compare", "plan", { label: _("Or open a plan") }),
      h(
        "details",
        {},
        h("summary", {}, _("More")),
        h("div", { class: "stack" }, form.fields("plan", ["general_class", "drawing_unit", "layer"])),
      ),
      this.#toolbox,
      this.#notes,
    ];
    const bar = h("div", { class: "bar" }, this.#heading, this.#prompt, h("span", { class: "gap" }), this.#undoing);
    this.element = page(
      "plan",
      side,
      [bar, this.#drawing.viewer.element, this.#welcome, this.notices.element],
      this.#panel,
    );
    this.#draw();
  }

  #toolFields() {
    const feature = this.#aim.add("feature", { kind: "choice", label: _("Or choose the feature") });
    const taking = button(_("Take"), () => this.#pick(this.#aim.values().feature));
    const clearing = button(_("Remove all checks"), () => this.#state.change(() => ({ check: [] })));
    const tools = h("div", { class: "row small" }, this.#tools.elements);
    return h(
      "fieldset",
      {},
      h("h3", {}, _("Add")),
      tools,
      h("div", { class: "with-button" }, feature, taking),
      clearing,
    );
  }

  #checkFields() {
    const form = this.#editing;
    return h(
      "div",
      { class: "pair" },
      h("div", { class: "wide" }, form.add("name", { kind: "text", label: _("Name") })),
      form.add("lower", { kind: "number", label: _("Least") }),
      form.add("upper", { kind: "number", label: _("Most") }),
      this.#drawnSize,
      Object.values(this.#optional),
    );
  }

  get hasUnsavedWork() {
    return this.#state.hasUnsavedWork;
  }

  async enter() {
    await Promise.all([this.#sources.refresh(), this.#state.restore()]);
  }

  /** @param {File[]} files */
  drop([file]) {
    const field = { dxf: "drawing", toml: "plan" }[file.name.toLowerCase().split(".").at(-1) ?? ""];
    if (field) this.#sources.addFile(field, file);
    else this.notices.complain(_("Drop a DXF or a plan here, and photos on the Outline page."));
  }

  /** @param {{drawing?: string, stored?: string, plan?: object, options?: Record<string, string>}} request */
  async start({ drawing, stored, plan, options = {} }) {
    const { layer, ...others } = options;
    const isOpen = await this.#state.start({
      drawing,
      stored,
      plan,
      options: { ...others, layer: layer ? [layer] : null },
    });
    // A drawing that was refused stays chosen, as it may only need its unit or its layer.
    const chosen = isOpen || !drawing || this.hasUnsavedWork ? this.#state.opened?.drawing : drawing;
    this.#sources.set({ ...options, drawing: chosen, plan: isOpen ? stored : "" });
  }

  /** @param {string} field The one that was changed. */
  #startFrom(field) {
    const { drawing, plan, ...options } = this.#sources.values();
    if (field === "plan")
      return plan && this.start({ stored: plan, drawing: this.#sources.isPlanOf(plan, drawing) ? drawing : "" });
    const { opened, plan: current } = this.#state;
    const nameOf = (/** @type {string} */ id) => this.#sources.nameOfFile("drawing", id);
    const isRevision = opened && drawing !== opened.drawing && nameOf(drawing) === nameOf(opened.drawing);
    if (isRevision && confirm(_("Keep these checks for the other revision of the drawing?"))) {
      return this.start({ drawing, plan: current });
    }
    return drawing && this.start({ drawing, options });
  }

  /** @param {string} feature */
  async #pick(feature) {
    if (!feature || !(await this.#state.pick(feature))) return;
    const { lower, upper } = this.#editing.inputs;
    (lower.disabled ? upper : lower).select();
  }

  /**
   * @param {string} name
   * @param {import("./form.js").Value} value
   */
  #type(name, value) {
    const { plan, selected } = this.#state;
    const side = ["lower", "upper"].indexOf(name);
    this.#state.type(side < 0 ? { [name]: value } : { limits: plan.check[selected].limits.with(side, value) });
  }

  async #save() {
    const { opened } = this.#state;
    const name = opened && prompt(_("The plan's name"), opened.name)?.trim();
    const plan = name && (await this.#state.save(name));
    if (plan) await handOver("outline", (outline) => outline.change({ drawing: opened.drawing, plan }));
  }

  #draw() {
    const { opened, earlier, picked, needsTwo } = this.#state;
    this.#welcome.hidden = Boolean(opened);
    this.#toolbox.disabled = !opened;
    this.#panel.hidden = !opened;
    if (!opened) return;
    if (opened !== this.#drawnOpened) {
      this.#drawing.show(opened.features);
      fill(this.#notes, notes(opened.notes));
      if (!this.#drawnOpened) this.#sources.set({ ...this.#sources.values(), drawing: opened.drawing });
      this.#drawnOpened = opened;
      this.#drawnTool = "";
    }
    fill(this.#heading, opened.name);
    const first = needsTwo ? _("Click the first of two features.") : _("Click a feature.");
    fill(this.#prompt, picked.length ? _("Click the second feature.") : first);
    this.#undoing.disabled = !earlier.length;
    this.#drawStage(opened.kinds);
    this.#drawDatums();
    this.#drawCheck(opened.kinds);
    this.#drawList();
  }

  /** @param {import("./plan-state.js").Opened["kinds"]} kinds */
  #drawStage(kinds) {
    const { tool, picked, judged, datums, selected } = this.#state;
    const checks = judged.map(({ features = [] }, index) => {
      return { feature: features.at(-1) ?? "", text: String(index + 1), look: index === selected ? "is-chosen" : "" };
    });
    const letters = datums.map((feature, index) => ({ feature, text: DATUMS[index], look: "is-datum" }));
    this.#drawing.mark({
      shapes: (kinds[tool] ?? kinds.datum).shapes,
      lit: picked.length ? picked : (judged[selected]?.features ?? []),
      balloons: [...letters, ...checks.filter((one) => one.look), ...checks.filter((one) => !one.look)],
    });
    if (tool === this.#drawnTool) return;
    this.#drawnTool = tool;
    this.#aim.offer(
      "feature",
      this.#drawing.takeable.map(({ name }) => [name, name]),
    );
    this.#aim.set({});
  }

  #drawDatums() {
    const { datums } = this.#state;
    const removers = datums.map((feature, index) => {
      const remove = () => this.#state.change((plan) => ({ datums: plan.datums.toSpliced(index, 1) }));
      const name = `${DATUMS[index]}: ${feature}`;
      return button(`${name} ✕`, remove, { "aria-label": _("Remove the datum {0}", name) });
    });
    const content = h(
      "div",
      {},
      datums.length ? removers : h("p", { class: "hint" }, _("No datums: all edges are fitted.")),
    );
    if (content.textContent !== this.#datums.textContent) fill(this.#datums, [...content.children]);
  }

  /** @param {import("./plan-state.js").Opened["kinds"]} kinds */
  #drawCheck(kinds) {
    const { plan, judged, selected } = this.#state;
    const check = plan.check[selected];
    const { problem, drawn, notes: remarks = [] } = judged[selected] ?? {};
    this.#properties.hidden = !check;
    fill(this.#problems, notes(problem ? [problem] : remarks));
    if (!check) return;
    const isSize = SIZES.includes(check.kind);
    this.#editing.set({ ...check, lower: check.limits[0], upper: check.limits[1] });
    this.#editing.inputs.lower.disabled = !isSize;
    const size = drawn == null ? "" : _("Drawn: {0}", `${number(drawn, 3)} ${check.kind === "angle" ? "°" : "mm"}`);
    fill(this.#drawnSize, isSize ? size : _("The width of its zone, in mm."));
    for (const [name, field] of Object.entries(this.#optional))
      field.hidden = !kinds[check.kind].options.includes(name);
  }

  /** Rows keep their elements, as a click is lost if its button is replaced while it is pressed. */
  #drawList() {
    const { plan, judged, selected } = this.#state;
    const list = this.#list;
    while (list.children.length > plan.check.length) list.lastChild.remove();
    while (list.children.length < plan.check.length) list.append(this.#row(list.children.length));
    for (const [index, check] of plan.check.entries()) {
      const [choosing, removing] = list.children[index].children;
      const isFaulty = judged[index]?.problem || judged[index]?.notes?.length;
      for (const [place, text] of [`${isFaulty ? "⚠ " : ""}${index + 1} ${check.name}`, limitsOf(check)].entries()) {
        if (choosing.children[place].textContent !== text) fill(choosing.children[place], text);
      }
      choosing.ariaPressed = String(index === selected);
      removing.ariaLabel = _("Remove {0}", check.name);
    }
    if (!this.#properties.contains(document.activeElement))
      list.children[selected]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} index */
  #row(index) {
    /** @param {MouseEvent} event By a second click, the next check has moved under the pointer. */
    const remove = (event) => {
      const { name } = this.#state.plan.check[index];
      if (event.detail <= 1)
        this.#state.change((plan) => ({
          check: plan.check.filter((check, place) => place !== index || check.name !== name),
        }));
    };
    return h(
      "li",
      {},
      button([h("span"), h("small")], () => this.#state.select(index)),
      button("✕", remove),
    );
  }
}

/** Naming the selection, and the line that undoes and says what is unsaved. */

import { element, textButton } from "../../ui/dom.js";

/** @typedef {import("../../core/app.js").App} App */
/**
 * @typedef {object} Labelling as widget/explore/labelling.py shares it
 * @property {string} column where a name goes unless another is typed
 * @property {string[]} columns those that hold labels
 * @property {string | null} undo what would be taken back
 * @property {boolean} unsaved
 * @property {string | null} file the name of the one that edits go to
 * @property {string | null} failure why they did not reach their file
 * @property {string[] | null} offer the columns of earlier labels that these rows may take
 */

/**
 * For the selection's card. Its column and buttons show only while it is in use.
 * @param {App} app
 */
export function nameBox(app) {
  const [name, names] = field("Name for the selection", "Name them…");
  const [column, columns] = field("Column for the name", "column");
  // The box is free at once: a busy kernel may answer only when the next name is being typed.
  const label = async (/** @type {string | null} */ text) => {
    const selection = app.get("selection_mask");
    app.store.put("dimming", false); // to show the class among the others
    leave();
    await app.order("label", { name: text, column: column.value.trim() });
    if (app.get("refusal") && selection === app.get("selection_mask")) name.value ||= text ?? "";
  };
  const leave = () => {
    name.value = "";
    app.painter.overlay.focus({ preventScroll: true });
  };
  const submit = () => (name.value.trim() ? label(name.value.trim()) : name.focus());
  const unlabel = textButton("Unlabel", () => label(null));
  const rest = element("span", {}, "in", column, textButton("Label", submit), unlabel);
  const box = element("span", { class: "tsne-name-box", hidden: !app.live }, name, names, columns, rest);
  box.addEventListener("keydown", ({ key, target, isComposing }) => {
    if (key === "Enter" && !isComposing && target instanceof HTMLInputElement) submit();
    if (key === "Escape") leave();
  });
  // Safari gives a button no focus, so the box would fold away under the press.
  box.addEventListener(
    "mousedown",
    (event) => event.target instanceof HTMLButtonElement && event.preventDefault(),
  );
  box.addEventListener("focusin", async () => {
    const found = await app.request("label_choices", { column: column.value.trim() }).catch(() => null);
    offer(names, found?.classes ?? []);
    if (found) offer(columns, found.columns);
  });
  let usual = "";
  app.watch("labelling", (/** @type {Labelling | null} */ labelling) => {
    if (labelling && labelling.column !== usual) column.value = usual = labelling.column;
  });
  return app.liveOnly(box);
}

/** @param {App} app */
export function labelling(app) {
  if (!app.get("labelling")) return;
  const words = element("span");
  const undo = app.liveOnly(textButton("Undo", () => app.order("undo_label")));
  const save = app.liveOnly(textButton("Save them", () => app.order("save_map")));
  const answers = ["Take them", "Leave them"].map((text, number) =>
    app.liveOnly(textButton(text, () => app.order("answer_offer", { accepts: number === 0 }))),
  );
  const line = element(
    "div",
    { class: "tsne-notice tsne-soft tsne-labels", role: "status" },
    words,
    ...answers,
    save,
    undo,
  );
  app.notices.prepend(line);
  // Another process may have written to the file.
  app.root.addEventListener("pointerenter", () => {
    if (app.live && app.get("labelling").file) app.request("check_file").catch(() => null);
  });
  app.watch(
    "labelling",
    (/** @type {Labelling} */ { columns, unsaved, file, failure, offer, undo: edit }) => {
      line.hidden = !(columns.length || edit || offer);
      line.classList.toggle("tsne-unsaved", unsaved);
      const which = `Labels in ${quoted(columns)}`;
      const saved = file ? `are saved in ${file}.` : "are saved.";
      const state = unsaved ? `are not yet in ${file ?? "a file"}.` : saved;
      const own = failure ?? (columns.length ? `${which} ${state}` : offer ? "" : "No labels.");
      const earlier = offer ? ` An earlier map has labels in ${quoted(offer)} for some of these rows.` : "";
      words.textContent = own + earlier;
      for (const answer of answers) answer.hidden = !offer || !app.live;
      save.hidden = !unsaved || Boolean(file) || !app.live;
      undo.hidden = !edit || !app.live;
      undo.title = `Undo ${edit}`;
    },
  );
  app.painter.overlay.addEventListener("keydown", (event) => {
    if (event.key !== "z" || !(event.ctrlKey || event.metaKey) || undo.hidden || !app.live) return;
    event.preventDefault();
    undo.click();
  });
}

/** @param {string[]} names */
function quoted(names) {
  return names.map((name) => `“${name}”`).join(", ");
}

/**
 * @param {string} label
 * @param {string} placeholder
 * @returns {[HTMLInputElement, HTMLDataListElement]} a box, and the list of what it offers
 */
function field(label, placeholder) {
  const list = `tsne-offers-${Math.random().toString(36).slice(2)}`;
  const attributes = { class: "tsne-input", "aria-label": label, placeholder, list, spellcheck: "false" };
  return [element("input", attributes), element("datalist", { id: list })];
}

/**
 * @param {HTMLDataListElement} list
 * @param {string[]} values
 */
function offer(list, values) {
  list.replaceChildren(...values.map((value) => element("option", { value })));
}

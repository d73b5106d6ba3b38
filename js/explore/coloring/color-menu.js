/** The menu of what to colour by. Python does the filtering, so 20,000 genes never have to be sent. */

import { coalesce } from "../../core/coalesce.js";
import { titleOf } from "../../drawing/colors.js";
import { element, formatted, textButton } from "../../ui/dom.js";

/** @param {import("../../core/app.js").App} app */
export function colorMenu(app) {
  const id = `tsne-colors-${Math.random().toString(36).slice(2)}`;
  /** @type {(string | null)[]} */
  let names = [];
  let active = 0;
  const refresh = coalesce(app, fill);

  const list = element("div", { id, role: "listbox", "aria-label": "Columns", tabindex: -1 });
  const more = element("div", { class: "tsne-soft" });
  const field = element("input", {
    class: "tsne-input",
    role: "combobox",
    placeholder: "Type a name",
    "aria-label": "Column to colour by",
    "aria-controls": id,
    "aria-expanded": "true",
    spellcheck: "false",
    oninput: refresh,
    onkeydown(event) {
      const step = { ArrowDown: 1, ArrowUp: -1 }[/** @type {string} */ (event.key)];
      if (step) activate((active + step + names.length) % names.length);
      else if (event.key === "Enter") refresh.idle().then(() => names.length && choose(names[active]));
      else if (event.key === "Escape") button.focus();
      else return;
      event.preventDefault();
      if (event.key === "Escape") open(false);
    },
  });
  // A press in the list must not take the focus from the field.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  const popup = element("div", { class: "tsne-popup", hidden: true }, list, more, field);
  const button = textButton("", () => open(Boolean(popup.hidden)));
  Object.assign(button, { ariaLabel: "Colour by", title: "Colour by", ariaHasPopup: "listbox" });
  const menu = element("div", { class: "tsne-color-menu" }, button, popup);
  menu.addEventListener("focusout", ({ relatedTarget }) => {
    if (!(relatedTarget instanceof Node && menu.contains(relatedTarget))) open(false);
  });
  app.watch("coloring", (coloring) =>
    button.replaceChildren(element("span", {}, titleOf(coloring) || "Colour")),
  );

  /** @param {boolean} opened */
  function open(opened) {
    button.ariaExpanded = String(opened);
    if (popup.hidden !== opened) return;
    popup.hidden = !opened;
    if (!opened) return;
    field.value = "";
    field.focus({ preventScroll: true });
    refresh();
  }

  async function fill() {
    const typed = field.value.trim();
    const found = await app.request("color_choices", { typed });
    names = typed ? found.names : [null, ...found.names];
    const options = names.map((name, index) =>
      element(
        "div",
        { role: "option", id: `${id}-${index}`, onclick: () => choose(name) },
        name ?? "No colour",
      ),
    );
    list.replaceChildren(...options);
    if (found.more) more.textContent = `and ${formatted(found.more)} more`;
    else more.textContent = names.length ? "" : "No such name";
    activate(typed ? 0 : Math.max(0, names.indexOf(app.get("coloring")?.name)));
  }

  /** @param {number} index */
  function activate(index) {
    active = index;
    for (const [place, option] of [...list.children].entries()) option.ariaSelected = String(place === index);
    field.setAttribute("aria-activedescendant", `${id}-${index}`);
    list.children[index]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {string | null} name */
  function choose(name) {
    button.focus({ preventScroll: true });
    open(false);
    app.order("color_with", { name });
  }

  return menu;
}

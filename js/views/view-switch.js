/** Buttons that choose among the views, and the chosen one's caption and options. */

import { element, textButton } from "../ui/dom.js";

/** @param {import("../core/app.js").App} app */
export function viewSwitch(app) {
  const group = element("div", { class: "tsne-segments", role: "group", "aria-label": "View" });
  for (const [name, view] of app.painter.views) {
    const button = group.appendChild(textButton(view.label, () => app.set("view", name)));
    app.watch("view", (chosen) => button.setAttribute("aria-pressed", String(chosen === name)));
    app.watch("coloring", () => {
      button.hidden = view.offered?.() === false;
    });
  }
  app.viewbar.append(group);

  const caption = app.stage.appendChild(element("div", { class: "tsne-caption" }));
  const options = app.stage.appendChild(element("div", { class: "tsne-view-options" }));
  app.watch("view", (name) => {
    const view = app.painter.views.get(name);
    caption.replaceChildren(view?.scale ?? "", view?.caption ?? "");
    options.replaceChildren(...(view?.options ?? []));
  });
}

/** Buttons that choose among the views, and the chosen one's caption. */

import { element, textButton } from "../ui/dom.js";

/** @param {import("../core/app.js").App} app */
export function viewSwitch(app) {
  const group = element("div", { class: "tsne-segments", role: "group", "aria-label": "View" });
  for (const [name, view] of app.painter.views) {
    if (view.offered?.() === false) continue;
    const button = group.appendChild(textButton(view.label, () => app.set("view", name)));
    app.watch("view", (chosen) => button.setAttribute("aria-pressed", String(chosen === name)));
  }
  app.viewbar.append(group);

  const caption = app.stage.appendChild(element("div", { class: "tsne-caption" }));
  app.watch("view", (name) => caption.replaceChildren(app.painter.views.get(name)?.caption ?? ""));
}

/** Cards at the top of the exploring tab, which share its height. */

import { element, iconButton } from "../ui/dom.js";

const CROSS = "M4 4l8 8M12 4l-8 8";

/**
 * Add a hidden card.
 * @param {import("../core/app.js").App} app
 * @param {string} label
 * @param {string} closing what its cross does
 * @param {() => void} close
 * @param {...Node} actions
 */
export function card(app, label, closing, close, ...actions) {
  const title = element("b", { role: "status" });
  const body = element("div", { class: "tsne-card-body" });
  const cross = iconButton(closing, CROSS, () => {
    close();
    app.painter.overlay.focus({ preventScroll: true });
  });
  const head = element("div", { class: "tsne-card-head" }, title, ...actions, cross);
  const box = element("section", { class: "tsne-card", "aria-label": label, hidden: true }, head, body);
  app.cards.append(box);
  /** @param {boolean} isShown @param {boolean} isNews whether to bring the tab forward */
  function setShown(isShown, isNews = isShown) {
    box.hidden = !isShown;
    if (isNews) app.tabs.explore.show();
  }
  return { setShown, title, body };
}

/**
 * A part of a card's body, under a small heading.
 * @param {string} heading
 * @param {...Node} content
 */
export function part(heading, ...content) {
  const attributes = { class: "tsne-part", role: "group", "aria-label": heading };
  return element("div", attributes, element("div", { class: "tsne-soft" }, heading), ...content);
}

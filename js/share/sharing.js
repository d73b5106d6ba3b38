/** The Save button and its card: the map's file, the picture, the page and the code. */

import { element, textButton } from "../ui/dom.js";
import { download } from "./download.js";
import { printed } from "./print.js";

/** @param {import("../core/app.js").App} app */
export function sharing(app) {
  const status = element("span", { role: "status" });
  const source = element("textarea", {
    "aria-label": "Python code",
    readonly: true,
    wrap: "off",
    hidden: true,
  });

  /** @param {string} label @param {() => Promise<string>} work returns a word on what it did */
  function action(label, work) {
    const button = textButton(label, async () => {
      if (button.ariaBusy) return;
      [button.ariaBusy, source.hidden, status.textContent] = ["true", true, "Working…"];
      status.textContent = await work().catch((error) => error.message);
      button.ariaBusy = null;
    });
    return button;
  }
  const shown = () => ({ iteration: app.get("held_frame")?.iteration ?? null });
  const picture = action("Save as PNG", async () => download(await printed(app), "tsne.png"));
  const page = action("Save as HTML page", async () =>
    download(new Blob([await app.request("page", shown())], { type: "text/html" }), "tsne.html"),
  );
  const code = action("Copy as Python code", async () => {
    source.value = await app.request("code", shown());
    source.rows = Math.min(12, source.value.split("\n").length);
    source.hidden = false;
    // A page that is not served securely has no clipboard, and a frame may be denied it.
    return (navigator.clipboard?.writeText(source.value) ?? Promise.reject()).then(
      () => "Copied. It takes X and sets Y to this map.",
      () => {
        source.select();
        return "Copy this. It takes X and sets Y to this map.";
      },
    );
  });

  const map = action("Save the map and its labels", async () => {
    const path = await app.request("save_map");
    return `Saved in ${path}. New labels go there too, and TSNEWidget.load opens it.`;
  });

  const actions = app.live ? [app.liveOnly(map), picture, app.liveOnly(page), app.liveOnly(code)] : [picture];
  const card = element("div", {
    class: "tsne-popup tsne-share",
    role: "group",
    "aria-label": "Ways to save",
  });
  card.append(...actions, source, status);
  const toggle = textButton("Save", () => setOpen(Boolean(card.hidden)));
  /** @param {boolean} isOpen */
  function setOpen(isOpen) {
    [card.hidden, source.hidden, status.textContent, toggle.ariaExpanded] = [
      !isOpen,
      true,
      "",
      String(isOpen),
    ];
    if (isOpen) actions[0].focus({ preventScroll: true });
  }
  card.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    setOpen(false);
    toggle.focus();
  });
  app.painter.overlay.addEventListener("pointerdown", () => setOpen(false));
  setOpen(false);
  app.toolbar.append(toggle);
  app.stage.append(card);
}

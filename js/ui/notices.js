/** Words under the widget: failures, a kernel that is busy or gone, the offer of a restart, and what was mapped. */

import { element, formatted, textButton } from "./dom.js";

/** @typedef {import("../core/app.js").App} App */

/**
 * Add a line that stays hidden until it is given a text.
 * @param {App} app
 * @param {"error" | "hint"} kind
 * @param {...Node} actions
 * @returns {(text: string) => void}
 */
export function notice(app, kind, ...actions) {
  const words = element("span");
  const role = kind === "error" ? "alert" : "status";
  const line = element("div", { class: `tsne-notice tsne-${kind}`, role, hidden: true }, words, ...actions);
  app.notices.prepend(line);
  return (text) => {
    if (words.textContent !== text) words.textContent = text;
    line.hidden = !text;
  };
}

/** It goes above the map, where it cannot be missed. */
export function kernelGone() {
  const text =
    "The kernel is gone. You can still explore what it last sent. To go on, run the cell again; or reload the page, if only the connection was lost.";
  return element("div", { class: "tsne-notice tsne-hint tsne-gone", role: "status" }, text);
}

/** @param {App} app */
export function notices(app) {
  app.notices.append(element("div", { class: "tsne-note" }, app.get("about").note));

  const showFailure = notice(app, "error");
  app.watch("state", ({ error }) => showFailure(error ?? ""));
  app.watch("kernel_gone", () => app.root.querySelector(".tsne-body")?.before(kernelGone()));
  if (!app.live) return;

  const offerRestart = notice(
    app,
    "hint",
    textButton("Restart now", () => app.order("command", { name: "restart" })),
  );
  app.watch("state", (state) => offerRestart(whyRestart(state)));

  // Beside the map's tools rather than below, where it would move the page each time a cell runs.
  const waiting = element(
    "span",
    { class: "tsne-waiting", role: "status", hidden: true, title: "The kernel is busy, or not running." },
    "Controls are waiting for the kernel",
    element("span", {}, ". If no cell is running, reload the page."),
  );
  app.stage.append(waiting);
  app.watch("kernel_gone", () => offerRestart(""));
  app.watch("waiting", (isWaiting) => {
    waiting.hidden = !isWaiting;
  });
}

/** @param {any} state */
function whyRestart({ needs_restart, iteration, parameters: { max_iter } }) {
  if (needs_restart) return "That change came too late in the early phase. It shows in full after a restart.";
  if (iteration <= max_iter) return "";
  return `The run is past iteration ${formatted(max_iter)}, so it ends there only after a restart.`;
}

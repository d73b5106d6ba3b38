/** Several maps side by side under one bar, with their scores and ranks, and with hover and selection linked. */

import { onAbort } from "../core/store.js";
import { PAUSE, PLAY, RESTART } from "../run/playback.js";
import { hiding } from "../share/static-preview.js";
import { banner, originalFigure, showOriginal } from "../teaching/playground.js";
import { element, formatted, iconButton, setIcon, textButton } from "../ui/dom.js";
import { keepKeys } from "../ui/keys.js";
import { kernelGone } from "../ui/notices.js";
import { fullScreenButton, resizable } from "../ui/size.js";
import { isScored, keepScored, scoreFields } from "./quality.js";
import { sliders } from "./sliders.js";

/** @typedef {import("../core/app.js").App} App */

/** What the map in use tells the others: its store's name for each value, and theirs. */
const LINKS = {
  tab: "tab",
  pointed: "hovered",
  pinned: "pinned",
  selection_mask: "selection_mask",
  isolated: "isolated",
  dimming: "dimming",
  kernel_gone: "kernel_gone",
  view: "view",
  class_names: "class_names",
  color_name: "color_name",
  replayed: "replayed_elsewhere",
};
/** Those of them that Python never hears of. */
const OWN_VALUES = ["tab", "pointed", "isolated", "dimming", "kernel_gone", "replayed"];
const RULE =
  "Ranked by neighbours kept and global structure together. KL plays no part: it cannot be compared across perplexities.";

/**
 * @param {HTMLElement} el
 * @param {import("../core/store.js").Store} store the comparison's own, such as "titles", "ranks" and "remarks"
 * @param {AbortSignal} signal
 * @returns {{el: HTMLElement, join: (app: App) => App}[]} for each map, where to mount it and what to call then
 */
export function comparison(el, store, signal) {
  /** @type {string[]} */
  const titles = store.get("titles");
  /** @type {App[]} */
  const apps = [];
  const isPlaying = (/** @type {App} */ app) => ["preparing", "running"].includes(app.get("state").status);
  const isRun = (/** @type {App} */ app) => !app.get("state").given;
  const command = (/** @type {string} */ name) =>
    apps.filter(isRun).map((app) => app.order("command", { name }));
  const play = iconButton("Play all", PLAY, () => command(apps.some(isPlaying) ? "pause" : "start"));
  const restart = iconButton("Restart all", RESTART, () => command("restart"));
  const buttons = element("div", { class: "tsne-bar" }, play, restart);
  const shared = element("div");
  const badges = titles.map(() =>
    element("span", { class: "tsne-rank", title: store.get("has_rivals") && RULE }),
  );
  const costs = titles.map(() => element("small", { class: "tsne-cost" }));
  const headings = titles.map(() => element("b"));
  const slots = titles.map(() => element("div", { role: "group" }));
  const [lesson, isStacked] = [store.get("lesson"), Boolean(store.get("sliders"))];
  const original = lesson && originalFigure(lesson);
  const tiles = [...(lesson ? [original] : []), ...slots];
  const grid = element("div", { class: "tsne-grid", "data-maps": tiles.length }, ...tiles);
  const explore = textButton("Explore", () =>
    apps[used].store.put("tab", explore.ariaPressed === "true" ? "Run" : "Explore"),
  );
  const tools = element("div", { class: "tsne-bar" }, explore, buttons);
  const header = element("div", { class: "tsne-header" }, shared, tools);
  const root = element("div", { class: "tsne tsne-comparison" }, header, grid);
  const footer = element("div", { class: "tsne-footer" });
  const notes = [...store.get("remarks"), store.get("has_rivals") ? RULE : ""].map((text) =>
    element("div", {}, text),
  );
  const [tab, gone] = [element("div", { class: "tsne-shared-tab" }), kernelGone()];
  /** The map last used, whose exploring tab serves them all. */
  let used = 0;
  if (lesson) root.prepend(banner(lesson));
  const labels = element("div");
  root.append(footer, tab, labels, element("div", { class: "tsne-note" }, ...notes));
  if (store.get("still_name")) root.append(hiding(store.get("still_name")));
  el.append(root);
  tools.append(fullScreenButton(root, signal));
  keepKeys(root, signal);
  onAbort(signal, () => root.remove());

  function show() {
    setIcon(play, apps.some(isPlaying) ? "Pause all" : "Play all", apps.some(isPlaying) ? PAUSE : PLAY);
    play.disabled = apps.every((app) => ["finished", "failed"].includes(app.get("state").status));
    restart.disabled = !apps.some(isRun);
    const settled = apps.filter((app) => !isPlaying(app) && isScored(app)).length === titles.length;
    badges.forEach((badge, at) => {
      const rank = settled && store.get("ranks")?.[at];
      const { status, iteration, given, kl_divergence } = apps[at]?.get("state") ?? {};
      const progress =
        status === "running" || status === "paused" ? `iteration ${formatted(iteration)}` : status;
      badge.textContent = rank ? `Rank ${rank}` : given ? "as given" : progress;
      slots[at].classList.toggle("tsne-given", Boolean(given));
      badge.dataset.rank = rank || "";
      // Runs may differ in length, which the badge no longer tells.
      const length = rank || status === "finished" ? ` after ${formatted(iteration)} iterations` : "";
      costs[at].textContent = `KL ${kl_divergence?.toFixed(3) ?? "–"}${length}`;
      costs[at].hidden = given || !store.get("shows_kl");
    });
  }
  for (const name of ["ranks", "shows_kl"]) store.watch(name, show);
  store.watch("titles", (/** @type {string[]} */ texts) => {
    for (const [at, text] of texts.entries()) {
      slots[at].ariaLabel = text;
      // A line for each parameter, so that the maps of a row start level.
      headings[at].textContent = text.replace(/, (?=\w+ = )/g, "\n");
    }
  });

  function showCards() {
    const node = apps[used]?.tabs.explore.node;
    if (node && tab.firstChild !== node) tab.replaceChildren(node);
    apps.forEach((app, at) => void app.store.put("cards_shown", at === used));
  }

  if (isStacked) {
    grid.classList.add("tsne-stack");
    header.after(
      sliders(store.get("sliders"), lesson?.settings ?? {}, (chosen) => {
        for (const [at, slot] of slots.entries()) slot.inert = at !== chosen;
        used = chosen;
        showCards();
      }),
    );
  }

  /** @param {App} app @param {number} at */
  function join(app, at) {
    apps[at] = app;
    app.tabs.explore.node.remove();
    // The maps keep the room until something is asked for.
    if (!app.cards.querySelector(":scope > :not([hidden])")) app.store.put("tab", "Run");
    showCards();
    for (const type of ["pointerdown", "focusin"]) {
      app.root.addEventListener(type, () => {
        used = at;
        showCards();
      });
    }
    app.root
      .querySelector(".tsne-main")
      ?.prepend(
        element("div", { class: "tsne-title" }, headings[at], badges[at], costs[at]),
        scoreFields(app),
      );
    keepScored(app, () => app.get("state").iteration > 0);
    for (const name of ["state", "scores", "frame"]) app.watch(name, show);
    for (const [own, theirs] of Object.entries(LINKS)) {
      app.watch(own, (value) => {
        // Only from where the user is: elsewhere a change is Python's echo, which may be out of date.
        const hasUser = [app.root, app.tabs.explore.node].some((part) =>
          part.matches(":hover, :focus-within"),
        );
        const isUsed = OWN_VALUES.includes(own) || !app.live || hasUser;
        for (const other of isUsed ? apps : []) if (other && other !== app) other.store.put(theirs, value);
      });
    }
    // To the reader, maps that take turns in one place are one map.
    if (isStacked) app.watch("tool", (tool) => apps.forEach((other) => void other.store.put("tool", tool)));
    if (at === 0) {
      resizable(root, app, () => root.offsetHeight);
      app.liveOnly(buttons).hidden = !app.live;
      if (lesson) {
        const twin = showOriginal(app, original, lesson.original);
        twin.watch("pointed", (row) => apps.forEach((other) => void other.store.put("hovered", row)));
      }
      app.watch("tab", (front) => explore.setAttribute("aria-pressed", String(front === "Explore")));
      app.watch("kernel_gone", () => header.before(gone));
      // The first map's view switch, legend and line on labels serve them all.
      shared.replaceChildren(app.viewbar);
      footer.replaceChildren(...app.footer.querySelectorAll(".tsne-legend-row"));
      labels.replaceChildren(...app.notices.querySelectorAll(".tsne-labels"));
      app.watch("dark", () => Object.assign(root.dataset, { theme: app.root.dataset.theme }));
    }
    return app;
  }

  return slots.map((slot, at) => ({ el: slot, join: (app) => join(app, at) }));
}

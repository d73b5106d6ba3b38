/** The steps of a sequence: a slider and a play button choose one, and the points glide there. */

import { coalesce, pause } from "../core/coalesce.js";
import { PAUSE, PLAY } from "../run/playback.js";
import { element, iconButton, setIcon } from "../ui/dom.js";

/**
 * @typedef {import("../core/app.js").App} App
 * @typedef {import("../drawing/frames.js").Frame} Frame
 *
 * @typedef {object} Sequence
 * @property {string[]} names
 * @property {string[]} notes what each step's map is made of
 * @property {(number | null)[]} kept for each step that is mapped, the mean share of neighbours that it kept
 * @property {number} shown
 */

/** How long (ms) the points glide, and how long a step then stands while the sequence plays. */
const [GLIDE, REST] = [500, 250];
/** The bars are scaled to the largest change, or to this one, so that noise does not look like news. */
const LEAST_SCALE = 0.2;

/** @param {App} app */
export function sequence(app) {
  if (!app.get("sequence")) return;
  if (app.get("saved_steps")) standIn(app);
  glide(app);
  /** @returns {Sequence} */
  const steps = () => app.get("sequence");
  /** The step asked for, until Python shows it. @type {number | null} */
  let wanted = null;
  /** @type {symbol | null} */
  let playing = null;
  const ask = coalesce(app, async () => {
    const step = wanted;
    try {
      if (step !== null) await app.request("show_step", { step });
    } finally {
      if (wanted === step) wanted = null;
      show();
    }
  });

  const last = steps().names.length - 1;
  const range = element("input", { type: "range", max: last, "aria-label": "Step" });
  range.oninput = () => {
    playing = null;
    go(Math.min(range.valueAsNumber, steps().kept.length - 1));
  };
  const play = iconButton("Play the steps", PLAY, toggle);
  const bars = element("div", {
    class: "tsne-changes",
    title: "How much the neighbours changed at each step",
  });
  const [name, remark, note] = [element("b"), element("small"), element("span")];
  const track = element("div", { class: "tsne-field" }, bars, range);
  const words = element("div", { class: "tsne-step" }, name, remark);
  app.stage.after(app.liveOnly(element("div", { class: "tsne-sequence" }, play, track, words)));
  app.notices.querySelector(".tsne-note")?.append(note);
  for (const each of ["sequence", "state"]) app.watch(each, show);

  /** @param {number} step */
  function go(step) {
    wanted = step < 0 ? null : step;
    show();
    return ask();
  }

  async function toggle() {
    const mine = playing ? null : Symbol();
    playing = mine;
    if (mine && app.live && app.get("state").status === "paused") app.order("command", { name: "start" });
    let step = steps().shown + 1 < steps().kept.length ? steps().shown + 1 : 0;
    for (; mine && playing === mine && step < steps().kept.length && !app.signal.aborted; step++) {
      await go(step);
      await pause(GLIDE + REST);
    }
    if (playing === mine) playing = null;
    show();
  }

  function show() {
    const { names, notes, kept, shown } = steps();
    const [step, next] = [wanted ?? shown, names[kept.length]];
    range.valueAsNumber = step;
    range.style.setProperty("--filled", `${(100 * step) / (last || 1)}%`);
    name.textContent = name.title = range.ariaValueText = names[step];
    note.textContent = `· This step: ${notes[step]}`;
    const share = kept[step] ?? null;
    const doing = app.get("state").status === "running" ? "Mapping" : "Stopped before";
    remark.textContent = [
      share !== null && `${Math.round(100 * share)} % of neighbours kept`,
      next !== undefined && `${doing} step ${kept.length + 1} of ${names.length}`,
    ]
      .filter(Boolean)
      .join(" · ");
    setIcon(play, playing ? "Pause the steps" : "Play the steps", playing ? PAUSE : PLAY);
    const changes = names.map((_, at) => 1 - (kept[at] ?? 1));
    const heights = changes.map((change) => (100 * change) / Math.max(...changes, LEAST_SCALE));
    bars.replaceChildren(...heights.map((height) => element("i", { style: `height: ${height}%` })));
  }
}

/** Move the points to each new frame from where they are drawn. @param {App} app */
function glide(app) {
  /** @type {Frame | undefined} */
  let target;
  app.watch("frame", (/** @type {Frame} */ to) => {
    const [from, began] = [app.get("held_frame") ?? target, performance.now()];
    target = to;
    if (!from || matchMedia("(prefers-reduced-motion)").matches) return;
    const move = () => {
      if (target !== to || app.signal.aborted) return;
      const time = (performance.now() - began) / GLIDE;
      app.store.put("held_frame", time < 1 ? between(from, to, time * time * (3 - 2 * time)) : null);
      if (time < 1) requestAnimationFrame(move);
    };
    move();
  });
}

/** @param {Frame} from @param {Frame} to @param {number} share @returns {Frame} */
function between(from, to, share) {
  const mixed = (/** @type {any} */ first, /** @type {any} */ second) =>
    first.map(
      (/** @type {number} */ value, /** @type {number} */ at) => value + share * (second[at] - value),
    );
  return {
    ...to,
    low: mixed(from.low, to.low),
    high: mixed(from.high, to.high),
    levels: mixed(from.levels, to.levels),
  };
}

/** In a page, the saved steps answer for Python. @param {App} app */
function standIn(app) {
  const saved = app.get("saved_steps");
  const recolor = () => {
    const { coloring } = saved[app.get("sequence").shown];
    if (app.get("coloring")?.name === coloring.name) app.store.put("coloring", coloring);
  };
  app.watch("color_name", recolor);
  app.standIns.set("show_step", ({ step }) => {
    app.store.put("sequence", { ...app.get("sequence"), shown: step });
    app.store.put("frame", saved[step].frame);
    recolor();
  });
}

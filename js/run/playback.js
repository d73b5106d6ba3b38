/** Play, pause, step and restart, and how far the run has come. */

import { element, formatted, iconButton, setIcon } from "../ui/dom.js";

export const PLAY = "M5 3l8 5-8 5z";
export const PAUSE = "M4.5 3.5h1.5v9H4.5zM10 3.5h1.5v9H10z";
const STEP = "M3.5 3.5l6.5 4.5-6.5 4.5zM12.5 3.5v9";
export const RESTART = "M3 8.5a5 5 0 1 0 1.3-3.9L2.8 6.2M2.6 2.8v3.6h3.6";

/** How much of a stage must have been watched before its pace is trusted. */
const [SURE_SHARE, SURE_SECONDS] = [0.05, 2];

/** @type {Record<string, string>} */
const STAGES = {
  starting: "Starting",
  compiling: "Compiling",
  reducing: "Reducing with PCA",
  neighbours: "Finding neighbours",
  affinities: "Weighing neighbours",
};

/** @param {import("../core/app.js").App} app */
export function playback(app) {
  app.store.put("tab", app.hasData ? "Run" : "Explore");
  if (!app.hasData) return;
  const playing = () => ["preparing", "running"].includes(app.get("state").status);
  const command = (/** @type {string} */ name) => app.order("command", { name });
  const toggle = () => command(playing() ? "pause" : "start");
  const play = iconButton("Play", PLAY, toggle);
  const step = iconButton("Step", STEP, () => command("step"));
  const restart = iconButton("Restart", RESTART, () => command("restart"));
  app.painter.overlay.addEventListener("keydown", (event) => {
    if (event.key !== " " || !app.live) return;
    event.preventDefault();
    toggle();
  });

  const stage = element("b", { role: "status" });
  const detail = element("span");
  const count = element("span", { class: "tsne-count" });
  const bar = element(
    "div",
    { class: "tsne-progress", role: "progressbar", "aria-label": "Progress" },
    element("i"),
  );
  app.runbar.append(
    element(
      "div",
      { class: "tsne-playback" },
      element("div", { class: "tsne-bar" }, play, step, restart, count),
      bar,
      element("div", { class: "tsne-status" }, stage, detail),
    ),
  );

  const stageLeft = stageTimer();
  app.watch("state", (state) => {
    const over = ["failed", "stopped", ...(state.given ? [] : ["finished"])];
    const ended = over.includes(state.status);
    setIcon(play, playing() ? "Pause" : "Play", playing() ? PAUSE : PLAY);
    play.disabled = step.disabled = ended;
    play.classList.toggle("tsne-primary", !ended);
    restart.classList.toggle("tsne-primary", ended);
    if (app.root.dataset.status !== state.status) app.root.dataset.status = state.status;

    const end = Math.max(state.parameters.max_iter, state.iteration);
    const [name, remark] = describe(state, stageLeft(state, performance.now() / 1000));
    if (stage.textContent !== name) stage.textContent = name;
    detail.textContent = remark;
    count.replaceChildren(element("b", {}, formatted(state.iteration)), ` /\u00a0${formatted(end)}`);
    const percent = Math.min(
      100,
      100 * (state.status === "preparing" ? state.fraction : state.iteration / end),
    );
    bar.ariaValueNow = percent.toFixed(0);
    bar.style.setProperty("--filled", `${percent}%`);
  });
}

/** A function that gives the seconds left of a slow stage, at its pace so far; null while that is unsure. */
export function stageTimer() {
  let first = { stage: null, fraction: 0, time: 0 };
  let latest = 0;
  return (/** @type {any} */ { stage, fraction }, /** @type {number} */ time) => {
    if (stage !== first.stage || fraction < latest || !first.fraction) first = { stage, fraction, time };
    latest = fraction;
    const [done, elapsed] = [fraction - first.fraction, time - first.time];
    return done >= SURE_SHARE && elapsed >= SURE_SECONDS ? (elapsed * (1 - fraction)) / done : null;
  };
}

/** The name of the stage, and a remark on it. @param {any} state @param {number | null} stageLeft */
function describe(state, stageLeft) {
  const { status, stage, fraction, iteration, parameters, exaggeration, seconds_left, steered, given } =
    state;
  if (status === "preparing") {
    const share = fraction >= 0.01 ? `${Math.floor(100 * fraction)} %` : "";
    return [STAGES[stage] ?? stage, stageLeft === null ? share : timeLeft(stageLeft)];
  }
  if (given && status === "finished") return ["As given", "Play starts t-SNE"];
  if (status !== "running") return [status[0].toUpperCase() + status.slice(1), steered ? "steered" : ""];
  const isEarly = iteration < parameters.early_exaggeration_iter;
  const name = isEarly ? "Exaggeration" : "Iterating";
  const remarks = isEarly ? [`× ${formatted(exaggeration, 2)}`] : [];
  if (seconds_left !== null) remarks.push(timeLeft(seconds_left));
  return [name, remarks.join(", ")];
}

/** @param {number} seconds */
function timeLeft(seconds) {
  return seconds < 100 ? `${Math.ceil(seconds)} s left` : `${formatted(seconds / 60, 2)} min left`;
}

/** Replay: scrub through the frames that Python has kept, with the parameter changes marked. */

import { coalesce, pause } from "../core/coalesce.js";
import { element, formatted, iconButton, setIcon, textButton } from "../ui/dom.js";
import { PLAY } from "./playback.js";

const STOP = "M4.5 4.5h7v7h-7z";
/** A replay lasts about this long (ms), and shows no frame for longer than the most. */
const [LENGTH, MOST_PER_FRAME] = [5000, 200];
const REFRESH = 200;

/**
 * A drag is one change, from its first iteration to its last.
 * @typedef {{iteration: number, last: number, values: Record<string, [old: any, taken: any]>}} Change
 */

/** @param {import("../core/app.js").App} app */
export function timeline(app) {
  if (!app.hasData && !app.standIns.has("timeline")) return;
  let history = { serial: -1, iterations: /** @type {number[]} */ ([]), megabytes: 0, changes: [] };
  /** The iteration asked for; null is the present. @type {number | null} */
  let wanted = null;
  let replays = 0;
  /** What the mark under the pointer, or with the focus, stands for. */
  let told = "";
  const [list, fetchWanted] = [coalesce(app, listKept), coalesce(app, holdWanted)];
  const now = () => app.get("frame")?.iteration ?? 0;
  const past = () => history.iterations.filter((iteration) => iteration < now());

  const range = element("input", {
    type: "range",
    "aria-label": "Timeline",
    oninput: () => scrub(range.valueAsNumber),
    onkeydown: stepByKey,
  });
  const marks = element("div", { class: "tsne-marks" });
  const play = iconButton("Play the replay", PLAY, () =>
    play.ariaPressed === "true" ? scrub(wanted ?? Infinity) : replay(),
  );
  const back = textButton(app.live ? "Back to now" : "To the end", () => scrub(Infinity));
  const place = element("span", { class: "tsne-place" });
  const memory = element("small");
  const track = element("div", { class: "tsne-field" }, marks, range);
  const strip = element("div", { class: "tsne-timeline", hidden: true }, play, track, back, place, memory);
  const toggle = textButton("Replay", () => setOpen(Boolean(strip.hidden)));
  Object.assign(toggle, { ariaPressed: "false", title: "Go back through the run" });
  app.toolbar.append(app.liveOnly(toggle));
  app.stage.after(strip);
  for (const name of ["state", "replay_megabytes"]) app.watch(name, list);
  app.watch("kernel_gone", () => setOpen(false));
  for (const name of ["frame", "held_frame"]) app.watch(name, show);
  app.watch("replayed_elsewhere", ({ iteration, isPlaying }) => {
    replays++;
    showPlaying(isPlaying);
    if (!strip.hidden) hold(nearestKept(iteration ?? Infinity));
  });
  // A page has a timeline only if its author asked for one.
  if (!app.live) setOpen(true);

  /** @param {boolean} isOpen */
  function setOpen(isOpen) {
    strip.hidden = !isOpen;
    toggle.ariaPressed = String(isOpen);
    scrub(Infinity);
    list();
  }

  async function listKept() {
    if (strip.hidden) return;
    const old = history;
    history = await app.request("timeline");
    if (history.serial !== old.serial) scrub(Infinity); // a restart
    if (JSON.stringify(history.changes) !== JSON.stringify(old.changes)) {
      told = "";
      marks.replaceChildren(...history.changes.map(mark));
    }
    show();
    await pause(REFRESH);
  }

  /** @param {Change} change */
  function mark({ iteration, last, values }) {
    const written = (/** @type {any} */ value) =>
      typeof value === "number" ? formatted(value, 6) : (value ?? "None");
    const texts = Object.entries(values).map(
      ([name, pair]) => `${name} ${[...new Set(pair)].map(written).join(" → ")}`,
    );
    const when =
      last > iteration
        ? `Iterations ${formatted(iteration)} to ${formatted(last)}`
        : `Iteration ${formatted(iteration)}`;
    const label = `${when}: ${texts.join(", ")}`;
    const [tell, clear] = [label, ""].map((text) => () => {
      told = text;
      show();
    });
    const events = { onpointerenter: tell, onfocus: tell, onpointerleave: clear, onblur: clear };
    const button = element("button", {
      "aria-label": label,
      title: label,
      onclick: () => scrub(iteration),
      ...events,
    });
    button.style.setProperty("--at", String(iteration));
    return button;
  }

  /** @param {number} iteration */
  function scrub(iteration) {
    replays++;
    go(nearestKept(iteration));
  }

  /** @param {number} iteration */
  function nearestKept(iteration) {
    const nearest = [...past(), now()].reduce((best, each) =>
      Math.abs(each - iteration) < Math.abs(best - iteration) ? each : best,
    );
    return iteration < now() && nearest < now() ? nearest : null;
  }

  /** The arrows move by one kept frame, since most iterations have none. @param {KeyboardEvent} event */
  function stepByKey(event) {
    const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    const at = wanted ?? now();
    const next = direction > 0 ? past().find((each) => each > at) : past().findLast((each) => each < at);
    scrub(next ?? (direction > 0 ? Infinity : at));
  }

  /** The other maps of a comparison go along. @param {number | null} iteration */
  function go(iteration, isPlaying = false) {
    showPlaying(isPlaying);
    app.store.put("replayed", { iteration, isPlaying });
    return hold(iteration);
  }

  /** @param {number | null} iteration */
  function hold(iteration) {
    wanted = iteration;
    if (wanted === null) app.store.put("held_frame", null);
    show();
    return fetchWanted();
  }

  async function holdWanted() {
    if (wanted === null || wanted === app.get("held_frame")?.iteration) return;
    const frame = await app.request("past_frame", { iteration: wanted });
    if (wanted !== null) app.store.put("held_frame", frame);
  }

  async function replay() {
    const mine = ++replays;
    const each = Math.min(MOST_PER_FRAME, LENGTH / past().length);
    for (const iteration of past().filter((later) => later > (wanted ?? -1))) {
      await Promise.all([go(iteration, true), pause(each)]);
      if (mine !== replays || app.signal.aborted) return;
    }
    scrub(Infinity);
  }

  /** @param {boolean} playing */
  function showPlaying(playing) {
    play.ariaPressed = String(playing);
    setIcon(play, playing ? "Stop the replay" : "Play the replay", playing ? STOP : PLAY);
  }

  function show() {
    if (strip.hidden) return;
    const [end, held] = [Math.max(1, now()), app.get("held_frame")];
    range.max = String(end);
    range.valueAsNumber = wanted ?? end;
    range.style.setProperty("--filled", `${(100 * range.valueAsNumber) / end}%`);
    marks.style.setProperty("--end", String(end));
    back.disabled = wanted === null;
    play.disabled = range.disabled = !past().length;
    place.textContent = `Iteration ${formatted(held?.iteration ?? now())}${held || !app.live ? "" : ", now"}`;
    const [used, budget] = [formatted(history.megabytes, 2), formatted(app.get("replay_megabytes"))];
    memory.textContent =
      told || (app.live ? `${history.iterations.length} frames in ${used} of ${budget} MB` : "");
  }
}

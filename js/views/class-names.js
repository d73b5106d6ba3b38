/**
 * Each class's name: on the class where it hides little, or else on free ground, with a line to it. One that finds no
 * room waits for the user to zoom in. tsnewidget/figures/class_names.py follows the same rule.
 */

import { css, mixed, packed } from "../drawing/colors.js";
import {
  LEADER_DIRECTIONS,
  LEADER_END,
  LEADER_LENGTHS,
  MAJORITY,
  MOST_HIDDEN,
  NAME_ANCHORS,
  NAME_GROUND,
  NAME_INK,
  NAME_LEADING,
  NAME_LINE,
  NAME_PADDING,
  NAME_SHARE,
  NAME_SIZES,
} from "../drawing/style.js";
import { zoomOf } from "../ui/size.js";
import { ClassPlaces, sampled } from "./class-places.js";

/**
 * In CSS pixels.
 * @typedef {import("./class-places.js").Spot} Spot
 * @typedef {{centre: Spot, half: Spot}} Box
 * @typedef {Box & {code: number, leader?: [Spot, Spot]}} Name
 * @typedef {import("../drawing/camera.js").Camera} Camera
 */

/** Longer lines would cross the picture, where a zoom does better. */
const LONGEST_LEADER = 80;
const LEADERS = LEADER_LENGTHS.filter((length) => length <= LONGEST_LEADER).flatMap((length) =>
  Array.from({ length: LEADER_DIRECTIONS }, (_, turn) => {
    const angle = 2 * Math.PI * (turn / LEADER_DIRECTIONS + 0.25);
    return { length, dx: Math.cos(angle), dy: Math.sin(angle) };
  }),
);

/** @param {import("../core/app.js").App} app */
export function classNames(app) {
  /** Each is kept until what it was made from changes. */
  let [samples, places] = [/** @type {ReturnType<typeof sampled> | null} */ (null), new WeakMap()];
  /** @type {unknown} */
  let placedIn;
  app.watch("coloring", () => {
    [samples, places] = [null, new WeakMap()];
  });
  app.watch("class_names", () => app.painter.redrawLayers());

  app.painter.layers.push((context, scene) => {
    const { points, camera, dark } = scene;
    const [coloring, isolated] = [app.get("coloring"), app.get("isolated")];
    if (!app.get("class_names") || !coloring?.labels) return app.store.put("names", []);
    samples ??= sampled(coloring);
    /** @type {ClassPlaces} */
    const located = places.get(points) ?? new ClassPlaces(points, samples);
    places.set(points, located);

    const style = getComputedStyle(app.root);
    const useFont = (/** @type {number} */ size) =>
      Object.assign(context, { font: `600 ${size}px ${style.fontFamily}` });
    useFont(100);
    const classes = located.classes.filter(({ code }) => !isolated?.size || isolated.has(code));
    const texts = new Map(classes.map(({ code }) => [code, linesOf(coloring.labels[code])]));
    const sizes = [...texts.values()].map((lines) => [
      Math.max(0, ...lines.map((line) => context.measureText(line).width / 100)),
      NAME_LEADING * lines.length,
    ]);
    const room = NAME_SHARE * camera.width * camera.height;
    const area = sizes.reduce((sum, [width, height]) => sum + width * height, 0);
    const font = Math.max(NAME_SIZES[0], Math.min(NAME_SIZES[1], Math.sqrt(room / area))) * zoomOf(style);
    const halves = sizes.map(
      (size) => /** @type {Spot} */ (size.map((side) => (font * side) / 2 + NAME_PADDING)),
    );
    // Layers are drawn again at every hover.
    const names =
      scene === placedIn && app.get("names").length
        ? app.get("names")
        : placed(located, classes, halves, camera);
    placedIn = scene;
    app.store.put("names", names);

    Object.assign(useFont(font), { textAlign: "center", textBaseline: "middle", lineWidth: 0.7 });
    for (const {
      code,
      centre: [x, y],
      half,
      leader,
    } of names) {
      Object.assign(context, { fillStyle: style.backgroundColor, globalAlpha: leader ? 0 : NAME_GROUND });
      context.fillRect(x - half[0], y - half[1] + NAME_PADDING, 2 * half[0], 2 * (half[1] - NAME_PADDING));
      const color = css(
        mixed(packed(coloring.palette[code]), packed(dark ? "#f2f2f2" : "#141414"), NAME_INK),
      );
      Object.assign(context, { fillStyle: color, strokeStyle: color, globalAlpha: 1 });
      for (const [at, line] of (texts.get(code) ?? []).entries()) {
        context.fillText(line, x, y - half[1] + NAME_PADDING + (at + 0.55) * NAME_LEADING * font);
      }
      if (!leader) continue;
      context.stroke(new Path2D(`M${leader[0]}L${leader[1]}`));
      context.beginPath();
      context.arc(leader[0][0], leader[0][1], LEADER_END, 0, 2 * Math.PI);
      context.fill();
    }
  });
}

/** @param {string} label */
function linesOf(label) {
  return (label.replace(/\s+/g, " ").match(new RegExp(NAME_LINE, "gu")) ?? []).map((line) => line.trim());
}

/**
 * Larger classes choose first. Names cover neither each other nor the lines.
 * @param {ClassPlaces} places
 * @param {ClassPlaces["classes"]} classes
 * @param {Spot[]} halves
 * @param {Camera} camera
 */
function placed(places, classes, halves, camera) {
  const [names, dashes] = [/** @type {Name[]} */ ([]), /** @type {Box[]} */ ([])];
  for (const [at, located] of classes.entries()) {
    for (const name of choices(places, located, halves[at], camera)) {
      if (!isInside(name, camera) || overlaps(name, names) || overlaps(name, dashes)) continue;
      const line = name.leader ? dashesOf(...name.leader) : [];
      if (line.some((dash) => overlaps(dash, names))) continue;
      names.push(name);
      dashes.push(...line);
      break;
    }
  }
  return names;
}

/**
 * For a name of this half size, the best first.
 * @param {ClassPlaces} places
 * @param {ClassPlaces["classes"][number]} located
 * @param {Spot} half
 * @param {Camera} camera
 * @returns {Generator<Name>}
 */
function* choices(places, { code, cells, weight, anchors }, half, camera) {
  const [wide, high] = half.map((side) => side / camera.scale);
  const spots = anchors.filter((it) => isInside({ centre: camera.toScreen(...it), half: [0, 0] }, camera));
  /** @param {number} most */
  function* seats(most) {
    for (const [x, y] of spots.slice(0, NAME_ANCHORS)) {
      const [[left, bottom], [right, top]] = [
        places.cell(x - wide, y - high),
        places.cell(x + wide, y + high),
      ];
      const own = cells.filter(
        (it) => it[0] >= left && it[0] <= right && it[1] >= bottom && it[1] <= top,
      ).length;
      if (own > most * cells.length || weight * own < MAJORITY * places.rowsAround(x, y, wide, high))
        continue;
      yield { code, centre: camera.toScreen(x, y), half };
    }
  }
  if (!spots.length) return;
  yield* seats(MOST_HIDDEN[0]);
  const [x, y] = spots[0];
  for (const { length, dx, dy } of LEADERS) {
    const line = length / camera.scale;
    const far = line + Math.min(wide / Math.abs(dx), high / Math.abs(dy));
    if (places.rowsAround(x + far * dx, y + far * dy, wide, high)) continue;
    const along = (/** @type {number} */ distance) => camera.toScreen(x + distance * dx, y + distance * dy);
    yield { code, centre: along(far), half, leader: [along(0), along(line)] };
  }
  yield* seats(MOST_HIDDEN[1]);
}

/** @param {Spot} from @param {Spot} to @returns {Box[]} */
function dashesOf([x, y], [toX, toY]) {
  const length = Math.floor(Math.round(Math.hypot(toX - x, toY - y)) / 3) + 1;
  return Array.from({ length }, (_, at) => ({
    centre: [x + ((toX - x) * at) / length, y + ((toY - y) * at) / length],
    half: [0, 0],
  }));
}

/** @param {Box} box @param {Camera} camera */
function isInside({ centre: [x, y], half }, { width, height }) {
  return x >= half[0] && x <= width - half[0] && y >= half[1] && y <= height - half[1];
}

/** @param {Box} box @param {Box[]} others */
function overlaps({ centre: [x, y], half }, others) {
  return others.some(
    (it) =>
      Math.abs(it.centre[0] - x) < it.half[0] + half[0] && Math.abs(it.centre[1] - y) < it.half[1] + half[1],
  );
}

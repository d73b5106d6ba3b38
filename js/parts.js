/** Everything that the widget shows, in the order in which it draws and takes its place. */

import { quality } from "./compare/quality.js";
import { sequence } from "./compare/sequence.js";
import { navigation } from "./drawing/navigation.js";
import { rotation } from "./drawing/rotation.js";
import { addedPoints } from "./explore/added-points.js";
import { clusters } from "./explore/clusters/clusters.js";
import { legend } from "./explore/coloring/legend.js";
import { featureChoice } from "./explore/feature-choice.js";
import { hover } from "./explore/hover/hover.js";
import { marks } from "./explore/hover/marks.js";
import { pin } from "./explore/hover/pin.js";
import { pointing } from "./explore/hover/pointing.js";
import { search } from "./explore/hover/search.js";
import { labelling } from "./explore/selection/labelling.js";
import { lasso } from "./explore/selection/lasso.js";
import { selection } from "./explore/selection/selection.js";
import { selectionCard } from "./explore/selection/selection-card.js";
import { submap } from "./explore/selection/submap.js";
import { errorMonitor } from "./run/error-monitor.js";
import { klCurve } from "./run/kl-curve.js";
import { playback } from "./run/playback.js";
import { steering } from "./run/steering.js";
import { timeline } from "./run/timeline.js";
import { sharing } from "./share/sharing.js";
import { standIns } from "./share/stand-ins.js";
import { staticPreview } from "./share/static-preview.js";
import { explanation } from "./teaching/explanation.js";
import { playground } from "./teaching/playground.js";
import { notices } from "./ui/notices.js";
import { refusal } from "./ui/refusal.js";
import { size } from "./ui/size.js";
import { classNames } from "./views/class-names.js";
import { density } from "./views/density.js";
import { images } from "./views/images.js";
import { scatter } from "./views/scatter.js";
import { viewSwitch } from "./views/view-switch.js";

/** @type {((app: import("./core/app.js").App) => void)[]} */
export const PARTS = [
  standIns,

  // Views come first, since the switch lists them.
  scatter,
  density,
  images,

  playback,
  viewSwitch,
  navigation,
  legend,
  steering,
  klCurve,
  notices,
  refusal,
  selection,
  lasso,
  pointing,
  marks,
  hover,
  classNames,
  search,
  selectionCard,
  pin,
  labelling,
  submap,
  featureChoice,
  rotation,
  timeline,
  sequence,
  explanation,
  quality,
  clusters,
  sharing,
  size,
  staticPreview,
  addedPoints,
  playground,
  errorMonitor,
];

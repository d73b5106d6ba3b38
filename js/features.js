/** Everything that the widget shows, in the order in which it takes its place. */

import { quality } from "./compare/quality.js";
import { explore } from "./explore/explore.js";
import { addedPoints } from "./features/added-points.js";
import { curve } from "./features/curve.js";
import { errorMonitor } from "./features/error-monitor.js";
import { legend } from "./features/legend.js";
import { navigation } from "./features/navigation.js";
import { notices } from "./features/notices.js";
import { playback } from "./features/playback.js";
import { refusal } from "./features/refusal.js";
import { rotation } from "./features/rotation.js";
import { size } from "./features/size.js";
import { staticPreview } from "./features/static-preview.js";
import { steering } from "./features/steering.js";
import { timeline } from "./features/timeline.js";
import { viewSwitch } from "./features/view-switch.js";
import { sharing } from "./share/sharing.js";
import { standIns } from "./share/stand-ins.js";
import { explanation } from "./teaching/explanation.js";
import { playground } from "./teaching/playground.js";
import { density } from "./views/density.js";
import { images } from "./views/images.js";
import { scatter } from "./views/scatter.js";

/** @type {((app: import("./core/app.js").App) => void)[]} */
export const FEATURES = [
  standIns,

  // Views come first, since the switch lists them.
  scatter,
  density,
  images,

  viewSwitch,
  navigation,
  legend,
  playback,
  steering,
  curve,
  notices,
  refusal,
  explore,
  rotation,
  timeline,
  quality,
  sharing,
  size,
  staticPreview,
  addedPoints,
  explanation,
  playground,
  errorMonitor,
];

/**
 * How a map looks, here and on matplotlib. Sizes are in CSS pixels.
 * tsnewidget/figures/style.py reads this file, so each value is one line of JSON.
 */

/** Points with no colouring, and those that are not picked out. */
export const PLAIN = "#2b7bba";
export const DIMMED = "#909090";
/** The opacity of dimmed points where a few overlap. */
export const FAINT = 0.35;

/** Up to this many points are marks of their own, and more are a raster. */
export const MOST_MARKS = 3000;
/** A dot's radius and opacity follow the area that it has to itself: factor · area ^ power, from least to most. */
export const DOT_RADIUS = [0.42, 0.33, 0.5, 4];
export const DOT_OPACITY = [0.62, 0.25, 0.25, 0.8];
/** The dots in sight are counted among this many rows. */
export const COUNTED_ROWS = 20000;

/** The angles, rightward and upward, from which a 3-D map is first seen. Along an axis it would pass for flat. */
export const FIRST_TURN = [0.45, -0.3];
/** Depth runs from 0 to 1 over this many times the points' spread, so that one outlier does not take it all. */
export const DEPTH_RANGE = 2.4;
/** The farthest point: how far it fades into the page, and its weight in a pixel's mean. */
export const HAZE = 0.55;
export const FAR_WEIGHT = 0.08;
/** The size of the farthest mark, and of the nearest. */
export const MARK_SIZES = [0.6, 1.5];

/** A 1-D map's violin: its greatest half height as a share of its length, and its most bins. */
export const BAND_HEIGHT = 0.125;
export const BAND_BINS = 400;

/** Discs for identical rows: the largest radius, and how much larger than a dot one must be to be seen. */
export const DISC_RADIUS = 20;
export const DISC_GAIN = 0.5;
export const DISC_SLICES = 12;
export const DISC_OPACITY = 0.7;

/** The density's σ is BANDWIDTH · the map's size · rows ^ (−1/5). Rules that assume one bell blur the clusters. */
export const BANDWIDTH = 0.07;
/** Nodes to a σ, and how many σ the Gaussian reaches. */
export const DENSITY_NODES = 3;
export const DENSITY_REACH = 4;
/** From the page's colour to its opposite. */
export const RAMP_ON_LIGHT = ["#cfe8e4", "#86cbc6", "#46a3c0", "#2f72b0", "#2c438f", "#1a1a54"];
export const RAMP_ON_DARK = ["#1c2452", "#2a4a94", "#2f80b4", "#4db3bd", "#a0dcc4", "#f3fbdc"];
/** The shares of the highest density up to which the ramp, and the grey behind a chosen class, fade in. */
export const RAMP_FADE = 0.125;
export const BACKDROP_FADE = 0.33;
/** How far a class's colour goes towards the ink where it is densest. */
export const TINT_DEPTH = 0.45;
/** A violin's outline shows the density already, so it takes only these tones. */
export const VIOLIN_TONES = [0.2, 0.75];
export const DENSITY_CAPTION = "Density of the map, which is not that of the data";
export const CLASS_DENSITY_CAPTION = "Density by class in the map, which is not that in the data";
export const DISC_CAPTION = "A larger dot is several identical rows";

/** Between pictures that have a ground of their own, and the frame within that. */
export const PICTURE_GAP = 4;
export const PICTURE_FRAME = 1.5;
/** One candidate is kept for each cell, and a picture spans this many cells each way. */
export const PICTURE_CELLS = 6;
/** The opacity of a dimmed picture, and of the farthest. */
export const PICTURE_DIMMED = 0.25;
export const PICTURE_FAR = 0.4;
/** The dots beneath the pictures. */
export const GROUND_RADIUS = 1.5;
export const GROUND_OPACITY = 0.15;

/**
 * How a map looks, here and on matplotlib. Sizes are in CSS pixels.
 * tsnewidget/figures/style.py reads this file, so each value is one line of JSON.
 */

/** Points with no colouring, and those that are not picked out. */
export const PLAIN = "#2b7bba";
export const DIMMED = "#909090";
/** The opacity of dimmed points, however many overlap. They lie beneath the others. */
export const FAINT = 0.35;

/** Up to this many points are marks of their own, and more are a raster. */
export const MOST_MARKS = 3000;
export const MARK_OPACITY = 0.8;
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

/** The radius of added rows' diamonds is factor · their number ^ power, from least to most. */
export const ADDED_RADIUS = [24, -0.3, 1.2, 6];
/** A rim makes one this much larger. One with no colour has it only above this radius. */
export const ADDED_RIM = [1.3, 2.5];
export const ADDED_DIMMED = 0.15;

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

/** A row stands out if those like it are under this share of the commonest kind around it. */
export const RARE_SHARE = 0.1;
/** Only a class with under this share of all rows can. */
export const SMALL_CLASS = 0.05;
/** Numbers are alike within one step of this many on the colour bar. Classes past the most share their counts. */
export const NUMBER_KINDS = 8;
export const CLASS_KINDS = 256;
/** "Around" is a cell of a grid on the map: about so many rows to a cell, and the most cells to a side. */
export const RARE_GRID = [60, 64];
/** The least radius of a row that stands out. One is drawn in each square of this many radii. */
export const RARE_RADIUS = 2;
export const RARE_SPACING = 6;
/** The most of the picture that they may cover together. */
export const RARE_COVER = 0.015;

/** More names would fit on no screen or page. */
export const MOST_NAMES = 300;
/** Classes are located from about this many rows in all, and at least so many of each, on a grid of such cells. */
export const NAME_SAMPLE = [30000, 100];
export const NAME_GRID = 512;
/** A class is tried at this many of its rows. Around each, a square grows until it holds half of it, or this many. */
export const NAME_TRIALS = 32;
export const NAME_CROWD = 60;
/** On the screen, a name may sit on this many of the most central rows that pass. */
export const NAME_ANCHORS = 4;
/** A clear majority, and the most of its class that a name may hide: at first, and if no line can lead to it. */
export const MAJORITY = 0.7;
export const MOST_HIDDEN = [0.2, 0.5];
/** The least and the largest font. Between them, the names together take this share of the picture. */
export const NAME_SIZES = [9, 12];
export const NAME_SHARE = 0.11;
/** One line of a name, which breaks after a word where it can. */
export const NAME_LINE = ".{1,22}(?:[ _/-]+|$)|.{1,32}?(?:[ _/-]+|$)|.{1,22}";
export const NAME_LEADING = 1.2;
export const NAME_PADDING = 2;
/** How far a name's colour goes from its class's towards the ink. */
export const NAME_INK = 0.55;
/** The opacity of the ground behind a name. */
export const NAME_GROUND = 0.8;
/** The lengths and the number of directions in which a line may lead to a name. */
export const LEADER_LENGTHS = [8, 14, 22, 32, 45, 60, 80, 105, 135, 170, 210];
export const LEADER_DIRECTIONS = 36;
/** The radius of the dot at its other end. */
export const LEADER_END = 1.3;

/** The opacity of a few stretched links, and what is divided by the root of their number where that is less. */
export const LINK_OPACITY = [0.4, 3];

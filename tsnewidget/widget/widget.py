"""TSNEWidget: the live map, with every feature mixed in."""

from tsnewidget.widget.accuracy import Accuracy
from tsnewidget.widget.added_points import AddedPoints
from tsnewidget.widget.coloring import Coloring
from tsnewidget.widget.exploring.contrast import Contrast
from tsnewidget.widget.exploring.descriptions import Descriptions
from tsnewidget.widget.exploring.measuring import Measuring
from tsnewidget.widget.exploring.pin import Pin
from tsnewidget.widget.exploring.selection import Selection
from tsnewidget.widget.exploring.submap import Submap
from tsnewidget.widget.hosting.still import Still
from tsnewidget.widget.judging import Judging
from tsnewidget.widget.live_map import LiveMap
from tsnewidget.widget.replay import Replay
from tsnewidget.widget.sharing.sharing import Sharing
from tsnewidget.widget.teaching.overlay import Overlay
from tsnewidget.widget.teaching.playground import Playground
from tsnewidget.widget.views import Views


class TSNEWidget(
    Accuracy,
    Playground,
    Overlay,
    AddedPoints,
    Still,
    Sharing,
    Judging,
    Replay,
    Views,
    Submap,
    Measuring,
    Contrast,
    Descriptions,
    Pin,
    Selection,
    Coloring,
    LiveMap,
):
    """Watch a t-SNE map of `X` form, and steer it. The call returns at once; the run goes on in a thread.

    >>> w = TSNEWidget(X, color=labels)
    >>> w.perplexity = 50      # same as moving the slider
    >>> w.wait().embedding     # (n, 2) float32, in the order of X

    `color`, `hover` and `images` give one value for each row, or name columns of `X`. `view`, `speed` and
    `redraw_every` set how the run is shown, and `autostart=False` holds it at the starting layout. Every
    other keyword is a parameter of the run, as for `TSNE`. docs/widget.md describes them.

    With no `X` it opens a playground of small data sets whose true shape is known.
    """

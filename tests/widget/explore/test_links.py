"""The links that a map stretches, and the colouring by them."""

import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from tsnewidget import TSNEWidget

ALONG = np.random.default_rng(0).permutation(1000)
LINE = np.c_[ALONG, ALONG] + np.random.default_rng(1).normal(size=(1000, 2)) / 10


def ends(widget, shared, until):
    until(lambda: (shared(widget, "stretched") or {}).get("frame") == widget._state.source.current().serial)
    return shared(widget, "stretched")["ends"].reshape(-1, 2)


def test_a_torn_line_is_torn_and_linked_at_the_tear_alone(make, shared, until, exported):
    w = make(LINE, embedding=np.c_[ALONG, 200 * (ALONG >= 600)], links=True)
    w.color = "torn"
    torn = w.to_frame()["torn"].to_numpy()[np.argsort(ALONG)]
    assert torn.argmax() in (599, 600)
    assert torn.max() == pytest.approx(0.5, abs=0.05)
    assert not np.r_[torn[30:570], torn[630:970]].any()
    assert max(torn[0], torn[-1]) < 0.1  # an end's neighbours lie twice as far away
    sides = ALONG[ends(w, shared, until)] >= 600
    assert len(sides) > 10
    assert (sides[:, 0] != sides[:, 1]).all()
    assert len(exported(w)["stretched"]["ends"]) == sides.size


def test_a_figure_draws_them_between_the_rows_of_the_tear(make):
    w, ax = make(LINE, embedding=np.c_[ALONG, 200 * (ALONG >= 600)]), Figure().subplots()
    [lines] = [each for each in w.plot(ax=ax, links=True).collections if isinstance(each, LineCollection)]
    assert {abs(first[1] - second[1]) for first, second in lines.get_segments()} == {200}
    assert not w.links


def test_links_follow_the_run_and_leave_true_gaps_empty(make, blobs, shared, until):
    w = make(init="random", autostart=False)
    w.links = True
    ends(w, shared, until)
    kinds = blobs[1][ends(w.start().wait(), shared, until)]
    assert (kinds[:, 0] == kinds[:, 1]).all()


def test_a_viewer_has_no_links(blobs):
    with pytest.raises(ValueError, match="links needs the data"):
        TSNEWidget(embedding=blobs[0][:, :2], links=True)

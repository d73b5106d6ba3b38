"""`compare` with `sequence=True`: one map that moves from step to step."""

import gc
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import sparse
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits
from sklearn.neighbors import kneighbors_graph

from tsnewidget import TSNE
from tsnewidget.engine.cache import Cache
from tsnewidget.state.snapshot import layout_of

KEPT = "kept from the step before"


@pytest.fixture
def steps(blobs):
    X, noise = blobs[0], np.random.default_rng(1).normal(size=blobs[0].shape)
    return {"first": X, "noisy": X + noise / 3, "same": X + noise / 3, "narrow": X[:, :5]}


def in_common(first, second):
    return np.ravel(kneighbors_graph(first, 10).multiply(kneighbors_graph(second, 10)).sum(axis=1)) / 10


def test_steps_keep_their_neighbours_and_clusters_their_places(compare):
    X, digit = (each[:700] for each in load_digits(return_X_y=True))
    random = np.random.default_rng(0)
    # Two principal axes change places, so a fresh fit of each would start from another arrangement.
    _, spread, axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    stretched = X + 1.05 * (spread[1] / spread[2] - 1) * np.outer(X @ axes[2], axes[2])
    data = [X + random.normal(0, 0.01, X.shape), stretched + random.normal(0, 0.01, X.shape)]
    before, after = compare(dict(enumerate(data)), sequence=True, max_iter="auto").wait().embeddings.values()
    assert_array_equal(before, TSNE().fit_transform(data[0]))
    assert in_common(data[1], after).mean() > in_common(data[1], TSNE().fit_transform(data[1])).mean() - 0.01
    centres = [[np.median(Y[digit == each], axis=0) for each in range(10)] for Y in (before, after)]
    assert cdist(*centres).argmin(axis=1).tolist() == list(range(10))


def test_the_step_in_sight_has_its_own_map_and_colours(compare, steps, shared, listen):
    c = compare(steps, sequence=True).wait()
    maps, view = c.embeddings, listen(c)
    assert (c.shown, c.color, c.status, list(maps)) == ("narrow", KEPT, "finished", list(steps))
    assert_array_equal(maps["same"], maps["noisy"])
    best, _ = orthogonal_procrustes(*(Y - Y.mean(axis=0) for Y in (maps["narrow"], maps["same"])))
    assert_allclose(best, np.eye(2), atol=1e-4)

    c.selection = [3, 4]
    c.label("mine").color = KEPT
    for before, name in zip(steps, list(steps)[1:], strict=False):
        c.shown, expected = name, in_common(steps[before], steps[name])
        frame, sent = c.to_frame(), shared(c, "saved_frame")
        assert_array_equal(frame[["x", "y"]], maps[name])
        assert_allclose(
            [frame[KEPT], c.kept[name], shared(c, "coloring")["cells"]["numbers"]], [expected] * 3
        )
        assert_allclose(layout_of(sent | {"levels": sent["levels"].reshape(2, -1)}), maps[name], atol=1e-3)
        assert frame.index[frame.selected & (frame.label == "mine")].tolist() == [3, 4]
    view.request("show_step", step=0)
    assert (c.shown, c.to_frame()[KEPT].isna().all()) == ("first", True)
    with pytest.raises(ValueError, match="no step 'last'"):
        c.shown = "last"
    with pytest.raises(ValueError, match=r"c\.maps"):
        c.quality()


def test_each_step_has_a_linked_widget_with_its_data(compare, steps, blobs):
    c = compare(steps, sequence=True)
    c.selection = [5]
    first, noisy, _, narrow = c.maps
    assert list(first.selection) == [5]
    assert_array_equal(narrow.embedding, c.embeddings["narrow"])
    assert_allclose(noisy.quality().kept_by_row, in_common(steps["noisy"], noisy.embedding), atol=1e-6)
    assert_allclose(noisy.wait().to_frame()[KEPT], c.kept["noisy"])
    first.selection = [6]
    narrow.label("six")
    assert c.to_frame().label.dropna().to_dict() == {6: "six"}
    c.close()
    assert first.comm is None


def test_a_hundred_steps_of_any_kind_hold_no_neighbour_graphs(compare, blobs):
    X = blobs[0][::5]
    kinds = [X, X[:, :2], sparse.csr_array(X[:, 1:]), pd.DataFrame(X[:, 2:])]
    gc.collect()
    gc.disable()
    try:
        caches = sum(isinstance(each, Cache) for each in gc.get_objects())
        c = compare({at: kinds[at % 4] for at in range(100)}, sequence=True, max_iter=2).wait()
        assert (
            sum(isinstance(each, Cache) for each in gc.get_objects()) <= caches + 1
        )  # the viewer's is empty
    finally:
        gc.enable()
    assert_allclose(pdist(c.embeddings[97]), pdist(X[:, :2]), atol=1e-4)
    with pytest.raises(ValueError, match="100 with sequence=True, but was given 101"):
        compare(dict.fromkeys(range(101), X), sequence=True)
    with pytest.raises(TypeError, match="dict"):
        compare(X, sequence=True, perplexity=[5, 9])


def test_a_pause_loses_nothing_and_a_failure_is_told(compare, steps, until):
    whole = compare(steps, sequence=True).wait().embeddings
    c = compare(steps, sequence=True, autostart=False)
    assert (c.wait().status, c.embeddings) == ("paused", {})
    c.start().pause().start()
    until(lambda: c.embeddings)
    np.testing.assert_equal(c.pause().start().wait().embeddings, whole)

    def metric(first, second):
        if len(first) == 3 and threading.current_thread() is not threading.main_thread():
            raise ArithmeticError("No distance")
        return abs(first - second).sum()

    X = steps["first"][::10]
    failing = compare({"wide": X, "narrow": X[:, :3]}, sequence=True, metric=metric)
    with pytest.raises(ArithmeticError, match="No distance"):
        failing.wait()
    assert (failing.status, list(failing.embeddings)) == ("failed", ["wide"])


def test_code_page_figure_and_animation_have_every_step(compare, steps, blobs, exported, listen, tmp_path):
    frames = {name: pd.DataFrame(X).assign(score=np.sin(np.arange(300))) for name, X in steps.items()}
    c = compare(frames, sequence=True, color="score", perplexity=9, random_state=None, init="random").wait()
    scope = {"X": frames}
    exec(code := listen(c).request("code"), scope)
    np.testing.assert_equal(scope["Y"], c.embeddings)
    assert (code, len(code) < 300) == (c.to_code(), True)

    page = exported(c)
    assert (page["sequence"]["names"], page["colorings"][0]["name"]) == (list(steps), KEPT)
    assert_allclose(page["saved_steps"][1]["coloring"]["cells"]["numbers"], c.kept["noisy"])

    assert [ax.get_title() for ax in c.plot()] == list(steps)
    lines = c.plot(split=np.where(blobs[1], "many", "few"), steps=["first", "same"])
    titles = [["first: few", "first: many"], ["same: few", "same: many"]]
    assert [[ax.get_title() for ax in line] for line in lines] == titles
    c.color = KEPT
    noisy, same = (ax.collections[0] for ax in c.plot(steps=["noisy", "same"]))
    assert len(np.unique(noisy.get_facecolors(), axis=0)) > len(np.unique(same.get_facecolors(), axis=0)) == 1
    c.save_animation(tmp_path / "steps.gif", seconds=1, height=200)
    with Image.open(tmp_path / "steps.gif") as animation:
        assert animation.n_frames > 4
        assert animation.info["duration"] >= 100  # it rests on the first map

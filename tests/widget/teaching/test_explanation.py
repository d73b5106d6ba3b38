"""What the overlay is told, against sums worked out from the data and the map."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

DIGITS = load_digits().data[:900] + np.random.default_rng(0).normal(scale=0.01, size=(900, 64))


def centres(boxes, layout):
    """As js/teaching/diagram.js finds them."""
    lower, upper = layout[boxes["outermost"].reshape(-1, 2, 2), [0, 1]].transpose(1, 0, 2)
    return lower + boxes["centre"].reshape(-1, 2) * (upper - lower)


def test_the_cells_and_points_shown_add_up_to_the_repulsion(make, listen):
    widget = make(DIGITS, method="barnes_hut", expansion_order=0, max_iter=400).wait()
    found, layout = listen(widget).request("explanation", row=7), widget.embedding.astype(float)
    sources = np.r_[centres(found["summarised"], layout), layout[found["near"]]]
    masses = np.r_[found["summarised"]["mass"], np.ones(len(found["near"]))]
    assert masses.sum() == found["others"] == 899
    assert len(masses) < 450
    offsets = layout[7] - sources
    normaliser = (1 / (1 + cdist(layout, layout, "sqeuclidean"))).sum() - len(layout)
    push = (masses / (1 + (offsets**2).sum(axis=1)) ** 2) @ offsets / normaliser
    assert np.linalg.norm(found["repulsion"] - push) < 0.02 * np.linalg.norm(push)


def test_a_paused_map_answers_to_theta_and_perplexity(make, listen):
    widget = make(DIGITS, autostart=False).step(400).wait()
    view, before, costs = listen(widget), widget.embedding, []
    for widget.theta, widget.perplexity in [(0.2, 5), (0.9, 60)]:
        found = view.request("explanation", row=7)
        costs.append(len(found["near"]) + len(found["target"]))
        weights = found["weights"]
        assert_allclose(np.exp(-weights @ np.log(weights + 1e-30)), widget.perplexity, rtol=1e-2)
        assert_array_equal(
            found["neighbors"], np.argsort(cdist(DIGITS[[7]], DIGITS)[0])[1 : len(weights) + 1]
        )
    assert costs[0] > 2 * costs[1]
    assert (widget.wait().status, view.request("greet", frame=-1)["state"]["stage"]) == ("paused", None)
    assert_array_equal(widget.embedding, before)


def test_a_saved_explanation_does_not_outlive_its_map(make, listen, shared):
    widget = make(autostart=False).step(10).wait()
    listen(widget).request("explanation", row=7)
    assert shared(widget, "saved_explanation")["iteration"] == 10
    assert shared(widget.step().wait(), "saved_explanation") is None


def test_copies_of_a_row_count_once(make, listen):
    widget = make(np.tile(DIGITS[:200], (2, 1)), method="barnes_hut", max_iter=300).wait()
    found = listen(widget).request("explanation", row=207)
    assert found["summarised"]["mass"].sum() + len(found["near"]) == found["others"] == 199
    assert not {7, 207} & {*found["near"], *found["neighbors"]}


@pytest.mark.parametrize("rows", [3, 20])
def test_the_smallest_maps_are_explained_before_their_first_step(make, listen, rows):
    found = listen(make(DIGITS[:rows], method="dual_tree", autostart=False)).request("explanation", row=None)
    assert np.isfinite([found["attraction"], found["repulsion"]]).all()
    assert found["summarised"]["mass"].sum() + len(found["near"]) in (rows - 1, rows)


def test_explain_takes_a_switch_or_names(make):
    widget = make(explain=True, autostart=False)
    assert widget.explain == ["neighbors", "tree", "forces"]
    widget.explain = "tree"
    for wrong in ["cells", 2, [["tree"]]]:
        with pytest.raises(ValueError, match="'neighbors', 'tree', 'forces'"):
            widget.explain = wrong
    assert widget.explain == ["tree"]
    with pytest.raises(ValueError, match="n_components=3"):
        make(explain=True, n_components=3)

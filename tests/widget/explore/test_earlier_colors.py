"""The colouring that naming rows takes the place of."""

import numpy as np
import pytest


@pytest.fixture
def widget(make):
    return make(color={"dose": np.arange(300.0)}, autostart=False)


def test_it_lies_under_the_labels_until_they_are_undone(widget, shared, exported):
    dose = shared(widget, "coloring")
    for rows, name in (range(10), "a"), (range(10, 20), "b"):
        widget.selection = rows
        widget.label(name)
    earlier = shared(widget, "earlier_colors")
    assert (earlier["under"], earlier["palette"]) == ("label", dose["palette"])
    assert np.array_equal(earlier["codes"], dose["codes"])
    assert exported(widget)["earlier_colors"] is None
    assert widget.undo_label().color == "label"
    assert widget.undo_label().color == "dose"
    assert shared(widget, "earlier_colors") is None


def test_labels_that_are_chosen_as_the_colouring_show_alone(widget, shared):
    widget.selection = range(10)
    widget.label("a")
    widget.color = "dose"
    widget.color = "label"
    assert shared(widget, "earlier_colors") is None

    widget.color = "dose"
    assert widget.label("b").color == "label"
    assert widget.undo_label().color == "dose"


def test_every_map_of_a_comparison_has_it(compare, shared):
    comparison = compare(color={"dose": np.arange(300.0)}, perplexity=[5, 10]).wait()
    comparison.selection = range(10)
    comparison.maps[0].label("a")
    assert [shared(each, "earlier_colors")["under"] for each in comparison.maps] == ["label", "label"]
    comparison.maps[1].undo_label()
    assert [each.color for each in comparison.maps] == ["dose", "dose"]

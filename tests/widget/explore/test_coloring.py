import itertools

import numpy as np
import pytest

from tsnewidget.inputs import Column
from tsnewidget.state.palettes import LABEL_COLORS, MISSING_COLOR
from tsnewidget.widget.explore.coloring import NUMBER_COLORS, coloring

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISIONS = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_CONES = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]]
TO_OKLAB = [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]


def colors_of(values):
    found = coloring(Column.of(values, "name"))
    return [found["palette"][code] for code in found["codes"]]


@pytest.mark.parametrize("vision", VISIONS)
def test_label_colours_stay_apart_for_colour_blind_readers(vision):
    def seen(color):
        encoded = np.array(list(bytes.fromhex(color[1:]))) / 255
        linear = np.where(encoded < 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
        return TO_OKLAB @ np.cbrt(TO_CONES @ np.clip(VISIONS[vision] @ linear, 0, 1))

    # About 0.02 is just noticeable.
    assert min(np.linalg.norm(seen(a) - seen(b)) for a, b in itertools.combinations(LABEL_COLORS, 2)) > 0.07


def test_labels_get_one_colour_each_and_missing_is_grey():
    assert colors_of(["b", None, "a", "b"]) == [
        LABEL_COLORS[1],
        MISSING_COLOR,
        LABEL_COLORS[0],
        LABEL_COLORS[1],
    ]
    assert len(set(colors_of([f"class {number}" for number in range(500)]))) == 500


def test_numbers_span_the_colour_bar():
    first, last = NUMBER_COLORS[0], NUMBER_COLORS[-1]
    assert colors_of([-1e308, 1e308, np.nan, np.inf, 0.5])[:4] == [first, last, MISSING_COLOR, last]
    assert colors_of([0.5, 0.5]) == [first, first]
    assert colors_of([np.nan, np.nan]) == [MISSING_COLOR] * 2


def test_one_outlier_does_not_wash_out_the_colour_bar():
    values = np.linspace(0, 1, 1000)
    assert coloring(Column.of(values, "name"))["range"] == (0, 1)
    *others, outlier = colors_of([*values, 1e6])
    assert len(set(others)) > 140
    assert outlier not in others


def test_colour_is_assigned_by_name_or_by_values(make, blobs, shared):
    w, heard = make(color=blobs[1], autostart=False), []
    w.observe(lambda change: heard.append(change.new), "color")
    for value in "column 3", None, "color", blobs[1] % 2, {"half": np.arange(300) < 150}:
        w.color = value
    with pytest.raises(ValueError, match="Did you mean 'column 3'"):
        w.color = "colum 3"
    assert heard == ["column 3", None, "color", "color", "half"]
    assert shared(w, "coloring")["counts"].tolist() == [150, 150]


def test_a_hundred_clusters_get_a_legend_with_the_noise_in_grey():
    shown = coloring(Column.of(np.arange(303) % 101 - 1, "color"))
    assert (shown["labels"][:2], len(shown["labels"])) == (["-1", "0"], 101)
    assert shown["palette"][:2] == [MISSING_COLOR, LABEL_COLORS[0]]
    assert len(set(shown["palette"])) == 101


def test_a_colour_bar_ends_on_its_columns_own_values():
    days = np.datetime64("2021-01-01") + np.arange(129)
    assert coloring(Column.of(days, "day"))["ends"] == ("2021-01-01", "2021-05-09")
    assert coloring(Column.of([40.7, 40.71, 40.73], "latitude"))["ends"] == ("40.7", "40.73")


def test_a_callers_column_keeps_the_name_of_a_computed_colouring(make, listen):
    own = np.linspace(5, 6, 300)
    w = make(color={"neighbours kept": own}, max_iter=20).wait()
    assert "neighbours kept (computed)" in listen(w).request("color_choices", typed="kept")["names"]
    w.color = "neighbours kept (computed)"
    assert np.allclose(w.to_frame()["neighbours kept (computed)"], w.quality().kept_by_row, atol=1e-6)
    w.color = "neighbours kept"
    assert np.array_equal(w.to_frame()["neighbours kept"], own)

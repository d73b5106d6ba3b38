"""The views' settings, and the pictures that are sent."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_digits


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"view": "images"}, "needs a picture for each row"),
        ({"view": "class_density"}, "needs classes"),
        ({"view": "class_density", "color": np.linspace(0, 1, 300)}, "needs classes"),
        ({"density_class": 7, "color": np.arange(300) % 2}, "which are: '0', '1'"),
        ({"bandwidth": 0}, "from 0.01 to 100"),
        ({"bandwidth": np.nan}, "from 0.01 to 100"),
        ({"image_size": "large"}, "from 4 to 256"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(make, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        make(**keywords)


def test_class_density_gives_way_when_its_classes_go(make, blobs):
    widget = make(color=blobs[1], view="class_density", density_class=2, autostart=False)
    assert widget.density_class == "2"
    widget.color = blobs[1] % 2
    assert (widget.view, widget.density_class) == ("class_density", None)
    widget.color = None
    assert widget.view == "scatter"


def test_a_stock_of_pictures_is_sent_and_the_rest_are_fetched(make, listen, shared, exported):
    rng = np.random.default_rng(0)
    shades = rng.integers(256, size=(1200, 1, 1, 3), dtype=np.uint8)
    widget = make(rng.normal(size=(1200, 3)), images=np.tile(shades, (1, 48, 96, 1)), autostart=False)
    stock = shared(widget, "pictures")
    assert (stock["height"], stock["width"], stock["ink"]) == (24, 48, False)
    assert_array_equal(stock["pixels"].reshape(-1, 24, 48, 3)[:, :1, :1], shades[stock["rows"]])

    widget = make(rng.normal(size=(1200, 3)), images=np.tile(shades, (1, 48, 48, 1)), autostart=False)
    assert shared(widget, "pictures")["pixels"].nbytes <= 4 << 20
    others = np.setdiff1d(np.arange(1200), shared(widget, "pictures")["rows"])[:5]
    pixels = listen(widget).request("pictures_of", rows=others)["pixels"]
    assert_array_equal(pixels.reshape(5, 48, 48, 3)[:, :1, :1], shades[others])
    assert len(exported(widget)["pictures"]["rows"]) == 1200


def test_digits_are_ink_and_their_negatives_are_not(make, shared):
    digits = load_digits().images[:300]
    assert shared(make(digits, autostart=False), "pictures")["ink"]
    assert not shared(make(16 - digits, autostart=False), "pictures")["ink"]

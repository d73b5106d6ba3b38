import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tsnewidget.inputs import Column

SIZES = ["small", "large", None, "small"]


@pytest.mark.parametrize(
    ("values", "categories", "codes"),
    [
        (SIZES, ["large", "small"], [1, 0, -1, 1]),
        (pd.Series(SIZES, dtype="string"), ["large", "small"], [1, 0, -1, 1]),
        (pl.Series(SIZES, dtype=pl.Categorical), ["large", "small"], [1, 0, -1, 1]),
        (pa.array(SIZES), ["large", "small"], [1, 0, -1, 1]),
        (pd.Categorical(SIZES, ["small", "medium", "large"]), ["small", "large"], [0, 1, -1, 0]),
        (pd.Series(pd.Categorical(SIZES, ["small", "large"])), ["small", "large"], [0, 1, -1, 0]),
        (pl.Series(SIZES, dtype=pl.Enum(["small", "large"])), ["small", "large"], [0, 1, -1, 0]),
        (pd.Series(pd.Categorical([10, None, 2], [10, 2])), ["10", "2"], [0, -1, 1]),
        (np.array([True, False]), ["False", "True"], [1, 0]),
        (pd.Series([True, None, False], dtype="boolean"), ["False", "True"], [1, -1, 0]),
        ([10, -1, 9], ["-1", "9", "10"], [2, 0, 1]),
        ([10, None, 9], ["9", "10"], [1, -1, 0]),
        (pd.Series([10, None, 9], dtype="Int64"), ["9", "10"], [1, -1, 0]),
        (np.array(["10", "9"]), ["9", "10"], [1, 0]),
        (["<script>", "$$x$$", 3, np.nan], ["$$x$$", "3", "<script>"], [2, 0, 1, -1]),
        ([datetime.date(2024, 5, 1), None], ["2024-05-01"], [0, -1]),
        (pa.chunked_array([pa.array(SIZES).dictionary_encode()]), ["small", "large"], [0, 1, -1, 0]),
        (pd.Series(pd.to_timedelta([10, 9, None], "h")), ["9:00:00", "10:00:00"], [1, 0, -1]),
        (pd.Series(pd.date_range("2024-05-01 10:30", periods=1, tz="CET")), ["2024-05-01 10:30"], [0]),
        (np.array([[3], [1]]), ["1", "3"], [1, 0]),
    ],
)
def test_labels(values, categories, codes):
    column = Column.of(values, "name")
    assert (column.categories, column.codes.tolist(), column.numbers) == (categories, codes, None)


def test_more_than_fifty_integers_and_all_floats_are_numbers():
    assert len(Column.of(range(50), "name").categories) == 50
    assert Column.of(range(51), "name").numbers.tolist() == list(range(51))
    assert Column.of([0.0, 1.0], "name").numbers.tolist() == [0, 1]
    assert len(Column.of([f"class {i}" for i in range(500)], "name").categories) == 500


def test_text_shows_the_value_truly():
    assert Column.of(np.arange(60) + 2**60, "id").text(1) == str(2**60 + 1)
    texts = Column.of([*map(str, range(20_000)), None, "7"], "text")
    assert [texts.text(row) for row in (19_999, 20_000, 20_001)] == ["19999", "", "7"]
    column = Column.of(np.array([5.1, np.nan, 1234567], np.float32), "size")
    assert [column.text(row) for row in range(3)] == ["5.1", "", "1234567"]
    dates = Column.of(pd.Series(pd.date_range("2024-01-01 06:30", periods=60)), "day")
    assert dates.text(31) == "2024-02-01 06:30"
    assert dates.numbers[31] == pytest.approx(2024 + 31 / 366, abs=0.01)


X = np.eye(4)


@pytest.mark.parametrize(
    ("hover", "expected"),
    [
        (["a", "b", "c", "d"], {"hover": "b"}),
        (pd.Series(["a", "b", "c", "d"], [3, 2, 1, 0], name="letter"), {"letter": "b"}),
        ({"letter": list("abcd"), "size": [1.5, 2.5, 3, 4]}, {"letter": "b", "size": "2.5"}),
        (pl.DataFrame({"letter": list("abcd")}), {"letter": "b"}),
        ([list("abcd"), np.arange(4)], {"hover 1": "b", "hover 2": "1"}),
    ],
)
def test_forms_of_hover(reading, hover, expected):
    assert {column.name: column.text(1) for column in reading(X, hover=hover).table.hover} == expected


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("color", [1, 2, 3]),
        ("hover", ["a", "b", "c"]),
        ("hover", {"a": [1, 2, 3]}),
        ("images", np.ones((3, 8, 8))),
    ],
)
def test_a_wrong_length_is_refused_with_both_lengths(reading, name, values):
    with pytest.raises(ValueError, match=f"{name} has 3 values, but X has 4 rows"):
        reading(X, **{name: values})


def test_images_become_bytes(reading):
    colours = np.random.default_rng(0).integers(256, size=(4, 6, 7, 3), dtype=np.uint8)
    colours[0, 0, 0] = 0, 0, 255
    for given in (colours, list(colours), colours / 255, colours.transpose(0, 3, 1, 2)):
        assert np.array_equal(reading(X, images=given).table.images, colours)
    with pytest.raises(ValueError, match=r"shape \(4, 64\).*Reshape"):
        reading(X, images=np.ones((4, 64)))

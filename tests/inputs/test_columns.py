import datetime
import struct
import zlib
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from PIL import Image

from tsnewidget.inputs import Column

SIZES = ["small", "large", None, "small"]


@pytest.mark.parametrize(
    ("values", "categories", "codes"),
    [
        (SIZES, ["large", "small"], [1, 0, -1, 1]),
        (pd.Series(SIZES, dtype="string"), ["large", "small"], [1, 0, -1, 1]),
        (pl.Series(SIZES, dtype=pl.Categorical), ["large", "small"], [1, 0, -1, 1]),
        (pa.array(SIZES, pa.string_view()), ["large", "small"], [1, 0, -1, 1]),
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
        (["<script>", "$$x$$", 3, np.nan], ["3", "$$x$$", "<script>"], [2, 1, 0, -1]),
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


def test_cluster_numbers_are_labels_and_minus_one_is_noise():
    clusters = np.random.default_rng(0).integers(-1, 100, 2000)
    for given in (clusters, clusters.astype(str), pd.Categorical(clusters), [None, *clusters]):
        column = Column.of(given, "color")
        assert (column.categories, column.ranks.tolist()) == (
            list(map(str, range(-1, 100))),
            [*range(-1, 100)],
        )
    assert Column.of(clusters + 1, "age").categories is None
    assert Column.of(clusters * 7, "price").categories is None
    assert len(Column.of(clusters * 7, "leiden").categories) == 101
    assert Column.of([-1, 1], "color").ranks.min() == Column.of([-2, -1, 0], "color").ranks.min() == 0


IDS = [None, 0, *range(1450000000000608605, 1450000000000608705)]


@pytest.mark.parametrize(
    "make",
    [
        list,
        pl.Series,
        pa.array,
        lambda ids: pd.Series(ids, dtype="Int64"),
        lambda ids: pd.Index(ids, dtype="UInt64"),
        lambda ids: pd.array(ids, "int64[pyarrow]"),
        lambda ids: [np.nan if id is None else Decimal(id) for id in ids],
    ],
)
@pytest.mark.parametrize("count", [5, 102])
def test_long_integers_with_gaps_keep_every_digit(reading, make, count):
    table = reading(np.eye(count), hover={"id": make(IDS[:count])}).table
    assert [table.hover[0].text(row) for row in range(count)] == ["", *map(str, IDS[1:count])]
    assert table.frame({})["id"].equals(pd.Series(IDS[:count], dtype="Int64"))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_typed_number_is_shown_as_typed(dtype):
    typed = ["84116.02", "40.7", "-0.00001", "1.5e-9", "2500000", "1e+30", "0", "Infinity"]
    column = Column.of(np.array(typed, dtype), "x")
    assert [column.text(row) for row in range(len(typed))] == typed


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.nextafter(18917853.26, 0), "18917853.26"),
        (189178532612.26, "189178532612.26"),
        (1234567.25, "1234567.25"),
        (12345.6789012345, "12345.68"),
    ],
)
def test_a_price_keeps_its_cents(value, text):
    assert Column.of([value, 2.0], "price").text(0) == text


def test_computed_numbers_get_the_digits_that_tell_them_apart():
    random = np.random.default_rng(0)
    values = np.r_[
        1 / 3, 1e9 + random.random(500) * 1e3, random.normal(size=500) * 1e-40, 9 + random.random(500)
    ]
    column = Column.of(values, "x")
    texts = [column.text(row) for row in range(len(values))]
    assert texts[0] == "0.333333"
    assert len(set(texts)) == len(values)
    np.testing.assert_allclose(np.array(texts, float), values, rtol=5e-6)


def test_means_are_written_on_the_columns_own_scale():
    numbers = Column.of([0.5], "x")
    assert numbers.format([40.7002, 40.7311]) == ["40.7", "40.731"]
    assert numbers.format([1.23456, 2021.4]) == ["1.23", "2021"]
    dates = Column.of(pd.date_range("2021-01-01", "2021-12-31"), "day")
    assert dates.format([dates.numbers[0], dates.numbers.mean()]) == ["2021-01-01", "2021-07-02"]
    assert dates.format([dates.numbers[0], dates.numbers[:2].mean()]) == ["2021-01-01", "2021-01-01 12:00"]
    durations = Column.of(pd.to_timedelta(range(121), "min"), "wait")
    assert durations.format([durations.numbers.mean()]) == ["1:00:00"]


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


def test_pictures_in_memory_look_as_they_do_on_white(reading):
    red, clear = Image.new("RGB", (6, 6), "red"), Image.new("RGBA", (6, 6))
    pictures = [red, red.convert("P"), red.convert("CMYK"), clear, clear.convert("LA"), red.convert("L")]
    expected = [[255, 0, 0]] * 3 + [[255, 255, 255]] * 2 + [[76, 76, 76]]
    for picture, color in zip(pictures[:5], expected, strict=False):
        assert reading(np.eye(2), images=[picture] * 2).table.images[0, 0, 0].tolist() == color
    assert reading(np.eye(6), images=pictures).table.images[:, 0, 0].tolist() == expected
    ink = np.zeros((2, 6, 6, 4), np.uint8)
    ink[1, ..., 3] = 255
    assert reading(np.eye(2), images=ink).table.images[:, 0, 0].tolist() == [[255] * 3, [0] * 3]


def test_a_16_bit_colour_file_is_stretched(reading, tmp_path):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header, pixel = struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0), struct.pack(">B3H", 0, 4095, 0, 0)
    chunks = map(chunk, [b"IHDR" + header, b"IDAT" + zlib.compress(pixel), b"IEND"])
    (path := tmp_path / "deep.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))
    images = reading(np.eye(2), images=[path] * 2).table.images
    assert images.read(np.arange(1), 1).ravel().tolist() == [255, 0, 0, 255]


def test_big_endian_numbers_are_read_as_any_others(reading):
    numbers = np.arange(60) * 3
    X = pd.DataFrame({"a": (numbers % 7).astype(">f8"), "b": (numbers % 11).astype(">i2")})
    table = reading(X.assign(id=numbers.astype(">i8")), hover={"flag": (numbers % 2).astype(">i4")}).table
    frame = table.frame({}).sort_values("id", ascending=False)
    assert (frame["id"].tolist(), frame["flag"].sum()) == (numbers[::-1].tolist(), 30)
    assert table.take(np.arange(5))["b"].tolist() == [0, 3, 6, 9, 1]

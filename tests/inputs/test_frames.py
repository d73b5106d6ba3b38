import base64
import io
import json
import re
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tsnewidget import TSNE
from tsnewidget.inputs.row_arguments import selected_rows

MEASURES = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
LIBRARIES = {
    "pandas": lambda frame: frame,
    "pandas, nullable": lambda frame: frame.convert_dtypes(),
    "pandas on Arrow": lambda frame: pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_pandas,
    "arrow with views": lambda frame: pa.table(pl.from_pandas(frame)),
    "pandas on views": lambda frame: pa.table(pl.from_pandas(frame)).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}


@pytest.fixture(params=LIBRARIES)
def convert(request):
    return LIBRARIES[request.param]


@pytest.fixture
def clean(points, iris):
    return points(iris[MEASURES].to_numpy())


def test_numbers_are_the_features_and_the_rest_is_offered(reading, points, iris, clean, convert):
    X = convert(
        iris.assign(kind=iris.species.astype("category"), seen=pd.date_range("2024-01-01", periods=150))
    )
    table = reading(X).table
    assert np.array_equal(points(X), clean)
    assert table.features == table.feature_names == MEASURES
    assert all(name in table.note for name in MEASURES)
    assert table.names == ["species", "kind", "seen", *MEASURES]
    assert [table.column(name).text(60) for name in table.names[:4]] == [
        "versicolor",
        "versicolor",
        "2024-03-01",
        "5",
    ]


def test_both_doors_take_a_frame(embed, iris):
    assert np.array_equal(embed(iris, max_iter=20), embed(iris[MEASURES].to_numpy(), max_iter=20))


def test_a_column_that_is_shown_is_no_feature(reading, iris, convert):
    X = convert(iris)
    table = reading(X, color="sepal_width", hover=["species", "petal_width"]).table
    assert table.features == ["sepal_length", "petal_length"]
    assert [column.text(0) for column in [table.color, *table.hover]] == ["3.5", "setosa", "0.2"]
    assert reading(X, color="sepal_width", features=MEASURES).table.features == MEASURES


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(150)),
        ("n", np.arange(1.0, 151)),
        ("plant_id", np.arange(150) // 3),
        ("user ID", np.arange(150.0) * 7),
        ("sample_index", np.arange(150) * 3 + 40),
        ("Unnamed: 0", np.tile(np.arange(50), 3)),
        ("id", np.r_[0, np.arange(149)]),
        ("id", np.arange(150) * 10),
        ("PassengerId", np.arange(150) ** 2 * 977),
    ],
)
def test_a_column_that_numbers_the_rows_is_no_feature(reading, points, iris, clean, convert, name, values):
    X = convert(iris.assign(**{name: values}))
    assert np.array_equal(points(X), clean)
    assert f"row numbers: {name!r}" in reading(X).table.note
    assert reading(X, features=[name, "petal_width"]).table.shape == (150, 2)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("year", np.arange(1980, 2130)),
        ("rank", np.random.default_rng(0).permutation(150) + 1),
        ("seconds", np.arange(150) * 10),
        ("uv_index", np.arange(150) % 11),
        ("ID", np.linspace(0.5, 9, 150)),
    ],
)
def test_a_measurement_is_never_taken_for_row_numbers(reading, iris, convert, name, values):
    table = reading(convert(iris.assign(**{name: values}))).table
    assert (table.features, table.left_out) == ([*MEASURES, name], ())


def test_classes_that_colour_the_map_do_not_shape_it(reading, iris):
    X = iris.assign(target=np.arange(150) // 50)
    for color in (X.target, X.target.to_numpy(), X.target.astype(float), X[["target"]], "species"):
        table = reading(X, color=color).table
        assert table.features == MEASURES
        assert "classes of color: 'target'" in table.note
    for color in (X.petal_width, X.target > 0, X.index.astype(str)):
        assert reading(X, color=color).table.features == [*MEASURES, "target"]
    assert reading(X, color=X.target, features=["petal_width", "target"]).table.shape[1] == 2
    assert "as color or hover: 'target'" in reading(X, color="target").table.note


def test_two_samples_of_a_frame_are_not_matched_by_position(reading, iris):
    X = iris.sample(100, random_state=0)
    with pytest.raises(ValueError, match="another order"):
        reading(X, color=iris.species.sample(100, random_state=1))
    reading(X, color=X.species.reset_index(drop=True))
    reading(iris[1:-1], color=iris.species[2:])  # each row's successor


def test_a_selection_of_integers_is_not_misread(reading, iris):
    X = iris.sample(frac=1, random_state=0)
    table, mask = reading(X).table, X.species == "setosa"
    assert np.array_equal(selected_rows(table, mask.astype(int)), np.flatnonzero(mask))
    with pytest.raises(ValueError, match=r"X.index.isin\(selection\)"):
        selected_rows(table, X[mask].index)
    assert selected_rows(reading(iris).table, iris[50:53].index).tolist() == [50, 51, 52]


@pytest.mark.parametrize("part", ["{1:.3f}/", "{0}:{1:.3f} ", "'d{0}': {1}, "])
def test_fractions_are_a_vector_whatever_stands_between_them(reading, part):
    V = np.random.default_rng(0).normal(size=(40, 8))
    texts = ["".join(part.format(*each) for each in enumerate(row)) for row in V]
    with pytest.raises(ValueError, match="vector that was saved as text"):
        reading(pd.DataFrame({"e": texts, "price": V[:, 0]}))


def test_a_counter_is_known_after_shuffling_and_filtering(reading, iris):
    X = iris.assign(n=range(1, 151), id=list(map(Decimal, range(150)))).sample(100, random_state=0)
    with pytest.warns(UserWarning, match="Left out as row numbers: 'n', 'id'.*features=") as caught:
        assert list(TSNE(max_iter=1).fit(X).feature_names_in_) == MEASURES
    assert str(caught[0].message) in reading(X).table.note


def test_the_estimator_names_a_feature_that_decides_all_distances(iris):
    X = iris.assign(income=np.random.default_rng(0).normal(5e4, 1e4, 150))
    for given, name, choice in [
        (X, "income", False),
        (X.drop(columns="species").to_numpy(), "column 4", "auto"),
    ]:
        with pytest.warns(UserWarning, match=f"'{name}'.* 90%.*standardize=True"):
            TSNE(max_iter=1, standardize=choice).fit(given)


def test_without_a_guess_there_is_no_warning(iris):
    measured = np.random.default_rng(0).integers(0, [[80], [10**6]], (2, 150))
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        TSNE(max_iter=1).fit(iris)
        TSNE(max_iter=1, standardize=True).fit(iris.assign(age=measured[0], income=measured[1]))
        TSNE(max_iter=1, features=[*MEASURES, "id"], standardize=True).fit(iris.assign(id=np.arange(150)))


def test_one_text_for_each_row_is_not_a_list_of_names(reading, iris):
    X = iris[MEASURES].corr()
    table = reading(X, hover=list(X.index)).table
    assert (table.features, table.hover[0].text(1)) == (MEASURES, "sepal_width")


def test_measured_integers_are_features(reading, iris):
    X = iris.assign(population=np.arange(150) ** 2 * 977, age=np.arange(150) % 70, acid=np.arange(150) * 3)
    assert reading(X).table.features == [*MEASURES, "population", "age", "acid"]


def test_numbers_of_other_types(points, iris, clean):
    X = iris.astype({"sepal_length": object, "sepal_width": "Sparse[float]"})
    X["petal_length"] = [Decimal(str(value)) for value in X.petal_length]
    assert np.array_equal(points(X), clean)
    assert np.array_equal(points(pl.from_pandas(iris).cast({"sepal_length": pl.Decimal(5, 1)}).lazy()), clean)
    assert np.array_equal(points(pd.DataFrame(iris[MEASURES].to_numpy())), clean)


def test_gaps_and_categories_are_read_alike_from_any_library(points, iris, convert):
    X = iris.assign(seen=pd.date_range("2024-01-01", periods=150), is_long=iris.sepal_length > 6)
    X = X.astype({"is_long": object}).mask(np.random.default_rng(0).random(X.shape) < 0.05)
    X = X.assign(is_long=X.is_long.where(X.is_long.notna(), None), kind=X.species.astype("category"))
    assert np.array_equal(points(convert(X), features=list(X)), points(X, features=list(X)))


@pytest.mark.parametrize("text", ["1,5", "n/a", "4.5%", "1 234,5", "about 4"])
def test_text_that_is_mostly_numbers_is_refused(reading, iris, convert, text):
    iris["sepal_width"] = iris.sepal_width.astype(str)
    iris.loc[77, "sepal_width"] = text
    with pytest.raises(ValueError, match=f"'sepal_width' is text, but mostly numbers. Row 77 has '{text}'"):
        reading(convert(iris))
    assert reading(convert(iris), hover="sepal_width").table.shape == (150, 3)


def test_a_column_of_vectors_alone_is_the_features(reading, points, iris, clean, convert):
    vectors = list(iris[MEASURES].to_numpy())
    X = pd.DataFrame({"year": np.arange(150) % 9, "vector": vectors, "tags": [["a", "b"]] * 150})
    assert np.array_equal(points(convert(X)), clean)
    assert reading(convert(X)).table.names[:3] == ["year", "tags", "vector[0]"]
    X["other"] = vectors[::-1]
    with pytest.raises(ValueError, match=r"several columns of vectors: 'vector', 'other'.*features="):
        reading(convert(X))
    assert np.array_equal(points(convert(X), features="vector"), clean)


@pytest.mark.parametrize(("width", "count"), [(2, 20), (2, 2), (300, 20)])
def test_vectors_beside_a_set_of_numeric_columns_need_a_choice(embed, reading, convert, width, count):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(30, count))).add_prefix("m")
    X["place"] = list(random.normal(size=(30, width)))
    with pytest.raises(ValueError, match=f"{count} numeric columns.*features='place'"):
        embed(convert(X))
    assert "Left out beside 'place': 'm0'" in reading(convert(X[["m0", "place"]])).table.note


def _joined(separator, form="{}"):
    return lambda row: form.format(separator.join(map(str, row.tolist())))


PRINTED = {
    "json": lambda row: json.dumps(row.tolist()),
    "numpy's scalars": lambda row: str(list(row)),
    "numpy's str": str,
    "numpy's repr": lambda row: repr(row.astype(np.float32)),
    "nested": lambda row: str([row.tolist()]),
    "tensor": _joined(", ", "tensor([{}], device='cuda:0', grad_fn=<AddBackward0>)"),
    "tensorflow": _joined(" ", "tf.Tensor([{}], shape=(4,), dtype=float32)"),
    "commas": _joined(","),
    "spaces": _joined(" "),
    "semicolons": _joined(";"),
    "bars": _joined("|"),
    "postgres": _joined(",", "{{{}}}"),
    "r": _joined(", ", "c({})"),
    "quoted": lambda row: str([str(value) for value in row]),
    "in an object": lambda row: json.dumps({"embedding": row.tolist()}),
}


@pytest.mark.parametrize("form", PRINTED)
@pytest.mark.parametrize("scale", [1e-7, 10])
def test_vectors_saved_as_text_are_refused_with_a_remedy_that_works(reading, iris, form, scale):
    vectors = (iris[MEASURES].to_numpy() - 3) * scale
    vectors = vectors.round().astype(int) if scale > 1 else vectors
    X = pd.DataFrame({"score": iris.petal_width, "v": [PRINTED[form](row) for row in vectors]})
    for convert in LIBRARIES.values():
        with pytest.raises(ValueError, match=r"'v' is text.*vector that was saved as text") as refusal:
            reading(convert(X))
    with pytest.raises(ValueError, match="vector that was saved as text"):
        reading(X.astype({"v": "category"}))
    remedy = re.search(r"list\(map.*text\)\)\)", str(refusal.value))[0]
    X["parsed"] = [eval(remedy, {"re": re, "text": text}) for text in X.v]
    np.testing.assert_allclose(reading(X).table.matrix, vectors, rtol=1e-5, atol=1e-12)


@pytest.mark.parametrize(
    ("write", "advice"),
    [
        (lambda row: str(np.tile(row, 400)), "middle was left out"),
        (lambda row: ",".join(f"{value / 100:.2f}" for value in row), "Parse"),
        (lambda row: dict(zip("abcd", row.tolist(), strict=True)), "list of floats"),
        (lambda row: str(row[:2].tolist()), "Parse"),
        (lambda row: [str(value) for value in row], "list of floats"),
        (lambda row: base64.b64encode(np.tile(row, 20).tobytes()).decode(), "Decode"),
        (lambda row: np.tile(row, 20).tobytes(), "Decode"),
        (lambda row: np.float32(row).tobytes(), "Decode"),
        (lambda row: np.int8(row).tobytes(), "Decode"),
        (lambda row: " ".join(f"{value:02.0f}" for value in row), "Parse"),
    ],
)
def test_other_ways_of_saving_vectors(embed, iris, write, advice):
    X = pd.DataFrame({"score": iris.petal_width, "v": list(map(write, iris[MEASURES].to_numpy()))})
    with pytest.raises(ValueError, match=f"'v' is text.*{advice}"):
        embed(X)


@pytest.mark.parametrize(
    "write",
    [
        "Jan {0}, 2020".format,
        "2020-01-{0:02} 10:30:00".format,
        "10.0.{0}.1".format,
        "+44 20 7946 {0:04}".format,
        lambda row: (7**row % 2**128).to_bytes(16),
        "As shown in [1, 2, {0}], it holds.".format,
        "(48.{0}, 2.35)".format,
        lambda row: str(list(range(row % 7))),
    ],
)
def test_other_text_with_numbers_stays_a_label(reading, iris, write):
    assert reading(iris.assign(text=list(map(write, range(150))))).table.features == MEASURES


@pytest.mark.parametrize(
    ("spoil", "message"), [(None, "missing value in place of row 70"), ([1.0, 2.0], r"ragged.*row 70 \(2,\)")]
)
def test_a_bad_vector_is_named(reading, iris, convert, spoil, message):
    vectors = iris[MEASURES].to_numpy().tolist()
    vectors[70] = spoil
    with pytest.raises(ValueError, match=f"'vector'.*{message}"):
        reading(convert(pd.DataFrame({"vector": vectors})))


@pytest.mark.parametrize(
    ("change", "keywords", "message"),
    [
        (lambda X: X, {"features": ["petal_lenght"]}, "Did you mean 'petal_length'"),
        (lambda X: X, {"color": "specie"}, "Did you mean 'species'"),
        (lambda X: X, {"hover": ["species", "sepal_widht"]}, "Did you mean 'sepal_width'"),
        (lambda X: X[["species"]], {}, "no numeric column"),
        (lambda X: X.iloc[:0], {}, "n_samples=0"),
        (lambda X: X.iloc[:1], {}, "n_samples=1"),
        (lambda X: pd.concat([X, X], axis=1), {}, "different names"),
        (lambda X: X.set_axis([1, "1", *"abc"], axis=1), {}, "columns 1 and '1' have the same name"),
        (lambda X: X[["species"]].assign(id=range(150)), {}, r"only 'id' \(row numbers\); 'species'"),
    ],
)
def test_bad_frames(reading, iris, change, keywords, message):
    with pytest.raises(ValueError, match=message):
        reading(change(iris), **keywords)


def test_rows_match_by_position_and_the_index_is_kept(reading, iris):
    X = iris.sample(frac=1, random_state=0).rename(index=lambda label: label // 2)
    table = reading(X, color=pd.Series(np.arange(150.0), name="rank")).table
    frame = table.frame({"x": np.arange(150), "species": np.zeros(150)})
    assert frame.index.equals(X.index)
    assert list(frame.columns) == ["x", "species", "species_input", "rank"]
    assert frame.species_input.tolist() == X.species.tolist()
    assert frame["rank"].tolist() == frame.x.tolist() == list(range(150))


@pytest.mark.parametrize(
    "keywords",
    [
        lambda other: {"color": other.species},
        lambda other: {"hover": other[["species"]]},
        lambda other: {"hover": {"kind": other.species}},
        lambda other: {"hover": [other.species.to_numpy(), other.petal_width]},
        lambda other: {"images": other.petal_width.map(lambda width: np.full((5, 5), width))},
        lambda other: {"init": other[MEASURES[:2]]},
    ],
)
def test_the_index_in_another_order_is_refused(reading, iris, keywords):
    shuffled = iris.sample(frac=1, random_state=0)
    for X, other in [(iris, shuffled), (shuffled, iris)]:
        with pytest.raises(ValueError, match=r"another order.*\.loc\[X.index\].*\.to_numpy\(\)"):
            reading(X, **keywords(other))
        reading(X, **keywords(other.loc[X.index]))


def test_a_selection_is_a_mask_with_gaps_or_row_numbers(reading, iris):
    table, years = reading(iris).table, [2019, None, 2021] * 50
    nullable = pd.Series(years, dtype="Int64") > 2020
    for mask in [
        nullable,
        nullable.array,
        nullable.astype(object),
        nullable.astype("bool[pyarrow]"),
        pl.Series(years) > 2020,
        pa.array([False, None, True] * 50),
        [False, None, True] * 50,
        np.ma.masked_invalid(np.array(years, float)) > 2020,
        pd.Series(range(149, 0, -3)),
    ]:
        assert selected_rows(table, mask).tolist() == list(range(2, 150, 3))
    with pytest.raises(ValueError, match="selection has the index of X in another order"):
        selected_rows(table, nullable[::-1])


def test_two_level_names(reading, points, iris):
    names = [("FSC", ""), ("PE", "CD4"), ("PE", "CD8"), ("APC", "CD3"), ("kind", "")]
    X = iris.set_axis(pd.MultiIndex.from_tuples(names), axis=1)
    for color, place in [("FSC", 0), (("PE", "CD4"), 1), ("CD8", 2), ("APC", 3)]:
        table = reading(X, color=color).table
        assert np.array_equal(table.color.numbers, X.iloc[:, place])
        assert table.features == names[:place] + names[place + 1 : 4]
    table = reading(X, hover=[("PE", "CD8"), "kind"]).table
    assert [(column.name, column.text(0)) for column in table.hover] == [
        ("PE / CD8", "1.4"),
        ("kind", "setosa"),
    ]
    assert list(table.frame({"x": np.arange(150)})) == ["x", "PE / CD8", "kind"]
    for features, places in [("PE", [1, 2]), (("PE", "CD4"), [1]), (["FSC", ("APC", "CD3")], [0, 3])]:
        assert np.array_equal(points(X, features=features), points(iris.iloc[:, places]))
    with pytest.raises(ValueError, match="2 columns: 'PE / CD4', 'PE / CD8'"):
        reading(X, color="PE")


def test_the_result_is_the_callers_kind_of_frame(reading, iris, convert):
    X = convert(iris)
    table = reading(X, hover=["a", None, "b"] * 50).table
    for frame, shape in [
        (table.frame({"x": np.arange(150)}), (150, 3)),
        (table.take(np.array([3, 1])), (2, 5)),
    ]:
        assert type(frame) is type(X)
        assert frame.shape == shape


def test_later_changes_to_a_frame_reach_nothing(reading, iris):
    table = reading(iris).table
    iris.iloc[0] = [0, 0, 0, 0, "changed"]
    assert (table.column("species").text(0), table.column("sepal_length").text(0)) == ("setosa", "5.1")
    assert table.values()[0, 0] == 5.1


GERMAN = {"sep": ";", "decimal": ",", "index": False}


@pytest.mark.parametrize(
    ("write", "options"),
    [
        (lambda X: X.to_csv(), {}),
        (lambda X: X.sample(frac=1, random_state=0).sort_index().to_csv(index_label="No."), {}),
        (lambda X: X.to_csv(index=False, lineterminator="\n").replace("\n", ",\n"), {}),
        (lambda X: X.to_csv(index=False).replace("\n", "\r\n\r\n"), {}),
        (lambda X: X.to_csv(**GERMAN), {"sep": ";", "decimal": ","}),
    ],
    ids=["unnamed index", "running number", "trailing commas", "blank lines", "decimal commas, declared"],
)
def test_files_that_give_the_clean_result(points, iris, clean, write, options):
    assert np.array_equal(points(pd.read_csv(io.StringIO(write(iris)), **options)), clean)


@pytest.mark.parametrize(
    ("write", "options", "cause"),
    [
        (lambda X: X.to_csv(**GERMAN), {"sep": ";"}, "'sepal_length' is text.*'5,1'.*decimal=','"),
        (lambda X: X[MEASURES].to_csv(**GERMAN), {}, "sep=';'"),
        (lambda X: X.to_csv(sep="\t"), {}, r"sep='\\t'"),
        (
            lambda X: "Irises,,,,\n" + X.to_csv(index=False),
            {},
            "'sepal_length': if that is the header.*skiprows",
        ),
        (lambda X: "Irises\n" + X.to_csv(index=False), {}, "no numeric column.*skiprows"),
        (lambda X: X.to_csv(index=False).replace("\n", "\ncm,cm,cm,cm,\n", 1), {}, "'cm'.*units"),
    ],
    ids=["decimal commas", "semicolons", "tabs", "padded title", "title", "units"],
)
def test_files_that_get_an_error_naming_the_cause(embed, iris, write, options, cause):
    with pytest.raises(ValueError, match=cause):
        embed(pd.read_csv(io.StringIO(write(iris)), **options))

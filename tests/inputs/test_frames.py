import io
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tsnewidget import TSNE

MEASURES = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
LIBRARIES = {
    "pandas": lambda frame: frame,
    "pandas, nullable": lambda frame: frame.convert_dtypes(),
    "pandas on Arrow": lambda frame: pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_pandas,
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
        ("n", np.random.default_rng(0).permutation(150) + 5000),
        ("n", np.delete(np.arange(200), np.s_[::4])),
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


RANKS = {name: np.random.default_rng(seed).permutation(150) + 1 for seed, name in enumerate("abc")}


@pytest.mark.parametrize(
    ("columns", "used", "guess"),
    [
        (RANKS, ["a", "b", "c"], "may be row numbers: 'a', 'b', 'c'"),
        (RANKS | {"id": np.arange(150)}, ["a", "b", "c"], "Left out as row numbers: 'id'. Used.*'a'"),
        ({"n": np.arange(150), "m": np.arange(1, 151)}, [], "Left out as row numbers: 'n', 'm'"),
        ({"id": list(map(Decimal, range(150)))}, [], "Left out as row numbers: 'id'"),
        ({"n": np.arange(150) * 10}, ["n"], "may be row numbers: 'n'"),
        ({"n": RANKS["a"] * 10}, ["n"], "may be row numbers: 'n'"),
        ({"n": np.r_[0, np.arange(149)]}, ["n"], "may be row numbers: 'n'"),
        ({"n": np.tile(np.arange(50), 3)}, ["n"], "may be row numbers: 'n'"),
        ({"plant_id": np.arange(150) // 3}, ["plant_id"], "may be row numbers: 'plant_id'"),
    ],
)
def test_a_guess_about_row_numbers_is_told(reading, iris, columns, used, guess):
    X = iris.assign(**columns)
    with pytest.warns(UserWarning, match=f"{guess}.*features=") as caught:
        fitted = TSNE(max_iter=1).fit(X)
    assert list(fitted.feature_names_in_) == MEASURES + used
    assert str(caught[0].message) in reading(X).table.note


def test_without_a_guess_there_is_no_warning(iris):
    measured = np.random.default_rng(0).integers(0, [[80], [10**6]], (2, 150))
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        TSNE(max_iter=1).fit(iris.assign(age=measured[0], income=measured[1]))
        TSNE(max_iter=1, features=[*MEASURES, "id"]).fit(iris.assign(id=np.arange(150)))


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


def test_a_missing_value_is_named(embed, iris, convert):
    iris.loc[[12, 40], "petal_length"] = None
    with pytest.raises(ValueError, match=r"missing value .* column 'petal_length', first in row 12"):
        embed(convert(iris))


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
        (lambda X: X, {"features": ["species"]}, "'species' cannot be a feature"),
        (lambda X: X[["species"]], {}, "no numeric column"),
        (lambda X: X.iloc[:0], {}, "n_samples=0"),
        (lambda X: X.iloc[:1], {}, "n_samples=1"),
        (lambda X: pd.concat([X, X], axis=1), {}, "different names"),
        (lambda X: X.set_axis([1, "1", *"abc"], axis=1), {}, "columns 1 and '1' have the same name"),
        (lambda X: X[["species"]].assign(id=range(150)), {}, r"only 'id' \(row numbers\); 'species'"),
        (lambda X: X.assign(v="[0.25, 1.5, -3e-05]"), {}, "'v' is text.*vector that was saved as text"),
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
        (lambda X: X.to_csv(index=False).replace("\n", ",\n"), {}),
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
        (lambda X: X.to_csv(index=False) + ",,,,\n", {}, "row 150. That row is empty"),
        (
            lambda X: "Irises,,,,\n" + X.to_csv(index=False),
            {},
            "'sepal_length': if that is the header.*skiprows",
        ),
        (lambda X: "Irises\n" + X.to_csv(index=False), {}, "no numeric column.*skiprows"),
        (lambda X: X.to_csv(index=False).replace("\n", "\ncm,cm,cm,cm,\n", 1), {}, "'cm'.*units"),
    ],
    ids=["decimal commas", "semicolons", "tabs", "empty row", "padded title", "title", "units"],
)
def test_files_that_get_an_error_naming_the_cause(embed, iris, write, options, cause):
    with pytest.raises(ValueError, match=cause):
        embed(pd.read_csv(io.StringIO(write(iris)), **options))

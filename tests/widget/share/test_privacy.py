"""An export holds nothing of rows or columns that it does not show."""

import base64
import gzip
import io
import pickle
import re

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tsnewidget import compare

SHOWN = np.arange(0, 90, 3)
#: Whatever must stay out of an export has this word, or this number.
WORD, NUMBER = "secret", 987654.25
KINDS = {
    "pandas": lambda frame: frame.set_index("patient", drop=False).rename_axis("who"),
    "pandas, two levels": lambda frame: frame.set_index(["title", "kind"], drop=False).rename_axis(
        ["a", "b"]
    ),
    "polars": lambda frame: pl.from_pandas(frame).cast({"kind": pl.Enum(frame.kind.cat.categories)}),
    "pandas on Arrow": lambda frame: pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow": pa.Table.from_pandas,
    "anndata": lambda frame: anndata.AnnData(
        obs=frame.rename(index=str), obsm={"X_pca": frame[["u", "v"]].to_numpy(), f"X_{WORD}": np.eye(90)}
    ),
}


@pytest.fixture
def frame():
    """Only the rows SHOWN have nothing secret."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 2)), columns=["u", "v"])
    words = np.where(frame.index.isin(SHOWN), "visible", WORD)
    return frame.assign(
        title=[f"{word} title {row}" for row, word in enumerate(words)],
        patient=pd.Categorical([f"{word} {row}" for row, word in enumerate(words)]),
        kind=pd.Categorical([f"{word} {row % 2}" for row, word in enumerate(words)]),
        dose=np.where(words == WORD, NUMBER, frame.u),
    )


def content(widget, tmp_path, **options):
    widget.save_html(tmp_path / "map.html", **options)
    encoded = re.search('id="content">(.*?)<', (tmp_path / "map.html").read_text("utf-8"))[1]
    return gzip.decompress(base64.b64decode(encoded))


def assert_clean(export):
    assert WORD.encode() not in export
    assert not any(form in export for form in (np.float64(NUMBER).tobytes(), b"98765"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_submap_holds_nothing_of_the_other_rows(make, shared, frame, tmp_path, kind):
    pictures = np.full((90, 8, 8), 213, np.uint8)
    pictures[SHOWN] = 100
    keywords = {"color": "kind", "hover": ["title", "patient", "dose"], "images": pictures, "max_iter": 5}
    widget = make(KINDS[kind](frame), density_class=f"{WORD} 0", **keywords)
    widget.selection = SHOWN
    part = widget.embed_selection().wait()
    for color in ("kind", "dose", "title"):
        widget.color = color
        index = ["who"] * (kind == "pandas")
        page = content(part, tmp_path, columns=["kind", "patient", "dose", *index], replay=True)
        assert b"visible title 87" in page
        assert bytes([213] * 64) not in page
        result, file = part.to_frame(), io.BytesIO()
        result.write_ipc(file) if kind == "polars" else pickle.dump(result, file)
        part.save(tmp_path / "map.tsne")
        for export in (
            page,
            (tmp_path / "map.tsne").read_bytes(),
            file.getvalue(),
            part.to_code().encode(),
            part._parts.figures.picture()[1].encode(),
        ):
            assert_clean(export)

    whole, own = shared(widget, "coloring"), shared(part, "coloring")
    assert (
        np.array(own["palette"])[own["codes"]].tolist()
        == np.array(whole["palette"])[whole["codes"][SHOWN]].tolist()
    )


@pytest.mark.parametrize("kind", ["pandas", "anndata"])
def test_a_page_holds_nothing_of_the_other_columns(make, frame, tmp_path, kind):
    X = KINDS[kind](frame.assign(dose=frame.u, **{f"{WORD}_id": range(90), WORD: WORD}))
    widget = make(X, color="title", max_iter=5).wait()
    widget.color = "u"
    assert_clean(content(widget, tmp_path, columns=["v"], replay=True))
    assert_clean(widget.to_code().encode())
    comparison = compare(X, perplexity=[5, 10], color="u", max_iter=5).wait()
    assert_clean(content(comparison, tmp_path, columns=["v"], slider=True))
    comparison.close()
    comparison = compare({"a": X, "b": np.eye(90)}, color="u", max_iter=5).wait()
    assert_clean(content(comparison, tmp_path, replay=True))
    comparison.close()


def test_only_the_note_that_a_page_shows_names_features(make, exported, frame):
    widget = make(pd.get_dummies(frame[["u", "v", "kind"]]), max_iter=5)
    widget.selection = SHOWN
    page = exported(widget.embed_selection().wait(), replay=True)
    assert f"'kind_{WORD} 0'" in page["about"].pop("note")
    assert_clean(pickle.dumps(page))

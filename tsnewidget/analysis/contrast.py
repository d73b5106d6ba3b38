"""What sets the selection apart from the rest: features, other columns, and the words of its texts."""

from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import cached_height, strided_rows
from tsnewidget.inputs import Column, Table
from tsnewidget.inputs.tables.arrays import as_dense
from tsnewidget.parameters.declarations import is_pairwise
from tsnewidget.parameters.rules import Number
from tsnewidget.state import MapState
from tsnewidget.state.columns import Columns

#: Cohen's "small". Less than this sets nothing apart.
_LEAST_EFFECT = 0.2
_SPARSE_HEIGHT = 4096
#: Words are counted in about this much text on each side, so that the answer takes a moment at any size.
_SAMPLED_CHARACTERS = 1_000_000
_SAMPLED_TEXTS = (100, 5000)

_PLAIN_NUMBERS = Column("")

Differences = list[dict[str, Any]]


def contrast(state: MapState, n: int | None) -> Any:
    """The `differences` of the selection, as a pandas frame."""
    import pandas as pd

    n, selected = Number(1, whole=True, also=(None,))("n", n), state.selected
    if selected.all() or not selected.any():
        raise ValueError(
            f"contrast compares the selection with the rest, but {'all' if selected.any() else 'no'} "
            "rows are selected. Select some, with the lasso or w.selection = rows."
        )
    found = differences(state, selected, n)
    rows = [{"kind": kind.removesuffix("s")} | each for kind in found for each in found[kind]]
    return pd.DataFrame(rows, columns=["kind", "name", "label", "inside", "outside", "effect"])


def differences(state: MapState, selected: np.ndarray, most: int | None) -> dict[str, Differences]:
    """For each kind, the `most` differences with the largest effect."""
    table, source = state.table, state.source
    has_features = source.has_data and (not is_pairwise(source.requested) or table.representations)
    others, prose = _other_columns(table, state.columns)
    found = {
        "features": _largest(table.values(), selected, most, table.feature_names) if has_features else [],
        "columns": [each for column in others for each in _of_column(column, selected, most)],
        "words": _of_words(prose, selected, most) if prose else [],
    }
    return {kind: sorted(found[kind], key=lambda it: -abs(it["effect"]))[:most] for kind in found}


def _other_columns(table: Table, columns: Columns) -> tuple[list[Column], list[Column]]:
    """Numbers and classes; and prose. Texts that mostly differ from row to row are prose, or identifiers."""
    names = dict.fromkeys([*columns.given, *table.other_names])
    features, others, prose = set(table.feature_names), [], []
    for column in (columns.remember(name) for name in names if name not in features):
        if column.categories is None or len(column.categories) <= len(column) / 2:
            others.append(column)
        elif np.mean([" " in text for text in _texts([column], strided_rows(len(column), 500))]) > 0.5:
            prose.append(column)
    return others, prose


def _of_column(column: Column, selected: np.ndarray, most: int | None) -> Differences:
    if column.categories is None:
        return _largest(np.asarray(column.numbers)[:, None], selected, most, [column.name], scale=column)
    labels, codes = column.categories, np.asarray(column.codes)
    rows = np.flatnonzero(codes >= 0)
    members = sparse.csr_array((np.ones(len(rows), bool), (rows, codes[rows])), (len(codes), len(labels)))
    return _largest(members, selected, most, [column.name] * len(labels), labels)


def _of_words(columns: list[Column], selected: np.ndarray, most: int | None) -> Differences:
    """A row has a word if any of its texts does, as a search would find."""
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import

    length = np.mean([len(text) for text in _texts(columns, strided_rows(len(selected), 500))])
    count = int(np.clip(_SAMPLED_CHARACTERS / length, *_SAMPLED_TEXTS))
    sides = np.flatnonzero(selected), np.flatnonzero(~selected)
    rows = np.concatenate([side[strided_rows(len(side), count)] for side in sides])
    counter = CountVectorizer(binary=True, stop_words="english", min_df=2)
    try:
        uses = sparse.csr_array(counter.fit_transform(_texts(columns, rows)))
    except ValueError:  # no word occurs twice
        return []
    words = counter.get_feature_names_out().tolist()
    found = _largest(
        uses, selected[rows], most, [", ".join(column.name for column in columns)] * len(words), words
    )
    return [each | {"sampled": len(rows) < len(selected)} for each in found]


def _texts(columns: list[Column], rows: np.ndarray) -> list[str]:
    return ["\n".join(column.text(row) for column in columns) for row in rows]


def _largest(
    matrix: Any,
    selected: np.ndarray,
    most: int | None,
    names: list[str],
    labels: list[str] | None = None,
    scale: Column = _PLAIN_NUMBERS,
) -> Differences:
    """With `labels`, `matrix` says which rows have each, and only those commoner inside count.

    Otherwise it holds numbers, whose means are written as `scale` writes its own.
    """
    (inside, outside), effects = means_and_effects(matrix, selected)
    strengths = abs(effects) if labels is None else effects
    return [
        {
            "name": names[place],
            "label": labels and labels[place],
            "inside": inside[place],
            "outside": outside[place],
            "means": None if labels else scale.format([inside[place], outside[place]]),
            "effect": effects[place],
        }
        for place in np.argsort(-strengths, kind="stable")[:most]
        if strengths[place] >= _LEAST_EFFECT
    ]


@np.errstate(all="ignore")
def means_and_effects(matrix: Any, selected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means (2, f) inside and outside, and the effect (m₁ − m₀) / √((v₁ + v₀) / 2). NaN is left out."""
    groups, is_sparse = np.array([selected, ~selected]), sparse.issparse(matrix[:1])  # it may be on disk
    counts, sums, squares = np.zeros((3, 2, matrix.shape[1]))
    height = _SPARSE_HEIGHT if is_sparse else cached_height(matrix.shape[1])
    # Squares of values far from the origin would cancel.
    origin = 0.0 if is_sparse else np.nan_to_num(as_dense(matrix[:1]).astype(np.float64))
    for start in range(0, len(selected), height):
        block, weights = matrix[start : start + height], groups[:, start : start + height].astype(np.float64)
        block = block.astype(np.float64) if is_sparse else as_dense(block) - origin
        counts += weights.sum(axis=1, keepdims=True)
        if not is_sparse and (missing := np.isnan(block)).any():
            block[missing] = 0
            counts -= weights @ missing
        sums += weights @ block
        squares += weights @ (block * block)
    means = sums / counts
    spread = np.sqrt(np.maximum(squares / counts - means**2, 0).mean(axis=0))
    effects = (means[0] - means[1]) / spread
    return means + origin, np.where(np.isnan(effects), 0, effects)

"""What sets the selection apart from the rest: features, other columns, and the words of its texts."""

import dataclasses
import functools
from concurrent.futures import Future
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import cached_height
from tsnewidget.inputs import Column, Table
from tsnewidget.inputs.arrays import as_dense
from tsnewidget.widget.exploring.background import background
from tsnewidget.widget.exploring.descriptions import other_names
from tsnewidget.widget.exploring.selection import Selection
from tsnewidget.widget.transport import request

_SHOWN = 6
#: Cohen's "small". Less than this sets nothing apart.
_LEAST_EFFECT = 0.2
_SPARSE_HEIGHT = 4096
#: Counting the words of more text than this would take over ten seconds.
_MOST_CHARACTERS = 50_000_000


@dataclasses.dataclass
class Candidates:
    """Things that may set rows apart, one in each column of `matrix`."""

    kind: str
    names: list[str]
    matrix: Any
    #: For 0 or 1 columns: the label or word that each stands for.
    labels: list[str] | None = None


class Contrast(Selection):
    def _set_up(self) -> None:
        super()._set_up()
        is_measured = self._worker.run.requested.metric != "precomputed" or self._table.representations
        self._candidates = functools.cache(functools.partial(candidates, self._table, bool(is_measured)))

    @request
    def _contrast(self) -> Future[dict[str, list[dict[str, Any]]]]:
        found, selected = self._candidates, self._selected()
        return background(lambda: contrast(found(), selected))


def candidates(table: Table, with_features: bool = True) -> list[Candidates]:
    found = [Candidates("features", table.feature_names, table.values())] if with_features else []
    features = set(table.feature_names)
    given = {column.name: column for column in [table.color, *table.hover] if column is not None}
    others = {name: table.column(name) for name in other_names(table) if name not in given}
    for name, column in (given | others).items():
        if name not in features:
            found += _of_column(column)
    return found


def _of_column(column: Column) -> list[Candidates]:
    if column.categories is None:
        return [Candidates("columns", [column.name], np.asarray(column.numbers)[:, None])]
    labels, codes = column.categories, np.asarray(column.codes)
    rows = np.flatnonzero(codes >= 0)
    members = sparse.csr_array((np.ones(len(rows), bool), (rows, codes[rows])), (len(codes), len(labels)))
    if len(np.unique(codes)) <= len(codes) / 2:
        return [Candidates("columns", [column.name] * len(labels), members, labels)]
    is_prose = sum(" " in label for label in labels) > len(labels) / 2  # rather than identifiers
    if not is_prose or sum(map(len, labels)) > _MOST_CHARACTERS:
        return []
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import

    counter = CountVectorizer(binary=True, stop_words="english", min_df=2, dtype=np.float32)
    try:
        uses = sparse.csr_array(counter.fit_transform(labels))
    except ValueError:  # no word occurs twice
        return []
    words = counter.get_feature_names_out().tolist()
    return [Candidates("words", [column.name] * len(words), members @ uses, words)]


def contrast(found: list[Candidates], selected: np.ndarray) -> dict[str, list[dict[str, Any]]]:
    """For each kind, the few with the largest effect. Labels and words count only where they are commoner."""
    best: dict[str, list[dict[str, Any]]] = {}
    for each in found:
        (inside, outside), effects = compare(each.matrix, selected)
        strengths = abs(effects) if each.labels is None else effects
        for place in np.argsort(-strengths, kind="stable")[:_SHOWN]:
            if strengths[place] >= _LEAST_EFFECT:
                entry = {"name": each.names[place], "label": each.labels and each.labels[place]}
                entry |= {"inside": inside[place], "outside": outside[place], "effect": effects[place]}
                best.setdefault(each.kind, []).append(entry)
    return {kind: sorted(best[kind], key=lambda entry: -abs(entry["effect"]))[:_SHOWN] for kind in best}


@np.errstate(all="ignore")
def compare(matrix: Any, selected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means (2, f) inside and outside, and the effect (m₁ − m₀) / √((v₁ + v₀) / 2). NaN is left out."""
    groups, is_sparse = np.array([selected, ~selected]), sparse.issparse(matrix)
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

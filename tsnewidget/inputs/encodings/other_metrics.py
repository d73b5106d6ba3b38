"""Rows for the metrics that the engine's coordinates cannot serve: kept in their units, or packed as bits."""

import dataclasses
import functools
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import Blocks, cached_height, strided_rows
from tsnewidget.engine.data import Data, no_variation
from tsnewidget.engine.metrics import BIT_FORMULAS, BitMetric, LibraryMetric
from tsnewidget.inputs.conversion import as_dense
from tsnewidget.inputs.encodings.float_range import scale_for
from tsnewidget.inputs.refusals import Label, RowError, directionless_row, first_where, not_finite
from tsnewidget.parameters.metric_names import BOOLEAN, NamedMetric

#: Wider sparse rows are packed only if that makes them no larger.
WIDEST_PACKED = 2**14
_SAMPLE = 24


@dataclasses.dataclass(frozen=True)
class MetricEncoding:
    """Check each row, standardise it, and store it as the metric takes it."""

    #: None for the caller's function.
    name: str | None
    is_sparse: bool = False
    #: Whether the rows are a `BitMetric`'s points.
    as_bits: bool = False
    #: What stands for a missing value, if any may be.
    missing: float | None = None
    #: Columns become (x − centre) / deviation.
    centre: np.ndarray | None = None
    deviation: np.ndarray | None = None
    #: What the caller should know of how the fitted rows were read.
    remark: str = ""

    @classmethod
    def fit(
        cls, blocks: Blocks, metric: NamedMetric, standardize: bool, is_sparse: bool, label: Label
    ) -> tuple["MetricEncoding", Data]:
        name, keywords, matrix = metric.name, dict(metric.keywords), blocks.matrix
        n, width = matrix.shape
        is_binary = name in (*BOOLEAN, "hamming") and all(blocks.map(_is_binary, _height(matrix)))
        as_bits = name in BIT_FORMULAS and not keywords and (is_binary or name in BOOLEAN)
        if as_bits and is_sparse:
            is_sparse = width > max(WIDEST_PACKED, 64 * matrix.nnz / n)
        missing = keywords.pop("missing_values", np.nan) if name == "nan_euclidean" else None
        remark = f"metric={name!r} reads every value other than 0 as 1" * (name in BOOLEAN and not is_binary)
        encoding = cls(None if callable(name) else name, is_sparse, as_bits, missing, remark=remark)
        rows = encoding.encode(blocks, label)
        # scikit-learn's routine for missing values expands its squares, which cancel far from the origin.
        if standardize or missing is not None:
            from sklearn.preprocessing import StandardScaler  # slow to import

            with np.errstate(invalid="ignore"):  # a column may be missing altogether
                scaler = StandardScaler(with_mean=not is_sparse, with_std=standardize).fit(rows)
            centre = None if is_sparse else scaler.mean_
            encoding = dataclasses.replace(encoding, centre=centre, deviation=scaler.scale_)
            rows = encoding._standardized(rows)
        if encoding.remark and not is_sparse and (rows == rows[0]).all():
            raise ValueError(
                f"{encoding.remark}, which makes all rows of X the same. Pass bits, or use another metric."
            )
        if as_bits:
            data = Data.of_rows(rows, BitMetric(name, width), blocks.threads)
        else:
            data = _scaled(Data.of_rows(rows, LibraryMetric(name, tuple(keywords.items())), blocks.threads))
        return encoding, data

    def encode(self, blocks: Blocks, label: Label) -> Any:
        parts, first_row = [], 0
        for part in blocks.map(lambda block: self._checked(block, label), _height(blocks.matrix)):
            if isinstance(part, RowError):
                raise part.shifted(first_row)
            parts.append(part)
            first_row += part.shape[0]
        return self._standardized(sparse.vstack(parts, "csr") if self.is_sparse else np.concatenate(parts))

    def _checked(self, block: Any, label: Label) -> Any:
        """The block in its stored form, or its first fault."""
        if self.is_sparse:
            block = sparse.csr_array(block, dtype=np.float64, copy=True)
            block.sum_duplicates()
            block.eliminate_zeros()
        else:
            block = as_dense(block)
        if self.missing is not None:
            block = np.where(block == self.missing, np.nan, block)
        if fault := self._fault(block, label):
            return fault
        if self.as_bits:
            return (block != 0).astype(np.float32) if self.is_sparse else _packed(block)
        if self.name in BOOLEAN:
            return block != 0
        return block if self.is_sparse else np.add(block, 0.0, dtype=np.float64, order="C")  # −0 is 0 too

    def _fault(self, block: Any, label: Label) -> RowError | None:
        def refusal(value: float, column: str, row: int, rule: str) -> RowError:
            return RowError(f"X has {value:g} in {column}, first in row ", row, f", but {rule}.")

        first, may_miss = functools.partial(first_where, block, label=label), self.missing is not None
        if block.dtype.kind == "f" and (found := first(np.isinf if may_miss else lambda x: ~np.isfinite(x))):
            return not_finite(*found)
        if self.name == "hamming" and self.as_bits and (found := first(_is_other)):
            return refusal(*found, "the map was made of rows that hold only 0 and 1")
        if self.name == "haversine" and (found := first(lambda x: abs(x) > [np.pi / 2 + 1e-6, np.inf])):
            return refusal(
                *found, "metric='haversine' takes latitude and longitude in radians: see np.radians"
            )
        if self.name == "jensenshannon" and (found := first(lambda x: x < 0)):
            return refusal(*found, "metric='jensenshannon' takes probabilities or counts")
        if self.name == "jensenshannon" and (is_empty := block.sum(axis=1) == 0).any():
            return directionless_row(int(is_empty.argmax()), self.name, False)
        if may_miss and (is_empty := np.isnan(block).all(axis=1)).any():
            return RowError("X has no value in row ", int(is_empty.argmax()), ". Drop that row.")
        return None

    def _standardized(self, rows: Any) -> Any:
        """In place."""
        if self.centre is not None:
            rows -= self.centre
        if self.deviation is not None and self.is_sparse:
            rows.data /= self.deviation[rows.indices]
        elif self.deviation is not None:
            rows /= self.deviation
        if self.missing is not None:
            rows[np.isnan(rows)] = np.nan  # one NaN for all, since identical rows are told by their bits
        return rows


def _height(matrix: Any) -> int:
    return max(64, 4 * cached_height(matrix.shape[1]))


def _is_other(values: np.ndarray) -> np.ndarray:
    return (values != 0) & (values != 1)


def _is_binary(block: Any) -> bool:
    if sparse.issparse(block):
        block = block.copy()
        block.sum_duplicates()
    values = block.data if sparse.issparse(block) else as_dense(block)
    return values.dtype == bool or not _is_other(values).any()


def _packed(block: np.ndarray) -> np.ndarray:
    packed = np.zeros((len(block), -(-block.shape[1] // 32)), np.uint32)
    packed.view(np.uint8)[:, : -(-block.shape[1] // 8)] = np.packbits(block != 0, axis=1)
    return packed


def _scaled(data: Data) -> Data:
    """With the scale that suits a sample of its distances. A function that fails does so here, at once."""
    metric: Any = data.metric
    sample = data.points[strided_rows(data.n_points, _SAMPLE)]
    distances = abs(metric.unscaled(sample, sample)[~np.eye(sample.shape[0], dtype=bool)])
    if data.n_points <= _SAMPLE and not distances.any():
        raise no_variation(data.n_rows)
    sizes = distances[np.isfinite(distances)]
    return dataclasses.replace(data, metric=dataclasses.replace(metric, scale=scale_for(sizes, 0)))

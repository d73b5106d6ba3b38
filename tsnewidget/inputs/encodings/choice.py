"""Which encoding a matrix gets under a metric, and how much memory that takes."""

from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import Blocks
from tsnewidget.engine.data import Data
from tsnewidget.engine.memory import check_memory, check_room
from tsnewidget.engine.metrics import BIT_FORMULAS
from tsnewidget.engine.optimizer.presets import or_auto
from tsnewidget.engine.pca import fitting_bytes
from tsnewidget.engine.schedule import MAX_EXACT_POINTS, Scales, Scheduler
from tsnewidget.inputs.conversion import as_dense, is_out_of_core
from tsnewidget.inputs.encodings.affinities import AffinityEncoding
from tsnewidget.inputs.encodings.dense import ANGULAR, DenseEncoding
from tsnewidget.inputs.encodings.distances import DistanceEncoding
from tsnewidget.inputs.encodings.other_metrics import WIDEST_PACKED, MetricEncoding
from tsnewidget.inputs.encodings.sparse import SparseEncoding
from tsnewidget.inputs.refusals import Label
from tsnewidget.parameters.declarations import Parameters
from tsnewidget.parameters.metric_names import BOOLEAN, NamedMetric

Encoding = AffinityEncoding | DenseEncoding | SparseEncoding | DistanceEncoding | MetricEncoding

#: Without weights, these are Euclidean or Manhattan distance between rows that have been transformed.
_ON_COORDINATES = ("euclidean", "manhattan", "cosine", "correlation", "seuclidean", "mahalanobis", "gower")
#: These give the values a meaning that standardising would take away.
_OF_RAW_VALUES = (*BOOLEAN, "hamming", "haversine", "jensenshannon")
#: These depend on differences alone, so standardising need not centre the columns.
_OF_DIFFERENCES = ("euclidean", "manhattan", "chebyshev", "minkowski", "sqeuclidean")
#: Under these, a feature counts in proportion to its scale.
_BY_SCALE = (*_OF_DIFFERENCES, *ANGULAR, "nan_euclidean")
#: A narrow or well-filled matrix is faster, and hardly larger, in dense form.
_NARROW, _DENSE_SHARE = 256, 1 / 8
_BYTES_PER_STORED_VALUE = 40  # of a sparse matrix, through its float64 copies


def has_coordinates(metric: NamedMetric) -> bool:
    return metric.name in _ON_COORDINATES and not metric.keywords.keys() - {"VI"}


def follows_scales(metric: NamedMetric) -> bool:
    return metric.name in _BY_SCALE and "w" not in metric.keywords


def is_kept_sparse(matrix: Any, metric: NamedMetric, standardize: bool) -> bool:
    if not sparse.issparse(matrix) or metric.name in ("mahalanobis", "nan_euclidean", "gower"):
        return False
    if standardize and metric.name not in (*_OF_DIFFERENCES, "seuclidean"):  # centring fills in the zeros
        return False
    return matrix.shape[1] > _NARROW and matrix.nnz < _DENSE_SHARE * matrix.shape[0] * matrix.shape[1]


def check_fit(metric: NamedMetric, parameters: Parameters, width: int) -> None:
    """Refuse a metric that does not go with the other parameters, or with rows of this width."""
    name, count = metric.name, parameters.pca_components
    given = f"metric={getattr(name, '__name__', repr(parameters.metric))}"
    if parameters.standardize is True and name in _OF_RAW_VALUES:
        raise ValueError(f"standardize=True would change the values that {given} compares. Leave it out.")
    if count and count < width and (name == "mahalanobis" or not has_coordinates(metric)):
        raise ValueError(
            f"pca_components={count} replaces the features that {given} compares. Set it to None, or reduce "
            "X first, as make_pipeline(PCA(50), TSNE(...)) does."
        )
    if name == "haversine" and width != 2:
        raise ValueError(f"{given} needs two features, latitude and longitude, but X has {width}.")
    for key in () if callable(name) else metric.keywords.keys() & {"w", "V", "VI"}:
        if set(shape := metric.keywords[key].shape) != {width}:
            raise ValueError(f"metric_params[{key!r}] has shape {shape}, but X has {width} features.")


def encoded(
    blocks: Blocks, label: Label, metric: NamedMetric, standardize: bool, reduced_to: int | None
) -> tuple[Encoding, Data]:
    """`reduced_to` is a number of principal components, for features that are too many to hold."""
    name = metric.name
    if name == "precomputed":
        return DistanceEncoding.fit(blocks, label)
    is_sparse = is_kept_sparse(blocks.matrix, metric, standardize)
    if not has_coordinates(metric):
        return MetricEncoding.fit(blocks, metric, standardize, is_sparse, label)
    standardize |= name == "seuclidean"
    measure = "manhattan" if name == "manhattan" else "euclidean"
    if is_sparse:
        sparse_encoding, points = SparseEncoding.fit(blocks.matrix, name, standardize, label)
        blind_axis = sparse_encoding.blind_axis
        return sparse_encoding, Data.of_rows(points, measure, blocks.threads, blind_axis=blind_axis)
    blocks = blocks.through(as_dense)
    encoding = DenseEncoding.fit(blocks, name, standardize, label, metric.keywords.get("VI"))
    if reduced_to and reduced_to < encoding.width:
        return encoding, Data.projected(blocks.through(encoding), encoding.width, reduced_to, measure)
    return encoding, Data.of_rows(encoding.stack(blocks), measure, blocks.threads)


def check_size(
    stored: Any, n: int, width: int, parameters: Parameters, metric: NamedMetric, shown: bool
) -> None:
    """Refuse what cannot fit or be run, before it is read. `stored` is None for a frame."""
    reduced = min(width, parameters.pca_components or width)
    is_sparse = is_kept_sparse(stored, metric, parameters.standardize is True)
    if not is_sparse and is_kept_sparse(stored, metric, False):
        advice = "To scale the columns without centring them, use StandardScaler(with_mean=False) instead."
        check_room("Under this metric, standardize=True fills in the sparse X, which", 8 * n * width, advice)
    k = n - 1 if parameters.affinities is None else 0  # a given graph has had its own check
    if sparse.issparse(stored) and parameters.metric == "precomputed":
        k, data_bytes = min(k, stored.nnz // n), _BYTES_PER_STORED_VALUE * stored.nnz
    elif is_sparse:
        data_bytes = _BYTES_PER_STORED_VALUE * stored.nnz + 16 * width
        data_bytes += n * min(width, WIDEST_PACKED) // 4 * (metric.name in BIT_FORMULAS)
    elif metric.name == "mahalanobis":
        data_bytes = 8 * n * width + 64 * width**2
    elif metric.name != "precomputed" and not has_coordinates(metric):  # the points and one copy of them
        data_bytes = n * width * (2 if metric.name in (*BOOLEAN, "hamming") else 16)
    elif is_out_of_core(stored):
        data_bytes = 8 * n * reduced
    else:
        # Our float32 copy and the search's; a frame is first gathered into one float64 matrix.
        data_bytes = n * (4 * (width + reduced) + 8 * width * (stored is None))
        data_bytes += shown * n * width * (8 if stored is None else stored.dtype.itemsize)
    if reduced < width:
        data_bytes += fitting_bytes(min(width, stored.nnz) if is_sparse else width, reduced)
    planned = [vars(parameters), *(parameters.schedule or {}).values()]
    perplexity, wide = (
        max(or_auto(entry.get(name) or 0, automatic) for entry in planned)
        for name, automatic in Scales(30, n / 100)._asdict().items()
    )
    # A perplexity that the rows cannot support is left to the run, which names the largest that works.
    k = Scales(perplexity, min(wide, n)).edges_per_point(k) if perplexity < n else 0
    check_memory(n, k, parameters.n_components, data_bytes)
    if n > MAX_EXACT_POINTS:
        outline = np.broadcast_to(0, n)
        Scheduler(parameters, Data(outline, "euclidean", outline))

"""From whatever the caller has to the engine's Data and the widget's Table."""

import dataclasses
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import Blocks
from tsnewidget.engine.data import Data
from tsnewidget.engine.initialization import check_init
from tsnewidget.engine.memory import check_memory, check_room
from tsnewidget.engine.optimizer.presets import or_auto
from tsnewidget.engine.pca import fitting_bytes
from tsnewidget.engine.schedule import MAX_EXACT_POINTS, Scales, Scheduler
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.inputs.columns.images import looks_like_images, thumbnails
from tsnewidget.inputs.conversion import as_frame, index_of
from tsnewidget.inputs.encodings.affinities import (
    AffinityEncoding,
    described,
    features_for,
    given_affinities,
    is_network,
)
from tsnewidget.inputs.encodings.dense import DenseEncoding
from tsnewidget.inputs.encodings.distances import DistanceEncoding, check_square, looks_like_distances
from tsnewidget.inputs.encodings.other_metrics import (
    MetricEncoding,
    bytes_needed,
    check_fit,
    follows_scales,
    has_coordinates,
    is_kept_sparse,
)
from tsnewidget.inputs.encodings.sparse import SparseEncoding
from tsnewidget.inputs.refusals import check_order, check_shape
from tsnewidget.inputs.row_arguments import check_rows, color_column, columns_of, names_shown
from tsnewidget.inputs.tables.anndata import AnnDataTable, is_anndata
from tsnewidget.inputs.tables.arrays import ArrayTable, as_dense, is_dask, is_out_of_core
from tsnewidget.inputs.tables.class_columns import class_columns
from tsnewidget.inputs.tables.dask_blocks import DaskBlocks
from tsnewidget.inputs.tables.frames import FrameTable
from tsnewidget.inputs.tables.table import Table, listed
from tsnewidget.inputs.tables.triangles import completed, uncondensed, with_distinct_names
from tsnewidget.parameters.declarations import Parameters, is_pairwise, is_precomputed
from tsnewidget.parameters.metric_names import NamedMetric, resolved

Encoding = AffinityEncoding | DenseEncoding | SparseEncoding | DistanceEncoding | MetricEncoding
_BYTES_PER_STORED_VALUE = 40  # of a sparse matrix, through its float64 copies


@dataclasses.dataclass(frozen=True)
class Reader:
    """Reads new rows the way the fitted ones were read. It holds none of the caller's data."""

    kind: type[Table]
    features: Any
    #: The names of the features, if the caller gave any.
    names: list[str] | None
    width: int
    encoding: Encoding
    #: If an AnnData's principal components were mapped: the genes behind them, and their rows of the axes.
    loading_genes: list[str] | None = None
    loadings: np.ndarray | None = None
    #: Whether an AnnData's genes were mapped, and were no raw counts.
    is_normalized: bool = False

    @classmethod
    def of(cls, table: Table, encoding: Encoding) -> "Reader":
        reader = cls(type(table), table.features, table.matrix_names, table.shape[1], encoding)
        if not isinstance(table, AnnDataTable):
            return reader
        genes, loadings = table.loadings or (None, None)
        is_normalized = table.matrix_names is not None and not table.has_counts
        return dataclasses.replace(
            reader, loading_genes=genes, loadings=loadings, is_normalized=is_normalized
        )

    def table(self, X: Any) -> Table:
        has_distances = isinstance(self.encoding, DistanceEncoding)
        kind, X = _kind_of(with_distinct_names(X) if has_distances else X)
        table = self._table(kind, X)
        check_shape(table.shape, 1)
        if isinstance(table, AnnDataTable):
            self._check_cells(table)
        # A frame's features were picked by their names already.
        if (
            self.names
            and table.matrix_names not in (None, self.names)
            and not kind is self.kind is FrameTable
        ):
            table = self._by_name(table, self.names)
        if table.shape[1] != self.width:
            why = ": the distance to each fitted row" * has_distances
            why += ": the affinity to each fitted row" * isinstance(self.encoding, AffinityEncoding)
            raise ValueError(
                f"X has {table.shape[1]} features, but TSNE is expecting {self.width} features as input{why}."
            )
        if has_distances and (full := completed(table.matrix)) is not table.matrix:
            return ArrayTable(full, None)
        return table

    def with_columns(self, X: Any, table: Table) -> Table:
        """`table`, or the cells themselves if it has only their genes, put in the map's order."""
        return (
            self._table(AnnDataTable, X) if is_anndata(X) and not isinstance(table, AnnDataTable) else table
        )

    def _table(self, kind: type[Table], X: Any) -> Table:
        if kind is self.kind:
            return kind(X, self.features)
        return kind(X, self.names) if self.names and kind is FrameTable else kind.whole(X)

    @staticmethod
    def _by_name(table: Table, names: list[str]) -> Table:
        place_of = {name: place for place, name in enumerate(table.matrix_names or [])}
        if lacking := [name for name in names if name not in place_of]:
            raise ValueError(
                f"X has the features {listed(list(place_of))}, but the map has {listed(names)}. "
                f"X lacks {listed(lacking)}."
            )
        return ArrayTable(table.matrix, [place_of[name] for name in names])

    def _check_cells(self, table: AnnDataTable) -> None:
        """Refuse cells that have the right columns, but were normalised or projected in another way."""
        if self.is_normalized and table.has_counts:
            raise ValueError(
                "These cells hold raw counts, but the map was made of normalised values. "
                "Normalise them as the fitted cells were."
            )
        if self.loadings is None or (theirs := table.loadings) is None:
            return
        _, fitted, new = np.intersect1d(self.loading_genes or [], theirs[0], return_indices=True)
        count = min(self.loadings.shape[1], theirs[1].shape[1])
        if not len(new) or not np.allclose(self.loadings[fitted, :count], theirs[1][new, :count], atol=1e-4):
            raise ValueError(
                f"obsm[{self.features!r}] of these cells comes from a PCA of its own: its axes in "
                "varm['PCs'] are not those of the fitted cells. Project the cells on the fitted axes, as "
                "scanpy's tl.ingest does, and pass that array; or fit the genes, with features='X' and "
                f"pca_components={self.width}."
            )

    def points(self, matrix: Any, label: Callable[[int], str], threads: Threads) -> Any:
        """Rows of a table's matrix in the form of `Data.points`, before any reduction."""
        if isinstance(self.encoding, SparseEncoding | AffinityEncoding):
            return self.encoding.encode(matrix, label)
        if isinstance(self.encoding, MetricEncoding):
            return self.encoding.encode(_stored_blocks(matrix, threads, silent), label)
        return self.encoding.encode(_blocks(matrix, threads, silent), label)


@dataclasses.dataclass(frozen=True)
class Input:
    data: Data
    table: Table
    reader: Reader


def read(
    X: Any,
    parameters: Parameters,
    *,
    color: Any = None,
    hover: Any = None,
    images: Any = None,
    no_features: Sequence[Any] = (),
    shown: bool = True,
    progress: Progress = silent,
) -> Input:
    """Check and copy `X`. A fault in its shape comes before any in `parameters`, which may be unchecked.

    Unless the table is to be `shown`, it keeps no snapshot of `X` and no thumbnails.
    `no_features` are columns of a frame that are features only if `parameters` says so.
    """
    has_distances = is_precomputed(parameters.metric)
    kind, X = _kind_of(with_distinct_names(X) if is_pairwise(parameters) else X)
    features = features_for(X, parameters)
    if has_distances and kind is ArrayTable and (square := uncondensed(X)) is not None:
        table: Table = ArrayTable(square, parameters.features)
        table.condensed = "ragged" if isinstance(X, list | tuple) and np.ndim(X[0]) else "vector"
    elif is_pairwise(parameters) and features is None:
        table = kind.whole(X)
    else:
        named = [*names_shown(color, X), *names_shown(hover, X)] if kind is FrameTable else []
        table = kind(X, features, [*named, *no_features])
    check_shape(table.shape, 2)
    if classes := _classes_among(table, features, parameters, color):
        table = kind(X, None, [*named, *no_features, *classes])
        left_out = f"Left out as the classes of color: {listed(classes)}. Choose the columns with features="
        table.guess = ". ".join(filter(None, [table.guess, left_out]))
    check_order("init", index_of(parameters.init), table.index)
    check_order("affinities", index_of(parameters.affinities), table.index)
    parameters = parameters.checked()
    has_only_graph = is_network(table, parameters)
    if isinstance(table, AnnDataTable) and not has_only_graph:
        table.check_metric(has_distances)
    if has_distances or has_only_graph:
        check_square(table, parameters)
        if not table.representations:  # a frame's columns are named after rows, and those are no features
            table.summary = f"Distances between {table.n_rows:,} rows"
    metric = resolved(parameters.metric, parameters.metric_params)
    if not has_distances:
        check_fit(metric, parameters, table.shape[1])
    check_init(parameters, table.n_rows)
    graph = given_affinities(table, parameters)
    _check_memory(table, parameters, metric, shown)
    if table.n_rows > MAX_EXACT_POINTS:  # what the run would refuse at this size, before the data is read
        outline = np.broadcast_to(0, table.n_rows)
        Scheduler(parameters, Data(outline, "euclidean", outline))

    if shown:
        table.detach()
    label_rows(table, color, hover, images)
    table.scales_matter &= follows_scales(metric) and not parameters.standardize

    encoding, data = _encode(table, parameters, metric, progress)
    data = data.with_affinities(graph)
    if graph is not None:  # the features shape nothing, and are no cause for a caution
        table.summary, table.guess, table.scales_matter = described(graph, parameters.affinities), "", False
    elif not has_distances and parameters.features is None:
        table.guess = ". ".join(filter(None, [table.guess, _doubt(table)]))
    if data.n_points < data.n_rows:
        table.summary += f". {data.n_points:,} of {data.n_rows:,} rows are distinct"
    if shown and images is None and kind is ArrayTable and looks_like_images(table.source.shape):
        table.images = None if data.projection else thumbnails(table.source)  # not of data left on disk
    return Input(data, table, Reader.of(table, encoding))


def label_rows(table: Table, color: Any = None, hover: Any = None, images: Any = None) -> None:
    table.color, table.hover = color_column(table, color), columns_of(table, hover, "hover")
    if images is not None:
        table.images = thumbnails(table.column(images).to_numpy() if isinstance(images, str) else images)
        check_rows("images", images, len(table.images), table)


def count_features(X: Any, parameters: Parameters, shown: Collection[Any], color: Any) -> int:
    """How many `read` would find, without reading them. `shown` are the columns that are named as labels."""
    kind, X = _kind_of(X)
    table = kind(X, features := features_for(X, parameters), shown)
    return table.shape[1] - len(_classes_among(table, features, parameters, color))


def _classes_among(table: Table, features: Any, parameters: Parameters, color: Any) -> list[str]:
    """Features that the caller chose all stay."""
    is_guessed = features is None and not is_pairwise(parameters)
    return (
        class_columns(table, color) if is_guessed and isinstance(table, FrameTable) and table.n_rows else []
    )


def _doubt(table: Table) -> str:
    """What to say of features that are probably not meant as such."""
    if looks_like_distances(table.matrix):
        return "X is read as features. If it holds distances, pass metric='precomputed'"
    return ""


def _kind_of(X: Any) -> tuple[type[Table], Any]:
    if is_anndata(X):
        return AnnDataTable, X
    frame = as_frame(X)
    return (ArrayTable, X) if frame is None else (FrameTable, frame)


def _stored_blocks(matrix: Any, threads: Threads, progress: Progress) -> Blocks:
    return (DaskBlocks if is_dask(matrix) else Blocks)(matrix, threads, progress)


def _blocks(matrix: Any, threads: Threads, progress: Progress) -> Blocks:
    return _stored_blocks(matrix, threads, progress).through(as_dense)


def _encode(
    table: Table, parameters: Parameters, named: NamedMetric, progress: Progress
) -> tuple[Encoding, Data]:
    matrix, label, threads = table.matrix, table.column_label, Threads(parameters.n_jobs)
    if is_network(table, parameters):
        return AffinityEncoding.fit(matrix, label)
    if parameters.metric == "precomputed":
        matrix = completed(matrix)
        return (
            DistanceEncoding.fit_graph(matrix, label)
            if sparse.issparse(matrix)
            else DistanceEncoding.fit(_blocks(matrix, threads, progress), label)
        )
    name, standardize = named.name, parameters.standardize
    if not has_coordinates(named):
        stored = _stored_blocks(matrix, threads, progress)
        metric_encoding, data, remark = MetricEncoding.fit(stored, named, standardize, label)
        table.guess = ". ".join(filter(None, [table.guess, remark]))
        return metric_encoding, data
    blocks, standardize = _blocks(matrix, threads, progress), standardize or name == "seuclidean"
    metric = "manhattan" if name == "manhattan" else "euclidean"
    if is_kept_sparse(matrix, named, parameters.standardize):
        sparse_encoding, points = SparseEncoding.fit(matrix, name, standardize, label)
        return sparse_encoding, Data.of_rows(points, metric, threads, blind_axis=sparse_encoding.blind_axis)
    encoding = DenseEncoding.fit(blocks, name, standardize, label, named.keywords.get("VI"))
    count = parameters.pca_components
    if is_out_of_core(table.stored) and count and count < encoding.width:
        return encoding, Data.projected(blocks.through(encoding), encoding.width, count, metric)
    return encoding, Data.of_rows(encoding.stack(blocks), metric, threads)


def _check_memory(table: Table, parameters: Parameters, metric: NamedMetric, shown: bool) -> None:
    (n, width), stored = table.shape, table.stored
    reduced = min(width, parameters.pca_components or width)
    is_sparse = is_kept_sparse(stored, metric, parameters.standardize)
    if not is_sparse and is_kept_sparse(stored, metric, False):
        advice = "To scale the columns without centring them, use StandardScaler(with_mean=False) instead."
        check_room("Under this metric, standardize=True fills in the sparse X, which", 8 * n * width, advice)
    k = n - 1 if parameters.affinities is None else 0  # a given graph has had its own check
    if sparse.issparse(stored) and parameters.metric == "precomputed":
        k, data_bytes = min(k, stored.nnz // n), _BYTES_PER_STORED_VALUE * stored.nnz
    elif metric.name != "precomputed" and (metric.name == "mahalanobis" or not has_coordinates(metric)):
        data_bytes = bytes_needed(metric, stored, n, width, is_sparse)
    elif is_sparse:
        data_bytes = _BYTES_PER_STORED_VALUE * stored.nnz + 16 * width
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

"""The one way in: X becomes a Table, whose matrix an encoding turns into the engine's Data."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from tsnewidget.engine.data import Data
from tsnewidget.engine.initialization import check_init
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.inputs.columns.images import looks_like_images, thumbnails
from tsnewidget.inputs.conversion import index_of, is_out_of_core
from tsnewidget.inputs.encodings.affinities import AffinityEncoding, affinity_graph
from tsnewidget.inputs.encodings.choice import check_fit, check_size, encoded, follows_scales
from tsnewidget.inputs.encodings.gaps import Donors
from tsnewidget.inputs.encodings.mixed import Mixed
from tsnewidget.inputs.encodings.other_metrics import MetricEncoding
from tsnewidget.inputs.new_rows import Reader, kind_of
from tsnewidget.inputs.refusals import check_order, check_shape, refuse_infinity
from tsnewidget.inputs.row_arguments import check_rows, color_column, columns_of, names_shown
from tsnewidget.inputs.tables import pairwise
from tsnewidget.inputs.tables.anndata import AnnDataTable
from tsnewidget.inputs.tables.arrays import ArrayTable
from tsnewidget.inputs.tables.dask_blocks import blocks_of
from tsnewidget.inputs.tables.frames import FrameTable
from tsnewidget.inputs.tables.table import Table
from tsnewidget.parameters.declarations import Parameters, is_pairwise, is_precomputed
from tsnewidget.parameters.metric_names import NamedMetric, resolved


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
    table = table_of(X, parameters, color, hover, no_features)
    check_order("init", index_of(parameters.init), table.index)
    check_order("affinities", index_of(parameters.affinities), table.index)
    parameters = parameters.checked()
    metric = resolved(parameters.metric, parameters.metric_params)
    _check_together(table, parameters, metric)
    parameters.standardize = table.is_standardized = _standardizes(table, parameters, metric)
    given = pairwise.given_affinities(table, parameters.affinities)
    graph = None if given is None else affinity_graph(given, table.n_rows)
    check_size(table.stored, *table.shape, parameters, metric, shown)

    if shown:
        table.detach()
    label_rows(table, color, hover, images)
    reader, data = _encode(table, parameters, metric, progress)
    data = data.with_affinities(graph)
    _describe(table, parameters, reader, data)
    if shown and images is None and isinstance(table, ArrayTable) and looks_like_images(table.source.shape):
        table.images = None if data.projection else thumbnails(table.source)  # not of data left on disk
    return Input(data, table, reader)


def table_of(
    X: Any, parameters: Parameters, color: Any, hover: Any, no_features: Sequence[Any] = ()
) -> Table:
    """With its features chosen, but not yet read."""
    pairwise.refuse_other_graphs(X)
    kind, X = kind_of(X, is_pairwise(parameters))
    features = pairwise.features_for(X, parameters)
    may_be_condensed = is_precomputed(parameters.metric) and kind is ArrayTable
    if may_be_condensed and (square := pairwise.uncondensed(X)) is not None:
        table: Table = ArrayTable(square, features)
        table.condensed = "ragged" if isinstance(X, list | tuple) and np.ndim(X[0]) else "vector"
    elif is_pairwise(parameters) and features is None:
        table = kind.whole(X)
    elif kind is FrameTable and features is None:
        table = FrameTable(X, None, [*names_shown(color, X), *names_shown(hover, X)], no_features)
        if table.n_rows > 1 and (classes := color_column(table, color)) is not None:
            table.leave_out_classes(classes)
    else:
        table = kind(X, features)
    check_shape(table.shape, 2)
    return table


def label_rows(table: Table, color: Any = None, hover: Any = None, images: Any = None) -> None:
    table.color, table.hover = color_column(table, color), columns_of(table, hover, "hover")
    if images is not None:
        table.images = thumbnails(table.column(images).to_numpy() if isinstance(images, str) else images)
        check_rows("images", images, len(table.images), table)


def _check_together(table: Table, parameters: Parameters, metric: NamedMetric) -> None:
    has_distances, has_only_graph = metric.name == "precomputed", pairwise.is_network(table, parameters)
    if isinstance(table, AnnDataTable) and not has_only_graph:
        table.check_metric(has_distances)
    if has_distances or has_only_graph:
        pairwise.check_square(table, parameters)
    else:
        check_fit(metric, parameters, table.shape[1])
    takes_categories = follows_scales(metric) or metric.name in ("gower", "hamming")
    if table.coded and (has_only_graph or not takes_categories):
        raise ValueError(
            f"Column {next(iter(table.coded))!r} holds categories or dates, which this metric cannot take. "
            "Use metric='euclidean' or 'gower', or leave it out of features=."
        )
    check_init(parameters, table.n_rows)


def _standardizes(table: Table, parameters: Parameters, metric: NamedMetric) -> bool:
    if parameters.standardize != "auto":
        return bool(parameters.standardize) and metric.name != "gower"  # which has a scale of its own
    if not isinstance(table, FrameTable) or is_pairwise(parameters) or not follows_scales(metric):
        return False
    if is_unlike := table.has_unlike_units():
        table.remarks += ("Standardised the columns, whose units are unlike",)
    return is_unlike


def _encode(
    table: Table, parameters: Parameters, metric: NamedMetric, progress: Progress
) -> tuple[Reader, Data]:
    matrix, label, threads = table.matrix, table.column_label, Threads(parameters.n_jobs)
    if pairwise.is_network(table, parameters):
        affinity_encoding, data = AffinityEncoding.fit(blocks_of(matrix, threads), label)
        return Reader.of(table, affinity_encoding), data
    standardize, mixed, donors = table.is_standardized, None, None
    table.scales_matter &= follows_scales(metric) and not (standardize or table.coded)
    is_filled = isinstance(table, FrameTable) and metric.name not in ("precomputed", "nan_euclidean")
    if isinstance(table, FrameTable) and is_filled:
        refuse_infinity(matrix, label)
        table.count_gaps()
    if metric.name == "gower" or (table.coded and metric.name != "hamming"):
        names = table.matrix_names or []
        n_labels = {names.index(name): len(labels) for name, labels in table.coded.items()}
        mixed, standardize = Mixed.fit(matrix, n_labels, metric.name, standardize), False
        matrix, metric = mixed(matrix), NamedMetric("manhattan", {}) if metric.name == "gower" else metric
    if is_filled:
        donors = Donors.fit(matrix, standardize or not follows_scales(metric))
        matrix = donors.filled(matrix, is_fitted=True)
    if metric.name == "precomputed":
        matrix = pairwise.completed(matrix)
    reduced_to = parameters.pca_components if is_out_of_core(table.stored) else None
    encoding, data = encoded(blocks_of(matrix, threads, progress), label, metric, standardize, reduced_to)
    return Reader.of(table, encoding, mixed=mixed, donors=donors), data


def _describe(table: Table, parameters: Parameters, reader: Reader, data: Data) -> None:
    if data.affinities is not None:  # the features shape nothing, and are no cause for a caution
        table.summary = pairwise.summary_of_graph(data.affinities, parameters.affinities)
        table.remarks, table.left_out, table.scales_matter = (), (), False
    elif data.metric == "precomputed":
        if not table.representations:  # a frame's columns are named after rows, and those are no features
            table.summary = f"Distances between {table.n_rows:,} rows"
    else:
        if isinstance(reader.encoding, MetricEncoding) and reader.encoding.remark:
            table.remarks += (reader.encoding.remark,)
        if parameters.features is None and pairwise.looks_like_distances(table.matrix):
            table.remarks += ("X is read as features. If it holds distances, pass metric='precomputed'",)
    if data.n_points < data.n_rows:
        table.summary += f". {data.n_points:,} of {data.n_rows:,} rows are distinct"

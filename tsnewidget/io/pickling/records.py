"""The parts of a fitted estimator as records, and back. A record is a dict of fields, and its `record` kind.

The kinds and the fields' names are the format. A class may move freely, and gain a field with a default.
"""

import dataclasses
from typing import Any

from scipy import sparse

from tsnewidget.engine.data import Data
from tsnewidget.engine.metrics import BitMetric, LibraryMetric
from tsnewidget.engine.optimizer.accuracy import GradientError
from tsnewidget.engine.pca import Projection
from tsnewidget.engine.placement import Placement
from tsnewidget.inputs.encodings.affinities import AffinityEncoding
from tsnewidget.inputs.encodings.dense import DenseEncoding
from tsnewidget.inputs.encodings.distances import DistanceEncoding
from tsnewidget.inputs.encodings.gaps import Donors
from tsnewidget.inputs.encodings.islands import Islands
from tsnewidget.inputs.encodings.mixed import Mixed
from tsnewidget.inputs.encodings.other_metrics import MetricEncoding
from tsnewidget.inputs.encodings.sparse import SparseEncoding
from tsnewidget.inputs.new_rows import Reader
from tsnewidget.inputs.tables.anndata import AnnDataTable
from tsnewidget.inputs.tables.arrays import ArrayTable
from tsnewidget.inputs.tables.frames import FrameTable
from tsnewidget.transform import Transform

_DATACLASSES: dict[str, Any] = {
    "placer": Transform,
    "reader": Reader,
    "dense_encoding": DenseEncoding,
    "sparse_encoding": SparseEncoding,
    "distance_encoding": DistanceEncoding,
    "metric_encoding": MetricEncoding,
    "library_metric": LibraryMetric,
    "bit_metric": BitMetric,
    "affinity_encoding": AffinityEncoding,
    "islands": Islands,
    "mixed": Mixed,
    "donors": Donors,
    "data": Data,
    "projection": Projection,
}
_TABLES = {"array": ArrayTable, "frame": FrameTable, "anndata": AnnDataTable}
_NAMES = {kind: name for name, kind in (_DATACLASSES | _TABLES).items()}
_BUILDERS: dict[str, Any] = _DATACLASSES | {
    "table": lambda name: _TABLES[name],
    "placement": lambda **state: Placement.from_state(state),
    "gradient_error": GradientError,
    "csr": lambda data, indices, indptr, shape: sparse.csr_array((data, indices, indptr), shape),
}


def to_plain(value: Any) -> Any:
    if isinstance(value, type) and value in _NAMES:
        return _record("table", name=_NAMES[value])
    if type(value) in _NAMES:
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return _record(_NAMES[type(value)], **fields)
    if isinstance(value, Placement):
        return _record("placement", **value.state())
    if isinstance(value, GradientError):
        return _record("gradient_error", **value._asdict())
    if sparse.issparse(value):
        return _record("csr", data=value.data, indices=value.indices, indptr=value.indptr, shape=value.shape)
    return value


def _record(record: str, **fields: Any) -> dict[str, Any]:
    return {"record": record} | {name: to_plain(value) for name, value in fields.items()}


def from_plain(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    fields = {name: from_plain(field) for name, field in value.items()}
    return _BUILDERS[fields.pop("record")](**fields)

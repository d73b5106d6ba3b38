"""From whatever the caller has to the engine's Data and the widget's Table."""

import dataclasses
from typing import Any

from tsnewidget.engine.blocks import Blocks
from tsnewidget.engine.data import Data
from tsnewidget.engine.initialization import check_init
from tsnewidget.engine.threads import Threads
from tsnewidget.inputs.arrays import ArrayTable
from tsnewidget.inputs.column import Column
from tsnewidget.inputs.dense import DenseEncoding
from tsnewidget.inputs.images import looks_like_images, thumbnails
from tsnewidget.inputs.refusals import check_shape
from tsnewidget.inputs.table import Table
from tsnewidget.parameters import Parameters


@dataclasses.dataclass(frozen=True)
class Input:
    data: Data
    table: Table


def read(
    X: Any,
    parameters: Parameters,
    *,
    color: Any = None,
    hover: Any = None,
    images: Any = None,
    shown: bool = True,
) -> Input:
    table = ArrayTable(X, parameters.features, shown)
    check_shape(table.matrix.shape, 2)
    parameters = parameters.checked()
    check_init(parameters, table.n_rows)
    table.color = None if color is None else Column.of(color, "color")
    table.hover = [] if hover is None else [Column.of(hover, "hover")]
    if images is not None or (shown and looks_like_images(table.source.shape)):
        table.images = thumbnails(table.source if images is None else images)
    blocks = Blocks(table.matrix, Threads(parameters.n_jobs))
    encoding = DenseEncoding.fit(blocks, parameters.metric, parameters.standardize, table.column_label)
    metric = "manhattan" if parameters.metric == "manhattan" else "euclidean"
    return Input(Data.of_rows(encoding.stack(blocks), metric, blocks.threads), table)

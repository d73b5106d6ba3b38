"""Finding the column of a frame that `color=frame.target` came from."""

from typing import Any

import numpy as np

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.inputs.columns.column import MAX_LABELS
from tsnewidget.inputs.row_arguments import color_column
from tsnewidget.inputs.tables.frames import FrameTable


def class_columns(table: FrameTable, color: Any) -> list[str]:
    """The feature that holds the classes of `color`, however it spells them, or none.

    Left in, it would pull apart the very classes that the colours are there to judge.
    """
    if table.shape[1] < 2 or (given := color_column(table, color)) is None:
        return []
    if not (given.categories or (given.name in table.feature_names and _are_few_and_whole(given.numbers))):
        return []
    _, first, classes = np.unique(np.asarray(given.as_labels().codes), return_index=True, return_inverse=True)
    if not 1 < len(first) <= table.n_rows / 2:
        return []
    sample, found = strided_rows(table.n_rows, 200), []
    for name, values in table.numeric_features():
        own = values[first]
        if np.array_equal(values[sample], own[classes[sample]]) and len(np.unique(own)) == len(own):
            found += [name] * np.array_equal(values, own[classes])
    # Where several features follow the classes, they are the data.
    return [given.name] if given.name in found else found if len(found) == 1 else []


def _are_few_and_whole(numbers: Any) -> bool:
    return bool((np.floor(numbers) == numbers).all()) and len(np.unique(numbers)) <= MAX_LABELS

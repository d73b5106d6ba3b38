"""PyTorch is too large to install for these tests, so they use its own tensors only where it is there."""

import importlib.util

import numpy as np
import pandas as pd
import pytest

from tsnewidget.inputs.row_arguments import selected_rows


class StandIn:
    """Like a tensor, it refuses to become an array while it needs gradients or is bfloat16."""

    layout = "torch.strided"

    def __init__(self, values, needs_gradients=False, is_bfloat16=False):
        self._values, self._needs_gradients, self._is_bfloat16 = values, needs_gradients, is_bfloat16
        self.shape, self.ndim = values.shape, values.ndim

    def __len__(self):
        return len(self._values)

    def __getitem__(self, place):
        return StandIn(self._values[place], self._needs_gradients, self._is_bfloat16)

    def numpy(self, *_, **__):
        if self._needs_gradients:
            raise RuntimeError("it needs gradients")
        if self._is_bfloat16:
            raise TypeError("NumPy has no bfloat16")
        return np.asarray(self._values)

    __array__ = numpy

    def detach(self):
        return StandIn(self._values, False, self._is_bfloat16)

    def float(self):
        return StandIn(self._values.astype(np.float32), self._needs_gradients)

    def cpu(self):
        return self

    def is_floating_point(self):
        return self._values.dtype.kind == "f"

    def element_size(self):
        return 2 if self._is_bfloat16 else self._values.itemsize


def tensor(values, needs_gradients=False, is_bfloat16=False):
    if not importlib.util.find_spec("torch"):
        return StandIn(values, needs_gradients, is_bfloat16)
    import torch

    return torch.tensor(values, requires_grad=needs_gradients, dtype=torch.bfloat16 if is_bfloat16 else None)


@pytest.fixture(params=[(True, False), (False, True)], ids=["gradients", "bfloat16"])
def X(request, digits):
    return tensor(digits[:40], *request.param)


def test_tensors(embed, points, digits, X):
    rows = list(X)
    column = np.fromiter(rows, object, 40)
    for given in (
        X,
        rows,
        [digits[0], *rows[1:]],
        [list(row) for row in rows],
        column,
        pd.DataFrame({"v": column}),
    ):
        assert np.array_equal(points(given), points(digits[:40]))
    assert np.array_equal(embed(rows, max_iter=5), embed(digits[:40], max_iter=5))


def test_tensors_as_colours_pictures_and_selections(reading, digits, X):
    pictures = [row[np.arange(64).reshape(8, 8)] for row in X]
    table = reading(X, color=X[:, 5], hover=list(X[:, 6]), images=pictures).table
    assert np.array_equal([table.color.numbers, table.hover[0].numbers], digits[:40, 5:7].T)
    assert np.array_equal(table.images, reading(digits[:40].reshape(-1, 8, 8)).table.images)
    assert selected_rows(table, tensor(np.arange(40) > 37)).tolist() == [38, 39]

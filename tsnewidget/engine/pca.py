"""Principal components, for the starting layout and for `pca_components`."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, sparse

from tsnewidget.engine.blocks import Blocks, cached_height
from tsnewidget.engine.threads import serial_blas

#: Up to this width the whole covariance matrix is the quickest way, and it takes one pass.
_COVARIANCE_WIDTH = 1500
_SPARE, _STEPS = 8, 5
_BITS = 26


def fitting_bytes(width: int, count: int) -> int:
    """About what `Projection.fit` takes: its basis, and a dozen blocks of products."""
    return 8 * width * (width if width <= _COVARIANCE_WIDTH else count + _SPARE) * (_STEPS + 12)


def scatter(blocks: Blocks, height: int, vectors: np.ndarray | None = None) -> np.ndarray:
    """Σ (x − mean)(x − mean)ᵀ over the rows, times `vectors`."""

    def moments(block: Any) -> tuple[np.ndarray, np.ndarray]:
        block = block.astype(np.float64, copy=False)
        return block.sum(axis=0), block.T @ (block if vectors is None else block @ vectors)

    total: Any = 0
    products: Any = 0
    for block_total, block_products in blocks.map(moments, height):
        total += block_total
        products += block_products
    return products - np.outer(total / len(blocks), total if vectors is None else total @ vectors)


def leading_eigenvectors(
    apply: Callable[[np.ndarray], np.ndarray], size: int, count: int, spare: int, steps: int
) -> np.ndarray:
    """The (size, count) eigenvectors of a symmetric operator with the largest eigenvalues, by block Lanczos.

    `apply` multiplies a block of `count + spare` columns, and is called at most `steps` times.
    """
    width = count + spare
    if size <= width * steps:
        return _signed(np.linalg.eigh(apply(np.eye(size)))[1][:, ::-1][:, :count])
    random = np.random.default_rng(0)
    basis = np.empty((size, width * steps), order="F")
    projected = np.zeros((width * steps, width * steps))
    image = np.zeros((size, width))
    for start in range(0, width * steps, width):
        # The noise supplies the first block, and fresh directions once the operator's rank is used up.
        block = image + random.standard_normal(image.shape) * (1e-12 * np.abs(image).max() or 1)
        for _ in range(3):
            block = _whitened(block - basis[:, :start] @ (basis[:, :start].T @ block))
        end = start + width
        basis[:, start:end] = block
        image = apply(block)
        projected[start:end, :end] = image.T @ basis[:, :end]
    return _signed(basis @ np.linalg.eigh(projected, UPLO="L")[1][:, ::-1][:, :count])


def _whitened(block: np.ndarray) -> np.ndarray:
    """Columns with the same span that are 10⁷ times nearer to orthonormal, at a tenth of the cost of QR."""
    block = block / np.abs(block).max()
    squares, directions = np.linalg.eigh(block.T @ block)
    return block @ (directions / np.sqrt(np.maximum(squares, 1e-14 * squares[-1])))


def _signed(vectors: np.ndarray) -> np.ndarray:
    """Turn each column so that its largest entry is positive."""
    return vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])


@dataclasses.dataclass(frozen=True)
class Projection:
    """Coordinates along the leading principal axes."""

    #: (d, components), in whole multiples of 2⁻²⁶.
    axes: np.ndarray

    @classmethod
    def fit(
        cls, blocks: Blocks, width: int, count: int, blind_axis: np.ndarray | None = None
    ) -> "Projection":
        """The `count` principal axes of `width` columns, ignoring their extent on `blind_axis`."""
        is_sparse = sparse.issparse(blocks.matrix)
        # A block's result has `width` rows, so a block should be much larger than that.
        row_size = blocks.matrix.nnz // blocks.matrix.shape[0] + 1 if is_sparse else width
        height = max(256, max(2**20, 4 * width) // row_size)

        def visible(vectors: np.ndarray) -> np.ndarray:
            return vectors if blind_axis is None else vectors - np.outer(blind_axis, blind_axis @ vectors)

        with serial_blas():
            if width <= _COVARIANCE_WIDTH and not is_sparse:
                products = scatter(blocks, height)
                axes = _signed(linalg.eigh(products, subset_by_index=(width - count, width - 1))[1][:, ::-1])
            else:
                axes = leading_eigenvectors(
                    lambda v: visible(scatter(blocks, height, visible(v))), width, count, _SPARE, _STEPS
                )
            return cls(np.ascontiguousarray(np.rint(visible(axes) * 2**_BITS) / 2**_BITS))

    def __call__(self, points: Any) -> np.ndarray:
        """Project float32 rows. The bits of each result depend on its own row alone."""
        if sparse.issparse(points):
            return (points @ self.axes).astype(np.float32)
        # BLAS adds in an order that depends on a row's place in its batch. With each row rounded to 26 bits
        # of its length, as the axes are, every partial sum is exact in float64 and the order cannot matter.
        rows = points.astype(np.float64)
        unit = np.ldexp(1.0, np.frexp(np.sqrt(np.einsum("ij,ij->i", rows, rows)))[1] - _BITS)[:, None]
        rows /= unit
        with serial_blas():
            return (np.rint(rows, out=rows) @ self.axes * unit + 0.0).astype(np.float32)

    def stack(self, blocks: Blocks) -> np.ndarray:
        width, count = self.axes.shape
        height = 4096 if sparse.issparse(blocks.matrix) else max(64, cached_height(width))
        with serial_blas():
            return blocks.stack(self, height, count)

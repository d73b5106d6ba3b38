import numba
import numpy as np
import pytest

from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import small_integers


@simd.formula
def _transcend(x, at, exps, logs, powers):
    powers[at] = simd.power(1 + x.lanes(at), -2.5)
    exps[at] = simd.exp(-x.lanes(at))
    logs[at] = simd.log(x.lanes(at))


@kernel
def transcend(x, exps, logs, powers):
    for at in range(0, len(x), simd.LANES):
        _transcend(x, at, exps, logs, powers)


@simd.formula
def _summarise(pairs, picks):
    first, second = pairs.gather([2 * picks[lane] for lane in range(simd.LANES)], 2)
    ahead = simd.bits(first > second)
    return simd.total(first), simd.largest(second), simd.smallest(second), ahead, simd.lowest_bit(ahead)


@kernel
def summarise(pairs, picks):
    return _summarise(pairs, picks)


def test_exp_log_and_power_match_numpy():
    x = np.geomspace(1e-20, 79, 4096, dtype=np.float32)
    exps, logs, powers = np.empty((3, len(x)), np.float32)
    transcend(x, exps, logs, powers)
    np.testing.assert_allclose(exps, np.exp(-x.astype(float)), rtol=2e-5)
    np.testing.assert_allclose(logs, np.log(x.astype(float)), rtol=1e-6, atol=1e-7)
    np.testing.assert_allclose(powers, (1 + x.astype(float)) ** -2.5, rtol=3e-4)


def test_gathers_masks_and_reductions_match_numpy():
    rng = np.random.default_rng(0)
    pairs = rng.normal(size=(50, 2)).astype(np.float32)
    picks = rng.integers(50, size=16, dtype=np.int32)
    first, second = pairs[picks].T
    ahead = np.flatnonzero(first > second)
    expected = first.sum(), second.max(), second.min(), sum(1 << ahead), ahead[0]
    np.testing.assert_allclose(summarise(pairs.ravel(), picks), expected, rtol=1e-6)


@pytest.mark.parametrize("lacking", [[], ["+avx512vnni"], ["+avx512vnni", "+avx2"]], ids=str)
def test_products_of_bytes_with_each_set_of_instructions(lacking, monkeypatch):
    features = small_integers.FEATURES - set(lacking)
    monkeypatch.setattr(small_integers, "FEATURES", features)
    monkeypatch.setattr(small_integers, "_HAS_VNNI", "+avx512vnni" in features)

    @simd.formula
    def add(a, b, sums):
        products, squares = (simd.splat(0),) * 2
        for word in range(len(A)):
            products = small_integers.add_byte_products(products, a.lanes(word, 0), b.lanes(word, 0))
            squares = small_integers.add_byte_squares(squares, a.lanes(word, 0), b.lanes(word, 0))
        sums[0, 0], sums[1, 0] = small_integers.byte_products(products), squares

    A, B = np.random.default_rng(0).integers(128, size=(2, 9, simd.LANES, 4))
    A[:, :2], B[:, 0], B[:, 1] = 127, 127, 0
    sums = np.zeros((2, simd.LANES), np.int32)
    numba.njit(lambda a, b, sums: add(a, b, sums))(
        *(x.astype(np.int8).view(np.int32)[..., 0] for x in (A, B)), sums
    )
    modulus = 2**30 if "+avx512vnni" in features else 2**16
    np.testing.assert_array_equal(sums[0] % modulus, np.sum(A * B, axis=(0, 2)) % modulus)
    np.testing.assert_array_equal(sums[1], np.sum((A - B) ** 2, axis=(0, 2)))

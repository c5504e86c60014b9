"""The vector type's operations against NumPy, in 16 lanes of float32 and in one of float64."""

import numba
import numpy as np
import pytest

from modsearch.kernels.simd import algebra, lanes

PRECISIONS = [(np.float32, lanes.WIDTH, 2e-6), (np.float64, 1, 1e-14)]


@numba.njit
def on_numbers(given, out, bits):
    a, b = lanes.load(given, 0), lanes.load(given, 1)
    sine, cosine = algebra.sincos(a)
    gathered = a
    gathered += b
    gathered -= 2
    gathered *= b
    results = (
        a + b, a - b, a * b, a / b, -a, abs(a), 2 - a, a / 4, gathered, lanes.sqrt(abs(a)), lanes.nearest_integer(a),
        lanes.smaller(a, b), lanes.larger(a, 0.5), lanes.filled_like(a, 7), lanes.select(a < b, a, 3.0),
        lanes.filled_like(a, lanes.least(a)), algebra.clamped(a, -1.0, 2.0), algebra.wrapped(a), sine, cosine,
        algebra.atan2(a, b),
    )  # fmt: skip
    for k in range(len(results)):
        lanes.store(out, k, results[k])
    lanes.store(out, len(results), 1.5)
    bits[0], bits[1], bits[2], bits[3], bits[4] = a < b, a <= b, a > b, a >= b, 0 < a  # noqa: SIM300


@numba.njit
def on_vectors(given, scalars, out):
    a, b, c = lanes.load3(given, 0), lanes.load3(given, 1), lanes.load3(given, 2)
    x, y, z = lanes.components(a)
    results = (
        a + b, a * x, lanes.vector(z, 2.0, y), algebra.cross(a, b), algebra.rolled(a), lanes.select(x < y, a, b),
        lanes.vector(algebra.dot(a, b), algebra.norm(a), 0.0), algebra.symmetric_times(a, b, c),
        algebra.spread(x, scalars, 1), algebra.combine(a, b, c, scalars, 1),
    )  # fmt: skip
    for k in range(len(results)):
        lanes.store(out, k, results[k])


@pytest.mark.parametrize(("kind", "width", "error"), PRECISIONS)
def test_numbers(kind, width, error):
    random = np.random.default_rng(0)
    for trial in range(200):
        given, out, bits = random.uniform(-7, 7, (2, width)).astype(kind), np.zeros((22, width), kind), np.zeros(5, int)
        given[1, 0] = given[trial % 2, 0]
        on_numbers(given, out, bits)
        a, b = given.astype(float)
        expected = [
            a + b, a - b, a * b, a / b, -a, abs(a), 2 - a, a / 4, (a + b - 2) * b, np.sqrt(abs(a)), np.rint(a),
            np.minimum(a, b), np.maximum(a, 0.5), 0 * a + 7, np.where(a < b, a, 3), 0 * a + a.min(), np.clip(a, -1, 2),
            np.angle(np.exp(1j * a)), np.sin(a), np.cos(a), np.arctan2(a, b), 0 * a + 1.5,
        ]  # fmt: skip
        np.testing.assert_allclose(out, expected, rtol=error, atol=error)
        assert bits.tolist() == [mask @ (1 << np.arange(width)) for mask in (a < b, a <= b, a > b, a >= b, a > 0)]


@pytest.mark.parametrize(("kind", "width", "error"), PRECISIONS)
def test_nan_compares_false_and_gives_way_to_the_second_operand(kind, width, error):
    out, bits = np.zeros((22, width), kind), np.ones(5, int)
    on_numbers(np.array([[np.nan] * width, [1] * width], kind), out, bits)
    assert not bits.any() and (out[11] == 1).all() and (out[12] == 0.5).all()


@pytest.mark.parametrize(("kind", "width", "error"), PRECISIONS)
def test_vectors(kind, width, error):
    random = np.random.default_rng(1)
    for _ in range(20):
        given, out = random.uniform(-1, 1, (3, 3, width)).astype(kind), np.zeros((10, 3, width), kind)
        scalars = random.uniform(-1, 1, 4)
        on_vectors(given, scalars, out)
        a, b, c = given.astype(float)
        matrix = np.array([[a[0], b[0], b[2]], [b[0], a[1], b[1]], [b[2], b[1], a[2]]])
        expected = [
            a + b, a * a[0], [a[2], 0 * a[0] + 2, a[1]], np.cross(a, b, axis=0), a[[1, 2, 0]],
            np.where(a[0] < a[1], a, b), [(a * b).sum(axis=0), np.linalg.norm(a, axis=0), 0 * a[0]],
            np.einsum("ijl,jl->il", matrix, c), 0 * a + scalars[1:, None], np.tensordot(scalars[1:], [a, b, c], 1),
        ]  # fmt: skip
        np.testing.assert_allclose(out, expected, atol=error)

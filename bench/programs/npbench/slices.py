"""Loops whose slices change with the index. Only eager peers run them, so plain assignment will do."""

from inputs import definite, f32, ints, rand, weights, zeros
from library import xp
from registry import EAGER, program


@program(EAGER, (7, 9), (500, 600), (1200, 1400), lambda m, n: [rand(n, m)], 1)
def covariance(data):
    n, m = data.shape
    data -= xp.mean(data, axis=0)
    out = zeros(m, m)
    for i in range(m):
        out[i:, i] = out[i, i:] = data[:, i] @ data[:, i:] / (n - 1)
    return [out]


@program(EAGER, (9,), (2000,), (2000,), lambda n: [definite(n), rand(n)])
def trisolv(L, b):
    x = xp.zeros_like(b)
    for i in range(len(b)):
        x[i] = (b[i] - L[i, :i] @ x[:i]) / L[i, i]
    return [x]


@program(
    EAGER,
    (9,),
    (4096,),
    (2048,),
    lambda n: [xp.cumsum(ints(5, n + 1), 0), ints(n, 4 * n + 4), rand(4 * n + 4), rand(n)],
)
def spmv(starts, columns, values, x):
    starts, y = starts.tolist(), xp.zeros_like(x)
    for i in range(len(x)):
        y[i] = values[starts[i] : starts[i + 1]] @ x[columns[starts[i] : starts[i + 1]]]
    return [y]


def conv(x, w):
    K, (n, height, width, _) = len(w), x.shape
    out = zeros(n, height - K + 1, width - K + 1, w.shape[3], dtype=xp.float32)
    for i in range(height - K + 1):
        for j in range(width - K + 1):
            out[:, i, j] = xp.sum(x[:, i : i + K, j : j + K, :, None] * w, axis=(1, 2, 3))
    return out


@program(EAGER, (4, 2, 6), (16, 2, 32), (16, 20, 64), lambda c, k, n: [f32(8, n, n, 3), weights(k, k, 3, c), f32(c)])
def conv2d_bias(x, w, bias):
    return [conv(x, w) + bias]


@program(EAGER, (7, 5), (70, 60), (240, 56), lambda m, n: [rand(m, n)], 1)
def gramschmidt(A):
    n = A.shape[1]
    Q, R = xp.zeros_like(A), zeros(n, n)
    for k in range(n):
        R[k, k] = xp.sqrt(A[:, k] @ A[:, k])
        Q[:, k] = A[:, k] / R[k, k]
        for j in range(k + 1, n):
            R[k, j] = Q[:, k] @ A[:, j]
            A[:, j] -= Q[:, k] * R[k, j]
    return Q, R


@program(EAGER, (4, 5), (50, 70), (40, 60), lambda m, n: [rand(n, n), rand(n, m)], 1)
def syrk(C, A):
    for i in range(len(A)):
        C[i, : i + 1] *= 1.2
        for k in range(A.shape[1]):
            C[i, : i + 1] += 1.5 * A[i, k] * A[: i + 1, k]
    return [C]


@program(EAGER, (6,), (60,), (44,), lambda n: [definite(n)], 1)
def lu(A):
    for i in range(len(A)):
        for j in range(i):
            A[i, j] = (A[i, j] - A[i, :j] @ A[:j, j]) / A[j, j]
        for j in range(i, len(A)):
            A[i, j] -= A[i, :i] @ A[:i, j]
    return [A]


@program(EAGER, (2, 6), (7, 50), (2, 40), lambda t, n: [rand(n, n), t], 1)
def seidel_2d(A, steps):
    for _ in range(steps):
        for i in range(1, len(A) - 1):
            up, down = A[i - 1], A[i + 1]
            A[i, 1:-1] += up[:-2] + up[1:-1] + up[2:] + A[i, 2:] + down[:-2] + down[1:-1] + down[2:]
            for j in range(1, len(A) - 1):
                A[i, j] = (A[i, j] + A[i, j - 1]) / 9
    return [A]

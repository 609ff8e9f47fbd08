"""Whole-array linear algebra and element-wise work."""

import math

from inputs import crand, definite, f32, ramp, rand, weights
from library import jit, on, xp
from registry import COMPILED, JAX, program


def relu(x):
    return xp.clip(x, 0, None)


@program(COMPILED, (7, 9), (4000, 5000), (18000, 22000), lambda m, n: [rand(n, m), rand(m), rand(n)], whole=True)
def bicg(A, p, r):
    return r @ A, A @ p


@program(COMPILED, (9,), (1000,), (8000,), lambda n: [definite(n)], whole=True)
def cholesky2(A):
    return [xp.linalg.cholesky(A) + xp.triu(A, 1)]


@program(COMPILED, (3, 4, 5), (60, 60, 128), (220, 250, 270), lambda r, q, p: [rand(r, q, p), rand(p, p)], whole=True)
def doitgen(A, C):
    return [(A[:, :, None, :] @ C).reshape(A.shape)]


@program(
    COMPILED,
    (5, 6, 7),
    (1000, 1100, 1200),
    (7000, 7500, 8000),
    lambda i, j, k: [rand(i, j), rand(i, k), rand(k, j)],
    whole=True,
)
def gemm(C, A, B):
    return [1.5 * A @ B + 1.2 * C]


@program(COMPILED, (9,), (1000,), (10000,), lambda n: [rand(n, n)] + [rand(n) for _ in range(8)], 3, whole=True)
def gemver(A, x, w, u1, v1, u2, v2, y, z):
    A += xp.outer(u1, v1) + xp.outer(u2, v2)
    x += 1.2 * y @ A + z
    w += 1.5 * A @ x
    return A, x, w


@program(
    COMPILED,
    (9, 8, 7),
    (10000, 2000, 2000),
    (30000, 20000, 10000),
    lambda a, b, c: [f32(8, 3), weights(3, a), f32(a), weights(a, b), f32(b), weights(b, c), f32(c)],
    whole=True,
)
def mlp(x, w1, b1, w2, b2, w3, b3):
    x = relu(relu(x @ w1 + b1) @ w2 + b2) @ w3 + b3
    e = xp.exp(x - xp.amax(x, axis=-1, keepdims=True))
    return [e / xp.sum(e, axis=-1, keepdims=True)]


@program(
    COMPILED,
    (5, 6, 3),
    (64, 64, 60),
    (384, 384, 160),
    lambda i, j, k: [rand(i + 4, j + 4, k), rand(i, j, k)],
    whole=True,
)
def hdiff(f, coeff):
    lap = 4 * f[1:-1, 1:-1] - (f[2:, 1:-1] + f[:-2, 1:-1] + f[1:-1, 2:] + f[1:-1, :-2])
    limit = lambda flux, slope: xp.where(flux * slope > 0, 0.0, flux)
    fx = limit(lap[1:, 1:-1] - lap[:-1, 1:-1], f[2:-1, 2:-2] - f[1:-2, 2:-2])
    fy = limit(lap[1:-1, 1:] - lap[1:-1, :-1], f[2:-2, 2:-1] - f[2:-2, 1:-2])
    return [f[2:-2, 2:-2] - coeff * (fx[1:] - fx[:-1] + fy[:, 1:] - fy[:, :-1])]


@program(JAX, (500, 8), (400000, 1000), (40000000, 1000), lambda n, bins: [rand(n), rand(n), bins])
def azimint_hist(data, radius, bins):
    key = "weight" if on else "weights"  # PyTorch spells it so, and has no histogram on a GPU
    return [jit(lambda d, r: xp.histogram(r, bins, **{key: d})[0] / xp.histogram(r, bins)[0])(data, radius)]


@program(JAX, (2, 4), (2, 15), (4, 10), lambda radix, stages: [crand(radix**stages), radix, stages])
def stockham_fft(x, R, K):
    def transform(y):
        roots = lambda n, order: xp.exp(-2j * math.pi / order * xp.outer(ramp(R), ramp(n)))
        dft = roots(R, R)
        for i in range(K):
            twiddled = xp.swapaxes(y.reshape(R**i, R, -1), 0, 1) * roots(R**i, R ** (i + 1))[:, :, None]
            y = (dft @ twiddled.reshape(R, -1)).reshape(-1)
        return y

    return [jit(transform)(x)]

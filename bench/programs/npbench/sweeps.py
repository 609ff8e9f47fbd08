"""Sweeps, a row or an element at a time."""

from inputs import rand, zeros
from library import jit, loop, put, s, xp
from registry import JAX, LOOP, program


@program(JAX | LOOP, (2, 8), (5, 100), (2, 200), lambda t, n: [rand(n, n), t], 1)
def adi(u, steps):
    n = len(u)
    k1, k2 = 2 * n * n / steps, n * n / steps

    def half(k, other, line):  # tridiagonal solves along one axis; line(i, j) indexes position j of it
        a, b, d = -k / 2, 1 + k, -other / 2

        def forward(p, q, src, j):
            row, pivot = src[line(s[:], j)], a * p[1:-1, j - 1] + b
            rhs = -d * row[:-2] + (1 + 2 * d) * row[1:-1] - d * row[2:] - a * q[1:-1, j - 1]
            return put(p, s[1:-1, j], -a / pivot), put(q, s[1:-1, j], rhs / pivot)

        def back(to, p, q, j):
            return put(to, line(s[1:-1], j), p[1:-1, j] * to[line(s[1:-1], j + 1)] + q[1:-1, j])

        def edges(to, q):
            return put(put(to, line(s[1:-1], 0), 1.0), line(s[1:-1], -1), 1.0), put(q, s[1:-1, 0], 1.0)

        forward, back, edges = jit(forward, 2, k), jit(back, 1, k), jit(edges, 2, k)

        def solve(to, src, p, q):
            to, q = edges(to, q)
            p, q = loop(1, n - 1, lambda j, both: forward(*both, src, j), (p, q))
            return loop(1, n - 1, lambda j, to: back(to, p, q, n - 1 - j), to), p, q

        return solve

    down, across = half(k1, k2, lambda i, j: (j, i)), half(k2, k1, lambda i, j: (i, j))

    def step(_, state):
        u, v, p, q = state
        v, p, q = down(v, u, p, q)
        u, p, q = across(u, v, p, q)
        return u, v, p, q

    return loop(0, steps, step, (u, zeros(n, n), zeros(n, n), zeros(n, n)))[:1]


@program(JAX | LOOP, (9,), (2000,), (6000,), lambda n: [rand(n, n)])
def go_fast(a):
    step = jit(lambda trace, a, i: trace + xp.tanh(a[i, i]))
    return [a + loop(0, len(a), lambda i, trace: step(trace, a, i), zeros())]

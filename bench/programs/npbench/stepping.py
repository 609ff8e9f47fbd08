"""Time stepping."""

from inputs import ramp, rand, zeros
from library import copy, jit, loop, on, put, s, scan, xp
from registry import COMPILED, EAGER, LOOP, program


def plane(n):
    return (ramp(n) * (3 / n) - 2.25) + 1j * ((ramp(n) + 0.3) * (2.5 / n) - 1.25)[:, None]


@program(COMPILED | LOOP, (3, 12), (800, 3200), (1000, 34000), lambda t, n: [rand(n), rand(n), t], 2)
def jacobi_1d(A, B, steps):
    def step(A, B):
        B = put(B, s[1:-1], 0.33333 * (A[:-2] + A[1:-1] + A[2:]))
        return put(A, s[1:-1], 0.33333 * (B[:-2] + B[1:-1] + B[2:])), B

    step = jit(step, 2)
    return loop(0, steps, lambda _, both: step(*both), (A, B))


def still(n, steps, sweeps):
    return [rand(n, n) * 1e-6, rand(n, n) * 1e-6, rand(n, n) * 1e-6, steps, sweeps]


@program(COMPILED | LOOP, (9, 3, 2), (61, 25, 5), (201, 25, 20), still, 3)
def cavity_flow(u, v, p, steps, sweeps):
    """Navier-Stokes with density 1, under a moving lid."""
    h, dt, nu, inner = 2 / (len(u) - 1), 0.1 / (len(u) - 1) ** 2, 0.1, s[1:-1, 1:-1]

    def star(a):
        return a[1:-1, 1:-1], a[1:-1, :-2], a[1:-1, 2:], a[:-2, 1:-1], a[2:, 1:-1]

    def slopes(a):
        return (a[1:-1, 2:] - a[1:-1, :-2]) / (2 * h), (a[2:, 1:-1] - a[:-2, 1:-1]) / (2 * h)

    def source(u, v):
        (ux, uy), (vx, vy) = slopes(u), slopes(v)
        return put(xp.zeros_like(u), inner, (ux + vy) / dt - ux**2 - 2 * (uy * vx) - vy**2)

    def sweep(p, b):
        _, W, E, S, N = star(copy(p))
        p = put(p, inner, ((E + W) * h**2 + (N + S) * h**2) / (4 * h**2) - h**2 / 4 * b[inner])
        p = put(p, s[:, -1], p[:, -2])
        p = put(p, 0, p[1])
        return put(put(p, s[:, 0], p[:, 1]), -1, 0.0)

    def advance(u, v, p):
        u0, v0 = copy(u), copy(v)

        def moved(a, slope):
            C, W, E, S, N = star(a)
            carried = C - u0[inner] * (dt / h) * (C - W) - v0[inner] * (dt / h) * (C - S)
            return carried - dt * slope + nu * (dt / h**2 * (E - 2 * C + W) + dt / h**2 * (N - 2 * C + S))

        px, py = slopes(p)
        u, v = put(u, inner, moved(u0, px)), put(v, inner, moved(v0, py))
        for wall in [0, s[:, 0], s[:, -1], -1]:
            u, v = put(u, wall, 0.0), put(v, wall, 0.0)
        return put(u, -1, 1.0), v

    source, sweep, advance = jit(source), jit(sweep, 1), jit(advance, 2)

    def step(_, state):
        u, v, p = state
        b = source(u, v)
        p = loop(0, sweeps, lambda _, p: sweep(p, b), p)
        return *advance(u, v, p), p

    return loop(0, steps, step, (u, v, p))


@program(
    COMPILED | LOOP, (6, 3), (25, 100), (100, 150), lambda n, t: [rand(n, 3), rand(n, 3), rand(n, 1) * (2 / n), t], 2
)
def nbody(pos, vel, mass, steps):
    dt, gaps = 0.01, lambda pos: [pos[:, k : k + 1].T - pos[:, k : k + 1] for k in range(3)]

    def pull(pos, mass):
        x, y, z = gaps(pos)
        r2 = x**2 + y**2 + z**2 + 0.01
        w = xp.where(r2 > 0, r2**-1.5, r2)
        return xp.concatenate([(d * w) @ mass for d in (x, y, z)], axis=1)

    def energy(pos, vel, mass):
        x, y, z = gaps(pos)
        r = xp.sqrt(x**2 + y**2 + z**2)
        return 0.5 * (mass * vel**2).sum(), xp.triu(-(mass * mass.T) * xp.where(r > 0, 1 / r, r), 1).sum()

    def step(pos, vel, acc, mass):
        vel += acc * (dt / 2)
        pos += vel * dt
        acc = pull(pos, mass)
        vel += acc * (dt / 2)
        return (pos, vel, acc), energy(pos, vel, mass)

    vel -= xp.mean(mass * vel, axis=0) / mass.mean()
    step, acc, first = jit(step, 3), pull(pos, mass), energy(pos, vel, mass)
    later = scan(steps, lambda state: step(*state, mass), (pos, vel, acc))
    return [xp.concatenate([start.reshape(1), series]) for start, series in zip(first, later)]


@program(EAGER, (12, 9), (125, 60), (1000, 100), lambda n, t: [plane(n), t])
def mandelbrot1(C, steps):
    Z, count = xp.zeros_like(C), zeros(*C.shape, dtype=xp.int64)
    for n in range(steps):
        live = abs(Z) < 2
        count[live] = n
        Z[live] = Z[live] ** 2 + C[live]
    count[count == steps - 1] = 0
    return Z, count


@program(EAGER, (12, 9), (200, 40), (1000, 100), lambda n, t: [plane(n), t])
def mandelbrot2(C, steps):  # drops the points that have escaped
    last, count, at = xp.zeros_like(C), zeros(*C.shape, dtype=xp.int64), xp.arange(len(C) ** 2, **on)
    row, col, C = at // len(C), at % len(C), C.reshape(-1)
    Z = xp.zeros_like(C)
    for n in range(steps):
        if not len(Z):
            break
        Z = Z * Z + C
        gone = abs(Z) > 2
        count[row[gone], col[gone]] = n + 1
        last[row[gone], col[gone]] = Z[gone]
        stay = ~gone
        Z, row, col, C = Z[stay], row[stay], col[stay], C[stay]
    return last.T, count.T

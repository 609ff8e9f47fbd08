"""Arrays that inputs.js makes too, so that every library starts from the same numbers."""

import math

from library import cast, follow, on, xp

follow(globals())


def rand(*shape):
    """A hash of the index, in [0, 1). Each array of a program gets the next seed."""
    rand.seed += 1
    i, prime = xp.arange(math.prod(shape), dtype=xp.int64, **on), 2147483647
    h = (i * 48271 + rand.seed * 1000003) % prime
    h = (h * h + i) % prime
    return (cast(h * h % prime, xp.float64) / 2**31).reshape(shape)


def zeros(*shape, dtype=None):
    return xp.zeros(shape, dtype=dtype or xp.float64, **on)


def ramp(n):
    return xp.arange(n, dtype=xp.float64, **on)


def eye(n):
    return xp.eye(n, dtype=xp.float64, **on)


def ints(top, *shape):
    return cast(rand(*shape) * top, xp.int64)


def crand(*shape):
    return rand(*shape) + 1j * rand(*shape)


def f32(*shape):
    return cast(rand(*shape), xp.float32)


def weights(*shape):
    return cast((rand(*shape) - 0.5) * (4 / math.sqrt(math.prod(shape[:-1]))), xp.float32)


def normal(*shape):
    return xp.sqrt(-2 * xp.log(1 - rand(*shape))) * xp.cos(2 * math.pi * rand(*shape))


def definite(n):
    a = rand(n, n)
    return (a + a.T) / 2 + n * eye(n)

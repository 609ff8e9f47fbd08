"""A ring of masses on nonlinear springs, by Dormand and Prince's method with an adaptive step."""

from functools import reduce
from operator import add

from inputs import rand
from library import xp
from registry import PLAIN, program

# The last row gives the new state, so its slope is also the first of the next step.
STAGES = [
    [1 / 5],
    [3 / 40, 9 / 40],
    [44 / 45, -56 / 15, 32 / 9],
    [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
    [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
    [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
]
ERROR = [71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40]
TOLERANCE = 1e-7


def slope(y):
    stretch = xp.roll(y[0], -1) - y[0]
    tension = stretch + stretch * stretch * stretch  # NumPy's `** 3` is a general power, and far slower
    return xp.stack([y[1], tension - xp.roll(tension, 1)])


def combine(weights, k):
    return reduce(add, (w * each for w, each in zip(weights, k) if w))


@program(PLAIN, (8, 1), (2000, 30), (1000000, 8), lambda masses, end: [rand(2, masses) - 0.5, end])
def runge_kutta(y, end):
    t, h, accepted, rejected = 0, 1, 0, 0
    first = slope(y)
    while t < end:
        h = min(h, end - t)
        k = [first]
        for weights in STAGES:
            new = y + h * combine(weights, k)
            k.append(slope(new))
        scale = TOLERANCE * (xp.maximum(abs(y), abs(new)) + 1)
        error = xp.sqrt(((h * combine(ERROR, k) / scale) ** 2).mean()).item()
        if error <= 1:
            t, y, first = t + h, new, k[6]
            accepted += 1
        else:
            rejected += 1
        h *= min(5, max(0.2, 0.9 * error**-0.2))
    return y, xp.array([accepted, rejected])

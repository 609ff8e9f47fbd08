"""The reference of scripts/accuracy.js. Needs mpmath.

Reads float64 arguments from stdin, and writes each result, computed to 200 bits, as the nearest float64 and the part
of a unit in the last place that this leaves over.
"""
import math
import struct
import sys

from mpmath import mp, mpf

mp.prec = 200


def fmod(x, y):
    with mp.workprec(2300):
        return mp.sign(x) * (abs(x) - abs(y) * mp.floor(abs(x / y)))


def tame(function):
    """For functions that have long overflowed or underflowed where mpmath would grind."""
    return lambda x: function(mpf(max(-5000, min(x, 5000))))


FUNCTIONS = {
    "exp2": tame(lambda x: 2**x),
    "log2": lambda x: mp.log(x, 2),
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "tgamma": lambda x: mp.gamma(min(x, 5000)),
    "lgamma": lambda x: mp.re(mp.loggamma(x)),
    "pow": lambda x, y: x ** max(-(2**70), min(y, 2**70)),
    "fmod": fmod,
    **{name: tame(getattr(mp, name)) for name in ("exp", "expm1", "sinh", "cosh", "tanh", "erf", "erfc")},
}

name, arity = sys.argv[1], int(sys.argv[2])
function = FUNCTIONS.get(name) or getattr(mp, name)
for arguments in struct.iter_unpack(f"{arity}d", sys.stdin.buffer.read()):
    try:
        exact = function(*map(mpf, arguments))
    except ValueError:  # A pole of gamma.
        exact = mp.inf if name == "lgamma" else mp.nan
    nearest = float(exact) if isinstance(exact, mpf) else math.nan
    rest = float((exact - nearest) / math.ulp(nearest)) if math.isfinite(nearest) else 0
    sys.stdout.buffer.write(struct.pack("2d", nearest, rest))

"""Derives src/ir/maths/coefficients.ts. Needs mpmath. Run `python scripts/fit-maths.py`, then `npm run format`."""
import json
import struct
import sys
from pathlib import Path

from mpmath import mp, mpf

mp.dps = 70
NODES, ROUNDS = 120, 24


def fit(function, low, high, terms, denominator_terms=0, weight=None):
    """The near-minimax P, or P and Q with Q(0) = 1, lowest power first, by Lawson's reweighted least squares.

    The error is relative to `function`, or multiplied by `weight` if there is one.
    """
    low, high = mpf(low), mpf(high)
    xs = [(low + high) / 2 + (high - low) / 2 * mp.cospi((k + mpf(0.5)) / NODES) for k in range(NODES)]
    ys = [function(x) for x in xs]
    scales = [abs(weight(x) if weight else 1 / y) for x, y in zip(xs, ys)]
    rows = [[x**k for k in range(terms)] + [-y * x ** (k + 1) for k in range(denominator_terms)] for x, y in zip(xs, ys)]
    emphasis, q, best = [mpf(1)] * NODES, [1], (mp.inf,)
    for turn in range(ROUNDS * (4 if denominator_terms else 1)):
        factors = [mp.sqrt(e) * s / mp.polyval(q[::-1], x) for e, s, x in zip(emphasis, scales, xs)]
        columns = [[f * value for f, value in zip(factors, column)] for column in zip(*rows)]
        target = [f * y for f, y in zip(factors, ys)]
        gram = mp.matrix([[mp.fdot(a, b) for b in columns] for a in columns])
        solution = list(mp.lu_solve(gram, [mp.fdot(a, target) for a in columns]))
        p, q = solution[:terms], [mpf(1)] + solution[terms:]
        errors = [abs(mp.polyval(p[::-1], x) / mp.polyval(q[::-1], x) - y) * s for x, y, s in zip(xs, ys, scales)]
        best = min(best, (max(errors), p, q))
        if turn >= 3:
            emphasis = [e * error / max(errors) for e, error in zip(emphasis, errors)]
    print(f"{terms} + {denominator_terms} terms on [{float(low):.3g}, {float(high):.3g}]: {float(best[0]):.2g}", file=sys.stderr)
    return best[1:] if denominator_terms else best[1]


def odd_tail(function, limit, terms):
    """P such that function(x) = x + x³ P(x²)."""
    root = mp.sqrt
    return fit(lambda z: (function(root(z)) / root(z) - 1) / z, 0, limit**2, terms, weight=lambda z: z)


def pieces(value, *bits):
    """Leading parts of `value` with so many bits each, so that products with them are exact, and then the rest."""
    parts = []
    for count in bits:
        unit = mpf(2) ** (mp.floor(mp.log(value, 2)) + 1 - count)
        parts.append(mp.floor(value / unit) * unit)
        value -= parts[-1]
    return parts + [value]


def scaled_erfc(t):
    x = 3 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x)


def stirling(z):
    x = 1 / mp.sqrt(z)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def constants(single):
    pick = lambda for_single, for_double: for_single if single else for_double
    half, r, quarter = pick(12, 26), mp.ln2 / 2 * 1.001, mp.pi / 4 * 1.002
    s = (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)
    log_tail = lambda terms: [2 * c for c in odd_tail(mp.atanh, s, terms)]
    atanh_past_cube = lambda z: 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2
    return {
        "ln2": pieces(mp.ln2, pick(15, 40)),
        "log2e": pieces(1 / mp.ln2, half),
        "log10e": pieces(1 / mp.ln10, half),
        "log10of2": pieces(mp.log10(2), pick(15, 40)),
        "halfPi": pieces(mp.pi / 2, *[pick(11, 26)] * 3),
        "twoPi": pieces(2 * mp.pi, half),
        "expm1": fit(lambda x: (mp.expm1(x) - x) / x**2, -r, r, pick(5, 11), weight=lambda x: x),
        "tanh": odd_tail(mp.tanh, r / 2, pick(2, 6)),
        "sinh": odd_tail(mp.sinh, 1, pick(3, 7)),
        "log": log_tail(pick(3, 7)),
        "preciseLog": pick(lambda: log_tail(4), lambda: fit(atanh_past_cube, 0, s**2, 7, weight=lambda z: z * z))(),
        "sin": odd_tail(mp.sin, quarter, pick(3, 6)),
        "cos": fit(lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, 0, quarter**2, pick(4, 7), weight=lambda z: z),
        "asin": odd_tail(mp.asin, 0.5, pick(5, 12)),
        "atan": odd_tail(mp.atan, mp.sqrt(2) - 1, pick(4, 11)),
        "erf": fit(lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, 0, 1, pick(7, 12), weight=lambda z: 1),
        "erfc": fit(scaled_erfc, -2.5 / 3.5, pick(7.5 / 13.5, 25 / 31), pick(9, 22)),
        "lgamma": fit(lambda t: mp.loggamma(2 + t) / t, -0.5, 0.5, pick(9, 19)),
        "stirling": fit(stirling, 0, mpf(pick(14, 24)) ** -2, pick(2, 4)),
    }


def rounded(values, single):
    if not single:
        return [float(value) for value in values]
    narrow = lambda value: struct.unpack("f", struct.pack("f", value))[0]
    digits = lambda value: (float(f"{value:.{count}g}") for count in range(1, 10))
    return [next(short for short in digits(narrow(value)) if narrow(short) == narrow(value)) for value in values]


def main():
    tables = {}
    for name, single in (("float32", True), ("float64", False)):
        tables[name] = {key: rounded(values, single) for key, values in constants(single).items()}
    r = mp.ln2 / 2 * 1.001
    numerator, denominator = fit(lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z), 0, 16, 6, 5)
    quick = {
        "exp": fit(lambda x: mp.expm1(x) / x, -r, r, 5, weight=lambda x: x / mp.exp(x)),
        "erfNumerator": numerator,
        "erfDenominator": denominator,
    }
    with mp.workprec(1400):
        turns = [int(mp.floor(mpf(2) ** (32 * word) / (2 * mp.pi))) % 2**32 for word in range(38)]
    Path(__file__).parent.parent.joinpath("src/ir/maths/coefficients.ts").write_text(f"""\
// Written by scripts/fit-maths.py, which defines each entry. Polynomials start with their lowest power.
// biome-ignore-all lint/suspicious/noApproximativeNumericConstant: the leading parts of constants are meant

export const COEFFICIENTS = {json.dumps(tables)};

/** Shorter formulas that only float32 can afford. */
export const QUICK_FLOAT32 = {json.dumps({key: rounded(values, True) for key, values in quick.items()})};

/** 1 / 2π in words of 32 bits, starting with its whole part. */
export const TURNS_PER_RADIAN = [{", ".join(f"0x{word:08x}" for word in turns)}];
""")


main()

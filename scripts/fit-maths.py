"""Derives src/ir/maths/*coefficients.ts. Needs mpmath. Run `python scripts/fit-maths.py`, then `npm run format`."""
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


def centred(function, low, high, terms):
    """The middle of the range, then the polynomial in the distance from it, whose terms cancel less."""
    middle = mpf(low + high) / 2
    return [middle] + fit(lambda t: function(middle + t), low - middle, high - middle, terms)


def erfinv_over_argument(w):
    """At the x with -log(1 - x²) = w."""
    x = mp.sqrt(-mp.expm1(-w))
    log_rest = -w - mp.log1p(x)
    return mp.findroot(lambda y: mp.log(mp.erfc(y)) - log_rest, mp.sqrt(w)) / x


def bessel(order, pick):
    root, zeros = mp.sqrt, [mp.besseljzero(order, k) for k in (1, 2, 3)]
    without_zeros = lambda z: mp.besselj(order, root(z)) / root(z) ** order / mp.fprod(z - zero**2 for zero in zeros)

    def wave(z):
        x = 1 / root(z)
        return mp.hankel1(order, x) * mp.expj(-x) * root(x)

    # Hankel's P and Q, over √π, are the parts of this.
    turned = lambda z: wave(z) * mp.expjpi(mpf(2 * order + 1) / 4) / root(2)
    return {
        "iNear": fit(lambda z: (mp.besseli(order, root(z)) / (root(z) / 2) ** order - 1) / z, 0, 64, pick(9, 14)),
        "iFar": centred(lambda u: mp.besseli(order, 1 / u) * mp.exp(-1 / u) / root(u), 0, 1 / 8, pick(5, 22)),
        "zeros": [part for zero in zeros for part in pieces(zero, pick(24, 53))],
        "jNear": centred(without_zeros, 0, 64, pick(8, 13)),
        "p": fit(lambda z: turned(z).real, 0, 1 / 64, pick(3, 11)),
        "q": fit(lambda z: turned(z).imag / root(z), 0, 1 / 64, pick(3, 11), weight=root),
    }


def temme(terms):
    """The Taylor series of η / μ, where η² / 2 = μ - log(1 + μ). That of μ follows from μ μ' = η (1 + μ)."""
    mu = [0, mpf(1)]
    for n in range(2, terms + 1):
        mu.append(mu[n - 1] / (n + 1) - mp.fsum(mu[k] * mu[n + 1 - k] for k in range(2, n)) / 2)
    series = [mpf(1)]
    for n in range(1, terms):
        series.append(-mp.fsum(mu[k + 1] * series[n - k] for k in range(1, n + 1)))
    return series


def special_constants(single):
    pick = lambda for_single, for_double: for_single if single else for_double
    zero = mp.findroot(mp.digamma, 1.5)
    in_tail = lambda u: erfinv_over_argument(mp.exp(u)) / mp.exp(u / 2)
    return {
        "rootHalf": pieces(mp.sqrt(0.5), pick(12, 26)),
        "erfinv": centred(erfinv_over_argument, 0, 6.25, pick(10, 24)),
        "erfinvTail": centred(in_tail, 1.75, 3.5, pick(10, 25)),
        "erfinvFarTail": centred(in_tail, 3.5, pick(4.75, 6.75), pick(5, 21)),
        "digammaZero": pieces(zero, pick(24, 53)),
        "digamma": centred(lambda x: x * mp.digamma(x) / (x - zero), 1, 2, pick(7, 16)),
        "temme": temme(pick(13, 29)),
        "bessel": [bessel(order, pick) for order in (0, 1)],
    }


def rounded(values, single):
    if isinstance(values, dict):
        return {key: rounded(each, single) for key, each in values.items()}
    if isinstance(values[0], dict):
        return [rounded(each, single) for each in values]
    if not single:
        return [float(value) for value in values]
    narrow = lambda value: struct.unpack("f", struct.pack("f", value))[0]
    digits = lambda value: (float(f"{value:.{count}g}") for count in range(1, 10))
    return [next(short for short in digits(narrow(value)) if narrow(short) == narrow(value)) for value in values]


def in_both_formats(make):
    return json.dumps({name: rounded(make(single), single) for name, single in (("float32", True), ("float64", False))})


def write(name, code):
    Path(__file__).parent.parent.joinpath("src/ir/maths", name).write_text(f"""\
// Written by scripts/fit-maths.py, which defines each entry. Polynomials start with their lowest power.
// biome-ignore-all lint/suspicious/noApproximativeNumericConstant: the leading parts of constants are meant

{code}""")


def write_special():
    write("special-coefficients.ts", f"export const SPECIAL_COEFFICIENTS = {in_both_formats(special_constants)};\n")


def write_elementary():
    r = mp.ln2 / 2 * 1.001
    numerator, denominator = fit(lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z), 0, 16, 6, 5)
    quick = {
        "exp": fit(lambda x: mp.expm1(x) / x, -r, r, 5, weight=lambda x: x / mp.exp(x)),
        "erfNumerator": numerator,
        "erfDenominator": denominator,
    }
    with mp.workprec(1400):
        turns = [int(mp.floor(mpf(2) ** (32 * word) / (2 * mp.pi))) % 2**32 for word in range(38)]
    write("coefficients.ts", f"""\
export const COEFFICIENTS = {in_both_formats(constants)};

/** Shorter formulas that only float32 can afford. */
export const QUICK_FLOAT32 = {json.dumps(rounded(quick, True))};

/** 1 / 2π in words of 32 bits, starting with its whole part. */
export const TURNS_PER_RADIAN = [{", ".join(f"0x{word:08x}" for word in turns)}];
""")


if __name__ == "__main__":
    write_elementary()
    write_special()

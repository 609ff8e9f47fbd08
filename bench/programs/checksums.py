"""The few numbers by which results are compared. checksums.js takes the same."""

from inputs import rand
from library import cast, follow, xp

follow(globals())


def checksums(outs):
    """For each real array, and each part of a complex one: its 1-norm, and a sum that heeds position and sign."""
    sums, rand.seed = [], 100
    for out in outs:
        for part in (out.real, out.imag) if "complex" in str(out.dtype) else (out,):
            x = cast(part, xp.float64)
            sums += [float(abs(x).sum()), float((abs(x + abs(x).mean()) * rand(*x.shape)).sum())]
    return sums

"""Decaying turbulence in a periodic square: the vorticity's spectrum, stepped by the classical Runge-Kutta method."""

from inputs import normal
from library import xp
from registry import PLAIN, program

VISCOSITY = 1e-3


@program(PLAIN, (16, 2), (128, 25), (1024, 50), lambda n, steps: [normal(n, n), steps])
def spectral_flow(noise, steps):
    n, rfft2, irfft2 = len(noise), xp.fft.rfft2, xp.fft.irfft2
    dt = 1 / n
    kx, ky = xp.fft.rfftfreq(n, 1 / n), xp.fft.fftfreq(n, 1 / n)[:, None]
    k2 = kx**2 + ky**2
    inverse, dx, dy = 1 / xp.maximum(k2, 1), 1j * kx, 1j * ky
    kept = (abs(kx) < n / 3) & (abs(ky) < n / 3)  # products of the highest third of the waves would alias

    def slope(w):
        stream = w * inverse
        u, v = irfft2(dy * stream), -irfft2(dx * stream)
        advection = u * irfft2(dx * w) + v * irfft2(dy * w)
        return -(rfft2(advection) * kept) - VISCOSITY * k2 * w

    w, energies = rfft2(noise) * xp.exp(k2 / -64) * kept * (n / 4), []
    for _ in range(steps):
        a = slope(w)
        b = slope(w + dt / 2 * a)
        c = slope(w + dt / 2 * b)
        d = slope(w + dt * c)
        w = w + dt / 6 * (a + 2 * b + 2 * c + d)
        energies.append((abs(w) ** 2 * inverse).sum() / n**4)
    return irfft2(w), xp.stack(energies)

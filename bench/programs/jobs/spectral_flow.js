// Decaying turbulence in a periodic square: the vorticity's spectrum, stepped by the classical Runge-Kutta method.
import * as cl from "clarray";
import { normal } from "../inputs.js";

const VISCOSITY = 1e-3;
const I = { re: 0, im: 1 };
const { fftfreq, irfft2, rfft2, rfftfreq } = cl.fft;

export const spectral_flow = {
  inputs: (n, steps) => [normal(n, n), steps],
  run(noise, steps) {
    const n = noise.shape[0];
    const dt = 1 / n;
    const kx = rfftfreq(n, { d: 1 / n });
    const ky = fftfreq(n, { d: 1 / n }).get(":", null);
    const k2 = kx.pow(2).add(ky.pow(2));
    const inverse = cl.div(1, k2.maximum(1));
    const [dx, dy] = [kx.mul(I), ky.mul(I)];
    // Products of the highest third of the waves would alias.
    const kept = kx
      .abs()
      .lt(n / 3)
      .and(ky.abs().lt(n / 3));
    const slope = (w) => {
      const stream = w.mul(inverse);
      const u = irfft2(dy.mul(stream));
      const v = irfft2(dx.mul(stream)).neg();
      const advection = u.mul(irfft2(dx.mul(w))).add(v.mul(irfft2(dy.mul(w))));
      return rfft2(advection).mul(kept).neg().sub(k2.mul(VISCOSITY).mul(w));
    };
    let w = rfft2(noise)
      .mul(k2.div(-64).exp())
      .mul(kept)
      .mul(n / 4);
    const energies = [];
    for (let t = 0; t < steps; t++) {
      const a = slope(w);
      const b = slope(w.add(a.mul(dt / 2)));
      const c = slope(w.add(b.mul(dt / 2)));
      const d = slope(w.add(c.mul(dt)));
      w = w.add(
        a
          .add(b.mul(2))
          .add(c.mul(2))
          .add(d)
          .mul(dt / 6),
      );
      energies.push(
        w
          .abs()
          .pow(2)
          .mul(inverse)
          .sum()
          .div(n ** 4),
      );
    }
    return [irfft2(w), cl.stack(energies)];
  },
};

// The Krylov methods that keep only a few vectors: conjugate gradients and BiCGSTAB.
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { partOf } from "../core/dtype.js";
import { norm } from "../linalg/norm.js";
import { astype, where } from "../numpy/choosing.js";
import { vdot } from "../numpy/contractions.js";
import { add, and, div, isFinite as finite, gt, mul, ne, real, sqrt, sub } from "../numpy/elementwise.js";
import { zerosLike } from "../numpy/like.js";
import { iterate, type Method, type Progress } from "./iterate.js";

export const noProgress = ({ node: { dtype, placement } }: NDArray): Progress => ({
  residual: filled([], 1, partOf(dtype), placement),
  count: filled([], 0, "int32", placement),
});

/** After a step that was due if `isDue`, and that could be taken if `counts`. */
export const progressed = (before: Progress, isDue: NDArray, counts: NDArray, residual: NDArray): Progress => ({
  residual: where(counts, residual, where(isDue, NaN, before.residual)),
  count: add(before.count, astype(counts, "int32")),
});

const isUsable = (factor: NDArray): NDArray => and(finite(factor), ne(factor, 0));

/** Hestenes and Stiefel (1952). */
export const conjugateGradients: Method = (cycle, given) => {
  const { apply, precondition, target } = cycle;
  const start = () => {
    const p = precondition?.(given) ?? given;
    return { ...noProgress(given), x: zerosLike(given), r: given, p, rho: real(vdot(given, p)) };
  };
  return iterate(cycle, start, (state) => {
    const q = apply(state.p);
    const length = div(state.rho, real(vdot(state.p, q)));
    const isDue = gt(state.residual, target);
    const counts = and(isDue, isUsable(length));
    const alpha = where(counts, length, 0);
    const r = sub(state.r, mul(alpha, q));
    const squares = real(vdot(r, r));
    const z = precondition?.(r) ?? r;
    const rho = precondition ? real(vdot(r, z)) : squares;
    const p = add(z, mul(where(counts, div(rho, state.rho), 0), state.p));
    return { ...progressed(state, isDue, counts, sqrt(squares)), x: add(state.x, mul(alpha, state.p)), r, p, rho };
  });
};

/** Van der Vorst (1992), preconditioned from the right, so that the residual is the system's own. */
export const stabilisedBiconjugateGradients: Method = (cycle, shadow) => {
  const { apply, precondition = (x) => x, target } = cycle;
  const start = () => ({
    ...noProgress(shadow),
    x: zerosLike(shadow),
    r: shadow,
    p: shadow,
    rho: vdot(shadow, shadow),
  });
  return iterate(cycle, start, (state) => {
    const y = precondition(state.p);
    const v = apply(y);
    const length = div(state.rho, vdot(shadow, v));
    const isDue = gt(state.residual, target);
    const counts = and(isDue, isUsable(length));
    const alpha = where(counts, length, 0);
    const s = sub(state.r, mul(alpha, v));
    const z = precondition(s);
    const t = apply(z);
    // The square of this length may overflow.
    const size = norm(t);
    const omega = where(and(counts, gt(size, 0)), div(div(vdot(t, s), size), size), 0);
    const r = sub(s, mul(omega, t));
    const rho = vdot(shadow, r);
    const beta = mul(div(rho, state.rho), div(alpha, omega));
    const goesOn = finite(beta);
    return {
      ...progressed(state, isDue, counts, sqrt(real(vdot(r, r)))),
      x: add(state.x, add(mul(alpha, y), mul(omega, z))),
      r,
      p: add(r, mul(where(goesOn, beta, 0), sub(state.p, mul(omega, v)))),
      rho: where(goesOn, rho, 0),
    };
  });
};

// The QR factorisation, and products with its Q.
import { defineAsOne } from "../array/as-one.js";
import type { NDArray } from "../array/ndarray.js";
import { checkChoice } from "../core/check.js";
import type { DType, QuotientOf } from "../core/dtype.js";
import { div, mul } from "../numpy/elementwise.js";
import { get } from "../numpy/indexing.js";
import { pad, triu } from "../numpy/padding.js";
import type { FactorisationName } from "./ops/factorise.js";
import { SMALL } from "./ops/small-jobs.js";
import { identityLike, ifSmall, largestOf, run, safeScales, stackOf } from "./stack.js";

const MODES = ["reduced", "complete"] as const;

/** Options of `qr`. */
export interface QROptions {
  /** With "reduced", the default, `q` has no more columns than `a`. With "complete" it is square. */
  mode?: (typeof MODES)[number];
}

/** The factors that `qr` gives. */
export interface QR<D extends DType> {
  /** Has orthonormal columns. */
  q: NDArray<D>;
  /** Upper triangular, with a real diagonal. */
  r: NDArray<D>;
}

/** The vectors and the factors of some reflectors. There may be none. */
export type Orthogonal = readonly NDArray[];

/** The reflectors that clear the first `steps` columns below the diagonal, and the top `steps` rows that they leave. */
export function triangularise(matrices: NDArray, steps: number): { r: NDArray; q: Orthogonal } {
  if (matrices.size === 0) return { r: get(matrices, ":", `:${steps}`), q: [] };
  const [r, ...q] = run("qr", [matrices], steps);
  return { r: triu(r), q };
}

/** The top `steps` rows of R. */
export function triangleOf(matrices: NDArray, steps: number): NDArray {
  const whole = matrices.size === 0 ? matrices : ifSmall(SMALL.onlyR, matrices);
  return whole ? get(whole, ":", `:${steps}`) : triu(run("onlyR", [matrices], steps)[0]);
}

export function timesQ(q: Orthogonal, matrices: NDArray, how: FactorisationName = "reflect"): NDArray {
  return q.length === 0 || q[0].size === 0 ? matrices : run(how, [...q, matrices])[0];
}

/** Matrices with rows of zeros added, up to `rows`. */
export const lengthened = (matrices: NDArray, rows: number): NDArray =>
  // biome-ignore format: a pair for each axis
  rows === matrices.shape[1] ? matrices : pad(matrices, [[0, 0], [0, rows - matrices.shape[1]], [0, 0]]);

/** Both factors of a stack of three axes, where `q` has `inner` columns. */
export function factorised(matrices: NDArray, inner?: number): Record<keyof QR<DType>, NDArray> {
  const steps = Math.min(...matrices.shape.slice(1));
  const columns = matrices.shape[2];
  const both = ifSmall((inner ?? steps) > steps ? SMALL.completeQR : SMALL.reducedQR, matrices);
  if (both) return { q: get(both, ":", ":", `${columns}:`), r: get(both, ":", `:${inner ?? steps}`, `:${columns}`) };
  const { r, q } = triangularise(matrices, steps);
  return { q: timesQ(q, identityLike(matrices, inner ?? steps), "reflectIdentity"), r: lengthened(r, inner ?? steps) };
}

/** `a = q r`, by Householder reflections. */
export const qr = defineAsOne(
  "qr",
  ["array", ["mode"]],
  <D extends DType>(a: NDArray<D>, options: QROptions = {}): QR<QuotientOf<D>> => {
    const mode = checkChoice("mode", options.mode ?? "reduced", MODES);
    const { matrices, rows, restore } = stackOf(a);
    // Scaling a column scales that of `r`, and leaves `q` alone.
    const scales = a.size > 0 ? safeScales(largestOf(matrices, [1])) : 1;
    const { q, r } = factorised(mul(matrices, scales), mode === "complete" ? rows : undefined);
    return { q: restore(q), r: restore(div(r, scales)) };
  },
);

// The QR factorisation, and products with its Q.
import { pad, triu } from "../../array/compose.js";
import { get } from "../../array/indexing.js";
import type { NDArray } from "../../array/ndarray.js";
import { div, mul } from "../../array/operators.js";
import type { DType } from "../../core/dtype.js";
import type { QuotientOf } from "../../core/dtype-types.js";
import { checkChoice, checkOptions } from "../../core/options.js";
import { formQRule, qrRule, timesQRule } from "./rules.js";
import { largestOf, safeScales } from "./scaling.js";
import { identityLike, run, stackOf } from "./stack.js";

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
  const [batches, rows, columns] = matrices.shape;
  if (matrices.size === 0) return { r: get(matrices, ":", `:${steps}`), q: [] };
  const [r, ...q] = run(qrRule, [matrices], [batches, steps, columns], [batches, rows, steps], [batches, steps]);
  return { r: triu(r), q };
}

export function timesQ(q: Orthogonal, matrices: NDArray, rule = timesQRule): NDArray {
  return q.length === 0 || q[0].size === 0 ? matrices : run(rule, [...q, matrices], matrices.shape)[0];
}

/** Matrices with rows of zeros added, up to `rows`. */
export const lengthened = (matrices: NDArray, rows: number): NDArray =>
  // biome-ignore format: a pair for each axis
  pad(matrices, [[0, 0], [0, rows - matrices.shape[1]], [0, 0]]);

/** Both factors of a stack of three axes, where `q` has `inner` columns. */
export function factorised(matrices: NDArray, inner?: number): Record<keyof QR<DType>, NDArray> {
  const steps = Math.min(...matrices.shape.slice(1));
  const { r, q } = triangularise(matrices, steps);
  return { q: timesQ(q, identityLike(matrices, inner ?? steps), formQRule), r: lengthened(r, inner ?? steps) };
}

/** `a = q r`, by Householder reflections. */
export function qr<D extends DType>(a: NDArray<D>, options: QROptions = {}): QR<QuotientOf<D>> {
  checkOptions("qr", options, ["mode"]);
  const mode = checkChoice("qr", "mode", options.mode ?? "reduced", MODES);
  const { matrices, rows, restore } = stackOf("qr", a);
  // Scaling a column scales that of `r`, and leaves `q` alone.
  const scales = a.size > 0 ? safeScales(largestOf(matrices, [1])) : 1;
  const { q, r } = factorised(mul(matrices, scales), mode === "complete" ? rows : undefined);
  return { q: restore(q), r: restore(div(r, scales)) };
}

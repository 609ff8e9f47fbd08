// The QR factorisation, and products with its Q.
import { pad, triu } from "../../array/compose.js";
import { get } from "../../array/indexing.js";
import type { NDArray } from "../../array/ndarray.js";
import type { DType } from "../../core/dtype.js";
import type { QuotientOf } from "../../core/dtype-types.js";
import { checkChoice, checkOptions } from "../../core/options.js";
import { formQRule, qrRule, timesQRule } from "./rules.js";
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

/** `a = q r`, by Householder reflections. */
export function qr<D extends DType>(a: NDArray<D>, options: QROptions = {}): QR<QuotientOf<D>> {
  checkOptions("qr", options, ["mode"]);
  const mode = checkChoice("qr", "mode", options.mode ?? "reduced", MODES);
  const { matrices, rows, columns, restore } = stackOf("qr", a);
  const { r, q } = triangularise(matrices, Math.min(rows, columns));
  const inner = mode === "complete" ? rows : Math.min(rows, columns);
  return { q: restore(timesQ(q, identityLike(matrices, inner), formQRule)), r: restore(lengthened(r, inner)) };
}

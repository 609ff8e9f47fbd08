// Products of parts of matrices, on the kernels of `matmul`.

import type { Run } from "../../codegen/vector-loops.js";
import { range, roundUp } from "../../core/shape.js";
import type { RoutinePlan } from "../../graph/routine.js";
import { sub } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { multiplier } from "../products/product.js";
import { ALIGNMENT } from "../products/tile.js";
import type { Matrix, Span } from "./matrix.js";

export interface BlockProduct {
  readonly target: Matrix;
  readonly left: Matrix;
  readonly right: Matrix;
  /** Whether the product is taken from the target, rather than put there. */
  readonly subtracts: boolean;
  /** By default, every span starts on a multiple of `ALIGNMENT`, and ends on one or at the matrices' edge. */
  readonly unaligned?: boolean;
  /** Whether only the block's lower triangle is wanted. The rest of it may be spoilt. */
  readonly isLower?: boolean;
}

/**
 * Queues `target[rows, columns]` from `left[rows, depth]` and `right[depth, columns]`. That is done `copies` times, each
 * `step` further along the diagonal.
 */
export type BlockMultiplier = (rows: Span, columns: Span, depth: Span, copies?: number, step?: number) => void;

/** Results are written by rows and the target is stored by columns, so the product is transposed and its factors swap. */
export function blockMultiplier(
  plan: RoutinePlan,
  { target, left, right, subtracts, unaligned, isLower }: BlockProduct,
): BlockMultiplier {
  const aligned = !unaligned;
  const multiply = multiplier(plan, {
    name: subtracts ? "update" : "product",
    dtype: target.dtype,
    left: { contiguous: right.isAdjoint ? "outer" : "depth", aligned },
    right: { contiguous: left.isAdjoint ? "depth" : "outer", aligned },
    aligned,
    triangle: isLower ? "upper" : undefined,
    open(k, number) {
      const [copies, step, ...starts] = range(5).map(() => k.varying());
      const [batch, shift] = [number.div(copies), number.rem(copies).times(step)];
      const [row, column, depth] = starts.map(
        (start: Value) =>
          (run: Run): Run => ({ ...run, first: run.first.plus(start.plus(shift)) }),
      );
      const [c, a, b] = [target.open(k, batch, "write"), left.open(k, batch), right.open(k, batch)];
      return {
        left: (j, t) => b.get(depth(t), column(j)),
        right: (i, t) => a.get(row(i), depth(t)),
        write: (j, i, sum) => c.set(row(i), column(j), subtracts ? sub(c.get(row(i), column(j)), sum) : sum),
      };
    },
  });
  return (rows, columns, depth, copies = 1, step = 0) => {
    const spans = [rows, columns, depth];
    if (copies === 0 || spans.some(([from, to]) => to <= from)) return;
    const [height, width, length] = spans.map(([from, to]) => roundUp(to - from, aligned ? ALIGNMENT : 1));
    const extent = { batches: target.batches * copies, rows: width, columns: height, depth: length };
    multiply(extent, [copies, step, ...spans.map(([from]) => from)]);
  };
}

// Operands of `matrixMultiplyAdd`, which the members of a subgroup hold between them as ir/kernel.ts lays out.

import type { Register } from "../../codegen/variables.js";
import { range } from "../../core/shape.js";
import type { Builder } from "../../ir/builder.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import type { Share } from "./engine.js";
import { termsOf } from "./tile.js";

/** The first column of each square that this item loads. Of eight side by side, member `4g + t` loads the gth. */
export function loadedColumns(b: Builder, { lefts }: Share, side: number): Value[] {
  const [g, t] = [b.localId().shr(2).and(7), b.localId().and(3)];
  return range(lefts.length / 2).map((span) => lefts[2 * span].plus(g.minus(t.times(2)).times(side)));
}

/** A factor's operands for some instructions, by part. */
export type Fragments = readonly (readonly Value[])[];

/** `sum` plus the products of some pairs of operands. */
export type AddProducts = (pairs: readonly (readonly Value[])[], sum: Value) => Value;

/** Adds the products of two rows and each loaded column to the sums of those rows. */
export function addToRows(
  b: Builder,
  add: AddProducts,
  rows: Fragments,
  columns: readonly Fragments[],
  sums: readonly Register[][],
  side: number,
): void {
  for (const [j, column] of columns.entries()) {
    const first = j + (j & -side);
    const cells = sums.flatMap((row) => [row[first], row[first + side]]);
    const before: Element[] = cells.map((cell) => cell.get());
    const after = termsOf(rows, column, (operands) => operands.map((x) => x.neg())).map((terms, part) => {
      const pairs = terms.flatMap(([xs, ys]) => xs.map((x, step) => [x, ys[step]]));
      return add(pairs, b.pack(before.map((element) => element[part])));
    });
    for (const [lane, cell] of cells.entries()) cell.set(after.map((part) => part.lane(lane)));
  }
}

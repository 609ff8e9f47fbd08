// NVIDIA's instruction by which a warp adds the product of two small matrices to a 16×8 one. Item `4g + t` holds rows g
// and g + 8 of the left and of the sum, column g of the right, every fourth depth from t, and columns 2t and 2t + 1 of the sum.
import { range } from "../../core/shape.js";
import type { Builder } from "../../ir/builder.js";
import type { NativeFunction } from "../../ir/kernel.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import type { Register } from "../places.js";
import type { Share } from "./engine.js";
import { termsOf } from "./tile.js";

/** `sum` is the kind of register for a sum, and `factor` gives the operand for an element of a factor. */
export function warpProduct(
  type: string,
  depth: number,
  suffix: string,
  sum: string,
  factor: (lane: string) => string,
): NativeFunction {
  const name = `warp_product_${type}`;
  const [across, down] = [depth / 2, depth / 4];
  const lanes = (vector: string, count: number): string[] =>
    count === 1 ? [vector] : range(count).map((lane) => `${vector}.s${lane}`);
  const operands = (first: number, count: number): string => `{${range(count).map((k) => `%${first + k}`)}}`;
  const groups = [operands(0, 4), operands(4, across), operands(4 + across, down), operands(4 + across + down, 4)];
  const factors = [...lanes("x", across), ...lanes("y", down)].map(factor);
  return {
    name,
    pure: false,
    source: `${type}4 ${name}(${type}${across} x, ${type}${down > 1 ? down : ""} y, ${type}4 sum) {
  ${type} d0, d1, d2, d3;
  asm volatile("mma.sync.aligned.m16n8k${depth}.row.col.${suffix} ${groups.join(", ")};"
    : "=${sum}"(d0), "=${sum}"(d1), "=${sum}"(d2), "=${sum}"(d3)
    : ${[...factors, ...lanes("sum", 4).map((lane) => `"${sum}"(${lane})`)].join(", ")});
  return (${type}4)(d0, d1, d2, d3);
}`,
  };
}

/** Of eight squares side by side, an item loads the one at g, and sums those at 2t and 2t + 1. Gives the former. */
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

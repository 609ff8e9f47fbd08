// What one work-group of a matrix product is given, and the arithmetic that all its kernels share.

import type { Run } from "../../codegen/vector-loops.js";
import { bytesOf, type DType, isFloat, partOf } from "../../core/dtype.js";
import type { Builder } from "../../ir/builder.js";
import type { ScalarType } from "../../ir/kernel.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import type { Place } from "./segments.js";

/** A factor's "depth" axis is the one summed over. Its "outer" axis is the rows of the left, or columns of the right. */
export type Axis = "outer" | "depth";

export interface Layout {
  /** The axis along which neighbours are close in memory. */
  readonly contiguous: Axis;
  /** Whether the length of that axis is a multiple of `ALIGNMENT`. */
  readonly aligned: boolean;
  /** If that axis stands for several, the length of the last. Only within such a segment are neighbours close. */
  readonly segment?: number;
}

/** In elements. No GPU kernel here uses longer vectors. */
export const ALIGNMENT = 4;

export interface Factor extends Omit<Layout, "segment"> {
  readonly segment: Value | undefined;
  /** The tile's part of the outer axis. */
  readonly start: Value;
  readonly end: Value;
  /** Gives elements in the accumulators' type, with all the lanes that were asked for. */
  read(outer: Place, depth: Place): Element;
}

export interface Tile {
  readonly left: Factor;
  readonly right: Factor;
  /** The part of the depth axis to sum over, which is never empty. */
  readonly from: Value;
  readonly to: Value;
  /** Whether the result's rows have a multiple of `ALIGNMENT` elements. */
  readonly aligned: boolean;
  /** Whether the sums below the result's diagonal may be anything. */
  readonly isUpper: boolean;
  write(row: Value, column: Run, sum: Element): void;
}

/** How many products there are, and the size of each: rows × depth times depth × columns. */
export interface Extent {
  readonly batches: number;
  readonly rows: number;
  readonly columns: number;
  readonly depth: number;
}

/** A way to cut a product into tiles, and the kernel for one. */
export interface Tiling {
  /** The same for tilings that share a kernel. */
  readonly name: string;
  readonly groupSize: number;
  readonly rows: number;
  readonly columns: number;
  /** How many groups share a tile, each summing a part of the depth. */
  readonly parts: number;
  build(b: Builder, tile: Tile): void;
}

export const tileCount = ({ batches, rows, columns }: Extent, height: number, width: number): number =>
  batches * Math.ceil(rows / height) * Math.ceil(columns / width);

/** Narrow integers wrap to the same result when summed in 32 bits, and bools count their matches. */
export const accumulatorOf = (dtype: DType): ScalarType => (bytesOf(dtype) < 4 ? "int32" : partOf(dtype));

/** For each part of a real or complex product, the pairs of real factors whose products add up to it. */
export function termsOf<T>(x: readonly T[], y: readonly T[], negate: (part: T) => T): (readonly [T, T])[][] {
  if (x.length === 1) return [[[x[0], y[0]]]];
  // biome-ignore format: a row for each part
  return [
    [[x[0], y[0]], [negate(x[1]), y[1]]],
    [[x[0], y[1]], [x[1], y[0]]],
  ];
}

/** `sum + x * y`, fused where the device can. */
export function multiplyAdd(x: Element, y: Element, sum: Element): Element {
  return termsOf(x, y, (part) => part.neg()).map((terms, part) =>
    terms.reduce((total, [u, v]) => (isFloat(u.type) ? u.mad(v, total) : u.mul(v).add(total)), sum[part]),
  );
}

// Memory that is addressed row by row, so that a stencil's neighbours are constant distances from a few addresses.

import type { Ramp } from "../../codegen/lower-index.js";
import { type DType, partCount } from "../../core/dtype.js";
import { gcd, type Shape } from "../../core/shape.js";
import { type Coords, flatten } from "../../graph/symbolic.js";
import type { Memory } from "../../ir/kernel.js";
import type { Element } from "../../ir/ops/complex.js";
import { fromStored, toStored } from "../../ir/ops/half.js";
import type { Value } from "../../ir/value.js";
import type { Writer } from "./writer.js";

/** Where the elements of an array lie in a memory. All distances count scalars. */
export interface StridedMemory {
  readonly memory: Memory;
  readonly shape: Shape;
  readonly dtype: DType;
  /** For each axis ahead of the columns. */
  readonly strides: readonly Value[];
  /** The array's first element is at `base + constant`, which may be outside the memory. */
  readonly base: Value;
  readonly constant: number;
  /** What `base` and the strides are sure to be multiples of. */
  readonly multipleOf: number;
}

function rampOf({ b, lowering, indexType }: Writer, strided: StridedMemory, at: Coords): Ramp {
  const { shape, dtype, strides } = strided;
  const column = strides.length;
  const across = flatten(at.slice(column), shape.slice(column)).times(partCount(dtype)).plus(strided.constant);
  const rows = strides.map((_, axis) => lowering.ramp(at[axis]));
  if (rows.some(({ lanes }) => lanes > 1)) {
    const start = strided.base.plus(lowering.value(across));
    const base = strides.reduce((sum, stride, axis) => sum.plus(lowering.value(at[axis]).times(stride)), start);
    return { base, constant: 0, stride: 0, lanes: base.lanes, multipleOf: 1 };
  }
  const ramp = lowering.ramp(across);
  const rowStart = rows.reduce((sum, { base }, axis) => sum.plus(base.times(strides[axis])), strided.base);
  const rowOffset = rows.reduce(
    (sum, { constant }, axis) => sum.plus(strides[axis].times(constant)),
    b.constant(indexType, 0),
  );
  // A literal goes last, where it can become part of the instruction.
  const base =
    rowOffset.known === undefined ? rowStart.plus(rowOffset).plus(ramp.base) : rowStart.plus(ramp.base).plus(rowOffset);
  return { ...ramp, base, multipleOf: gcd(ramp.multipleOf, strided.multipleOf) };
}

export function loadStrided(writer: Writer, strided: StridedMemory, at: Coords): Element {
  const { memory, dtype } = strided;
  return writer.access
    .load(memory, rampOf(writer, strided, at), partCount(dtype))
    .map((part) => fromStored(part, dtype));
}

export function storeStrided(writer: Writer, strided: StridedMemory, at: Coords, element: Element): void {
  writer.access.store(
    strided.memory,
    rampOf(writer, strided, at),
    element.map((part) => toStored(part, strided.dtype)),
  );
}

// Deals out the rows of an image in pieces. Every size is an argument of the kernel, so a new size compiles nothing.

import { forEachUnit } from "../../codegen/launch.js";
import type { Run } from "../../codegen/vector-loops.js";
import type { Shape } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { type Coords, unflatten } from "../../graph/symbolic.js";
import { MAX_LANES } from "../../ir/kernel.js";
import type { Value } from "../../ir/value.js";

/** Long enough to hide the division that finds it, and a multiple of any vector. */
const CPU_PIECE = 4096;

/**
 * A read count that fuses only light producers into such a kernel. It would load a stencil's pixels one by one, since it
 * doesn't keep borders apart.
 */
export const LIGHT_PRODUCERS = 3;

export interface Pieces {
  readonly name: string;
  /** Its first two axes count. */
  readonly shape: Shape;
  /** In additions, for each pixel. */
  readonly cost: number;
  /** The pixels that an item of a GPU takes. */
  readonly perItem: number;
}

export interface Piece {
  readonly row: Value;
  readonly start: Value;
  readonly end: Value;
  /** How many pixels to take at once. */
  readonly lanes: number;
}

export function forEachPiece(
  plan: RoutinePlan,
  { name, shape: [height, width], cost, perItem }: Pieces,
  body: (k: RoutineKernel, piece: Piece) => void,
): void {
  const [length, widest] = plan.traits.schedule === "gpu" ? [perItem, perItem] : [CPU_PIECE, MAX_LANES];
  // The index into an axis of length 1 is a constant, which has no lanes.
  const lanes = width === 1 ? 1 : widest;
  const perRow = Math.ceil(width / length);
  forEachUnit(plan, { name, count: height * perRow, work: cost * height * width }, (k, unit) => {
    const [pieces, end] = k.sizes(perRow, width);
    const start = unit.rem(pieces).times(length);
    body(k, { row: unit.div(pieces), start, end: start.plus(length).min(end), lanes });
  });
}

/** Neighbouring elements of a row, in which the channels of a pixel count one by one. */
export function inRow(k: RoutineKernel, [height, ...rest]: Shape, row: Value, { first, lanes }: Run): Coords {
  return [k.index(row, height), ...unflatten(k.index(first, rest[0] * (rest[1] ?? 1), lanes), rest)];
}

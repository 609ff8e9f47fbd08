import { range } from "../../core/shape.js";
import type { Lanes, RoutineKernel } from "../../graph/routine.js";
import type { Index } from "../../graph/symbolic.js";
import type { Value } from "../../ir/value.js";

/** An item of a GPU starts this many loads before it waits for any. */
export const LOADS_AT_ONCE = 8;

/** A group's part of a row. */
export interface Chunk {
  readonly row: Index;
  readonly start: Value;
  readonly end: Value;
  readonly bins: number;
  /** The counter of an element, which is from `bins` on if no rank wants it. */
  binAt(position: Value, lanes?: Lanes): Value;
}

/** Gives the function from a bin to its count. */
export function countOnGpu({ b, indexType }: RoutineKernel, { start, end, bins, binAt }: Chunk): (bin: Value) => Value {
  const [groupSize] = b.groupSize;
  const counters = b.scratch("local", "int32", bins);
  b.for(b.localId(), bins, groupSize, (bin) => b.store(counters, bin, 0));
  b.barrier();
  b.for(start.plus(b.localId().cast(indexType)), end, LOADS_AT_ONCE * groupSize, (first) => {
    const positions = range(LOADS_AT_ONCE).map((turn) => first.plus(turn * groupSize));
    const found = positions.map((position) => position.lt(end).select(binAt(position.min(end.minus(1))), bins));
    for (const bin of found) b.if(bin.lt(bins), () => b.atomic("add", counters, bin, 1));
  });
  b.barrier();
  return (bin) => b.load(counters, bin);
}

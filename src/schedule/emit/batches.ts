// Unrolls the loop of a single GPU item, so that the loads of several positions are in flight at once.
import { range } from "../../core/shape.js";
import type { Index } from "../../graph/symbolic.js";
import type { Value } from "../../ir/value.js";
import { GPU } from "../choose/tuning.js";
import type { Writer } from "./writer.js";

interface Loop {
  readonly length: number;
  /** Set for a part of a split reduction, which needs no batches: other items hide its waits. */
  readonly chunk?: number;
  /** Of one position. */
  readonly cost: number;
  readonly lanes: number;
}

function batchFor({ traits, specialised }: Writer, { length, chunk, cost, lanes }: Loop): number {
  if (traits.schedule !== "gpu" || !specialised || chunk !== undefined || cost <= GPU.batch.aboveCost) return 1;
  let count = Math.min(GPU.batch.positions, GPU.batch.elements / lanes);
  while (count > 1 && (count * cost > GPU.batch.cost || count > length)) count /= 2;
  return Math.max(1, count);
}

/** Calls `body` with the positions of a span, in rising order and on a GPU several at a time. */
export function inBatches(
  writer: Writer,
  [start, end]: readonly Value[],
  loop: Loop,
  body: (positions: readonly Index[]) => void,
): void {
  const { length } = loop;
  const run = (from: Value, to: Value, count: number): void =>
    writer.b.for(from, to, count, (value) => {
      const first = writer.index(value, length - count + 1, { count: 1, multipleOf: count });
      body(range(count).map((step) => first.plus(step)));
    });
  const count = batchFor(writer, loop);
  const whole = length % count === 0 ? end : end.and(-count);
  run(start, whole, count);
  if (whole !== end) run(whole, end, 1);
}

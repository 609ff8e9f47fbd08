// A GPU item that loops by itself waits for each load in turn, unless its code has several positions side by side.
import { range } from "../../core/shape.js";
import type { Index } from "../../graph/symbolic.js";
import type { Value } from "../../ir/value.js";
import type { Writer } from "./writer.js";

const BATCH = { elements: 16, positions: 8, cost: 400 };
/** Drivers unroll a body this cheap by themselves, and further. */
const CHEAP = 12;

interface Loop {
  readonly length: number;
  /** Set for a part of a split reduction, which needs no batches: other items hide its waits. */
  readonly chunk?: number;
  /** Of one position. */
  readonly cost: number;
  readonly lanes: number;
}

function batchFor({ traits, specialised }: Writer, { length, chunk, cost, lanes }: Loop): number {
  if (traits.schedule !== "gpu" || !specialised || chunk !== undefined || cost <= CHEAP) return 1;
  let count = Math.min(BATCH.positions, BATCH.elements / lanes);
  while (count > 1 && (count * cost > BATCH.cost || count > length)) count /= 2;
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

// Unrolls the loop of a single GPU item, so that the loads of several positions are in flight at once.
import { neutralOf } from "../../codegen/accumulator.js";
import { Register } from "../../codegen/variables.js";
import { range } from "../../core/shape.js";
import type { Index } from "../../graph/symbolic.js";
import type { Reducer, State } from "../../ir/ops/reducers.js";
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

/** The short rows of a large reduction add in blocks of this many, whether they are unrolled or not. */
export const SHORT_BLOCK = 8;

/** Each lane folds a short row of its own, in the order of `combineInBlocks`. */
export function foldInBlocks(
  writer: Writer,
  reducers: readonly Reducer[],
  loop: Loop,
  lift: (position: Index) => State[],
): State[] {
  const { b } = writer;
  const start = (): Register[] =>
    reducers.map(
      (reducer) =>
        new Register(
          b,
          neutralOf(b, reducer).map((part) => part.splat(loop.lanes)),
        ),
    );
  const add = (totals: readonly Register[], states: readonly State[]): void => {
    for (const [k, total] of totals.entries())
      total.set(reducers[k].combine(total.get(), states[k]).slice(0, reducers[k].types.length));
  };
  const [totals, end] = [start(), writer.size(loop.length)];
  b.for(0, end, SHORT_BLOCK, (first) => {
    const sums = start();
    inBatches(writer, [first, first.plus(SHORT_BLOCK).min(end)], loop, (positions) => {
      for (const states of positions.map(lift)) add(sums, states);
    });
    add(
      totals,
      sums.map((sum) => sum.get()),
    );
  });
  return totals.map((total) => total.get());
}

// A radix pass on a CPU: each task walks its chunk with a counter for each digit.

import { MAX_TASKS } from "../../codegen/launch.js";
import { inRuns } from "../../codegen/vector-loops.js";
import { range } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Builder } from "../../ir/builder.js";
import type { Memory } from "../../ir/kernel.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { Chunk, DIGITS, type RadixPass, type RadixSchedule } from "./radix-pass.js";

/** Each chunk clears and sums a counter for every digit, which a shorter one would not repay. */
const MIN_CHUNK = 2 ** 15;
const BATCH = 8;

/**
 * Calls `body` for the elements of the chunk, several at once. Digits are worked out ahead of the stores that depend on
 * them, since a processor may hold back every load until the addresses of all earlier stores are known.
 */
function inBatches(
  { b }: RoutineKernel,
  chunk: Chunk,
  digitOf: (element: Element) => Value,
  body: (digits: readonly Value[], position: Value, lanes: number) => void,
): void {
  inRuns(b, chunk.start, chunk.end, BATCH, ({ first, lanes: { count } = { count: 1 } }) => {
    const vector = digitOf(chunk.element(first, count));
    const digits = range(count).map((lane) => vector.lane(lane));
    body(digits, first, count);
  });
}

/** Adds 1 to a counter, and gives its old value. */
function advance(b: Builder, counters: Memory, digit: Value): Value {
  const old = b.load(counters, digit);
  b.store(counters, digit, old.plus(1));
  return old;
}

/** How often each digit is in the chunk. */
function countDigits(k: RoutineKernel, chunk: Chunk, digitOf: (element: Element) => Value): Memory {
  const { b } = k;
  const counts = b.scratch("private", k.indexType, DIGITS);
  b.for(0, DIGITS, BATCH, (digit) => b.store(counts, digit, b.constant(k.indexType, 0, BATCH)));
  inBatches(k, chunk, digitOf, (digits) => {
    for (const digit of digits) advance(b, counts, digit);
  });
  return counts;
}

function count(k: RoutineKernel, pass: RadixPass, size: number): void {
  const chunk = new Chunk(k, pass, size);
  const counts = countDigits(k, chunk, pass.digits(k));
  k.b.for(0, DIGITS, 1, (digit) => chunk.storeCount(digit, k.b.load(counts, digit)));
}

/** A chunk that is `alone` in its row works out its own offsets. */
function scatter(k: RoutineKernel, pass: RadixPass, size: number, alone: boolean): void {
  const { b } = k;
  const [chunk, digitOf] = [new Chunk(k, pass, size), pass.digits(k)];
  const cursors = alone ? countDigits(k, chunk, digitOf) : b.scratch("private", k.indexType, DIGITS);
  const total = b.variable(chunk.start);
  b.for(0, DIGITS, 1, (digit) => {
    const offset = alone ? b.get(total) : chunk.offset(digit);
    if (alone) b.set(total, offset.plus(b.load(cursors, digit)));
    b.store(cursors, digit, offset);
  });
  inBatches(k, chunk, digitOf, (digits, position, lanes) => {
    const record = [chunk.element(position, lanes), chunk.origin(position, lanes)];
    const places = digits.map((digit) => advance(b, cursors, digit));
    for (const [lane, place] of places.entries()) {
      const [element, origin] = record.map((parts) => parts.map((part) => part.lane(lane)));
      chunk.store(place, element, origin);
    }
  });
}

export function cpuRadix(plan: RoutinePlan): RadixSchedule {
  const [, length] = plan.inputs[0].shape;
  const chunk = Math.max(MIN_CHUNK, Math.ceil(length / MAX_TASKS));
  const alone = length <= chunk;
  return {
    chunk,
    count: alone ? undefined : (pass) => plan.kernel("sort_count", 1, (k) => count(k, pass, chunk)),
    scatter: (pass) => plan.kernel("sort_scatter", 1, (k) => scatter(k, pass, chunk, alone)),
  };
}

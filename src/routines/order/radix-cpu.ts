// A radix pass on a CPU: each task walks its chunk with a counter for each digit.
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Memory } from "../../ir/kernel.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { Chunk, DIGITS, type Pass, type RadixSchedule } from "./pass.js";

const MIN_CHUNK = 2 ** 15;
const MAX_CHUNKS = 256;
const CLEARED_AT_ONCE = 16;

/** How often each digit is in the chunk. */
function countDigits(k: RoutineKernel, chunk: Chunk, digitOf: (element: Element) => Value): Memory {
  const { b } = k;
  const counts = b.scratch("private", k.indexType, DIGITS);
  b.for(0, DIGITS, CLEARED_AT_ONCE, (digit) => b.store(counts, digit, b.constant(k.indexType, 0, CLEARED_AT_ONCE)));
  b.for(chunk.start, chunk.end, 1, (position) => {
    const digit = digitOf(chunk.element(position));
    b.store(counts, digit, b.load(counts, digit).plus(1));
  });
  return counts;
}

function count(k: RoutineKernel, pass: Pass, size: number): void {
  const chunk = new Chunk(k, pass, size);
  const counts = countDigits(k, chunk, pass.digits(k));
  k.b.for(0, DIGITS, 1, (digit) => chunk.storeCount(digit, k.b.load(counts, digit)));
}

/** A chunk that is `alone` in its row works out its own offsets. */
function scatter(k: RoutineKernel, pass: Pass, size: number, alone: boolean): void {
  const { b } = k;
  const [chunk, digitOf] = [new Chunk(k, pass, size), pass.digits(k)];
  const cursors = alone ? countDigits(k, chunk, digitOf) : b.scratch("private", k.indexType, DIGITS);
  const total = b.variable(chunk.start);
  b.for(0, DIGITS, 1, (digit) => {
    const offset = alone ? b.get(total) : chunk.offset(digit);
    if (alone) b.set(total, offset.plus(b.load(cursors, digit)));
    b.store(cursors, digit, offset);
  });
  b.for(chunk.start, chunk.end, 1, (position) => {
    const element = chunk.element(position);
    const digit = digitOf(element);
    const place = b.load(cursors, digit);
    b.store(cursors, digit, place.plus(1));
    chunk.store(place, element, chunk.origin(position));
  });
}

export function cpuRadix(plan: RoutinePlan): RadixSchedule {
  const [, length] = plan.inputs[0].shape;
  const chunk = Math.max(MIN_CHUNK, Math.ceil(length / MAX_CHUNKS));
  const alone = length <= chunk;
  return {
    chunk,
    count: alone ? undefined : (pass) => plan.kernel("sort_count", 1, (k) => count(k, pass, chunk)),
    scatter: (pass) => plan.kernel("sort_scatter", 1, (k) => scatter(k, pass, chunk, alone)),
  };
}

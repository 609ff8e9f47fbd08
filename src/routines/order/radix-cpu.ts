// A radix pass on a CPU: each task walks its chunk with a counter for each digit.
import type { RoutinePlan } from "../../graph/routine.js";
import { Chunk, DIGITS, type RadixSchedule } from "./pass.js";

const MIN_CHUNK = 2 ** 15;
const MAX_CHUNKS = 256;

export function cpuRadix(plan: RoutinePlan): RadixSchedule {
  const [, length] = plan.inputs[0].shape;
  const size = Math.max(MIN_CHUNK, Math.ceil(length / MAX_CHUNKS));
  return {
    chunk: size,
    count: (pass) =>
      plan.kernel("sort_count", 1, (k) => {
        const { b } = k;
        const [chunk, digitOf] = [new Chunk(k, pass, size), pass.digits(k)];
        const counts = b.scratch("private", k.indexType, DIGITS);
        b.for(0, DIGITS, 1, (digit) => b.store(counts, digit, 0));
        b.for(chunk.start, chunk.end, 1, (position) => {
          const digit = digitOf(chunk.element(position));
          b.store(counts, digit, b.load(counts, digit).plus(1));
        });
        b.for(0, DIGITS, 1, (digit) => chunk.storeCount(digit, b.load(counts, digit)));
      }),
    scatter: (pass) =>
      plan.kernel("sort_scatter", 1, (k) => {
        const { b } = k;
        const [chunk, digitOf] = [new Chunk(k, pass, size), pass.digits(k)];
        const cursors = b.scratch("private", k.indexType, DIGITS);
        b.for(0, DIGITS, 1, (digit) => b.store(cursors, digit, chunk.offset(digit)));
        b.for(chunk.start, chunk.end, 1, (position) => {
          const element = chunk.element(position);
          const digit = digitOf(element);
          const place = b.load(cursors, digit);
          b.store(cursors, digit, place.plus(1));
          chunk.store(place, element, chunk.origin(position));
        });
      }),
  };
}

// Merges sorted runs on a GPU, many at once. Each record finds by bisection how many of each other run go ahead of it.
// That is more work than a radix pass, but one launch, and neighbouring items load much the same places.
import { forEachUnit } from "../../codegen/launch.js";
import { range } from "../../core/shape.js";
import type { RoutinePlan, Slot } from "../../graph/routine.js";
import type { Value } from "../../ir/value.js";
import { type Keys, sortsAhead } from "./keys.js";
import type { RecordWriter } from "./network-gpu.js";

/** An item follows this many bisections at once, since each waits for its loads. */
export const SEARCHES_AT_ONCE = 4;

/** Each `ways` neighbouring runs of `run` records become one. Both are powers of two. */
export interface Merge {
  readonly run: number;
  readonly ways: number;
}

/** How many other runs a record is looked for in, at most. */
export const othersIn = ({ run, ways }: Merge, length: number): number => Math.min(ways, Math.ceil(length / run)) - 1;

/** `keys` has a slot for each key of the records. */
export function planMerge(plan: RoutinePlan, keys: readonly Slot[], merge: Merge, write: RecordWriter): void {
  const [rows, length] = keys[0].shape;
  const searches = othersIn(merge, length) > 1 ? SEARCHES_AT_ONCE : 1;
  forEachUnit(plan, { name: "sort_merge", count: rows * length, work: rows * length }, (k, unit) => {
    const { b } = k;
    const [count, run, merged, others] = k.sizes(length, merge.run, merge.run * merge.ways, othersIn(merge, length));
    const [row, position] = [k.index(unit.div(count), rows), unit.rem(count)];
    const recordAt = (place: Value): Keys => keys.flatMap((slot) => k.load(slot, [row, k.index(place, length)]));
    const own = recordAt(position);
    const [first, ownStart] = [merged, run].map((size) => position.and(size.neg()));
    const end = first.plus(merged).min(count);
    const rank = b.variable(first.plus(position.minus(ownStart)));
    b.for(0, others, searches, (number) => {
      const bisections = range(searches).map((ahead) => {
        const unskipped = first.plus(number.plus(ahead).times(run));
        const isEarlier = unskipped.lt(ownStart);
        const start = isEarlier.select(unskipped, unskipped.plus(run));
        return { start, isEarlier, stop: start.plus(run).min(end), next: b.variable(start) };
      });
      const step = b.variable(run);
      b.loop((halving) => {
        const stride = b.get(step);
        b.breakIf(stride.eq(0), halving);
        for (const { isEarlier, stop, next } of bisections) {
          const probe = b.get(next).plus(stride);
          const passes = probe.le(stop).and(sortsAhead(recordAt(probe.min(stop).minus(1)), own, isEarlier));
          b.set(next, passes.select(probe, b.get(next)));
        }
        b.set(step, stride.shr(1));
      });
      b.set(
        rank,
        bisections.reduce((sum, { start, next }) => sum.plus(b.get(next).minus(start)), b.get(rank)),
      );
    });
    write(k, row, k.index(b.get(rank), length), own);
  });
}

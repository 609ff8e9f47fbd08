// Merges each run of some rising integers with the same run of others. The inputs are the first keys and their bounds, as
// for `segments`, and then the second. One pass counts, so that the other knows where each run's results go.
import { forEachUnit } from "../../codegen/launch.js";
import { positionTypeFor } from "../../core/dtype.js";
import { primitive } from "../../graph/primitive.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Value } from "../../ir/value.js";

/** Which keys are kept: those that either side has, or those that both have. */
export type Kept = "either" | "both";

/** In additions, for each key. */
const COST = 8;

/** One item walks a whole run, and a GPU would wait for a longer one. */
const LONGEST = { cpu: 2 ** 20, gpu: 2 ** 8 };

interface Side {
  readonly start: Value;
  readonly end: Value;
  keyAt(position: Value): Value;
}

function forEachRun(
  plan: RoutinePlan,
  name: string,
  body: (k: RoutineKernel, run: Value, sides: Side[]) => void,
): void {
  const lengths = plan.inputs.map(({ shape }) => shape[0]);
  forEachUnit(plan, { name, count: lengths[1] - 1, work: COST * (lengths[0] + lengths[2]) }, (k, run) => {
    const read = (input: number, at: Value): Value => k.read(input, [k.index(at, lengths[input])])[0];
    const sides = [0, 2].map((keys): Side => {
      const [start, end] = [run, run.plus(1)].map((at) => read(keys + 1, at).cast(k.indexType));
      return { start, end, keyAt: (position) => read(keys, position) };
    });
    body(k, run, sides);
  });
}

/** Calls `visit` for each distinct key in turn, with whether it is kept, and its position on each side or -1. */
function walk(
  { b }: RoutineKernel,
  sides: Side[],
  kept: Kept,
  visit: (keeps: Value, positions: Value[]) => void,
): void {
  const cursors = sides.map(({ start }) => b.variable(start));
  b.loop((merging) => {
    const at = cursors.map((cursor) => b.get(cursor));
    const isOver = sides.map(({ end }, n) => at[n].ge(end));
    b.breakIf(kept === "both" ? isOver[0].or(isOver[1]) : isOver[0].and(isOver[1]), merging);
    const keys = sides.map(({ keyAt }, n) => keyAt(isOver[n].select(0, at[n])));
    const has = [0, 1].map((n) => isOver[n].not().and(isOver[1 - n].or(keys[n].le(keys[1 - n]))));
    visit(
      has[0].and(has[1]).or(b.constant("bool", Number(kept === "either"))),
      has.map((own, n) => own.select(at[n], -1)),
    );
    for (const n of [0, 1]) b.set(cursors[n], at[n].plus(has[n].cast(at[n].type)));
  });
}

function planCounts(plan: RoutinePlan, kept: Kept): void {
  forEachRun(plan, "merge_count", (k, run, sides) => {
    const { b } = k;
    const longest = LONGEST[plan.traits.schedule];
    const fits = b.variable(sides.map(({ start, end }) => end.minus(start).le(longest)).reduce((x, y) => x.and(y)));
    const count = b.variable(b.int(0));
    b.if(b.get(fits), () => {
      for (const { start, end, keyAt } of sides)
        b.for(start.plus(1), end, 1, (at) => b.set(fits, b.get(fits).and(keyAt(at.minus(1)).lt(keyAt(at)))));
      walk(k, sides, kept, (keeps) => b.set(count, b.get(count).plus(keeps.cast("int32"))));
    });
    b.store(k.memory(plan.result(), "write"), run, b.get(fits).select(b.get(count), -1));
  });
}

function planPairs(plan: RoutinePlan, kept: Kept): void {
  forEachRun(plan, "merge_runs", (k, run, sides) => {
    const { b } = k;
    const pairs = k.memory(plan.result(), "write");
    const next = b.variable(b.load(k.memory(plan.input(4), "read"), run).cast(k.indexType));
    walk(k, sides, kept, (keeps, positions) =>
      b.if(keeps, () => {
        for (const n of [0, 1]) b.store(pairs, b.get(next).times(2).plus(n), positions[n].cast(pairs.type));
        b.set(next, b.get(next).plus(1));
      }),
    );
  });
}

/** How many keys each merged run has: -1 if it is too long, or if its keys don't strictly rise. Both sides have some keys. */
export const countMerged = primitive<Kept>({
  name: "countMerged",
  kind: "routine",
  type: ([, { shape }]) => ({ shape: [shape[0] - 1], dtype: "int32" }),
  lower: (_, kept) => ({ kind: "routine", name: "merge_count", plan: (plan) => planCounts(plan, kept) }),
  cost: () => COST,
});

/** For each of the `count` merged keys, its position on each side, or -1. A fifth input has the merged runs' bounds. */
export const mergeRuns = primitive<{ readonly kept: Kept; readonly count: number }>({
  name: "mergeRuns",
  kind: "routine",
  type: ([first, , second], { count }) => ({
    shape: [count, 2],
    dtype: positionTypeFor(Math.max(first.shape[0], second.shape[0])),
  }),
  lower: (_, { kept }) => ({ kind: "routine", name: "merge_runs", plan: (plan) => planPairs(plan, kept) }),
  cost: () => COST,
});

// The median of large windows of bytes, by Huang's method: a histogram slides down each column, and the median with it.

import { forEachUnit } from "../../codegen/launch.js";
import { sizeOf } from "../../core/shape.js";
import { primitive } from "../../graph/primitive.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Value } from "../../ir/value.js";
import { type Extent, placesOf } from "./window.js";

const LEVELS = 256;
const GPU_GROUP_SIZE = 64;
/** A run of rows starts by counting a whole window, which pays only if the run is long. */
const SHORTEST_RUN = 64;

/** `column` counts elements, so each channel has its own. */
function slideDown(k: RoutineKernel, plan: RoutinePlan, extent: Extent, column: Value, [top, bottom]: Value[]): void {
  const { b } = k;
  const [source, target] = [plan.input(0), plan.result()];
  const [pixels, medians] = [k.memory(source, "read"), k.memory(target, "write")];
  const [sourcePitch, targetPitch] = [source, target].map(({ shape }) => k.size(sizeOf(shape.slice(1))));
  const [height, width, channels] = k.sizes(...extent, source.shape[2] ?? 1);
  const half = height.times(width).shr(1).cast("int32");
  const counts = b.scratch("private", "uint16", LEVELS);
  const countOf = (level: Value): Value => b.load(counts, level).cast("int32");
  const [median, below] = [b.variable(b.int(0)), b.variable(b.int(0))];

  const countRow = (row: Value, change: 1 | -1): void => {
    const start = row.times(sourcePitch).plus(column);
    b.for(start, start.plus(width.times(channels)), channels, (position) => {
      const level = b.load(pixels, position).cast("int32");
      b.store(counts, level, countOf(level).plus(change).cast("uint16"));
      b.set(below, b.get(below).plus(level.lt(b.get(median)).cast("int32").times(change)));
    });
  };
  const moveMedian = (): void => {
    b.loop((label) => {
      b.breakIf(b.get(below).le(half), label);
      b.set(median, b.get(median).minus(1));
      b.set(below, b.get(below).minus(countOf(b.get(median))));
    });
    b.loop((label) => {
      const upTo = b.get(below).plus(countOf(b.get(median)));
      b.breakIf(upTo.gt(half), label);
      b.set(below, upTo);
      b.set(median, b.get(median).plus(1));
    });
  };

  b.for(0, LEVELS, 1, (level) => b.store(counts, level, 0));
  b.for(top, top.plus(height).minus(1), 1, (row) => countRow(row, 1));
  b.for(top, bottom, 1, (row) => {
    countRow(row.plus(height).minus(1), 1);
    moveMedian();
    b.store(medians, row.times(targetPitch).plus(column), b.get(median).cast("uint8"));
    countRow(row, -1);
  });
}

function planMedian(plan: RoutinePlan, extent: Extent): void {
  const [height, ...across] = plan.result().shape;
  const [columns, run] = [sizeOf(across), Math.max(SHORTEST_RUN, 4 * extent[0])];
  const [count, work] = [columns * Math.ceil(height / run), 8 * extent[1] * columns * height];
  forEachUnit(plan, { name: "median", count, work, maxGroupSize: GPU_GROUP_SIZE }, (k, unit) => {
    const top = unit.div(k.size(columns)).times(k.size(run));
    slideDown(k, plan, extent, unit.rem(k.size(columns)), [top, top.plus(k.size(run)).min(k.size(height))]);
  });
}

/** The params are the window's size. */
export const slidingMedian = primitive<Extent>({
  name: "slidingMedian",
  kind: "routine",
  type: ([{ shape }], extent) => ({ shape: placesOf(shape, extent), dtype: "uint8" }),
  lower: (_, extent) => ({ kind: "routine", name: "median", plan: (plan) => planMedian(plan, extent) }),
});

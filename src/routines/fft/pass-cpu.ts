// An FFT pass on a CPU. Each lane takes a column, so butterflies need no shuffles, and the points stay in the cache.

import { forEachUnit } from "../../codegen/launch.js";
import { bytesOf, type ComplexDType, partOf } from "../../core/dtype.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import type { Memory } from "../../ir/kernel.js";
import type { Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { butterfliesOf, Columns, lineOf, type PassSchedule, SMALL_RADIX, SMALL_SIZE } from "./pass.js";

/** A task takes as many columns as it needs to use up each cache line that it loads. */
const COLUMN_BYTES = 64;
/** The two copies of a task's columns then take 256 KiB. */
const PASS_RADIX = 2048;
const STAGE_RADIX = 4;

export function cpuPasses(plan: RoutinePlan, dtype: ComplexDType, size: number): PassSchedule {
  const type = partOf(dtype);
  const large = size >= SMALL_SIZE;
  const lanes = large ? COLUMN_BYTES / bytesOf(dtype) : 1;
  return {
    passRadix: large ? Math.min(PASS_RADIX, size / lanes) : SMALL_RADIX,
    stageRadix: large ? STAGE_RADIX : SMALL_RADIX,
    launch(pass): void {
      const { radix, stages } = pass;
      const line = lineOf(pass, lanes);
      const perLine = Math.ceil(line / lanes);
      const units = { name: "fft", count: (size / radix / line) * perLine, work: 8 * size * Math.log2(radix) };
      const firstOf = (k: RoutineKernel, unit: Value): Value => {
        if (line % lanes === 0) return unit.times(lanes);
        const [vectors, length, last] = k.sizes(perLine, line, Math.max(0, line - lanes));
        return unit.div(vectors).times(length).plus(unit.rem(vectors).times(lanes).min(last));
      };
      forEachUnit(plan, units, (k, unit) => {
        const { b } = k;
        const columns = new Columns(k, pass, lanes);
        const first = firstOf(k, unit);
        const sides = [0, 1].map(() => b.scratch("private", type, 2 * radix * lanes));
        const partAt = (point: Value, part: number): Value => point.times(2 * lanes).plus(part * lanes);
        const loadFrom =
          (memory: Memory) =>
          (point: Value): Element =>
            [0, 1].map((part) => b.load(memory, partAt(point, part), { lanes, aligned: true }));
        const storeTo = (memory: Memory, point: Value, element: Element): void => {
          for (const [part, value] of element.entries()) b.store(memory, partAt(point, part), value.splat(lanes), true);
        };

        b.for(0, radix, 1, (point) => storeTo(sides[0], point, columns.load(first, point)));
        for (const [number, stage] of stages.entries()) {
          const run = butterfliesOf(k, pass, stage);
          b.for(0, radix / stage.radix, 1, (butterfly) => {
            for (const { point, element } of run(butterfly, loadFrom(sides[number % 2])))
              storeTo(sides[(number + 1) % 2], point, element);
          });
        }
        b.for(0, radix, 1, (point) => columns.store(first, point, loadFrom(sides[stages.length % 2])(point)));
      });
    },
  };
}

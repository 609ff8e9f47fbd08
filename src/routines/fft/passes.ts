// Cuts a complex transform into passes, for a length whose prime factors all have butterflies.

import type { ComplexDType } from "../../core/dtype.js";
import { sizeOf } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan } from "../../graph/routine.js";
import { type Element, scale } from "../../ir/ops/complex.js";
import { powerOfTwo } from "../../ir/ops/exponents.js";
import type { Value } from "../../ir/value.js";
import { conj, rotate } from "./butterflies.js";
import { radicesOf } from "./factors.js";
import type { FftPass, RadixStep } from "./pass.js";
import { cpuPasses } from "./pass-cpu.js";
import { gpuPasses } from "./pass-gpu.js";
import { type Ends, type Lines, pointOf, type Reader, type Writer } from "./site.js";
import type { Twiddles } from "./twiddles.js";

/** A pass's table with more columns is kept as two. */
const MAX_TABLE_COLUMNS = 64;

export interface Transform extends Ends {
  readonly lines: Lines;
  readonly dtype: ComplexDType;
  readonly twiddles: Twiddles;
  /** Whether the node's numbers scale it. */
  readonly isScaled?: boolean;
  /** If given, the results are multiplied by these, conjugated and transformed again. */
  readonly between?: Reader;
}

const bitsIn = (count: number): number => Math.ceil(Math.log2(count));

/**
 * A sum may overflow before it is scaled, and scaling first would make small terms underflow. So each pass halves its
 * points as often as it may double them, until only a factor near 1 is left. This gives that factor, and the halvings.
 */
export function scalingNumbers(length: number, factor: number): number[] {
  const halvings = Math.max(0, bitsIn(Math.min(length, 1 / factor)));
  return [factor * 2 ** halvings, halvings];
}

function shrinkOf(k: RoutineKernel, { done, radix }: RadixStep): Value {
  const [, rest, halvings] = k.scalars;
  const [before, after] = k.sizes(bitsIn(done), bitsIn(done * radix)).map((bits) => bits.cast("int32").min(halvings));
  return powerOfTwo(before.minus(after), rest);
}

const stepsOf = (radices: readonly number[]): RadixStep[] =>
  radices.map((radix, number) => ({ radix, done: sizeOf(radices.slice(0, number)) }));

function bufferFor(plan: RoutinePlan, { outer, length, inner }: Lines, dtype: ComplexDType): Ends {
  const slot = plan.temporary({ shape: [outer, length, inner], dtype });
  return {
    read: (k, site) => k.load(slot, [site.outer, pointOf(k, site, length), site.inner]),
    write: (k, site, z) => k.store(slot, [site.outer, pointOf(k, site, length), site.inner], z),
  };
}

const scheduleOf = (plan: RoutinePlan, lines: Lines, dtype: ComplexDType) =>
  (plan.traits.schedule === "gpu" ? gpuPasses : cpuPasses)(plan, dtype, lines);

/** Whether a pass has all the results of a line at hand, as `combine` needs. */
export const takesOnePass = (plan: RoutinePlan, lines: Lines, dtype: ComplexDType): boolean =>
  radicesOf(lines.length, scheduleOf(plan, lines, dtype).passRadix).length === 1;

export function planPasses(plan: RoutinePlan, transform: Transform): void {
  const { lines, dtype, twiddles, isScaled, between, combine } = transform;
  const schedule = scheduleOf(plan, lines, dtype);
  const radices = radicesOf(lines.length, schedule.passRadix);
  // A second run starts with the radix that the first ends with. They then have the same columns, and are one pass.
  const steps = [...stepsOf(radices), ...(between ? stepsOf(radices.toReversed()).slice(1) : [])];
  const buffers = steps.slice(1).map(() => bufferFor(plan, lines, dtype));
  const finished = (k: RoutineKernel, z: Element): Element => (isScaled ? scale(z, k.scalars[1]) : z);
  const last: Writer = between || combine ? transform.write : (k, at, z) => transform.write(k, at, finished(k, z));

  const passes = steps.map(({ radix, done }, number): FftPass => {
    const read = buffers[number - 1]?.read ?? transform.read;
    return {
      ...lines,
      radix,
      done,
      twiddles,
      tables: done > 1 ? twiddles.addPowers(radix, done, radix * done, MAX_TABLE_COLUMNS) : [],
      stages: stepsOf(schedule.stagesOf(radix)).map((stage) => ({
        ...stage,
        table: stage.done > 1 ? twiddles.add(stage.radix, stage.done, 1, stage.radix * stage.done) : undefined,
      })),
      reader(k) {
        const shrink = isScaled && number < radices.length ? shrinkOf(k, { radix, done }) : undefined;
        return (site) => (shrink ? scale(read(k, site), shrink) : read(k, site));
      },
      write: buffers[number]?.write ?? last,
      between:
        between && number === radices.length - 1
          ? (k, site, z) => conj(rotate(finished(k, z), between(k, site)))
          : undefined,
      combine: combine && ((k, point, result) => combine(k, point, (own) => finished(k, result(own)))),
    };
  });
  twiddles.compute();
  for (const pass of passes) schedule.launch(pass);
}

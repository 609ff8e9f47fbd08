// The routine that transforms along one axis, for a length whose prime factors all have butterflies.

import { type ComplexDType, type FloatDType, partOf } from "../../core/dtype.js";
import { powerOfTwoAbove } from "../../core/rounding.js";
import { sizeOf } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import { type Rule, ruleFor } from "../../graph/rule.js";
import { type Index, unflatten } from "../../graph/symbolic.js";
import type { Element } from "../../ir/ops/complex.js";
import { radicesOf } from "./factors.js";
import type { Pass, Step } from "./pass.js";
import { cpuPasses } from "./pass-cpu.js";
import { gpuPasses } from "./pass-gpu.js";
import { type Table, Twiddles } from "./twiddles.js";

/** A table with more columns is kept as two, which costs a product for each point and a rounding. */
const MAX_TABLE_COLUMNS = 64;

const stepsOf = (length: number, limit: number): Step[] =>
  radicesOf(length, limit).map((radix, number, all) => ({ radix, done: sizeOf(all.slice(0, number)) }));

function tablesOf(twiddles: Twiddles, { radix, done }: Step): Table[] {
  if (done === 1) return [];
  if (done <= MAX_TABLE_COLUMNS) return [twiddles.add(radix, done, 1, radix * done)];
  const low = powerOfTwoAbove(Math.sqrt(done));
  return [twiddles.add(radix, low, 1, radix * done), twiddles.add(radix, Math.ceil(done / low), low, radix * done)];
}

function planTransform(plan: RoutinePlan, axis: number, dtype: ComplexDType): void {
  const [{ shape }] = plan.inputs;
  const [size, length, inner] = [sizeOf(shape), shape[axis], sizeOf(shape.slice(axis + 1))];
  const schedule =
    plan.traits.schedule === "gpu" ? gpuPasses(plan, dtype, size, length, inner) : cpuPasses(plan, dtype, size);
  const steps = stepsOf(length, schedule.passRadix);
  const between: Slot[] = steps.slice(1).map(() => plan.temporary({ shape: [size], dtype }));
  const twiddles = new Twiddles();

  const passes = steps.map(
    (step, number): Pass => ({
      ...step,
      size,
      length,
      inner,
      twiddles,
      tables: tablesOf(twiddles, step),
      stages: stepsOf(step.radix, schedule.stageRadix).map(({ radix, done }) => ({
        radix,
        done,
        table: done > 1 ? twiddles.add(radix, done, 1, radix * done) : undefined,
      })),
      load(k: RoutineKernel, position: Index): Element {
        if (number > 0) return k.load(between[number - 1], [position]);
        const [re, im] = k.read(0, unflatten(position, shape));
        return [re, im.mul(k.scalars[0])];
      },
      store(k: RoutineKernel, position: Index, [re, im]: Element): void {
        if (number < between.length) k.store(between[number], [position], [re, im]);
        else k.write(unflatten(position, shape), [re.mul(k.scalars[1]), im.mul(k.scalars[2])]);
      },
    }),
  );
  twiddles.compute(plan, dtype);
  for (const pass of passes) schedule.launch(pass);
}

/**
 * Its numbers scale the input's imaginary part, and the result's real and imaginary part. The inverse transform is the
 * conjugate of the transform of the conjugate, so it needs no kernels of its own.
 */
export const transformRule = (axis: number, dtype: ComplexDType): Rule =>
  ruleFor(`fft ${axis} ${dtype}`, () => ({
    kind: "routine",
    name: "fft",
    readCounts: [1],
    streams: true,
    scalarTypes: Array<FloatDType>(3).fill(partOf(dtype) as FloatDType),
    plan: (plan) => planTransform(plan, axis, dtype),
  }));

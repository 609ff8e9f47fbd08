// The routine that transforms along one axis, for a length whose prime factors all have butterflies.

import type { ComplexDType } from "../../core/dtype.js";
import { powerOfTwoAbove, sizeOf } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import { type Index, unflatten } from "../../graph/symbolic.js";
import { type Element, scale } from "../../ir/ops/complex.js";
import { powerOfTwo } from "../../ir/ops/exponents.js";
import { radicesOf } from "./factors.js";
import type { FftPass, RadixStep } from "./pass.js";
import { cpuPasses } from "./pass-cpu.js";
import { gpuPasses } from "./pass-gpu.js";
import { type Table, Twiddles } from "./twiddles.js";

/** A table with more columns is kept as two, which costs a product for each point and a rounding. */
const MAX_TABLE_COLUMNS = 64;
/** The same on a CPU if there are few lines, since making the table would then take longer than the transform. */
const FOR_FEW_LINES = { lines: 4, columns: 16 };

const bitsIn = (count: number): number => Math.ceil(Math.log2(count));

const stepsOf = (length: number, limit: number): RadixStep[] =>
  radicesOf(length, limit).map((radix, number, all) => ({ radix, done: sizeOf(all.slice(0, number)) }));

function tablesOf(twiddles: Twiddles, { radix, done }: RadixStep, mostColumns: number): Table[] {
  if (done === 1) return [];
  if (done <= mostColumns) return [twiddles.add(radix, done, 1, radix * done)];
  const low = powerOfTwoAbove(Math.sqrt(done));
  return [twiddles.add(radix, low, 1, radix * done), twiddles.add(radix, Math.ceil(done / low), low, radix * done)];
}

/** The inverse transform is the conjugate of the transform of the conjugate, so it needs no kernels of its own. */
export function planTransform(plan: RoutinePlan, axis: number, dtype: ComplexDType): void {
  const [{ shape }] = plan.inputs;
  const [size, length, inner] = [sizeOf(shape), shape[axis], sizeOf(shape.slice(axis + 1))];
  const schedule =
    plan.traits.schedule === "gpu" ? gpuPasses(plan, dtype, size, length, inner) : cpuPasses(plan, dtype, size);
  const steps = stepsOf(length, schedule.passRadix);
  const between: Slot[] = steps.slice(1).map(() => plan.temporary({ shape: [size], dtype }));
  const twiddles = new Twiddles();
  const hasFewLines = plan.traits.schedule === "cpu" && size <= FOR_FEW_LINES.lines * length;

  const passes = steps.map(
    (step, number): FftPass => ({
      ...step,
      size,
      length,
      inner,
      twiddles,
      tables: tablesOf(twiddles, step, hasFewLines ? FOR_FEW_LINES.columns : MAX_TABLE_COLUMNS),
      stages: stepsOf(step.radix, schedule.stageRadix).map(({ radix, done }) => ({
        radix,
        done,
        table: done > 1 ? twiddles.add(radix, done, 1, radix * done) : undefined,
      })),
      loader(k: RoutineKernel): (position: Index) => Element {
        const [direction, , halvings] = k.scalars;
        const dones = k.sizes(bitsIn(step.done), bitsIn(step.done * step.radix));
        const [before, after] = dones.map((bits) => bits.cast("int32").min(halvings));
        const shrink = powerOfTwo(before.minus(after), direction);
        return (position) => {
          if (number > 0) return scale(k.load(between[number - 1], [position]), shrink);
          const [re, im] = k.read(0, unflatten(position, shape));
          return [re.mul(shrink), im.mul(shrink.mul(direction))];
        };
      },
      store(k: RoutineKernel, position: Index, [re, im]: Element): void {
        const [direction, rest] = k.scalars;
        if (number < between.length) k.store(between[number], [position], [re, im]);
        else k.write(unflatten(position, shape), [re.mul(rest), im.mul(rest.mul(direction))]);
      },
    }),
  );
  twiddles.compute(plan, dtype);
  for (const pass of passes) schedule.launch(pass);
}

/**
 * The numbers of a transform. A sum may overflow before it is scaled, and scaling first would make small terms
 * underflow. So each pass halves its points as often as it may double them, until only a factor near 1 is left.
 */
export function transformNumbers(length: number, direction: number, factor: number): number[] {
  const halvings = Math.max(0, bitsIn(Math.min(length, 1 / factor)));
  return [direction, factor * 2 ** halvings, halvings];
}

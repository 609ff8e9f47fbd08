// Sorts long rows by their keys' bytes, the least significant first. Each pass counts, scans the counts and scatters.
import { positionTypeFor } from "../../core/dtype.js";
import { range } from "../../core/shape.js";
import type { Launcher, RoutinePlan, Slot } from "../../graph/routine.js";
import type { ScalarType } from "../../ir/kernel.js";
import { arithmetic } from "../../ir/ops/reducers.js";
import { planScan } from "../scan/plan.js";
import { keyBytesOf, keysOf, type Ordering } from "./keys.js";
import { cpuRadix } from "./radix-cpu.js";
import { gpuRadix, suitsGpuRadix } from "./radix-gpu.js";
import { DIGITS, type RadixPass, type Records } from "./radix-pass.js";

/** Keys are signed, so the top bit of their highest byte counts the other way. */
const SIGN = DIGITS / 2;

export function planRadixSort(plan: RoutinePlan, { origins, descending, usedBytes }: Ordering): void {
  const [input, result] = [plan.input(0), plan.result()];
  const [rows, length] = input.shape;
  const schedule =
    plan.traits.schedule === "gpu" && suitsGpuRadix(plan.traits)
      ? gpuRadix(plan, origins ? (result.dtype as ScalarType) : undefined)
      : cpuRadix(plan);
  const chunks = Math.ceil(length / schedule.chunk);
  const table = { shape: [rows, DIGITS * chunks], dtype: positionTypeFor(length) } as const;
  const [counts, offsets] = [plan.temporary(table), plan.temporary(table)];

  // Passes go back and forth between these, so that the last ends in the first.
  const sides: Records[] = [
    { elements: origins ? plan.temporary(input) : result, origins: origins ? result : undefined },
    { elements: plan.temporary(input), origins: origins ? plan.temporary(result) : undefined },
  ];
  const bytes = keyBytesOf(input.dtype)
    .flatMap((count, key) =>
      range(count).map((byte) => ({ key, shift: 8 * (count - 1 - byte), flip: byte ? 0 : SIGN })),
    )
    .reverse()
    .slice(0, usedBytes);

  const kernels = new Map<string, { pass: RadixPass; count: Launcher | undefined; scatter: Launcher }>();
  let from: Records = { elements: input, origins: undefined };
  for (const [number, { key, shift, flip }] of bytes.entries()) {
    const to = sides[(bytes.length - 1 - number) % 2];
    const variant = `${key} ${Boolean(from.origins)}`;
    let built = kernels.get(variant);
    if (!built) {
      const digits: RadixPass["digits"] = (k) => {
        const [bits, flipped] = [k.varying(), k.varying()];
        return (element) => {
          const own = keysOf(element, descending)[key];
          const shifted = own.shr(bits.cast(own.type)).cast("int32");
          return shifted.and(DIGITS - 1).xor(flipped.cast("int32"));
        };
      };
      const pass = { from, to, counts, offsets, digits };
      built = { pass, count: schedule.count?.(pass), scatter: schedule.scatter(pass) };
      kernels.set(variant, built);
    }
    const [own, actual] = [built.pass, { from, to }].map((ends) => [ends.from, ends.to].flatMap(Object.values));
    const swap = new Map<Slot, Slot>(own.map((slot, position) => [slot, actual[position]]));
    if (built.count) {
      built.count(rows * chunks, [shift, flip], swap);
      planOffsets(plan, counts, offsets);
    }
    built.scatter(rows * chunks, [shift, flip], swap);
    from = to;
  }
}

function planOffsets(plan: RoutinePlan, counts: Slot, offsets: Slot): void {
  planScan(plan, {
    name: "sort_offsets",
    shape: counts.shape,
    axis: 1,
    monoid: arithmetic("sum", counts.dtype),
    read: (k, at) => k.load(counts, at),
    write: (k, at, [end]) => k.store(offsets, at, [end.minus(k.load(counts, at)[0])]),
  });
}

// Which source pixels each pixel of a resized axis takes, and with what weights.
//
// Distances are counted in steps of 1 / (2 · to) of a source pixel. Every centre is then a whole number, so positions
// are exact at any size: source pixel j is at (2j + 1) · to, and new pixel i at (2i + 1) · from.

import { forEachUnit } from "../../codegen/launch.js";
import { foldOver, Register } from "../../codegen/variables.js";
import type { FloatDType } from "../../core/dtype.js";
import type { RoutinePlan, Slot } from "../../graph/routine.js";
import type { Builder } from "../../ir/builder.js";
import { add, type Element } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";

function sinc(x: Value): Value {
  const angle = x.mul(Math.PI);
  return x.eq(0).select(1, angle.maths("sin").div(angle));
}

/** Keys's cubic, with a = -1/2. */
function cubic(x: Value): Value {
  const near = x.mul(1.5).sub(2.5).mul(x).mul(x).add(1);
  const far = x.sub(5).mul(x).add(8).mul(x).sub(4).mul(-0.5);
  return x.lt(1).select(near, far);
}

/** Radii and distances are in pixels of the coarser image. */
const CURVES = {
  linear: { radius: 1, at: (x: Value): Value => x.neg().add(1) },
  bicubic: { radius: 2, at: cubic },
  lanczos: { radius: 3, at: (x: Value): Value => sinc(x).mul(sinc(x.div(3))) },
};

export type Filter = keyof typeof CURVES | "area";

/** The distance from which on the weight is 0. */
const reachOf = (filter: Filter, from: number, to: number): number =>
  filter === "area" ? from + to : 2 * CURVES[filter].radius * Math.max(from, to);

/** How many source pixels beyond an edge the windows can take. */
export const marginOf = (filter: Filter, from: number, to: number): number =>
  filter === "area" ? 0 : Math.ceil(reachOf(filter, from, to) / (2 * to));

export interface Weights {
  /** For each new pixel, the first source pixel of its window and their count. */
  readonly windows: Slot;
  /** A row for each new pixel. Each window's weights add up to 1. */
  readonly weights: Slot;
  readonly taps: number;
  /** For `blockedSum`. */
  readonly block: number;
}

const SHORTEST_BLOCK = 32;

/** Adds `term(0)` to `term(count - 1)`. It sums blocks first, so that a long window gathers little rounding error. */
export function blockedSum(
  b: Builder,
  count: Value,
  block: Value,
  zero: Element,
  term: (k: Value) => Element,
): Element {
  const total = new Register(b, zero);
  b.for(0, count, block, (start) => {
    const part = foldOver(b, start, start.plus(block).min(count), zero, (k, sum) => add(sum, term(k)));
    total.set(add(total.get(), part));
  });
  return total.get();
}

/** An axis is scaled to the length `to`, of which `count` pixels are kept, from `skipped` on. */
export interface Scaling {
  readonly to: number;
  readonly skipped: number;
  readonly count: number;
}

/** Launches the kernel that fills the tables. The source has `margin` more pixels at each end; windows are cut there. */
export function planWeights(
  plan: RoutinePlan,
  filter: Filter,
  from: number,
  { to, skipped, count: kept }: Scaling,
  margin: number,
  type: FloatDType,
): Weights {
  const taps = Math.min(Math.ceil(reachOf(filter, from, to) / to), from + 2 * margin);
  const block = Math.max(SHORTEST_BLOCK, Math.ceil(Math.sqrt(taps)));
  const windows = plan.temporary({ shape: [kept, 2], dtype: "int64" });
  const weights = plan.temporary({ shape: [kept, taps], dtype: type });
  forEachUnit(plan, { name: "resize_weights", count: kept, work: 40 * kept * taps }, (k, pixel) => {
    const { b } = k;
    const [pitch, blockLength, start] = k.sizes(taps, block, skipped);
    const [fromSize, toSize, marginSize] = k.sizes(from, to, margin).map((size) => size.cast("int64"));
    const [step, coarse] = [toSize.times(2), fromSize.max(toSize).times(2)];
    const reach = filter === "area" ? fromSize.plus(toSize) : coarse.times(CURVES[filter].radius);
    const centre = pixel.plus(start).cast("int64").times(2).plus(1).times(fromSize).plus(marginSize.times(step));
    const first = centre.minus(reach).plus(toSize).max(0).div(step);
    const beyond = centre.plus(reach).plus(toSize).minus(1).div(step);
    const end = beyond.min(fromSize.plus(marginSize.times(2)));
    const count = end.minus(first).cast(k.indexType);
    for (const [part, value] of [first, end.minus(first)].entries())
      b.store(k.memory(windows, "write"), pixel.times(2).plus(part), value);

    const [table, row] = [k.memory(weights, "write"), pixel.times(pitch)];
    const [total] = blockedSum(b, count, blockLength, [b.constant(type, 0)], (tap) => {
      const offset = first.plus(tap.cast("int64")).times(step).plus(toSize).minus(centre);
      const weight =
        filter === "area"
          ? reach.minus(offset).min(reach.plus(offset)).min(fromSize.min(toSize).times(2)).cast(type)
          : CURVES[filter].at(offset.cast(type).abs().div(coarse.cast(type)));
      b.store(table, row.plus(tap), weight);
      return [weight];
    });
    b.for(row, row.plus(count), 1, (at) => b.store(table, at, b.load(table, at).div(total)));
  });
  return { windows, weights, taps, block };
}

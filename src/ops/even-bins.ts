// Equal bins between two ends, which are the parts of input 1 so that they take one operand on the tape. The node's number is how many there are.

import type { DType, FloatDType } from "../core/dtype.js";
import type { Value } from "../ir/value.js";
import { pointwise, sharedParams } from "./pointwise.js";

interface Bins {
  /** Whether floats can tell all the edges apart. */
  readonly distinct: Value;
  edge(bin: Value): Value;
  guess(x: Value): Value;
}

/** Equal ends are moved apart, as in NumPy. */
function binsBetween(low: Value, high: Value, count: Value): Bins {
  const margin = low.eq(high).select(low.like(0.5), 0);
  const [start, stop] = [low.sub(margin), high.add(margin)];
  const bins = count.cast(low.type);
  // The span of huge ends would overflow, and so would the density between tiny ones.
  const size = start.abs().max(stop.abs());
  const scale = size.gt(2 ** 100).select(size.like(0.25), size.lt(2 ** -60).select(size.like(2 ** 64), 1));
  const [first, unit] = [start.mul(scale), scale.like(1).div(scale)];
  const span = stop.mul(scale).sub(first);
  const [width, density] = [span.div(bins), bins.div(span)];
  const inner = (bin: Value): Value => bin.cast(low.type).mul(width).add(first).mul(unit);
  const step = width.mul(unit);
  return {
    distinct: start.add(step).gt(start).and(stop.sub(step).lt(stop)),
    edge: (bin) => bin.eq(count).select(stop, bin.eq(0).select(start, inner(bin))),
    guess: (x) => x.cast(low.type).mul(scale).sub(first).mul(density).cast(count.type),
  };
}

const explainRange = (site: number, bins: bigint): Error =>
  new RangeError(
    site === 0
      ? "histogram: the array holds a NaN or an infinity, so it has no range of its own. Give one."
      : `histogram: floats can't cut the range into ${bins} equal bins. Give another range, or fewer bins.`,
  );

/** The guess may be one off, so the edges have the last word. An element outside them gets -1. */
function binOf(x: Value, bins: Bins, count: Value): Value {
  const edge = (bin: Value): Value => bins.edge(bin).cast(x.type);
  const near = bins.guess(x).min(count.minus(1)).max(0);
  const above = x.ge(edge(near.plus(1))).and(near.plus(1).lt(count));
  const bin = near.plus(above.cast("int32")).minus(x.lt(edge(near)).cast("int32"));
  return x.le(edge(count)).select(bin, -1);
}

/** It gives the bin of each element of input 0, or the lower edge of each bin that input 0 names. */
export const evenBinsParams = sharedParams((gives: "bin" | "edges", from: DType, ends: FloatDType) => ({
  dtype: gives === "bin" ? ("int32" as const) : ends,
  mayFail: true,
  gives,
  from,
}));

export const evenBins = pointwise<ReturnType<typeof evenBinsParams>>("evenBins", ({ gives }) => ({
  name: gives,
  cost: 12,
  scalarTypes: ["int32"],
  explainFault: explainRange,
  emit({ args: [[x], [low, high]], scalars: [count], fail }) {
    const bins = binsBetween(low, high, count);
    fail(low.isFinite().and(high.isFinite()).not(), count, 0);
    fail(bins.distinct.not(), count, 1);
    return [gives === "bin" ? binOf(x, bins, count) : bins.edge(x)];
  },
}));

// The routine that transforms along one axis. Real signals and Bluestein's method add steps at the ends of its passes.

import { type ComplexDType, complexOf } from "../../core/dtype.js";
import { sizeOf } from "../../core/shape.js";
import type { RoutinePlan } from "../../graph/routine.js";
import type { Index } from "../../graph/symbolic.js";
import type { Element } from "../../ir/ops/complex.js";
import { asConvolution, circleFor, headroomFor } from "./bluestein.js";
import { planPasses, scalingNumbers, takesOnePass } from "./passes.js";
import { complexLengthOf, endsOf, pairingFactorOf, type Signal } from "./signal.js";
import { coordsOf, type Ends, pointOf } from "./site.js";
import { Twiddles } from "./twiddles.js";

export function planTransform(plan: RoutinePlan, signal: Signal): void {
  const [{ shape, dtype: given }] = plan.inputs;
  const [dtype, length] = [complexOf(given) as ComplexDType, complexLengthOf(signal)];
  const [outer, inner] = [shape.slice(0, signal.axis), shape.slice(signal.axis + 1)].map(sizeOf);
  const [lines, circle, twiddles] = [{ outer, length, inner }, circleFor(length), new Twiddles(plan, dtype)];
  const transform = (ends: Ends): void => {
    const own = circle ? asConvolution(plan, dtype, lines, circle, ends) : ends;
    planPasses(plan, { ...own, lines: { ...lines, length: circle ?? length }, dtype, twiddles, isScaled: true });
  };

  const ends = endsOf(plan, signal, twiddles);
  const { read, combine } = ends;
  if (!combine || (!circle && takesOnePass(plan, lines, dtype))) {
    transform(ends);
    return;
  }
  // The results that combine are in different tiles, so they go through memory. Only a real signal's spectrum needs it.
  const { axis } = signal;
  const results = plan.temporary({ shape: shape.with(axis, length), dtype });
  transform({
    read,
    write: (k, site, z) => k.store(results, coordsOf(results.shape, axis, site, pointOf(k, site, length)), z),
  });
  plan.forEach("fft_combine", shape.with(axis, length + 1), (k, at) => {
    const result = (point: Index): Element => k.load(results, at.with(axis, point));
    k.write(at, combine(k, at[axis], result));
  });
}

/** The numbers of a transform's node. */
export function transformNumbers(signal: Signal, direction: number, scale: number): number[] {
  const [length, factor] = [complexLengthOf(signal), scale * pairingFactorOf(signal)];
  const circle = circleFor(length);
  return [
    direction,
    ...(circle ? scalingNumbers(circle, factor / headroomFor(length)) : scalingNumbers(length, factor)),
  ];
}

// The steps along an axis that lead from a real signal or half a spectrum to a complex transform, and back.
import { complexOf, type DType, partOf } from "../../core/dtype.js";
import { primitive } from "../../graph/primitive.js";
import type { MapRule, Read } from "../../graph/rule.js";
import type { Coords, Index } from "../../graph/symbolic.js";
import { add, conj, scale, sub, timesI } from "../../ir/ops/complex.js";
import { extend } from "../../ops/pad.js";
import { rotate } from "../../routines/fft/butterflies.js";

interface RealStep extends Pick<MapRule, "cost" | "scalarTypes" | "emit"> {
  readonly dtype?: (input: DType) => DType;
  /** Where input 0 is read for the result's element `k`, given the length of the axis in input 0. */
  places(k: Index, length: number): readonly Index[];
}

/** Those named "rfft" and "irfft" take a vector of roots too. */
const STEPS = {
  /** Neighbouring samples become the parts of one complex number. */
  pair: { cost: 0, dtype: complexOf, places: (j) => [j.times(2), j.times(2).plus(1)], emit: ({ args }) => args.flat() },
  unpair: {
    cost: 2,
    dtype: partOf,
    places: (j) => [j.div(2)],
    emit: ({ args: [[re, im]], indices: [j] }) => [j.and(1).eq(0).select(re, im)],
  },
  /** From half the transform of the pairs to the spectrum. */
  rfft: {
    cost: 12,
    places: (k, length) => [k.mod(length), k.times(-1).mod(length)],
    emit: ({ args: [z, mirror, root] }) => sub(add(z, conj(mirror)), timesI(rotate(sub(z, conj(mirror)), root))),
  },
  /** From the spectrum back to a quarter of the transform of the pairs, which can't overflow. */
  irfft: {
    cost: 12,
    places: (k, length) => [k, k.times(-1).plus(length - 1)],
    emit({ args: [own, other, root], indices: [k] }) {
      // A real signal has no imaginary part at frequency 0, nor at the highest one, which is its mirror.
      const [z, mirror] = [own, other].map(([re, im]) => scale([re, k.eq(0).select(0, im)], 0.25));
      return add(add(z, conj(mirror)), timesI(rotate(sub(z, conj(mirror)), conj(root))));
    },
  },
  /** The whole spectrum of an odd length, from the elements at its start. The node's number is their count. */
  mirror: {
    cost: 4,
    scalarTypes: ["int64"],
    places: (k, length) => [extend(k, length, "symmetric")],
    emit: ({ args: [[re, im]], indices: [k], scalars: [kept] }) => [
      re,
      k.eq(0).select(0, k.ge(kept.cast(k.type)).select(im.neg(), im)),
    ],
  },
} satisfies Record<string, RealStep>;

export interface RealStepParams {
  readonly name: keyof typeof STEPS;
  readonly axis: number;
  /** Of the axis in the result. */
  readonly length: number;
}

export const realStep = primitive<RealStepParams>({
  name: "realStep",
  kind: "other",
  type: ([{ shape, dtype }], { name, axis, length }) => ({
    shape: shape.with(axis, length),
    dtype: (STEPS[name] as RealStep).dtype?.(dtype) ?? dtype,
  }),
  lower([{ shape }, roots], { name, axis }) {
    const { cost, scalarTypes, emit, places }: RealStep = STEPS[name];
    const reads = (at: Coords): Read[] => [
      ...places(at[axis], shape[axis]).map((place) => ({ input: 0, at: at.with(axis, place) })),
      ...(roots ? [{ input: 1, at: [at[axis]] }] : []),
    ];
    return { kind: "map", name, cost, scalarTypes, emit, reads, indices: (at) => [at[axis]] };
  },
});

// Transforms of real signals. For an even length, pairs of samples go through one complex transform of half the length.
import type { NDArray } from "../../array/ndarray.js";
import { astype, real } from "../../array/operators.js";
import { record } from "../../array/record.js";
import { complexOf, type FloatDType, partOf } from "../../core/dtype.js";
import { type MapRule, type Read, type Rule, ruleFor } from "../../graph/rule.js";
import type { Coords, Index } from "../../graph/symbolic.js";
import { add, conj, scale as scaled, sub, timesI } from "../../ir/ops/complex.js";
import { rotate, unitRoot } from "./butterflies.js";
import { resized, type Spectrum, transform } from "./transform.js";

/** A rule that reads its input at places along one axis, and gets its own place as an index. */
function lineRule(
  key: string,
  axis: number,
  places: (index: Index) => readonly Index[],
  rest: Pick<MapRule, "name" | "cost" | "scalarTypes" | "emit">,
): Rule {
  const reads = (at: Coords): Read[] => places(at[axis]).map((place) => ({ input: 0, at: at.with(axis, place) }));
  return ruleFor(`${rest.name} ${axis} ${key}`, () => ({ kind: "map", reads, indices: (at) => [at[axis]], ...rest }));
}

const pairRule = (axis: number): Rule =>
  lineRule("", axis, (j) => [j.times(2), j.times(2).plus(1)], {
    name: "pair",
    cost: 0,
    emit: ({ args }) => args.flat(),
  });

const unpairRule = (axis: number): Rule =>
  lineRule("", axis, (j) => [j.div(2)], {
    name: "unpair",
    cost: 2,
    emit: ({ args: [[re, im]], indices: [j] }) => [j.and(1).eq(0).select(re, im)],
  });

/** From the transform of the pairs to the spectrum. Its number, like that of the next two rules, is the length. */
const splitRule = (axis: number, half: number): Rule =>
  lineRule(`${half}`, axis, (k) => [k.mod(half), k.times(-1).mod(half)], {
    name: "rfft",
    cost: 50,
    scalarTypes: ["int64"],
    emit({ args: [z, mirror], indices: [k], scalars: [n] }) {
      const root = unitRoot(k, n.cast(k.type), z[0].type as FloatDType);
      return scaled(sub(add(z, conj(mirror)), timesI(rotate(sub(z, conj(mirror)), root))), 0.5);
    },
  });

/** From the spectrum back to the transform of the pairs. */
const joinRule = (axis: number, half: number): Rule =>
  lineRule(`${half}`, axis, (k) => [k, k.times(-1).plus(half)], {
    name: "irfft",
    cost: 50,
    scalarTypes: ["int64"],
    emit({ args, indices: [k], scalars: [length] }) {
      const n = length.cast(k.type);
      // A real signal has no imaginary part at frequency 0, nor at the highest one, which is its mirror.
      const [z, mirror] = args.map(([re, im]) => [re, k.eq(0).select(0, im)]);
      const root = conj(unitRoot(k, n, z[0].type as FloatDType));
      return add(add(z, conj(mirror)), timesI(rotate(sub(z, conj(mirror)), root)));
    },
  });

/** The whole spectrum of an odd length, from its first half. */
const mirrorRule = (axis: number, n: number): Rule =>
  lineRule(
    `${n}`,
    axis,
    (k) => [
      k
        .clamp(0, (n - 1) / 2)
        .plus(k.clamp(0, (n + 1) / 2))
        .minus(k),
    ],
    {
      name: "mirror",
      cost: 4,
      scalarTypes: ["int64"],
      emit({ args: [[re, im]], indices: [k], scalars: [length] }) {
        return [re, k.eq(0).select(0, k.mul(2).gt(length.cast(k.type)).select(im.neg(), im))];
      },
    },
  );

/** The first `n / 2 + 1` elements of the forward transform. */
export function realToSpectrum(x: NDArray<FloatDType>, axis: number, scale: number): Spectrum {
  const { shape } = x.node;
  const [n, dtype] = [shape[axis], complexOf(x.dtype)];
  if (n % 2 === 1) return resized(transform(astype(x, dtype), axis, 1, scale), axis, (n + 1) / 2);
  const pairs = transform(record(pairRule(axis), [x.node], shape.with(axis, n / 2), dtype), axis, 1, scale);
  const spectrum = record(splitRule(axis, n / 2), [pairs.node], shape.with(axis, n / 2 + 1), dtype, [n]);
  pairs.forget();
  return spectrum;
}

/** The real signal of length `n`, from the first `n / 2 + 1` elements of its spectrum. */
export function spectrumToReal(z: Spectrum, axis: number, n: number, scale: number): NDArray {
  const { node, dtype } = z;
  const { shape } = node;
  if (n % 2 === 1)
    return real(transform(record(mirrorRule(axis, n), [node], shape.with(axis, n), dtype, [n]), axis, -1, scale));
  const pairs = transform(record(joinRule(axis, n / 2), [node], shape.with(axis, n / 2), dtype, [n]), axis, -1, scale);
  const signal = record(unpairRule(axis), [pairs.node], shape.with(axis, n), partOf(dtype));
  pairs.forget();
  return signal;
}

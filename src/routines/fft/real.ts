// Transforms of real signals. For an even length, pairs of samples go through one complex transform of half the length.
import type { NDArray } from "../../array/ndarray.js";
import { astype, real } from "../../array/operators.js";
import { record } from "../../array/record.js";
import { complexOf, type FloatDType, partOf } from "../../core/dtype.js";
import { NO_INPUTS, type Node } from "../../graph/node.js";
import { type MapRule, type Read, type Rule, ruleFor } from "../../graph/rule.js";
import type { Coords, Index } from "../../graph/symbolic.js";
import { extend } from "../../graph/views.js";
import { add, conj, scale as scaled, sub, timesI } from "../../ir/ops/complex.js";
import { rotate, unitRoot } from "./butterflies.js";
import { resized, type Spectrum, transform } from "./transform.js";

/** A rule that reads input 0 at places along one axis, and then, if it `turns`, the vector of roots at its own. */
function lineRule(
  key: string,
  axis: number,
  places: (index: Index) => readonly Index[],
  { turns, ...rest }: Pick<MapRule, "name" | "cost" | "scalarTypes" | "emit"> & { turns?: boolean },
): Rule {
  const reads = (at: Coords): Read[] => [
    ...places(at[axis]).map((place) => ({ input: 0, at: at.with(axis, place) })),
    ...(turns ? [{ input: 1, at: [at[axis]] }] : []),
  ];
  return ruleFor(`${rest.name} ${axis} ${key}`, () => ({ kind: "map", reads, indices: (at) => [at[axis]], ...rest }));
}

const rootRule = (type: FloatDType): Rule =>
  ruleFor(`roots ${type}`, () => ({
    kind: "map",
    name: "roots",
    cost: 50,
    scalarTypes: ["int64"],
    indices: (at) => at,
    emit: ({ indices: [k], scalars: [n] }) => unitRoot(k, n.cast(k.type), type),
  }));

/** `exp(-2 pi i * k / n)` for `k` up to `n / 2`. As an array of their own, they are computed once for all lines. */
const rootsFor = ({ dtype, placement }: Node, n: number): Node =>
  record(rootRule(partOf(dtype) as FloatDType), NO_INPUTS, [n / 2 + 1], dtype, [n], placement).node;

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

/** From half the transform of the pairs to the spectrum. */
const splitRule = (axis: number, half: number): Rule =>
  lineRule(`${half}`, axis, (k) => [k.mod(half), k.times(-1).mod(half)], {
    name: "rfft",
    cost: 12,
    turns: true,
    emit: ({ args: [z, mirror, root] }) => sub(add(z, conj(mirror)), timesI(rotate(sub(z, conj(mirror)), root))),
  });

/** From the spectrum back to a quarter of the transform of the pairs, which can't overflow. */
const joinRule = (axis: number, half: number): Rule =>
  lineRule(`${half}`, axis, (k) => [k, k.times(-1).plus(half)], {
    name: "irfft",
    cost: 12,
    turns: true,
    emit({ args: [own, other, root], indices: [k] }) {
      // A real signal has no imaginary part at frequency 0, nor at the highest one, which is its mirror.
      const [z, mirror] = [own, other].map(([re, im]) => scaled([re, k.eq(0).select(0, im)], 0.25));
      return add(add(z, conj(mirror)), timesI(rotate(sub(z, conj(mirror)), conj(root))));
    },
  });

/** The whole spectrum of an odd length, from the `kept` elements at its start. Its number is `kept`. */
const mirrorRule = (axis: number, kept: number): Rule =>
  lineRule(`${kept}`, axis, (k) => [extend(k, kept, "symmetric")], {
    name: "mirror",
    cost: 4,
    scalarTypes: ["int64"],
    emit: ({ args: [[re, im]], indices: [k], scalars: [first] }) => [
      re,
      k.eq(0).select(0, k.ge(first.cast(k.type)).select(im.neg(), im)),
    ],
  });

/** The first `n / 2 + 1` elements of the forward transform. */
export function realToSpectrum(x: NDArray<FloatDType>, axis: number, scale: number): Spectrum {
  const { shape } = x.node;
  const [n, dtype] = [shape[axis], complexOf(x.dtype)];
  if (n % 2 === 1) return resized(transform(astype(x, dtype), axis, 1, scale), axis, (n + 1) / 2);
  const pairs = transform(record(pairRule(axis), [x.node], shape.with(axis, n / 2), dtype), axis, 1, scale / 2);
  const spectrum = record(
    splitRule(axis, n / 2),
    [pairs.node, rootsFor(pairs.node, n)],
    shape.with(axis, n / 2 + 1),
    dtype,
  );
  pairs.forget();
  return spectrum;
}

/** The real signal of length `n`, from the first `n / 2 + 1` elements of its spectrum. */
export function spectrumToReal(z: Spectrum, axis: number, n: number, scale: number): NDArray {
  const { node, dtype } = z;
  const { shape } = node;
  if (n % 2 === 1) {
    const whole = record(mirrorRule(axis, shape[axis]), [node], shape.with(axis, n), dtype, [shape[axis]]);
    return real(transform(whole, axis, -1, scale));
  }
  const joined = record(joinRule(axis, n / 2), [node, rootsFor(node, n)], shape.with(axis, n / 2), dtype);
  const pairs = transform(joined, axis, -1, 4 * scale);
  const signal = record(unpairRule(axis), [pairs.node], shape.with(axis, n), partOf(dtype));
  pairs.forget();
  return signal;
}

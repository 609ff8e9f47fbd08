// The transforms along one axis, of any length.

import { asOne } from "../array/as-one.js";
import { bind } from "../array/bind.js";
import type { NDArray } from "../array/ndarray.js";
import { sliceOf } from "../array/selection.js";
import { named } from "../core/call.js";
import { checkShape } from "../core/check.js";
import type { ComplexDType, DType, FloatDType } from "../core/dtype.js";
import { mul } from "../numpy/elementwise.js";
import { pad } from "../numpy/padding.js";
import { reshape } from "../numpy/shapes.js";
import { circleFor } from "../routines/fft/bluestein.js";
import { transformNumbers } from "../routines/fft/plan.js";
import { complexLengthOf, type Signal } from "../routines/fft/signal.js";
import { fourier } from "./ops/fourier.js";

export type Spectrum = NDArray<ComplexDType>;

/** 1 for the forward transform, and -1 for the inverse. */
export type Direction = 1 | -1;

/** Cuts an axis to `length`, or extends it with zeros. */
export function resized<A extends NDArray>(a: A, axis: number, length: number): A {
  const { shape } = a.node;
  if (length === shape[axis]) return a;
  if (length < shape[axis]) return sliceOf(a, [...Array(axis).fill(":"), `:${length}`]) as A;
  const widths = shape.map((own, each) => [0, each === axis ? length - own : 0]);
  return pad(a, widths) as A;
}

/** Past this, the square in a chirp would overflow. */
const MAX_CHIRP_LENGTH = 2 ** 32;

function transformed<D extends DType>(
  { node }: NDArray,
  signal: Signal,
  direction: Direction,
  scale: number,
): NDArray<D> {
  const length = complexLengthOf(signal);
  const circle = circleFor(length);
  if (circle && length > MAX_CHIRP_LENGTH)
    throw new RangeError(named(`a length over 2^32, such as ${length}, can have no prime factor over 13.`));
  if (circle) checkShape(node.shape.with(signal.axis, circle));
  return bind(fourier, signal, [node], transformNumbers(signal, direction, scale));
}

/** The sum over `j` of `scale * z[j] * exp(-direction * 2 pi i * j * k / n)`, for each `k`. */
export const transform = asOne("fft", (z: Spectrum, axis: number, direction: Direction, scale: number): Spectrum => {
  const n = z.node.shape[axis];
  if (n === 1) return scale === 1 ? reshape(z, z.node.shape) : mul(z, scale);
  return transformed(z, { kind: "complex", axis, n }, direction, scale);
});

/** The first `n / 2 + 1` elements of the forward transform. */
export const realToSpectrum = asOne(
  "rfft",
  (x: NDArray<FloatDType>, axis: number, scale: number): Spectrum =>
    transformed(x, { kind: "fromReal", axis, n: x.node.shape[axis] }, 1, scale),
);

/** The real signal of length `n`, from the first `n / 2 + 1` elements of its spectrum. */
export const spectrumToReal = asOne(
  "irfft",
  (z: Spectrum, axis: number, n: number, scale: number): NDArray =>
    transformed(z, { kind: "toReal", axis, n }, -1, scale),
);

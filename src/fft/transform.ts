// The transform along one axis, of any length. A real signal of even length goes in pairs of samples through a complex
// transform of half that length.

import { asOne } from "../array/as-one.js";
import { bind } from "../array/bind.js";
import { positions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { sliceOf } from "../array/selection.js";
import { named } from "../core/call.js";
import { checkShape } from "../core/check.js";
import { type ComplexDType, complexOf, type FloatDType } from "../core/dtype.js";
import { powerOfTwoAbove } from "../core/shape.js";
import type { Node, Numbers } from "../graph/node.js";
import { astype } from "../numpy/choosing.js";
import { mul, real } from "../numpy/elementwise.js";
import { pad } from "../numpy/padding.js";
import { reshape } from "../numpy/shapes.js";
import { fastLength, primeFactors } from "../routines/fft/factors.js";
import { transformNumbers } from "../routines/fft/plan.js";
import { fourier } from "./ops/fourier.js";
import { realStep } from "./ops/real-step.js";
import { type RootKind, roots, rootsParams } from "./ops/roots.js";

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

/** A vector of roots of unity, of the dtype and on the device of `like`. */
function rootsOf(kind: RootKind, like: Spectrum, length: number, numbers: Numbers): Spectrum {
  const { node } = positions([length], like.node.placement);
  return bind(roots, rootsParams(kind, like.dtype, node.dtype), [node], numbers);
}

/** Past this, the square in a chirp would overflow. */
const MAX_CHIRP_LENGTH = 2 ** 32;

/** Bluestein's method: since `2jk = j^2 + k^2 - (k - j)^2`, the transform is a convolution with a chirp. */
function byConvolution(z: Spectrum, axis: number, direction: Direction, scale: number): Spectrum {
  const { shape } = z.node;
  const n = shape[axis];
  if (n > MAX_CHIRP_LENGTH)
    throw new RangeError(named(`a length over 2^32, such as ${n}, can have no prime factor over 13.`));
  const circle = fastLength(2 * n - 1);
  checkShape(shape.with(axis, circle));
  const chirp = (length: number, sign: number): Spectrum => rootsOf("chirp", z, length, [n, circle, sign]);
  const alongAxis = (vector: Spectrum): Spectrum => reshape(vector, [-1, ...shape.slice(axis + 1).fill(1)]);
  const weights = alongAxis(chirp(n, direction));
  // The convolution's terms can be larger than any result by the root of the length, so it runs that much smaller.
  const headroom = powerOfTwoAbove(Math.sqrt(n));
  const response = alongAxis(transform(chirp(circle, -direction), 0, 1, 1 / circle));
  const spectrum = transform(resized(mul(z, weights), axis, circle), axis, 1, scale / headroom);
  const convolved = transform(mul(spectrum, response), axis, -1, 1);
  return mul(resized(convolved, axis, n), mul(weights, headroom));
}

/** The sum over `j` of `scale * z[j] * exp(-direction * 2 pi i * j * k / n)`, for each `k`. */
export const transform = asOne("fft", (z: Spectrum, axis: number, direction: Direction, scale: number): Spectrum => {
  const { node } = z;
  const n = node.shape[axis];
  if (n === 1) return scale === 1 ? reshape(z, node.shape) : mul(z, scale);
  if (!primeFactors(n)) return byConvolution(z, axis, direction, scale);
  return bind(fourier, axis, [node], transformNumbers(n, direction, scale));
});

/** As an array of their own, the roots are computed once for all lines. */
const withRoots = (z: Spectrum, n: number): Node[] => [z.node, rootsOf("powers", z, n / 2 + 1, [n]).node];

/** The first `n / 2 + 1` elements of the forward transform. */
export const realToSpectrum = asOne("rfft", (x: NDArray<FloatDType>, axis: number, scale: number): Spectrum => {
  const n = x.node.shape[axis];
  if (n % 2 === 1) return resized(transform(astype(x, complexOf(x.dtype)), axis, 1, scale), axis, (n + 1) / 2);
  const pairs = transform(bind(realStep, { name: "pair", axis, length: n / 2 }, [x.node]), axis, 1, scale / 2);
  return bind(realStep, { name: "rfft", axis, length: n / 2 + 1 }, withRoots(pairs, n));
});

/** The real signal of length `n`, from the first `n / 2 + 1` elements of its spectrum. */
export const spectrumToReal = asOne("irfft", (z: Spectrum, axis: number, n: number, scale: number): NDArray => {
  if (n % 2 === 1) {
    const whole: Spectrum = bind(realStep, { name: "mirror", axis, length: n }, [z.node], [z.node.shape[axis]]);
    return real(transform(whole, axis, -1, scale));
  }
  const joined: Spectrum = bind(realStep, { name: "irfft", axis, length: n / 2 }, withRoots(z, n));
  return bind(realStep, { name: "unpair", axis, length: n }, [transform(joined, axis, -1, 4 * scale).node]);
});

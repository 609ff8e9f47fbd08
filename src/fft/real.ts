// Transforms of real signals. For an even length, pairs of samples go through one complex transform of half the length.
import { bind } from "../array/bind.js";
import type { NDArray } from "../array/ndarray.js";
import { complexOf, type FloatDType } from "../core/dtype.js";
import type { Node } from "../graph/node.js";
import { astype } from "../numpy/choosing.js";
import { real } from "../numpy/elementwise.js";
import { realStep } from "./ops/real-step.js";
import { resized, rootsOf, type Spectrum, transform } from "./transform.js";

/** As an array of their own, the roots are computed once for all lines. */
const withRoots = (z: Spectrum, n: number): Node[] => [z.node, rootsOf("powers", z, n / 2 + 1, [n]).node];

/** The first `n / 2 + 1` elements of the forward transform. */
export function realToSpectrum(x: NDArray<FloatDType>, axis: number, scale: number): Spectrum {
  const n = x.node.shape[axis];
  if (n % 2 === 1) return resized(transform(astype(x, complexOf(x.dtype)), axis, 1, scale), axis, (n + 1) / 2);
  const pairs = transform(bind(realStep, { name: "pair", axis, length: n / 2 }, [x.node]), axis, 1, scale / 2);
  return bind(realStep, { name: "rfft", axis, length: n / 2 + 1 }, withRoots(pairs, n));
}

/** The real signal of length `n`, from the first `n / 2 + 1` elements of its spectrum. */
export function spectrumToReal(z: Spectrum, axis: number, n: number, scale: number): NDArray {
  if (n % 2 === 1) {
    const whole: Spectrum = bind(realStep, { name: "mirror", axis, length: n }, [z.node], [z.node.shape[axis]]);
    return real(transform(whole, axis, -1, scale));
  }
  const joined: Spectrum = bind(realStep, { name: "irfft", axis, length: n / 2 }, withRoots(z, n));
  return bind(realStep, { name: "unpair", axis, length: n }, [transform(joined, axis, -1, 4 * scale).node]);
}

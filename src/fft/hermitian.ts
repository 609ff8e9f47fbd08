// Transforms of signals with Hermitian symmetry, whose spectra are real.
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import type { ComplexOf, DType, PartOf, QuotientOf } from "../core/dtype.js";
import { conjugated } from "../numpy/arguments.js";
import { irfft, rfft, type TransformOptions } from "./fft.js";

/** These run the opposite way to the transforms that they are made of. */
const opposite = ({ norm = "backward", ...rest }: TransformOptions): TransformOptions => ({
  ...rest,
  norm: norm === "backward" ? "forward" : norm === "forward" ? "backward" : norm,
});

/** The real spectrum of a signal with Hermitian symmetry, from its first half. Give `n` for a signal of odd length. */
export const hfft = define(
  "hfft",
  ["array", ["axis", "n", "norm"]],
  <D extends DType>(a: NDArray<D>, options: TransformOptions = {}): NDArray<PartOf<QuotientOf<D>>> =>
    irfft(conjugated(a) as NDArray<D>, opposite(options)),
);

/** The inverse of `hfft`. */
export const ihfft = define(
  "ihfft",
  ["array", ["axis", "n", "norm"]],
  <D extends DType>(a: NDArray<D>, options: TransformOptions = {}): NDArray<ComplexOf<QuotientOf<D>>> =>
    conjugated(rfft(a, opposite(options))) as NDArray<ComplexOf<QuotientOf<D>>>,
);

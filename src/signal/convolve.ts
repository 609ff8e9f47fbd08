// Convolution as a product of spectra.
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { sliceOf } from "../array/selection.js";
import { named } from "../core/call.js";
import { checkAxes, checkChoice } from "../core/check.js";
import { type DType, isComplex, type Promote, promote, type QuotientOf, quotientOf } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { powerOfTwoAbove, showShape } from "../core/shape.js";
import { fftn, ifftn, irfftn, rfftn } from "../fft/fft.js";
import { astype } from "../numpy/choosing.js";
import { mul } from "../numpy/elementwise.js";

/** An even length of small factors, not far above `least`. */
const fastLength = (least: number): number =>
  Math.min(...[2, 6, 10, 18, 30].map((factor) => factor * powerOfTwoAbove(least / factor)));

/** Options of `fftconvolve`. */
export interface FFTConvolveOptions {
  /** "full" (the default) has every overlap, "same" the first array's shape, and "valid" only whole overlaps. */
  mode?: "full" | "same" | "valid";
  /** The axes to convolve along, all by default. The others broadcast. */
  axes?: number | readonly number[];
}

type Convolved<A extends DType, B extends DType> = NDArray<Promote<QuotientOf<A>, QuotientOf<B>>>;

/** The convolution of two arrays with equally many axes, by FFT. A NaN or an infinity spreads to all of the result. */
export const fftconvolve = define(
  "fftconvolve",
  ["array", "array", ["mode", "axes"]],
  <A extends DType, B extends DType>(
    a: NDArray<A>,
    b: NDArray<B>,
    options: FFTConvolveOptions = {},
  ): Convolved<A, B> => {
    const mode = checkChoice("mode", options.mode ?? "full", ["full", "same", "valid"]);
    const [first, second] = [a.shape, b.shape];
    const misfit = (problem: string): Error =>
      new ShapeError(named(`the shapes ${showShape(first)} and ${showShape(second)} ${problem}.`));
    if (first.length !== second.length) throw misfit("need equally many axes");
    const dtype = promote(quotientOf(a.dtype), quotientOf(b.dtype));
    if (a.size === 0 || b.size === 0) return filled([0], 0, dtype, a.node.placement) as Convolved<A, B>;
    // Along an axis of length 1, convolving is broadcasting.
    const axes = checkAxes(options.axes, first.length).filter((axis) => first[axis] > 1 && second[axis] > 1);
    if (first.some((length, axis) => !axes.includes(axis) && length !== second[axis] && length > 1 && second[axis] > 1))
      throw misfit("must broadcast along the axes that are not convolved");
    if (
      mode === "valid" &&
      axes.some((axis) => first[axis] < second[axis]) &&
      axes.some((axis) => first[axis] > second[axis])
    )
      throw misfit('have no whole overlap, as "valid" needs');

    const full = first.map((length, axis) =>
      axes.includes(axis) ? length + second[axis] - 1 : Math.max(length, second[axis]),
    );
    const plan = { axes, s: axes.map((axis) => fastLength(full[axis])) };
    const [forward, backward] = isComplex(dtype) ? [fftn, ifftn] : [rfftn, irfftn];
    const [x, y] = [astype(a, dtype), astype(b, dtype)];
    const whole: NDArray = axes.length === 0 ? mul(x, y) : backward(mul(forward(x, plan), forward(y, plan)), plan);
    const middles = full.map((length, axis) => {
      const valid = axes.includes(axis) ? Math.abs(first[axis] - second[axis]) + 1 : length;
      const kept = { full: length, same: first[axis], valid }[mode];
      const start = Math.floor((length - kept) / 2);
      return `${start}:${start + kept}`;
    });
    return sliceOf(whole, middles) as Convolved<A, B>;
  },
);

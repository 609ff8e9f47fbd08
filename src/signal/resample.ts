// Changing a signal's rate: through its spectrum, or with a polyphase filter.
import { define } from "../array/define.js";
import { positions, strided } from "../array/fill.js";
import { NDArray } from "../array/ndarray.js";
import { readSizes, type Size } from "../array/sizes.js";
import { checkAxis, checkWhole } from "../core/check.js";
import { type DType, partOf, type QuotientOf, quotientOf } from "../core/dtype.js";
import { gcd, range } from "../core/shape.js";
import { fftshift, irfft, rfft } from "../fft/fft.js";
import { along, byParts, lyingAlong } from "../numpy/arguments.js";
import { moveaxis, slidingWindowView } from "../numpy/axes.js";
import { astype, clip, where } from "../numpy/choosing.js";
import { add, div, eq, floorDiv, mul, sub } from "../numpy/elementwise.js";
import { sinc } from "../numpy/formulas.js";
import { gatherAlong } from "../numpy/index-arrays.js";
import { concat } from "../numpy/joining.js";
import { pad } from "../numpy/padding.js";
import { matmul } from "../numpy/products.js";
import { sum } from "../numpy/reductions.js";
import { flip, reshape, roll } from "../numpy/shapes.js";
import { sampled, type Window, windowFor } from "./windows.js";

/** Options of `resample` and `resamplePoly`. */
export interface ResampleOptions {
  /** 0 by default. */
  axis?: number;
  /**
   * For `resample`, what tapers the spectrum: nothing by default. For `resamplePoly`, what shapes the filter,
   * `["kaiser", 5]` by default, or the filter's own taps.
   */
  window?: Window | NDArray;
}

/** A periodic signal at `count` evenly spaced samples, by cutting its spectrum or extending that with zeros. */
export const resample = define(
  "resample",
  ["array", "value", ["axis", "window"]],
  <D extends DType>(a: NDArray<D>, count: Size, options: ResampleOptions = {}): NDArray<QuotientOf<D>> => {
    const axis = checkAxis(options.axis ?? 0, a.ndim);
    const [from, to] = [a.shape[axis], checkWhole("the number of samples", readSizes(count), 1)];
    const x = astype(a, quotientOf(a.dtype));
    const shorter = Math.min(from, to);
    const bins = Math.floor(shorter / 2) + 1;
    // The highest bin of an even length stands for two frequencies, which are joined or parted.
    const highest = from === to ? 1 : from > to ? 2 : 0.5;
    const isHighest = eq(positions([bins], a.node.placement), shorter / 2);
    let gains: NDArray = where(isHighest, highest, 1, { dtype: partOf(x.dtype) });
    if (options.window !== undefined) {
      const samples = windowFor(x, options.window, from);
      const taper = options.window instanceof NDArray ? samples : fftshift(samples);
      gains = mul(gains, along(mul(add(taper, roll(flip(taper), 1)), 0.5), 0, `:${bins}`));
    }
    return byParts(x, (part) => {
      const spectrum = along(rfft(part, { axis, norm: "forward" }), axis, `:${bins}`);
      return irfft(mul(spectrum, lyingAlong(gains, axis, a.ndim)), { axis, n: to, norm: "forward" });
    }) as NDArray<QuotientOf<D>>;
  },
);

/** The filter reaches this many samples of the slower rate to each side. */
const REACH = 10;

/** A round is a matrix product, unless that would have this many zeros for each tap. */
const MAX_WASTE = 8;

/** A windowed sinc that passes the lowest `1 / rate` of the band. */
function lowPass({ node: { dtype, placement } }: NDArray, rate: number, window: Window): NDArray {
  const length = 2 * REACH * rate + 1;
  const times = div(astype(sub(positions([length], placement), REACH * rate), partOf(dtype)), rate);
  const taps = mul(sinc(times), sampled(window, length, false, partOf(dtype), placement));
  return div(taps, sum(taps));
}

/** A signal at `up / down` times its rate, through a low-pass filter. It counts as 0 beyond its ends. */
export const resamplePoly = define(
  "resamplePoly",
  ["array", "value", "value", ["axis", "window"]],
  <D extends DType>(a: NDArray<D>, up: number, down: number, options: ResampleOptions = {}): NDArray<QuotientOf<D>> => {
    const axis = checkAxis(options.axis ?? 0, a.ndim);
    const common = gcd(checkWhole("up", up, 1), checkWhole("down", down, 1));
    const [p, q] = [up / common, down / common];
    const x: NDArray = astype(a, quotientOf(a.dtype));
    if (p === q) return x as NDArray<QuotientOf<D>>;
    const { window = ["kaiser", 5] } = options;
    const filter = window instanceof NDArray ? windowFor(x, window, window.size) : lowPass(x, Math.max(p, q), window);
    const { placement } = x.node;
    const [count, centre, terms] = [
      Math.ceil((a.shape[axis] * p) / q),
      Math.floor((filter.size - 1) / 2),
      Math.ceil(filter.size / p),
    ];
    // At p times the old rate only every p-th sample is not zero, so each result meets only every p-th tap. Results come in
    // rounds of p, and each round starts q samples after the last.
    const [rounds, last] = [Math.ceil(count / p), a.ndim - 1];
    const times = strided([p], [q], centre, (p + 2) * (q + terms) + 2 * filter.size, placement);
    const lines = pad(
      moveaxis(x, axis, -1),
      range(a.ndim).map((k) => (k === last ? [terms, terms + 2 * q] : [0, 0])),
    );
    const taps = pad(mul(filter, p), [1, 1]);
    /** The taps that each result of a round has for the samples at these distances from the round's start. */
    const tapsAt = (offsets: NDArray): NDArray =>
      gatherAlong(taps, clip(add(sub(times, mul(offsets, p)), 1), 0, filter.size + 1), 0);
    let sums: NDArray;
    if (q <= MAX_WASTE * terms && rounds > 0) {
      const [first, width] = [Math.floor(centre / p) - terms + 1, terms + q];
      const matrix = tapsAt(add(positions([width, 1], placement), first));
      // The rounds that meet no padding are a piece of their own, which reads the signal directly.
      const from = Math.min(rounds, Math.max(0, Math.ceil(-first / q)));
      const to = Math.min(rounds, Math.max(from, Math.floor((a.shape[axis] - first - width) / q) + 1));
      const piece = (source: NDArray, shift: number, start: number, end: number): NDArray[] => {
        if (start === end) return [];
        const part = along(source, last, `${start * q + first + shift}:${(end - 1) * q + first + shift + width}`);
        return [matmul(slidingWindowView(part, width, { axis: last, step: q }), matrix)];
      };
      const middle = piece(moveaxis(x, axis, -1), 0, from, to);
      sums = concat([...piece(lines, terms, 0, from), ...middle, ...piece(lines, terms, to, rounds)], { axis: last });
    } else {
      const offsets = sub(floorDiv(times, p), positions([terms, 1], placement));
      const starts = strided([rounds, 1, 1], [q, 0, 0], terms, lines.shape[last], placement);
      sums = sum(mul(gatherAlong(lines, add(starts, offsets), last), tapsAt(offsets)), { axis: -2 });
    }
    const whole = reshape(sums, [...lines.shape.slice(0, -1), rounds * p]);
    return moveaxis(along(whole, last, `:${count}`), -1, axis) as NDArray<QuotientOf<D>>;
  },
);

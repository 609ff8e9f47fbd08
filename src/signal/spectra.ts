// Spectra of a signal's overlapping segments: over time, back again, and averaged.

import { define } from "../array/define.js";
import { positions } from "../array/fill.js";
import { NDArray } from "../array/ndarray.js";
import { readSizes, type Size } from "../array/sizes.js";
import { named } from "../core/call.js";
import { checkAxes, checkAxis, checkChoice, checkFinite, checkWhole } from "../core/check.js";
import {
  type ComplexOf,
  type DType,
  isComplex,
  type PartOf,
  partOf,
  type QuotientOf,
  quotientOf,
} from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { modulo, range } from "../core/shape.js";
import { fft, ifft, ifftshift, irfft, rfft } from "../fft/fft.js";
import { along } from "../numpy/arguments.js";
import { moveaxis, slidingWindowView } from "../numpy/axes.js";
import { astype, where } from "../numpy/choosing.js";
import { add, div, eq, gt, imag, mod, mul, real, sqrt, square, sub } from "../numpy/elementwise.js";
import { type PadOptions, pad } from "../numpy/padding.js";
import { median } from "../numpy/quantiles.js";
import { mean, meansq, sum, sumsq } from "../numpy/reductions.js";
import { broadcastTo, reshape } from "../numpy/shapes.js";
import { type Window, windowFor } from "./windows.js";

/** How a signal is cut into segments. */
export interface SegmentOptions {
  /** Samples for each unit of time. 1 by default. */
  fs?: number;
  /** "hann" by default. An array gives the window's samples. */
  window?: Window | NDArray;
  /** The length of a segment: by default 256, or the length of a window that is an array. No more than the signal's. */
  nperseg?: Size;
  /** How many samples two segments share. Half by default. */
  noverlap?: Size;
  /** The length to which a segment is extended with zeros. */
  nfft?: Size;
}

/** What `stft` and `welch` share. */
interface AnalysisOptions extends SegmentOptions {
  /** The last by default. */
  axis?: number;
  /** Takes each segment's mean or its straight line off first. By default `welch` takes the mean off, and `stft` nothing. */
  detrend?: "constant" | "linear" | false;
  /** False keeps a real signal's negative frequencies too. */
  returnOnesided?: boolean;
}

const SEGMENT_OPTIONS = ["fs", "window", "nperseg", "noverlap", "nfft"];
const ANALYSIS_OPTIONS = [...SEGMENT_OPTIONS, "axis", "detrend", "returnOnesided", "scaling"];

interface Segments {
  readonly window: NDArray;
  readonly hop: number;
  readonly nfft: number;
  readonly fs: number;
}

function segmentsOf(x: NDArray, length: number, options: SegmentOptions, nfft = length): Segments {
  const overlap = checkWhole("noverlap", readSizes(options.noverlap) ?? Math.floor(length / 2), 0);
  if (overlap >= length) throw new RangeError(named(`noverlap must be less than the segments' length, ${length}.`));
  const window = windowFor(x, options.window ?? "hann", length);
  return {
    window,
    hop: length - overlap,
    nfft: checkWhole("nfft", readSizes(options.nfft) ?? nfft, length),
    fs: checkFinite("fs", options.fs ?? 1),
  };
}

/** The signal along the last axis, as floats, and how to cut it. */
function prepare(a: NDArray, options: AnalysisOptions): Segments & { x: NDArray; axis: number; isHalf: boolean } {
  const axis = checkAxis(options.axis ?? -1, a.ndim);
  if (a.shape[axis] === 0) throw new ShapeError(named("the signal has no samples."));
  const x = moveaxis(astype(a, quotientOf(a.dtype)), axis, -1);
  const wanted = checkWhole(
    "nperseg",
    readSizes(options.nperseg) ?? (options.window instanceof NDArray ? options.window.size : 256),
    1,
  );
  const isHalf = !isComplex(x.dtype) && (options.returnOnesided ?? true);
  return { x, axis, isHalf, ...segmentsOf(x, Math.min(wanted, a.shape[axis]), options) };
}

const counting = ({ node: { dtype, placement } }: NDArray, length: number): NDArray =>
  astype(positions([length], placement), partOf(dtype));

function detrended(segments: NDArray, detrend: AnalysisOptions["detrend"]): NDArray {
  if (!detrend) return segments;
  const length = segments.shape[segments.ndim - 1];
  const each = { axis: -1, keepDims: true };
  const centred = sub(segments, mean(segments, each));
  if (checkChoice("detrend", detrend, ["constant", "linear"]) === "constant" || length < 2) return centred;
  const ramp = sub(counting(segments, length), (length - 1) / 2);
  return sub(centred, mul(sum(mul(centred, div(ramp, sumsq(ramp))), each), ramp));
}

/** With the segments along the last axis but one. The window is scaled for amplitudes, or for a density. */
function spectraOf(
  x: NDArray,
  { window, hop, nfft, fs }: Segments,
  isHalf: boolean,
  isDensity: boolean,
  detrend: AnalysisOptions["detrend"],
): { frequencies: NDArray; spectra: NDArray } {
  const segments = detrended(slidingWindowView(x, window.size, { axis: -1, step: hop }), detrend);
  const spectra = (isHalf ? rfft : fft)(mul(segments, div(window, gainOf(window, fs, isDensity))), { n: nfft });
  const half = Math.floor(nfft / 2);
  const cycles = isHalf ? counting(x, half + 1) : ifftshift(sub(counting(x, nfft), half));
  return { frequencies: mul(cycles, fs / nfft), spectra };
}

const gainOf = (window: NDArray, fs: number, isDensity: boolean): NDArray =>
  isDensity ? sqrt(mul(sumsq(window), fs)) : sum(window);

const padEnd = (x: NDArray, axis: number, widths: number[], options: PadOptions = {}): NDArray =>
  pad(
    x,
    range(x.ndim).map((k) => (k === x.ndim + axis ? widths : [0])),
    options,
  );

const PAD_MODES = { zeros: "constant", even: "reflect", constant: "edge" } as const;
const BOUNDARIES = ["zeros", "even", "odd", "constant"] as const;

function extendedBy(x: NDArray, width: number, boundary: (typeof BOUNDARIES)[number]): NDArray {
  if (boundary !== "odd") return padEnd(x, -1, [width], { mode: PAD_MODES[boundary] });
  const edge = extendedBy(x, width, "constant");
  return add(edge, sub(edge, extendedBy(x, width, "even")));
}

/** Options of `stft`. */
export interface STFTOptions extends AnalysisOptions {
  /** How the signal is extended by half a segment at each end: "zeros" by default, or not at all with null. */
  boundary?: (typeof BOUNDARIES)[number] | null;
  /** Whether zeros fill up the last segment. True by default. */
  padded?: boolean;
  /** "spectrum", the default, gives amplitudes, and "psd" values whose squares are a density. */
  scaling?: "spectrum" | "psd";
}

type Real<D extends DType> = NDArray<PartOf<QuotientOf<D>>>;

const isPsd = (scaling: "spectrum" | "psd" = "spectrum"): boolean =>
  checkChoice("scaling", scaling, ["spectrum", "psd"]) === "psd";

/** The short-time Fourier transform. In `values`, frequency takes the place of the signal's axis, and time is a new last one. */
export const stft = define(
  "stft",
  ["array", [...ANALYSIS_OPTIONS, "boundary", "padded"]],
  <D extends DType>(
    a: NDArray<D>,
    options: STFTOptions = {},
  ): { frequencies: Real<D>; times: Real<D>; values: NDArray<ComplexOf<QuotientOf<D>>> } => {
    const { x, axis, isHalf, ...segments } = prepare(a, options);
    const { boundary = "zeros", padded = true } = options;
    const { window, hop, fs } = segments;
    const extended =
      boundary === null ? x : extendedBy(x, Math.floor(window.size / 2), checkChoice("boundary", boundary, BOUNDARIES));
    const whole = padded ? padEnd(extended, -1, [0, modulo(window.size - extended.shape[x.ndim - 1], hop)]) : extended;
    const { frequencies, spectra } = spectraOf(whole, segments, isHalf, isPsd(options.scaling), options.detrend);
    const times = div(add(mul(counting(x, spectra.shape[x.ndim - 1]), hop), boundary ? 0 : window.size / 2), fs);
    return { frequencies, times, values: moveaxis(spectra, -1, axis) } as never;
  },
);

/** Adds up the rows of each matrix, each `hop` further on than the one before. */
function overlapped(rows: NDArray, hop: number): NDArray {
  const [leading, [count, length]] = [rows.shape.slice(0, -2), rows.shape.slice(-2)];
  const pieces = Math.ceil(length / hop);
  // With the pieces of one position in each row, making the rows one block shorter moves each on by one block.
  const blocks = moveaxis(
    reshape(padEnd(rows, -1, [0, pieces * hop - length]), [...leading, count, pieces, hop]),
    -2,
    -3,
  );
  const span = (count + pieces - 1) * hop;
  const flat = reshape(padEnd(blocks, -2, [0, pieces]), [...leading, pieces * (span + hop)]);
  const staggered = reshape(along(flat, leading.length, `:${pieces * span}`), [...leading, pieces, span]);
  return along(sum(staggered, { axis: -2 }), leading.length, `:${length + (count - 1) * hop}`);
}

/** Options of `istft`. They must match those that `stft` had. */
export interface InverseOptions<Half extends boolean> extends SegmentOptions {
  /** False if the negative frequencies are there too. The signal is then complex. */
  inputOnesided?: Half;
  /** Whether the signal was extended at its ends. True by default. */
  boundary?: boolean;
  /** -1 by default. */
  timeAxis?: number;
  /** -2 by default. */
  freqAxis?: number;
  scaling?: "spectrum" | "psd";
}

/** The inverse of `stft`. By default, the length of a segment follows from the number of frequencies. */
export const istft = define(
  "istft",
  ["array", [...SEGMENT_OPTIONS, "inputOnesided", "boundary", "timeAxis", "freqAxis", "scaling"]],
  <D extends DType, Half extends boolean = true>(
    a: NDArray<D>,
    options: InverseOptions<Half> = {},
  ): { times: Real<D>; values: Half extends true ? Real<D> : NDArray<ComplexOf<QuotientOf<D>>> } => {
    const { inputOnesided = true, boundary = true } = options;
    const [time, frequency] = checkAxes([options.timeAxis ?? -1, options.freqAxis ?? -2], a.ndim);
    const spectra = moveaxis(astype(a, quotientOf(a.dtype)), [time, frequency], [-2, -1]);
    const usual = inputOnesided ? 2 * (a.shape[frequency] - 1) : a.shape[frequency];
    const length = checkWhole("nperseg", readSizes(options.nperseg) ?? usual, 1);
    const { window, hop, nfft, fs } = segmentsOf(
      spectra,
      length,
      options,
      inputOnesided && length === usual + 1 ? length : usual,
    );
    const segments = along((inputOnesided ? irfft : ifft)(spectra, { n: nfft }), a.ndim - 1, `:${length}`);
    const total = overlapped(mul(segments, mul(window, gainOf(window, fs, isPsd(options.scaling)))), hop);
    const weights = overlapped(broadcastTo(square(window), [a.shape[time], length]), hop);
    const cut = boundary ? Math.floor(length / 2) : 0;
    const values = along(div(total, where(gt(weights, 1e-10), weights, 1)), a.ndim - 2, `${cut}:${weights.size - cut}`);
    const times = div(counting(spectra, weights.size - 2 * cut), fs);
    return { times, values: moveaxis(values, -1, frequency < time ? time - 1 : time) } as never;
  },
);

/** Options of `welch`. */
export interface WelchOptions extends AnalysisOptions {
  /** "density", the default, gives power for each unit of frequency, and "spectrum" the power of each tone. */
  scaling?: "density" | "spectrum";
  /** How the segments are averaged: "mean" by default. */
  average?: "mean" | "median";
}

/** The median of this many periodograms, as a share of their mean. */
const medianBias = (count: number): number =>
  range(Math.floor((count - 1) / 2)).reduce((bias, k) => bias + 1 / (2 * k + 3) - 1 / (2 * k + 2), 1);

/** The power spectral density, as the average over overlapping segments. Frequency takes the place of the signal's axis. */
export const welch = define(
  "welch",
  ["array", [...ANALYSIS_OPTIONS, "average"]],
  <D extends DType>(a: NDArray<D>, options: WelchOptions = {}): { frequencies: Real<D>; density: Real<D> } => {
    const { x, axis, isHalf, ...segments } = prepare(a, options);
    const isDensity = checkChoice("scaling", options.scaling ?? "density", ["density", "spectrum"]) === "density";
    const { frequencies, spectra } = spectraOf(x, segments, isHalf, isDensity, options.detrend ?? "constant");
    const power: NDArray =
      checkChoice("average", options.average ?? "mean", ["mean", "median"]) === "mean"
        ? meansq(spectra, { axis: -2 })
        : div(
            median(add(square(real(spectra)), square(imag(spectra))), { axis: -2 }),
            medianBias(spectra.shape[x.ndim - 1]),
          );
    // Each frequency also stands for its negative, unless that is the same one.
    const isAlone = eq(mod(mul(positions([frequencies.size], x.node.placement), 2), segments.nfft), 0);
    return { frequencies, density: moveaxis(isHalf ? where(isAlone, power, mul(power, 2)) : power, -1, axis) } as never;
  },
);

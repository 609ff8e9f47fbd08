// `cl.fft`: discrete Fourier transforms, as in `numpy.fft`.
import { define, sameDType } from "../array/define.js";
import { MAKE_OPTIONS, type MakeOptions, makeOptions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import type { AxesOptions, AxisOptions } from "../array/reduce.js";
import { readSizes, type Size } from "../array/sizes.js";
import { call, named } from "../core/call.js";
import { checkAxes, checkAxis, checkChoice, checkWhole } from "../core/check.js";
import {
  type ComplexOf,
  complexOf,
  type DType,
  type FloatDType,
  isComplex,
  isFloat,
  type PartOf,
  type QuotientOf,
  quotientOf,
} from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { range, showShape } from "../core/shape.js";
import { astype } from "../numpy/choosing.js";
import { arange } from "../numpy/creation.js";
import { div } from "../numpy/elementwise.js";
import { roll } from "../numpy/shapes.js";
import { type Direction, realToSpectrum, resized, type Spectrum, spectrumToReal, transform } from "./transform.js";

const NORMS = ["backward", "ortho", "forward"] as const;

/** Which direction divides by the length: "backward" by default. With "ortho", both divide by its square root. */
export type Norm = (typeof NORMS)[number];

/** Options of a transform along one axis. */
export interface TransformOptions extends AxisOptions {
  /** The length of the signal. The input is cut or extended with zeros to suit it. */
  n?: Size;
  norm?: Norm;
}

/** Options of a transform along several axes. */
export interface MultiTransformOptions {
  /** Negative ones count from the last. */
  axes?: readonly number[];
  /** The length of the signal along each of the axes. The input is cut or extended with zeros to suit it. */
  s?: readonly Size[];
  norm?: Norm;
}

/** float32 and complex64 stay in single precision, and all else goes to double. */
type SpectrumOf<D extends DType> = NDArray<ComplexOf<QuotientOf<D>>>;
type SignalOf<D extends DType> = NDArray<PartOf<QuotientOf<D>>>;

/** One axis of a transform. */
interface Leg {
  readonly axis: number;
  readonly n: number;
  readonly scale: number;
}

type Kind = "complex" | "real";

function legOf(direction: Direction, axis: number, n: number, norm: Norm = "backward"): Leg {
  if (n === 0)
    throw new ShapeError(named(`the signal along axis ${axis} has no elements. Give it a length of 1 or more.`));
  checkWhole("a length", n, 1);
  const divides = checkChoice("norm", norm, NORMS) === (direction === 1 ? "forward" : "backward");
  return { axis, n, scale: norm === "ortho" ? 1 / Math.sqrt(n) : divides ? 1 / n : 1 };
}

/** Of a real transform, the last leg is the one between the signal and half a spectrum. */
function run(a: NDArray, kind: Kind, direction: Direction, legs: readonly Leg[]): NDArray {
  const dtype = quotientOf(a.dtype);
  const complexLegs = (start: NDArray, own: readonly Leg[]): Spectrum =>
    own.reduceRight(
      (z, { axis, n, scale }) => transform(resized(z, axis, n), axis, direction, scale),
      astype(start, complexOf(dtype)),
    );
  if (kind === "complex") return complexLegs(a, legs);

  const last = legs.at(-1);
  if (!last) throw new ShapeError(named(`there is no axis to transform.`));
  const { axis, n, scale } = last;
  if (direction === -1)
    return spectrumToReal(resized(complexLegs(a, legs.slice(0, -1)), axis, Math.floor(n / 2) + 1), axis, n, scale);
  if (isComplex(dtype))
    throw new DTypeError(named(`the signal must be real, not ${dtype}. Use ${call.name.slice(1)}.`));
  return complexLegs(realToSpectrum(resized(astype(a, dtype), axis, n), axis, scale), legs.slice(0, -1));
}

/** The length of the signal whose half spectrum has `length` elements, taken to be even. */
const signalLength = (length: number): number => Math.max(0, 2 * (length - 1));

type Transform<Options> = (a: NDArray, options?: Options) => NDArray;

function alongOne(name: string, kind: Kind, direction: Direction): Transform<TransformOptions> {
  return define(name, ["array", ["axis", "n", "norm"]], (a: NDArray, options: TransformOptions = {}) => {
    const { shape } = a.node;
    const axis = checkAxis(options.axis ?? -1, shape.length);
    const n = readSizes(options.n) ?? (kind === "real" && direction === -1 ? signalLength(shape[axis]) : shape[axis]);
    return run(a, kind, direction, [legOf(direction, axis, n, options.norm)]);
  });
}

/** By default, it takes the last `count` axes, or as many as there are lengths, or all. */
function alongSeveral(
  name: string,
  kind: Kind,
  direction: Direction,
  count?: number,
): Transform<MultiTransformOptions> {
  return define(name, ["array", ["axes", "s", "norm"]], (a: NDArray, options: MultiTransformOptions = {}) => {
    const { shape } = a.node;
    const [s, norm] = [readSizes(options.s), options.norm];
    if (s !== undefined && !Array.isArray(s)) throw new TypeError(named(`s is a list of lengths, not ${String(s)}.`));
    const usual = range(count ?? s?.length ?? shape.length).map((position, _, all) => position - all.length);
    const axes = checkAxes(options.axes ?? usual, shape.length);
    if (s && s.length !== axes.length)
      throw new ShapeError(named(`the lengths ${showShape(s)} don't match the axes ${showShape(axes)}.`));
    const legs = axes.map((axis, position) => {
      const halved = kind === "real" && direction === -1 && position === axes.length - 1;
      return legOf(direction, axis, s?.[position] ?? (halved ? signalLength(shape[axis]) : shape[axis]), norm);
    });
    return run(a, kind, direction, legs);
  });
}

type ToSpectrum<Options> = <D extends DType>(a: NDArray<D>, options?: Options) => SpectrumOf<D>;
type ToSignal<Options> = <D extends DType>(a: NDArray<D>, options?: Options) => SignalOf<D>;

/** The discrete Fourier transform along an axis, by default the last. Any length takes O(n log n). */
export const fft = alongOne("fft", "complex", 1) as ToSpectrum<TransformOptions>;
/** The inverse of `fft`. */
export const ifft = alongOne("ifft", "complex", -1) as ToSpectrum<TransformOptions>;
/** The transform of a real signal, without the negative frequencies, which mirror the others. */
export const rfft = alongOne("rfft", "real", 1) as ToSpectrum<TransformOptions>;
/** The inverse of `rfft`. Give `n` for a signal of odd length. */
export const irfft = alongOne("irfft", "real", -1) as ToSignal<TransformOptions>;
/** `fft` along two axes, by default the last. */
export const fft2 = alongSeveral("fft2", "complex", 1, 2) as ToSpectrum<MultiTransformOptions>;
/** The inverse of `fft2`. */
export const ifft2 = alongSeveral("ifft2", "complex", -1, 2) as ToSpectrum<MultiTransformOptions>;
/** `fft2` of a real signal, with half the last axis. */
export const rfft2 = alongSeveral("rfft2", "real", 1, 2) as ToSpectrum<MultiTransformOptions>;
/** The inverse of `rfft2`. */
export const irfft2 = alongSeveral("irfft2", "real", -1, 2) as ToSignal<MultiTransformOptions>;
/** `fft` along several axes, by default all. */
export const fftn = alongSeveral("fftn", "complex", 1) as ToSpectrum<MultiTransformOptions>;
/** The inverse of `fftn`. */
export const ifftn = alongSeveral("ifftn", "complex", -1) as ToSpectrum<MultiTransformOptions>;
/** `fftn` of a real signal, with half the last axis. */
export const rfftn = alongSeveral("rfftn", "real", 1) as ToSpectrum<MultiTransformOptions>;
/** The inverse of `rfftn`. */
export const irfftn = alongSeveral("irfftn", "real", -1) as ToSignal<MultiTransformOptions>;

/** Options of `fftshift` and `ifftshift`. */
export interface ShiftOptions extends AxesOptions {
  /** The same as `axis`, under NumPy's name. */
  axes?: AxesOptions["axis"];
}

type Shift = <D extends DType>(a: NDArray<D>, options?: ShiftOptions) => NDArray<D>;

const shifting = (name: string, sign: number): Shift =>
  sameDType(name, [["axes", "axis"]], (a, options: ShiftOptions = {}) => {
    const axis = checkAxes(options.axes ?? options.axis, a.ndim);
    const shifts = axis.map((own) => sign * Math.floor(a.node.shape[own] / 2));
    return roll(a, shifts, { axis });
  });

/** Moves frequency 0 to the middle of the given axes, or of all. */
export const fftshift = shifting("fftshift", 1);
/** The inverse of `fftshift`. */
export const ifftshift = shifting("ifftshift", -1);

/** Options of `fftfreq` and `rfftfreq`. */
export interface FrequencyOptions<D extends FloatDType> extends MakeOptions<D> {
  /** The time between two samples. 1 by default. */
  d?: number;
}

type Frequencies = <D extends FloatDType = "float64">(n: Size, options?: FrequencyOptions<D>) => NDArray<D>;

const frequencies = (name: string, kind: Kind): Frequencies =>
  define<Frequencies>(name, ["value", [...MAKE_OPTIONS, "d"]], (count, options = {}) => {
    const n = readSizes(count);
    const { dtype } = makeOptions(options);
    const { d = 1, ...rest } = options;
    if (!isFloat(dtype)) throw new DTypeError(named(`the dtype must be float32 or float64, not ${dtype}.`));
    if (!Number.isFinite(d) || d === 0)
      throw new RangeError(named(`d must be a finite number other than 0; got ${String(d)}.`));
    const half = Math.floor(checkWhole("n", n, 1) / 2);
    const cycles = kind === "real" ? arange(half + 1, rest) : ifftshift(arange(-half, n - half, rest));
    const fits = Number.isFinite(dtype === "float32" ? Math.fround(n * d) : n * d);
    return (fits ? div(cycles as NDArray, n * d) : div(div(cycles as NDArray, n), d)) as NDArray<typeof dtype>;
  });

/** The frequency of each element of the `fft` of `n` samples, in cycles for each unit of time. */
export const fftfreq = frequencies("fftfreq", "complex");

/** The frequency of each element of the `rfft` of `n` samples, in cycles for each unit of time. */
export const rfftfreq = frequencies("rfftfreq", "real");

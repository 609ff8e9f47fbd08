// Window functions.
import { define } from "../array/define.js";
import { filled, MAKE_OPTIONS, type MakeOptions, makeOptions, positions } from "../array/fill.js";
import { NDArray } from "../array/ndarray.js";
import { readSizes, type Size } from "../array/sizes.js";
import { named } from "../core/call.js";
import { checkChoice, checkFinite, checkWhole } from "../core/check.js";
import { type DType, type FloatDType, isFloat, partOf } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import type { Placement } from "../device/registry.js";
import { checkReal, checkVector } from "../numpy/arguments.js";
import { astype, clip } from "../numpy/choosing.js";
import { abs, add, cosd, div, exp, mul, sqrt, square, sub } from "../numpy/elementwise.js";
import { i0 } from "../special/functions.js";

/** Gets each sample's distance from the middle, as a share of half the window's span. */
type Profile = (x: NDArray, length: number, parameter: number) => NDArray;

const cosines =
  (...weights: number[]): Profile =>
  (x) =>
    weights
      .map((weight, k): NDArray => mul(cosd(mul(x, 180 * k)), weight))
      .reduceRight((total, term) => add(total, term));

/** Past this, the Bessel function overflows float32. */
const MAX_BETA = 80;

const kaiser: Profile = (x, _, beta) => {
  if (Math.abs(beta) > MAX_BETA) throw new RangeError(named(`Kaiser's beta can be ${MAX_BETA} at most; got ${beta}.`));
  const atMiddle = i0(filled([], beta, x.dtype, x.node.placement));
  return div(i0(mul(sqrt(mul(sub(1, x), add(1, x))), beta)), atMiddle);
};

const PLAIN = {
  boxcar: cosines(1),
  hann: cosines(0.5, 0.5),
  hamming: cosines(0.54, 0.46),
  blackman: cosines(0.42, 0.5, 0.08),
  blackmanharris: cosines(0.35875, 0.48829, 0.14128, 0.01168),
  nuttall: cosines(0.3635819, 0.4891775, 0.1365995, 0.0106411),
  flattop: cosines(0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368),
  bartlett: (x): NDArray => sub(1, x),
  triang: (x, length): NDArray => sub(1, mul(x, (length - 1) / (length + (length % 2)))),
} satisfies Record<string, Profile>;

const SHAPED = {
  kaiser,
  gaussian: (x, length, deviation): NDArray => exp(mul(square(mul(x, (length - 1) / 2 / deviation)), -0.5)),
  tukey: (x, length, alpha) =>
    alpha <= 0
      ? PLAIN.boxcar(x, length, 0)
      : PLAIN.hann(clip(add(div(sub(x, 1), Math.min(alpha, 1)), 1), 0, 1), length, 0),
} satisfies Record<string, Profile>;

/** A window's name, or for "kaiser", "gaussian" and "tukey", its name and its parameter. */
export type Window = keyof typeof PLAIN | readonly [keyof typeof SHAPED, number];

function profileOf(window: Window): (x: NDArray, length: number) => NDArray {
  const [name, parameter] = (Array.isArray(window) ? window : [window]) as [string, number?];
  if (typeof name === "number" || ArrayBuffer.isView(name))
    throw new TypeError(named("a window has a name, or is an NDArray of samples. Make one with cl.array(samples)."));
  const all: Record<string, Profile> = { ...PLAIN, ...SHAPED };
  const profile = all[checkChoice("the window", name, Object.keys(all))];
  if (name in SHAPED === (parameter === undefined))
    throw new TypeError(
      named(
        name in SHAPED ? `this window needs a parameter, as in ["${name}", 0.5].` : `"${name}" takes no parameter.`,
      ),
    );
  return (x, length) => profile(x, length, checkFinite("the window's parameter", parameter ?? 0));
}

/** A periodic window is a symmetric one of one more sample, less its last. */
export function sampled(
  window: Window,
  length: number,
  isPeriodic: boolean,
  dtype: DType,
  placement: Placement,
): NDArray {
  const profile = profileOf(window);
  if (length <= 1) return filled([length], 1, dtype, placement);
  const span = isPeriodic ? length : length - 1;
  const places = astype(positions([length], placement), placement.device.traits.float64 ? "float64" : dtype);
  return astype(profile(div(abs(sub(places, span / 2)), span / 2), span + 1), dtype);
}

/** A periodic window for a signal, or the given samples of one, in the signal's precision. */
export function windowFor(signal: NDArray, window: Window | NDArray, length: number): NDArray {
  const { node } = signal;
  if (!(window instanceof NDArray)) return sampled(window, length, true, partOf(node.dtype), node.placement);
  checkReal(window.dtype);
  return astype(checkVector("the window", window, length), partOf(node.dtype));
}

/** Options of `getWindow`. */
export interface WindowOptions<D extends FloatDType> extends MakeOptions<D> {
  /** By default the window is periodic, as for spectra. False makes it symmetric, as for filters. */
  fftbins?: boolean;
}

/** The samples of a window, such as "hann" or `["kaiser", 8]`. */
export const getWindow = define(
  "getWindow",
  ["value", "value", [...MAKE_OPTIONS, "fftbins"]],
  <D extends FloatDType = "float64">(window: Window, length: Size, options: WindowOptions<D> = {}): NDArray<D> => {
    const { dtype, placement } = makeOptions(options);
    if (!isFloat(dtype)) throw new DTypeError(named(`the dtype must be float32 or float64, not ${dtype}.`));
    return sampled(
      window,
      checkWhole("the length", readSizes(length), 0),
      options.fftbins ?? true,
      dtype,
      placement,
    ) as NDArray<D>;
  },
);

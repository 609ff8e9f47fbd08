// Arrays that are a formula of their position. They take no memory until something needs them stored.

import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { diagonals, filled, MAKE_OPTIONS, type MakeOptions, makeOptions, positions } from "../array/fill.js";
import { NDArray } from "../array/ndarray.js";
import { dtypeOfScalar, numbersOf, type Scalar } from "../array/scalar.js";
import { readSizes, type Size, type Sizes } from "../array/sizes.js";
import { named } from "../core/call.js";
import { checkFinite, checkOptions, checkShape, checkWhole } from "../core/check.js";
import { type DType, isFloat, isInteger, partOf, type RealDType } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import type { Placement } from "../device/registry.js";
import { ramp, rampParams } from "../ops/ramp.js";
import { eyeArguments } from "./arguments.js";
import { astype } from "./choosing.js";
import { eq, floor, mul, pow } from "./elementwise.js";

interface Full {
  <D extends DType = "float64">(shape: Sizes, value: number, options?: MakeOptions<D>): NDArray<D>;
  <D extends DType = "int64">(shape: Sizes, value: bigint, options?: MakeOptions<D>): NDArray<D>;
  <D extends DType = "bool">(shape: Sizes, value: boolean, options?: MakeOptions<D>): NDArray<D>;
  <D extends DType = DType>(shape: Sizes, value: Scalar, options?: MakeOptions<D>): NDArray<D>;
}

/** An array of one value. Without a `dtype`, a bigint gives int64 and a boolean bool. */
export const full = define(
  "full",
  ["value", "value", MAKE_OPTIONS],
  (shape: Sizes, value: Scalar, options: MakeOptions = {}) => {
    const { dtype, placement } = makeOptions(options, dtypeOfScalar(value));
    return filled(checkShape(readSizes(shape)), value, dtype, placement);
  },
) as Full;

type Constant = <D extends DType = "float64">(shape: Sizes, options?: MakeOptions<D>) => NDArray<D>;

/** An array of zeros. */
export const zeros = define<Constant>("zeros", ["value", MAKE_OPTIONS], (shape, options) => full(shape, 0, options));
/** An array of ones. */
export const ones = define<Constant>("ones", ["value", MAKE_OPTIONS], (shape, options) => full(shape, 1, options));

/** The identity matrix of side `n`, or of shape `[rows, columns]`. `k` moves the ones above the main diagonal. */
export const eye = define(
  "eye",
  ["value", [...MAKE_OPTIONS, "k"]],
  <D extends DType = "float64">(
    n: Size | readonly [Size, Size],
    options: MakeOptions<D> & { k?: Size } = {},
  ): NDArray<D> => {
    const { sides, offset, dtype, placement } = eyeArguments(n, options);
    return astype(eq(diagonals(checkShape(sides), placement), offset), dtype);
  },
);

/**
 * The power of two by which to divide the numbers of a ramp, so that its span doesn't overflow and its step keeps all
 * its digits. It is usually 1.
 */
function rampScale(type: RealDType, start: number, stop: number, steps: number): number {
  const [huge, tiny] = type === "float32" ? [2 ** 127, 2 ** -126] : [2 ** 1023, 2 ** -1022];
  const span = Math.abs(stop - start);
  return span > huge ? 4 : span > 0 && span < tiny * steps ? 2 ** -64 : 1;
}

/** `numbers` are those of `ramp`, divided by `scale`. */
function rampOf(
  length: number,
  type: RealDType,
  numbers: readonly number[],
  scale: number,
  placement: Placement,
): NDArray {
  const { node, dtype } = positions(checkShape(length), placement);
  const values = bind(ramp, rampParams(dtype, type, numbers.length > 2), [node], numbers);
  return scale === 1 ? values : mul(values, scale);
}

interface Arange {
  <D extends DType = "float64">(stop: Size, options?: MakeOptions<D>): NDArray<D>;
  <D extends DType = "float64">(start: Size, stop: Size, options?: MakeOptions<D>): NDArray<D>;
  <D extends DType = "float64">(start: Size, stop: Size, step?: Size, options?: MakeOptions<D>): NDArray<D>;
}

/** The numbers from `start` (by default 0) up to but not including `stop`, `step` apart. */
export const arange = define("arange", ["value", "value", "value", MAKE_OPTIONS], (...given: unknown[]) => {
  const args = given.map((arg) => (arg instanceof NDArray ? readSizes(arg) : arg));
  const options = (typeof args.at(-1) === "object" ? args.pop() : {}) as MakeOptions;
  checkOptions(options, MAKE_OPTIONS);
  const [start, stop, step = 1] = (args[1] === undefined ? [0, args[0], args[2]] : args) as number[];
  const { dtype, placement } = makeOptions(options);
  for (const [name, value] of Object.entries({ start, stop, step })) checkFinite(name, value);
  if (step === 0) throw new RangeError(named("step must not be 0."));
  if (dtype === "bool") throw new DTypeError(named("bool can't count. Use an integer or float dtype."));
  const type = partOf(dtype);
  const scale = isFloat(type) ? rampScale(type, start, stop, 0) : 1;
  const [first, stride] = [start / scale, step / scale];
  const length = Math.max(0, Math.ceil((stop / scale - first) / stride));
  if (isInteger(dtype) && length > 0)
    for (const steps of [0, Math.min(1, length - 1), length - 1]) numbersOf(start + step * steps, dtype);
  // NumPy steps by the difference of the first two elements, as the dtype holds them.
  const round = isInteger(type) ? Math.trunc : type === "float32" ? Math.fround : Number;
  const heldStride = length > 1 ? round(first + stride) - round(first) : 0;
  return astype(rampOf(length, type, [first, heldStride], scale, placement), dtype);
}) as Arange;

/** Options of `linspace` and `logspace`. */
export interface SpaceOptions<D extends DType> extends MakeOptions<D> {
  /** Whether the last element is `stop`. True by default. */
  endpoint?: boolean;
}

type Space = <D extends DType = "float64">(start: Size, stop: Size, n?: Size, options?: SpaceOptions<D>) => NDArray<D>;

/** `finish` gets evenly spaced numbers, in float64 unless that would take narrower work off its device. */
function spaced(name: string, finish: (values: NDArray, dtype: DType) => NDArray): Space {
  const parameters = ["value", "value", "value", [...MAKE_OPTIONS, "endpoint"]] as const;
  return define<Space>(name, parameters, (from, to, count = 50, options = {}) => {
    const [start, stop, n] = [readSizes(from), readSizes(to), readSizes(count)];
    const { dtype, placement } = makeOptions(options);
    const steps = checkWhole("n", n, 0) - (options.endpoint === false ? 0 : 1);
    const type = partOf(dtype) === "float32" && !placement.device.traits.float64 ? "float32" : "float64";
    const scale = rampScale(type, checkFinite("start", start), checkFinite("stop", stop), steps);
    const [first, last] = [start / scale, stop / scale];
    const numbers = [first, steps > 0 ? (last - first) / steps : 0, ...(steps > 0 && steps < n ? [last, steps] : [])];
    return astype(finish(rampOf(n, type, numbers, scale, placement), dtype), dtype);
  });
}

/** `n` evenly spaced numbers from `start` to `stop`. */
export const linspace = spaced("linspace", (values, dtype) => (isFloat(partOf(dtype)) ? values : floor(values)));
/** `n` numbers from `10 ** start` to `10 ** stop`, evenly spaced on a logarithmic scale. */
export const logspace = spaced("logspace", (values) => pow(10, values));

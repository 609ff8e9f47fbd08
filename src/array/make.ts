// Arrays that are a formula of their position. They take no memory until something needs them stored.
import { checkDType, type DType, isComplex, isFloat, isInteger, partOf, partTypesOf } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { checkOptions, checkWhole } from "../core/options.js";
import { checkShape, type Shape, sizeOf } from "../core/shape.js";
import { type DeviceSelector, type Placement, place } from "../device/registry.js";
import { NO_INPUTS } from "../graph/node.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import { flatten } from "../graph/symbolic.js";
import type { ScalarType } from "../ir/kernel.js";
import { convert } from "../ir/ops/typing.js";
import type { NDArray } from "./ndarray.js";
import { astype, floor, mul, pow } from "./operators.js";
import { record } from "./record.js";
import { dtypeOfScalar, numbersOf, type Scalar } from "./scalar.js";

/** The dtype and device of a new array. */
export interface MakeOptions<D extends DType = DType> {
  /** float64 by default. */
  dtype?: D;
  device?: DeviceSelector;
}

/** Checks the options of a function that makes an array. `more` names those that it has besides. */
export function makeOptions<D extends DType>(
  operation: string,
  options: MakeOptions<D>,
  more: readonly string[] = [],
  usual: DType = "float64",
): { dtype: D; placement: Placement } {
  checkOptions(operation, options, ["dtype", "device", ...more]);
  return { dtype: checkDType(operation, options.dtype ?? usual) as D, placement: place(options.device) };
}

const fillRule = (dtype: DType): Rule =>
  ruleFor(`full ${dtype}`, () => ({
    kind: "map",
    name: "full",
    cost: 0,
    scalarTypes: partTypesOf(dtype),
    emit: ({ scalars }) => scalars,
  }));

/** An array of one value, for a shape that has been checked. */
export function filled<D extends DType>(
  operation: string,
  shape: Shape,
  value: Scalar,
  dtype: D,
  placement: Placement,
): NDArray<D> {
  return record(fillRule(dtype), NO_INPUTS, shape, dtype, numbersOf(operation, value, dtype), placement);
}

function constant<D extends DType>(
  operation: string,
  shape: number | Shape,
  value: Scalar,
  options: MakeOptions<D>,
): NDArray<D> {
  const { dtype, placement } = makeOptions(operation, options, [], dtypeOfScalar(operation, value));
  return filled(operation, checkShape(operation, shape), value, dtype, placement);
}

/** An array of zeros. */
export function zeros<D extends DType = "float64">(shape: number | Shape, options: MakeOptions<D> = {}): NDArray<D> {
  return constant("zeros", shape, 0, options);
}

/** An array of ones. */
export function ones<D extends DType = "float64">(shape: number | Shape, options: MakeOptions<D> = {}): NDArray<D> {
  return constant("ones", shape, 1, options);
}

/** An array of one value. Without a `dtype`, a bigint gives int64 and a boolean bool. */
export function full<D extends DType = "float64">(
  shape: number | Shape,
  value: number,
  options?: MakeOptions<D>,
): NDArray<D>;
export function full<D extends DType = "int64">(
  shape: number | Shape,
  value: bigint,
  options?: MakeOptions<D>,
): NDArray<D>;
export function full<D extends DType = "bool">(
  shape: number | Shape,
  value: boolean,
  options?: MakeOptions<D>,
): NDArray<D>;
export function full<D extends DType = DType>(
  shape: number | Shape,
  value: Scalar,
  options?: MakeOptions<D>,
): NDArray<D>;
export function full(shape: number | Shape, value: Scalar, options: MakeOptions = {}): NDArray {
  return constant("full", shape, value, options);
}

const eyeRule = (diagonal: number, dtype: DType): Rule =>
  ruleFor(`eye ${diagonal} ${dtype}`, () => ({
    kind: "map",
    name: "eye",
    cost: 2,
    bounds: ([row, column]) => [{ index: column.minus(row), low: diagonal, high: diagonal }],
    emit: ({ inside }) => convert([inside], dtype),
  }));

/** The identity matrix of side `n`, or of shape `[rows, columns]`. `k` moves the ones above the main diagonal. */
export function eye<D extends DType = "float64">(
  n: number | readonly [number, number],
  options: MakeOptions<D> & { k?: number } = {},
): NDArray<D> {
  const { dtype, placement } = makeOptions("eye", options, ["k"]);
  const shape = checkShape("eye", Array.isArray(n) ? [n[0], n[1]] : [n, n]);
  return record(eyeRule(checkWhole("eye", "k", options.k ?? 0), dtype), NO_INPUTS, shape, dtype, [], placement);
}

/** `position * step + start`, and with `pinsEnd` a third number at the last position. */
const rampRule = (shape: Shape, type: ScalarType, pinsEnd: boolean): Rule =>
  ruleFor(`ramp ${shape} ${type} ${pinsEnd}`, () => ({
    kind: "map",
    name: "arange",
    cost: 2,
    scalarTypes: Array(pinsEnd ? 3 : 2).fill(type),
    indices: (at) => [flatten(at, shape)],
    bounds: ([index]) => (pinsEnd ? [{ index, low: shape[0] - 1, high: shape[0] - 1 }] : []),
    emit({ indices, scalars: [start, step, end], inside }) {
      const value = indices[0].cast(type).mul(step).add(start);
      return [pinsEnd ? inside.select(end, value) : value];
    },
  }));

/** Each element's row-major position, as int32 if that is wide enough. */
export function positions(shape: Shape, placement: Placement): NDArray<"int32" | "int64"> {
  const dtype = sizeOf(shape) <= 2 ** 31 ? "int32" : "int64";
  return record(rampRule(shape, dtype, false), NO_INPUTS, shape, dtype, [0, 1], placement);
}

/**
 * The power of two by which to divide the numbers of a ramp, so that its span doesn't overflow and its step keeps all
 * its digits. It is usually 1.
 */
function rampScale(type: ScalarType, start: number, stop: number, steps: number): number {
  const [huge, tiny] = type === "float32" ? [2 ** 127, 2 ** -126] : [2 ** 1023, 2 ** -1022];
  const span = Math.abs(stop - start);
  return span > huge ? 4 : span > 0 && span < tiny * steps ? 2 ** -64 : 1;
}

const scaledBy = (ramp: NDArray, scale: number): NDArray => (scale === 1 ? ramp : mul(ramp, scale));

function checkFinite(operation: string, values: Readonly<Record<string, unknown>>): void {
  for (const [name, value] of Object.entries(values)) {
    if (!Number.isFinite(value))
      throw new RangeError(`${operation}: ${name} must be a finite number; got ${String(value)}.`);
  }
}

/** The numbers from `start` (by default 0) up to but not including `stop`, `step` apart. */
export function arange<D extends DType = "float64">(stop: number, options?: MakeOptions<D>): NDArray<D>;
export function arange<D extends DType = "float64">(start: number, stop: number, options?: MakeOptions<D>): NDArray<D>;
export function arange<D extends DType = "float64">(
  start: number,
  stop: number,
  step?: number,
  options?: MakeOptions<D>,
): NDArray<D>;
export function arange(...args: (number | MakeOptions | undefined)[]): NDArray {
  const options = typeof args.at(-1) === "object" ? (args.pop() as MakeOptions) : {};
  const [start, stop, step = 1] = (args[1] === undefined ? [0, args[0], args[2]] : args) as number[];
  const { dtype, placement } = makeOptions("arange", options);
  checkFinite("arange", { start, stop, step });
  if (step === 0) throw new RangeError("arange: step must not be 0.");
  if (dtype === "bool") throw new DTypeError("arange: bool can't count. Use an integer or float dtype.");
  const type = partOf(dtype);
  const scale = isFloat(type) ? rampScale(type, start, stop, 0) : 1;
  const [first, stride] = [start / scale, step / scale];
  const shape = checkShape("arange", Math.max(0, Math.ceil((stop / scale - first) / stride)));
  if (isInteger(dtype) && shape[0] > 0) {
    for (const value of [start, start + step * Math.min(1, shape[0] - 1), start + step * (shape[0] - 1)])
      numbersOf("arange", value, dtype);
  }
  // NumPy steps by the difference of the first two elements, as the dtype holds them.
  const round = isInteger(type) ? Math.trunc : type === "float32" ? Math.fround : Number;
  const numbers = [first, shape[0] > 1 ? round(first + stride) - round(first) : 0];
  const ramp = scaledBy(record(rampRule(shape, type, false), NO_INPUTS, shape, type, numbers, placement), scale);
  return isComplex(dtype) ? astype(ramp, dtype) : ramp;
}

/** Options of `linspace` and `logspace`. */
export interface SpaceOptions<D extends DType> extends MakeOptions<D> {
  /** Whether the last element is `stop`. True by default. */
  endpoint?: boolean;
}

/** Evenly spaced numbers, in float64 unless that would take narrower work off its device. */
function spaced(
  operation: string,
  start: number,
  stop: number,
  n: number,
  options: SpaceOptions<DType>,
): { values: NDArray; dtype: DType } {
  const { dtype, placement } = makeOptions(operation, options, ["endpoint"]);
  checkFinite(operation, { start, stop });
  const shape = checkShape(operation, checkWhole(operation, "n", n, 0));
  const steps = options.endpoint === false ? n : n - 1;
  const type = partOf(dtype) === "float32" && !placement.device.traits.float64 ? "float32" : "float64";
  const scale = rampScale(type, start, stop, steps);
  const [first, last] = [start / scale, stop / scale];
  const numbers = [first, steps > 0 ? (last - first) / steps : 0, last];
  const ramp = record(rampRule(shape, type, steps > 0 && steps < n), NO_INPUTS, shape, type, numbers, placement);
  return { values: scaledBy(ramp, scale), dtype };
}

/** `n` evenly spaced numbers from `start` to `stop`. */
export function linspace<D extends DType = "float64">(
  start: number,
  stop: number,
  n = 50,
  options: SpaceOptions<D> = {},
): NDArray<D> {
  const { values, dtype } = spaced("linspace", start, stop, n, options);
  return astype(isFloat(partOf(dtype)) ? values : floor(values), dtype as D);
}

/** `n` numbers from `10 ** start` to `10 ** stop`, evenly spaced on a logarithmic scale. */
export function logspace<D extends DType = "float64">(
  start: number,
  stop: number,
  n = 50,
  options: SpaceOptions<D> = {},
): NDArray<D> {
  const { values, dtype } = spaced("logspace", start, stop, n, options);
  return astype(pow(10, values), dtype as D);
}

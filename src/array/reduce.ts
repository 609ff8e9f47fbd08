// Reductions along axes.
import { type DType, isComplex, isInexact, isUnsigned, partOf, positionTypeFor, quotientOf } from "../core/dtype.js";
import type { PartOf, QuotientOf, SumOf } from "../core/dtype-types.js";
import { ShapeError } from "../core/errors.js";
import { checkOptions } from "../core/options.js";
import { checkAxes, type Shape, showShape, sizeOf } from "../core/shape.js";
import type { Node } from "../graph/node.js";
import { type Rule, ruleFor } from "../graph/rule.js";
import { unflatten } from "../graph/symbolic.js";
import type { ScalarType } from "../ir/kernel.js";
import { arithmetic, extreme, extremePosition, logical, nonZeroPosition, type Reducer } from "../ir/ops/reducers.js";
import { average, product, squares } from "../ir/ops/wide-reducers.js";
import { filled } from "./make.js";
import { addMethods, type NDArray, nodeOf } from "./ndarray.js";
import { add, astype, imag, mul, real, square, sub } from "./operators.js";
import { record } from "./record.js";
import type { AxesOptions } from "./reshape.js";
import { ShapeMemo } from "./shape-memo.js";

/** Options of every reduction. */
export interface ReduceOptions extends AxesOptions {
  /** Keeps the reduced axes, with length 1, so that the result broadcasts against the input. */
  keepDims?: boolean;
}

/** Options of `var` and `std`. */
export interface SpreadOptions extends ReduceOptions {
  /** The divisor is the count less this: 0 by default, and 1 for the sample variance. */
  ddof?: number;
}

interface Reduction {
  dtype(input: DType): DType;
  reducer(input: DType, position: ScalarType, divisor: number): Reducer;
  /** The result for no elements, if there is one. */
  readonly empty?: number;
}

/** The dtype of a sum or product. */
export const sumOf = (dtype: DType): DType => (isInexact(dtype) ? dtype : isUnsigned(dtype) ? "uint64" : "int64");

const ofSquares = (root: boolean, divides: boolean): Reduction => ({
  dtype: (dtype) => partOf(quotientOf(dtype)),
  reducer: (dtype, _, divisor) => squares(quotientOf(dtype), root, divides ? divisor : undefined),
  empty: divides ? NaN : 0,
});

const REDUCTIONS = {
  sum: { dtype: sumOf, reducer: (dtype) => arithmetic("sum", sumOf(dtype)), empty: 0 },
  prod: { dtype: sumOf, reducer: (dtype) => product(sumOf(dtype)), empty: 1 },
  mean: { dtype: quotientOf, reducer: (dtype, _, count) => average(dtype, quotientOf(dtype), count), empty: NaN },
  meansq: ofSquares(false, true),
  rms: ofSquares(true, true),
  norm: ofSquares(true, false),
  min: { dtype: (dtype) => dtype, reducer: (dtype) => extreme("min", dtype) },
  max: { dtype: (dtype) => dtype, reducer: (dtype) => extreme("max", dtype) },
  argmin: { dtype: () => "int64", reducer: (dtype, position) => extremePosition("min", dtype, position) },
  argmax: { dtype: () => "int64", reducer: (dtype, position) => extremePosition("max", dtype, position) },
  any: { dtype: () => "bool", reducer: () => logical("any"), empty: 0 },
  all: { dtype: () => "bool", reducer: () => logical("all"), empty: 1 },
  findFirst: { dtype: () => "int64", reducer: (_, position) => nonZeroPosition("first", position), empty: -1 },
  findLast: { dtype: () => "int64", reducer: (_, position) => nonZeroPosition("last", position), empty: -1 },
} satisfies Record<string, Reduction>;

type ReductionName = keyof typeof REDUCTIONS;

function reduceRule(
  name: ReductionName,
  dtype: DType,
  from: Shape,
  axes: readonly number[],
  keepDims: boolean,
  ddof: number,
): Rule {
  return ruleFor(`${name} ${dtype} ${from} ${axes} ${keepDims} ${ddof}`, () => {
    const folded = axes.map((axis) => from[axis]);
    const length = sizeOf(folded);
    return {
      kind: "reduce",
      name,
      length,
      reducer: (REDUCTIONS[name] as Reduction).reducer(dtype, positionTypeFor(length), Math.max(length - ddof, 0)),
      reads(at, position) {
        const [inner, outer] = [unflatten(position, folded), at.filter((_, axis) => !keepDims || !axes.includes(axis))];
        return [{ input: 0, at: from.map((_, axis) => inner[axes.indexOf(axis)] ?? outer.shift()) }];
      },
    };
  });
}

interface Prepared {
  /** Undefined if there are no elements to reduce. */
  readonly rule: Rule | undefined;
  readonly shape: Shape;
  readonly dtype: DType;
}

const prepared = new ShapeMemo<Prepared>();
const OPTIONS = ["axis", "keepDims"];

/** `operation` is the name for errors. */
function prepare(
  name: ReductionName,
  { shape: from, dtype }: Node,
  options: ReduceOptions,
  operation: string,
  ddof: number,
): Prepared {
  checkOptions(operation, options, OPTIONS);
  const keepDims = Boolean(options.keepDims);
  const key = `${name} ${dtype} ${typeof options.axis} ${options.axis} ${keepDims} ${ddof}`;
  const known = prepared.get(from, key);
  if (known) return known;
  const reduction: Reduction = REDUCTIONS[name];
  const axes = checkAxes(operation, options.axis, from.length).sort((x, y) => x - y);
  const count = sizeOf(axes.map((axis) => from[axis]));
  if (count === 0 && reduction.empty === undefined) {
    throw new ShapeError(
      `${operation}: axes ${showShape(axes)} of the shape ${showShape(from)} have no elements to choose from.`,
    );
  }
  return prepared.set(from, key, {
    rule: count > 0 ? reduceRule(name, dtype, from, axes, keepDims, ddof) : undefined,
    shape: keepDims
      ? from.map((length, axis) => (axes.includes(axis) ? 1 : length))
      : from.filter((_, axis) => !axes.includes(axis)),
    dtype: reduction.dtype(dtype),
  });
}

/** A mean of squares divides by its count less `ddof`, a whole number. */
export function reduce(
  name: ReductionName,
  a: NDArray,
  options: ReduceOptions,
  operation: string = name,
  ddof = 0,
): NDArray {
  const node = nodeOf(operation, a);
  const { rule, shape, dtype } = prepare(name, node, options, operation, ddof);
  return rule
    ? record(rule, [node], shape, dtype)
    : filled(operation, shape, (REDUCTIONS[name] as Reduction).empty as number, dtype, node.placement);
}

const reducing =
  (name: ReductionName) =>
  (a: NDArray, options: ReduceOptions = {}): NDArray =>
    reduce(name, a, options);

/** What each reduction gives for elements of `D`. */
interface Results<D extends DType> {
  /** The sum. Integers are added in 64 bits, and floats at least as accurately as by pairwise summation. */
  sum: SumOf<D>;
  /** The product. Integers are multiplied in 64 bits. */
  prod: SumOf<D>;
  /** The mean. That of integers is float64. */
  mean: QuotientOf<D>;
  /** The least element, or NaN if there is one. */
  min: D;
  /** The greatest element, or NaN if there is one. */
  max: D;
  /** The first position of the least element or of a NaN. Without an axis, it is in the flattened array. */
  argmin: "int64";
  /** The first position of the greatest element or of a NaN. Without an axis, it is in the flattened array. */
  argmax: "int64";
  /** Whether any element is non-zero. */
  any: "bool";
  /** Whether all elements are non-zero. */
  all: "bool";
  /** The position of the first non-zero element, or -1. */
  findFirst: "int64";
  /** The position of the last non-zero element, or -1. */
  findLast: "int64";
  /** The sum of the squared magnitudes. */
  sumsq: PartOf<SumOf<D>>;
  /** The mean of the squared magnitudes. */
  meansq: PartOf<QuotientOf<D>>;
  /** The variance. It is taken about the mean, so a large mean costs no digits. */
  variance: PartOf<QuotientOf<D>>;
  /** The variance. It is taken about the mean, so a large mean costs no digits. */
  var: PartOf<QuotientOf<D>>;
  /** The standard deviation. */
  std: PartOf<QuotientOf<D>>;
}

type OptionsOf<Name> = Name extends "var" | "variance" | "std" ? SpreadOptions : ReduceOptions;
type Functions = {
  [Name in keyof Results<DType>]: <D extends DType>(
    a: NDArray<D>,
    options?: OptionsOf<Name>,
  ) => NDArray<Results<D>[Name]>;
};
type Methods = {
  [Name in keyof Results<DType>]: <D extends DType>(
    this: NDArray<D>,
    options?: OptionsOf<Name>,
  ) => NDArray<Results<D>[Name]>;
};

function squaredMagnitude(a: NDArray): NDArray {
  const { dtype } = nodeOf("sumsq", a);
  if (isComplex(dtype)) return add(square(real(a)), square(imag(a)));
  return square(sumOf(dtype) === dtype ? a : astype(a, sumOf(dtype)));
}

function spread(operation: "var" | "std", a: NDArray, options: SpreadOptions): NDArray {
  checkOptions(operation, options, ["axis", "keepDims", "ddof"]);
  const { ddof = 0, ...rest } = options;
  if (!Number.isFinite(ddof)) throw new RangeError(`${operation}: ddof must be a number; got ${String(ddof)}.`);
  const { size, dtype } = nodeOf(operation, a);
  // A deviation may overflow though the standard deviation fits. Half of one can't.
  const halves = operation === "std" && isInexact(dtype);
  const x = halves ? mul(a, 0.5) : a;
  const deviations = sub(x, reduce("mean", x, { ...rest, keepDims: true }, operation));
  const whole = Number.isInteger(ddof) && ddof > 0 ? ddof : 0;
  const result = reduce(operation === "std" ? "rms" : "meansq", deviations, rest, operation, whole);
  const count = size / result.size;
  const correction = whole === ddof ? 1 : count / Math.max(count - ddof, 0);
  const factor = operation === "std" ? (halves ? 2 : 1) * Math.sqrt(correction) : correction;
  return factor === 1 ? result : mul(result, factor);
}

const { rms: _rms, norm: _norm, ...PUBLIC } = REDUCTIONS;

const functions = {
  ...Object.fromEntries(Object.keys(PUBLIC).map((name) => [name, reducing(name as ReductionName)])),
  sumsq: (a: NDArray, options: ReduceOptions = {}): NDArray => reduce("sum", squaredMagnitude(a), options, "sumsq"),
  variance: (a: NDArray, options: SpreadOptions = {}): NDArray => spread("var", a, options),
  std: (a: NDArray, options: SpreadOptions = {}): NDArray => spread("std", a, options),
};

export const {
  sum,
  prod,
  mean,
  min,
  max,
  argmin,
  argmax,
  any,
  all,
  findFirst,
  findLast,
  sumsq,
  meansq,
  variance,
  std,
} = functions as unknown as Functions;

declare module "./ndarray.js" {
  interface NDArray<D> extends Methods {}
}
addMethods({ ...functions, var: variance });

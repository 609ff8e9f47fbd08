// `cl.random`: seeded streams of lazy random arrays.

import { bind } from "../array/bind.js";
import { define, defineMethods } from "../array/define.js";
import { MAKE_OPTIONS, type MakeOptions, makeOptions, positions } from "../array/fill.js";
import { describeValue, type NDArray } from "../array/ndarray.js";
import type { AxisOptions } from "../array/reduce.js";
import { readSizes, type Size, type Sizes } from "../array/sizes.js";
import { tracing } from "../array/tracing.js";
import { named } from "../core/call.js";
import { checkShape, checkWhole } from "../core/check.js";
import {
  type DType,
  type FloatDType,
  type IntegerDType,
  integerRange,
  isFloat,
  isHalf,
  isInteger,
  type Promote,
  partOf,
  promote,
  type QuotientOf,
  quotientOf,
} from "../core/dtype.js";
import { ClarrayError, DTypeError } from "../core/errors.js";
import type { Shape } from "../core/shape.js";
import { type DeviceSelector, type Placement, place } from "../device/registry.js";
import type { Node, Numbers } from "../graph/node.js";
import { placementOf } from "../numpy/arguments.js";
import { astype } from "../numpy/choosing.js";
import { finfo } from "../numpy/dtypes.js";
import { div, floor, mul } from "../numpy/elementwise.js";
import { argsort } from "../numpy/sort.js";
import { stopGradient } from "../ops/stop-gradient.js";
import { beta, exponential, gamma, multivariateNormal } from "./continuous.js";
import { DrawCounter } from "./counter.js";
import { binomial, poisson } from "./counts.js";
import { type Distribution, draw, drawParams } from "./ops/draw.js";
import { type MethodName, rejection, rejectionParams } from "./ops/rejection.js";
import { type ChoiceOptions, categorical, choice, shuffled } from "./picking.js";
import type { Parameter, Source } from "./source.js";

/** Options of a distribution that can be stretched. */
export interface ScaleOptions<D extends FloatDType> extends MakeOptions<D> {
  /** 1 by default. */
  scale?: Parameter;
}

const WORD = 2n ** 32n;

const wordsOf = (value: bigint): number[] => [Number(value % WORD), Number(value / WORD)];

function seedFromSystem(): bigint {
  if (tracing.current)
    throw new ClarrayError(
      named("made in the body of a loop, it would draw the same in each step. Make it ahead of the loop."),
    );
  return crypto.getRandomValues(new BigUint64Array(1))[0];
}

function checkInteger(name: string, value: number | bigint): bigint {
  if (typeof value === "bigint" || Number.isInteger(value)) return BigInt(value);
  throw new RangeError(named(`${name} must be a whole number or a bigint; got ${describeValue(value)}.`));
}

/**
 * A source of random arrays. Each call makes a new draw, whose elements depend only on the seed, on how many draws came
 * before, and on their row-major position. They are lazy, and are stored only if something needs them stored.
 */
export class Generator {
  static {
    defineMethods(this, {
      uniform: ["value", MAKE_OPTIONS],
      normal: ["value", MAKE_OPTIONS],
      integers: ["value", "value", "value", MAKE_OPTIONS],
      permutation: ["value", ["device"]],
      shuffle: ["array", ["axis"]],
      choice: ["operand", "value", ["replace", "p", "axis", "device"]],
      categorical: ["array", ["axis", "shape"]],
      exponential: ["value", [...MAKE_OPTIONS, "scale"]],
      gamma: ["operand", "value", [...MAKE_OPTIONS, "scale"]],
      beta: ["operand", "operand", "value", MAKE_OPTIONS],
      poisson: ["operand", "value", ["device"]],
      binomial: ["operand", "operand", "value", ["device"]],
      multivariateNormal: ["array", "array", "value"],
    });
  }

  /** Pass it to `generator` to get the same draws again. */
  readonly seed: bigint;
  readonly #draws = new DrawCounter();

  /** @internal */
  constructor(seed: bigint) {
    this.seed = seed;
  }

  /** Floats from 0 up to but not including 1, with the same bits on every device. */
  uniform<D extends FloatDType = "float64">(shape: Sizes = [], options: MakeOptions<D> = {}): NDArray<D> {
    return this.#floats("uniform", shape, options);
  }

  /** Normally distributed floats, of mean 0 and standard deviation 1. Their last bits may differ between devices. */
  normal<D extends FloatDType = "float64">(shape: Sizes = [], options: MakeOptions<D> = {}): NDArray<D> {
    return this.#floats("normal", shape, options);
  }

  /** Integers from `low` up to but not including `high`, the same on every device. They are int64 by default. */
  integers<D extends IntegerDType = "int64">(
    low: Size | bigint,
    high: Size | bigint,
    shape: Sizes = [],
    options: MakeOptions<D> = {},
  ): NDArray<D> {
    const { dtype, placement } = makeOptions(options, "int64");
    if (!isInteger(dtype)) throw new DTypeError(named(`${dtype} is not an integer dtype. Convert them with astype.`));
    const [start, stop] = [checkInteger("low", readSizes(low)), checkInteger("high", readSizes(high))];
    if (start >= stop) throw new RangeError(named(`low must be less than high; got ${low} and ${high}.`));
    const [least, greatest] = integerRange(dtype);
    if (start < least || stop - 1n > greatest)
      throw new RangeError(named(`${dtype} can't hold ${low} up to ${high}. Ask for a wider dtype.`));
    return this.#integers(start, stop - start, dtype, positions(checkShape(readSizes(shape)), placement));
  }

  /** The int64 numbers from 0 to `n - 1` in a random order, the same on every device. */
  permutation(n: Size, options: { device?: DeviceSelector } = {}): NDArray<"int64"> {
    const at = positions(checkShape(checkWhole("n", readSizes(n), 0)), place(options.device));
    return argsort(this.#integers(0n, WORD * WORD, "uint64", at));
  }

  /** A new array with the slices along an axis, by default the first, in a random order. `a` stays as it is. */
  shuffle<D extends DType>(a: NDArray<D>, options: AxisOptions = {}): NDArray<D> {
    return shuffled(this.#source(a.node.placement), a, options.axis ?? 0) as NDArray<D>;
  }

  /** Random slices of an array along an axis, by default the first, or for a number `n`, int64 from 0 to `n - 1`. */
  choice<D extends DType = "int64">(
    a: NDArray<D> | number,
    shape: Sizes = [],
    options: ChoiceOptions = {},
  ): NDArray<D> {
    return choice(this.#sourceFor(options, a, options.p), a, checkShape(readSizes(shape)), options) as NDArray<D>;
  }

  /** Positions along an axis, by default the last, with the chances `softmax(logits)`. The other axes broadcast to `shape`. */
  categorical(logits: NDArray, options: AxisOptions & { shape?: Sizes } = {}): NDArray<"int64"> {
    return categorical(this.#source(logits.node.placement), logits, options.axis ?? -1, options.shape);
  }

  /** Exponentially distributed floats, whose mean is `scale`. */
  exponential<D extends FloatDType = "float64">(shape?: Sizes, options: ScaleOptions<D> = {}): NDArray<D> {
    return exponential(this.#sourceFor(options, options.scale), options.scale ?? 1, shape) as NDArray<D>;
  }

  /** Gamma distributed floats, whose mean is `k * scale`. */
  gamma<D extends FloatDType = "float64">(k: Parameter, shape?: Sizes, options: ScaleOptions<D> = {}): NDArray<D> {
    return gamma(this.#sourceFor(options, k, options.scale), k, options.scale ?? 1, shape) as NDArray<D>;
  }

  /** Beta distributed floats from 0 to 1, whose mean is `a / (a + b)`. */
  beta<D extends FloatDType = "float64">(
    a: Parameter,
    b: Parameter,
    shape?: Sizes,
    options: MakeOptions<D> = {},
  ): NDArray<D> {
    return beta(this.#sourceFor(options, a, b), a, b, shape) as NDArray<D>;
  }

  /** Poisson distributed counts, whose mean is `lam`. */
  poisson(lam: Parameter, shape?: Sizes, options: { device?: DeviceSelector } = {}): NDArray<"int64"> {
    return poisson(this.#sourceFor(options, lam), lam, shape);
  }

  /** How many of `n` trials succeed, if each does with the chance `p`. */
  binomial(n: Parameter, p: Parameter, shape?: Sizes, options: { device?: DeviceSelector } = {}): NDArray<"int64"> {
    return binomial(this.#sourceFor(options, n, p), n, p, shape);
  }

  /** Normally distributed vectors, along a last axis after `shape`. The covariance matrix may be singular. */
  multivariateNormal<M extends DType, C extends DType>(
    mean: NDArray<M>,
    cov: NDArray<C>,
    shape: Sizes = [],
  ): NDArray<QuotientOf<Promote<M, C>>> {
    const source = this.#source(mean.node.placement, quotientOf(promote(mean.dtype, cov.dtype)));
    return multivariateNormal(source, mean, cov, checkShape(readSizes(shape))) as NDArray<QuotientOf<Promote<M, C>>>;
  }

  /** On the device that is asked for, or else on that of the first parameter that is an array. */
  #sourceFor(options: MakeOptions, ...parameters: unknown[]): Source {
    const { dtype, placement } = makeOptions(options);
    return this.#source(options.device === undefined ? placementOf(...parameters) : placement, dtype);
  }

  #source(placement: Placement, dtype: DType = "float64"): Source {
    if (!isFloat(dtype)) throw new DTypeError(named(`the dtype must be float32 or float64, not ${dtype}.`));
    const at = (shape: Shape): NDArray => positions(checkShape(shape), placement);
    return {
      dtype,
      placement,
      uniform: (shape, type = dtype) => this.#draw("uniform", type, at(shape)),
      normal: (shape) => this.#draw("normal", dtype, at(shape)),
      accepted: (method, shape, ...parameters) => this.#accepted(method, at(shape), parameters),
      below: (count, shape) => this.#integers(0n, BigInt(count), "int64", at(shape)),
      permutation: (n) => argsort(this.#integers(0n, WORD * WORD, "uint64", at([n]))),
    };
  }

  #floats<D extends DType>(name: "uniform" | "normal", shape: Sizes, options: MakeOptions<D>): NDArray<D> {
    const { dtype, placement } = makeOptions(options);
    if (!isFloat(dtype)) throw new DTypeError(named(`the dtype must be float32 or float64, not ${dtype}.`));
    const drawn = this.#draw(name, partOf(dtype), positions(checkShape(readSizes(shape)), placement));
    if (!isHalf(dtype)) return drawn as NDArray<D>;
    // Rounding a uniform number to the nearest half could give 1.
    const steps = 2 / finfo(dtype).eps;
    return astype(div(floor(mul(drawn, steps)), steps), dtype) as NDArray<D>;
  }

  #integers<D extends DType>(least: bigint, count: bigint, dtype: D, at: NDArray): NDArray<D> {
    const wide = count > WORD;
    const parameters = [BigInt.asUintN(64, least), count / WORD, wide ? count % WORD : count];
    return this.#draw(wide ? "wideIntegers" : "integers", dtype, at, parameters);
  }

  #draw<D extends DType>(distribution: Distribution, dtype: D, at: NDArray, parameters: Numbers = []): NDArray<D> {
    const { inputs, key } = this.#next([at]);
    return bind(draw, drawParams(distribution, dtype, at.dtype, inputs.length), inputs, [...key, ...parameters]);
  }

  /** Which trial is accepted has no derivative. */
  #accepted(method: MethodName, at: NDArray, parameters: readonly NDArray[]): NDArray {
    const { inputs, key } = this.#next([at, ...parameters.map(({ node }) => bind(stopGradient, node.shape, [node]))]);
    return bind(
      rejection,
      rejectionParams(method, parameters[0].dtype as FloatDType, at.dtype, inputs.length),
      inputs,
      key,
    );
  }

  /** The inputs and the first numbers of the next draw. */
  #next(arrays: readonly NDArray[]): { inputs: Node[]; key: number[] } {
    const { number, offset } = this.#draws.next();
    const inputs = [...arrays.map(({ node }) => node), ...(offset ? [offset] : [])];
    return { inputs, key: [...wordsOf(this.seed), ...wordsOf(number)] };
  }
}

/**
 * A generator for a seed from 0 to 2^64 - 1, or without one, for a seed from the operating system.
 *
 * @example cl.random.generator(7).normal([1000, 3], { dtype: "float32" })
 */
export const generator = define("generator", ["operand"], (seed: number | bigint = seedFromSystem()): Generator => {
  const key = checkInteger("the seed", seed);
  if (key !== BigInt.asUintN(64, key)) throw new RangeError(named(`the seed must be from 0 to 2^64 - 1; got ${seed}.`));
  return new Generator(key);
});

// `cl.random`: seeded streams of lazy random arrays.

import { bind } from "../array/bind.js";
import { define, defineMethods } from "../array/define.js";
import { MAKE_OPTIONS, type MakeOptions, makeOptions, positions } from "../array/fill.js";
import { describeValue, type NDArray } from "../array/ndarray.js";
import { tracing } from "../array/tracing.js";
import { named } from "../core/call.js";
import { checkShape, checkWhole } from "../core/check.js";
import { type DType, type FloatDType, type IntegerDType, integerRange, isFloat, isInteger } from "../core/dtype.js";
import { ClarrayError, DTypeError } from "../core/errors.js";
import type { Shape } from "../core/shape.js";
import { type DeviceSelector, place } from "../device/registry.js";
import type { Numbers } from "../graph/node.js";
import { argsort } from "../numpy/sort.js";
import { DrawCounter } from "./counter.js";
import { type Distribution, draw, drawParams } from "./ops/draw.js";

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
  uniform<D extends FloatDType = "float64">(shape: number | Shape = [], options: MakeOptions<D> = {}): NDArray<D> {
    return this.#floats("uniform", shape, options);
  }

  /** Normally distributed floats, of mean 0 and standard deviation 1. Their last bits may differ between devices. */
  normal<D extends FloatDType = "float64">(shape: number | Shape = [], options: MakeOptions<D> = {}): NDArray<D> {
    return this.#floats("normal", shape, options);
  }

  /** Integers from `low` up to but not including `high`, the same on every device. They are int64 by default. */
  integers<D extends IntegerDType = "int64">(
    low: number | bigint,
    high: number | bigint,
    shape: number | Shape = [],
    options: MakeOptions<D> = {},
  ): NDArray<D> {
    const { dtype, placement } = makeOptions(options, "int64");
    if (!isInteger(dtype)) throw new DTypeError(named(`${dtype} is not an integer dtype. Convert them with astype.`));
    const [start, stop] = [checkInteger("low", low), checkInteger("high", high)];
    if (start >= stop) throw new RangeError(named(`low must be less than high; got ${low} and ${high}.`));
    const [least, greatest] = integerRange(dtype);
    if (start < least || stop - 1n > greatest)
      throw new RangeError(named(`${dtype} can't hold ${low} up to ${high}. Ask for a wider dtype.`));
    return this.#integers(start, stop - start, dtype, positions(checkShape(shape), placement));
  }

  /** The int64 numbers from 0 to `n - 1` in a random order, the same on every device. */
  permutation(n: number, options: { device?: DeviceSelector } = {}): NDArray<"int64"> {
    const at = positions(checkShape(checkWhole("n", n, 0)), place(options.device));
    return argsort(this.#integers(0n, WORD * WORD, "uint64", at));
  }

  #floats<D extends DType>(name: "uniform" | "normal", shape: number | Shape, options: MakeOptions<D>): NDArray<D> {
    const { dtype, placement } = makeOptions(options);
    if (!isFloat(dtype)) throw new DTypeError(named(`the dtype must be float32 or float64, not ${dtype}.`));
    return this.#draw(name, dtype, positions(checkShape(shape), placement));
  }

  #integers<D extends DType>(least: bigint, count: bigint, dtype: D, at: NDArray): NDArray<D> {
    const wide = count > WORD;
    const parameters = [BigInt.asUintN(64, least), count / WORD, wide ? count % WORD : count];
    return this.#draw(wide ? "wideIntegers" : "integers", dtype, at, parameters);
  }

  #draw<D extends DType>(distribution: Distribution, dtype: D, at: NDArray, parameters: Numbers = []): NDArray<D> {
    const { number, offset } = this.#draws.next();
    const inputs = offset ? [at.node, offset] : [at.node];
    const numbers = [...wordsOf(this.seed), ...wordsOf(number), ...parameters];
    return bind(draw, drawParams(distribution, dtype, at.dtype, inputs.length), inputs, numbers);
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

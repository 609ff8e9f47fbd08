// `cl.random`: seeded streams of lazy random arrays.
import { define } from "../array/define.js";
import type { MakeOptions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import type { FloatDType, IntegerDType } from "../core/dtype.js";
import type { Shape } from "../core/shape.js";
import type { DeviceSelector } from "../device/registry.js";
import { checkInteger, integers, normal, permutation, type Stream, uniform } from "./draws.js";

/**
 * A source of random arrays. Each call makes a new draw, whose elements depend only on the seed, on how many draws came
 * before, and on their row-major position. They are lazy, and are stored only if something needs them stored.
 */
export class Generator {
  /** Pass it to `generator` to get the same draws again. */
  readonly seed: bigint;
  readonly #stream: Stream;

  /** @internal */
  constructor(seed: bigint) {
    this.seed = seed;
    this.#stream = { seed, draws: 0n };
  }

  /** Floats from 0 up to but not including 1, with the same bits on every device. */
  uniform<D extends FloatDType = "float64">(
    shape: number | Shape = [],
    options: MakeOptions<D> = {},
    ...extra: never[]
  ): NDArray<D> {
    return uniform(this.#stream, shape, options, ...(extra as [])) as NDArray<D>;
  }

  /** Normally distributed floats, of mean 0 and standard deviation 1. Their last bits may differ between devices. */
  normal<D extends FloatDType = "float64">(
    shape: number | Shape = [],
    options: MakeOptions<D> = {},
    ...extra: never[]
  ): NDArray<D> {
    return normal(this.#stream, shape, options, ...(extra as [])) as NDArray<D>;
  }

  /** Integers from `low` up to but not including `high`, the same on every device. They are int64 by default. */
  integers<D extends IntegerDType = "int64">(
    low: number | bigint,
    high: number | bigint,
    shape: number | Shape = [],
    options: MakeOptions<D> = {},
    ...extra: never[]
  ): NDArray<D> {
    return integers(this.#stream, low, high, shape, options, ...(extra as [])) as NDArray<D>;
  }

  /** The int64 numbers from 0 to `n - 1` in a random order, the same on every device. */
  permutation(n: number, options: { device?: DeviceSelector } = {}, ...extra: never[]): NDArray<"int64"> {
    return permutation(this.#stream, n, options, ...(extra as []));
  }
}

/**
 * A generator for a seed from 0 to 2^64 - 1, or without one, for a seed from the operating system.
 *
 * @example cl.random.generator(7).normal([1000, 3], { dtype: "float32" })
 */
export const generator = define(
  "generator",
  ["operand"],
  (seed: number | bigint = crypto.getRandomValues(new BigUint64Array(1))[0]): Generator => {
    const key = checkInteger("the seed", seed);
    if (key !== BigInt.asUintN(64, key))
      throw new RangeError(named(`the seed must be from 0 to 2^64 - 1; got ${seed}.`));
    return new Generator(key);
  },
);

// `cl.random`: seeded streams of lazy random arrays.
import { type MakeOptions, makeOptions } from "../../array/make.js";
import { describeValue, type NDArray } from "../../array/ndarray.js";
import { record } from "../../array/record.js";
import { type DType, type FloatDType, type IntegerDType, integerRange, isFloat, isInteger } from "../../core/dtype.js";
import { DTypeError } from "../../core/errors.js";
import { checkOptions, checkWhole } from "../../core/options.js";
import { checkShape, type Shape } from "../../core/shape.js";
import { type DeviceSelector, type Placement, place } from "../../device/registry.js";
import { NO_INPUTS, type Numbers } from "../../graph/node.js";
import { argsort } from "../order/sort.js";
import { integerSampler, normalSampler, randomRule, type Sampler, uniformSampler } from "./samplers.js";

const WORD = 2n ** 32n;

const wordsOf = (value: bigint): number[] => [Number(value % WORD), Number(value / WORD)];

function checkInteger(operation: string, name: string, value: number | bigint): bigint {
  if (typeof value === "bigint" || Number.isInteger(value)) return BigInt(value);
  throw new RangeError(`${operation}: ${name} must be a whole number or a bigint; got ${describeValue(value)}.`);
}

/**
 * A source of random arrays. Each call makes a new draw, whose elements depend only on the seed, on how many draws came
 * before, and on their row-major position. They are lazy, and are stored only if something needs them stored.
 */
export class Generator {
  /** Pass it to `generator` to get the same draws again. */
  readonly seed: bigint;
  #draws = 0n;

  /** @internal */
  constructor(seed: bigint) {
    this.seed = seed;
  }

  /** Floats from 0 up to but not including 1, with the same bits on every device. */
  uniform<D extends FloatDType = "float64">(shape: number | Shape = [], options: MakeOptions<D> = {}): NDArray<D> {
    return this.#floats("uniform", uniformSampler, shape, options);
  }

  /** Normally distributed floats, of mean 0 and standard deviation 1. Their last bits may differ between devices. */
  normal<D extends FloatDType = "float64">(shape: number | Shape = [], options: MakeOptions<D> = {}): NDArray<D> {
    return this.#floats("normal", normalSampler, shape, options);
  }

  /** Integers from `low` up to but not including `high`, the same on every device. They are int64 by default. */
  integers<D extends IntegerDType = "int64">(
    low: number | bigint,
    high: number | bigint,
    shape: number | Shape = [],
    options: MakeOptions<D> = {},
  ): NDArray<D> {
    const { dtype, placement } = makeOptions("integers", options, [], "int64");
    if (!isInteger(dtype))
      throw new DTypeError(`integers: ${dtype} is not an integer dtype. Convert them with astype.`);
    const [start, stop] = [checkInteger("integers", "low", low), checkInteger("integers", "high", high)];
    if (start >= stop) throw new RangeError(`integers: low must be less than high; got ${low} and ${high}.`);
    const [least, greatest] = integerRange(dtype);
    if (start < least || stop - 1n > greatest)
      throw new RangeError(`integers: ${dtype} can't hold ${low} up to ${high}. Ask for a wider dtype.`);
    return this.#integers(start, stop - start, checkShape("integers", shape), dtype, placement);
  }

  /** The int64 numbers from 0 to `n - 1` in a random order, the same on every device. */
  permutation(n: number, options: { device?: DeviceSelector } = {}): NDArray<"int64"> {
    checkOptions("permutation", options, ["device"]);
    const shape = checkShape("permutation", checkWhole("permutation", "n", n, 0));
    return argsort(this.#integers(0n, WORD * WORD, shape, "uint64", place(options.device)));
  }

  #floats<D extends DType>(
    operation: string,
    sampler: (type: FloatDType) => Sampler,
    shape: number | Shape,
    options: MakeOptions<D>,
  ): NDArray<D> {
    const { dtype, placement } = makeOptions(operation, options);
    if (!isFloat(dtype)) throw new DTypeError(`${operation}: the dtype must be float32 or float64, not ${dtype}.`);
    return this.#draw(sampler(dtype), checkShape(operation, shape), placement, []);
  }

  #integers<D extends IntegerDType>(
    least: bigint,
    count: bigint,
    shape: Shape,
    dtype: D,
    placement: Placement,
  ): NDArray<D> {
    const wide = count > WORD;
    const parameters = [BigInt.asUintN(64, least), count / WORD, wide ? count % WORD : count];
    return this.#draw(integerSampler(dtype, wide), shape, placement, parameters);
  }

  #draw<D extends DType>(sampler: Sampler, shape: Shape, placement: Placement, parameters: Numbers): NDArray<D> {
    const numbers = [...wordsOf(this.seed), ...wordsOf(this.#draws++), ...parameters];
    return record(randomRule(sampler, shape), NO_INPUTS, shape, sampler.type as D, numbers, placement);
  }
}

/**
 * A generator for a seed from 0 to 2^64 - 1, or without one, for a seed from the operating system.
 *
 * @example cl.random.generator(7).normal([1000, 3], { dtype: "float32" })
 */
export function generator(seed: number | bigint = crypto.getRandomValues(new BigUint64Array(1))[0]): Generator {
  const key = checkInteger("generator", "the seed", seed);
  if (key !== BigInt.asUintN(64, key))
    throw new RangeError(`generator: the seed must be from 0 to 2^64 - 1; got ${seed}.`);
  return new Generator(key);
}

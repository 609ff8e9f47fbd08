// The functions behind a generator's methods. Each takes the next draw of a stream.
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import { MAKE_OPTIONS, type MakeOptions, makeOptions, positions } from "../array/fill.js";
import { describeValue, type NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkShape, checkWhole } from "../core/check.js";
import { type DType, integerRange, isFloat, isInteger } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import type { Shape } from "../core/shape.js";
import { place } from "../device/registry.js";
import type { Numbers } from "../graph/node.js";
import { argsort } from "../numpy/sort.js";
import { type Distribution, draw, drawParams } from "./ops/draw.js";

export interface Stream {
  readonly seed: bigint;
  /** How many have been made. */
  draws: bigint;
}

const WORD = 2n ** 32n;

const wordsOf = (value: bigint): number[] => [Number(value % WORD), Number(value / WORD)];

export function checkInteger(name: string, value: number | bigint): bigint {
  if (typeof value === "bigint" || Number.isInteger(value)) return BigInt(value);
  throw new RangeError(named(`${name} must be a whole number or a bigint; got ${describeValue(value)}.`));
}

function nextDraw(
  stream: Stream,
  distribution: Distribution,
  dtype: DType,
  { node }: NDArray,
  parameters: Numbers = [],
): NDArray {
  const numbers = [...wordsOf(stream.seed), ...wordsOf(stream.draws++), ...parameters];
  return bind(draw, drawParams(distribution, dtype, node.dtype), [node], numbers);
}

function nextIntegers(stream: Stream, least: bigint, count: bigint, dtype: DType, at: NDArray): NDArray {
  const wide = count > WORD;
  const parameters = [BigInt.asUintN(64, least), count / WORD, wide ? count % WORD : count];
  return nextDraw(stream, wide ? "wideIntegers" : "integers", dtype, at, parameters);
}

type Floats = (stream: Stream, shape: number | Shape, options: MakeOptions) => NDArray;

const floats = (name: "uniform" | "normal"): Floats =>
  define(name, ["value", "value", MAKE_OPTIONS], (stream: Stream, shape: number | Shape, options: MakeOptions) => {
    const { dtype, placement } = makeOptions(options);
    if (!isFloat(dtype)) throw new DTypeError(named(`the dtype must be float32 or float64, not ${dtype}.`));
    return nextDraw(stream, name, dtype, positions(checkShape(shape), placement));
  });

export const uniform = floats("uniform");
export const normal = floats("normal");

export const integers = define(
  "integers",
  ["value", "value", "value", "value", MAKE_OPTIONS],
  (
    stream: Stream,
    low: number | bigint,
    high: number | bigint,
    shape: number | Shape,
    options: MakeOptions,
  ): NDArray => {
    const { dtype, placement } = makeOptions(options, "int64");
    if (!isInteger(dtype)) throw new DTypeError(named(`${dtype} is not an integer dtype. Convert them with astype.`));
    const [start, stop] = [checkInteger("low", low), checkInteger("high", high)];
    if (start >= stop) throw new RangeError(named(`low must be less than high; got ${low} and ${high}.`));
    const [least, greatest] = integerRange(dtype);
    if (start < least || stop - 1n > greatest)
      throw new RangeError(named(`${dtype} can't hold ${low} up to ${high}. Ask for a wider dtype.`));
    return nextIntegers(stream, start, stop - start, dtype, positions(checkShape(shape), placement));
  },
);

export const permutation = define(
  "permutation",
  ["value", "value", ["device"]],
  (stream: Stream, n: number, { device }: MakeOptions): NDArray<"int64"> => {
    const at = positions(checkShape(checkWhole("n", n, 0)), place(device));
    return argsort(nextIntegers(stream, 0n, WORD * WORD, "uint64", at));
  },
);

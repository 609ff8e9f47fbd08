// The complex transform along one axis, of any length.
import { pad } from "../../array/compose.js";
import type { NDArray } from "../../array/ndarray.js";
import { mul } from "../../array/operators.js";
import { record } from "../../array/record.js";
import { reshape } from "../../array/reshape.js";
import { sliceOf } from "../../array/selection.js";
import { type ComplexDType, type FloatDType, partOf } from "../../core/dtype.js";
import { powerOfTwoAbove } from "../../core/rounding.js";
import { checkShape } from "../../core/shape.js";
import { NO_INPUTS } from "../../graph/node.js";
import { type Rule, ruleFor } from "../../graph/rule.js";
import { unitRoot } from "./butterflies.js";
import { fastLength, primeFactors } from "./factors.js";
import { transformNumbers, transformRule } from "./plan.js";

export type Spectrum = NDArray<ComplexDType>;

/** 1 for the forward transform, and -1 for the inverse. */
export type Direction = 1 | -1;

/** Cuts an axis to `length`, or extends it with zeros. */
export function resized<A extends NDArray>(a: A, axis: number, length: number): A {
  const { shape } = a.node;
  if (length === shape[axis]) return a;
  if (length < shape[axis]) return sliceOf(a, [...Array(axis).fill(":"), `:${length}`]) as A;
  return pad(
    a,
    shape.map((own, each) => [0, each === axis ? length - own : 0]),
  ) as A;
}

/**
 * `exp(-direction * pi i * j^2 / n)`, where `j` is the distance from position 0 round a circle, and 0 from `j = n` on.
 * Its numbers are `n`, the circle's length and the direction.
 */
const chirpRule = (type: FloatDType): Rule =>
  ruleFor(`chirp ${type}`, () => ({
    kind: "map",
    name: "chirp",
    cost: 80,
    scalarTypes: ["int64", "int64", type],
    indices: (at) => at,
    emit({ indices: [index], scalars: [n, circle, direction] }) {
      const position = index.cast("int64");
      const distance = position.min(circle.sub(position));
      const [j, period] = [distance, n.mul(2)].map((value) => value.cast("uint64"));
      const [re, im] = unitRoot(j.mul(j).rem(period).cast("int64"), n.mul(2), type);
      return [re, im.mul(direction)].map((part) => distance.lt(n).select(part, 0));
    },
  }));

/** Past this, the square in a chirp would overflow. */
const MAX_CHIRP_LENGTH = 2 ** 32;

/** Bluestein's method: since `2jk = j^2 + k^2 - (k - j)^2`, the transform is a convolution with a chirp. */
function byConvolution(z: Spectrum, axis: number, direction: Direction, scale: number): Spectrum {
  const { shape, placement } = z.node;
  const n = shape[axis];
  if (n > MAX_CHIRP_LENGTH)
    throw new RangeError(`fft: a length over 2^32, such as ${n}, can have no prime factor over 13.`);
  const circle = fastLength(2 * n - 1);
  checkShape("fft", shape.with(axis, circle));
  const rule = chirpRule(partOf(z.dtype) as FloatDType);
  const chirp = (length: number, sign: number): Spectrum =>
    record(rule, NO_INPUTS, [length], z.dtype, [n, circle, sign], placement);
  const alongAxis = (vector: Spectrum): Spectrum => reshape(vector, [-1, ...shape.slice(axis + 1).fill(1)]);
  const weights = alongAxis(chirp(n, direction));
  // The convolution's terms can be larger than any result by the root of the length, so it runs that much smaller.
  const headroom = powerOfTwoAbove(Math.sqrt(n));
  const response = alongAxis(transform(chirp(circle, -direction), 0, 1, 1 / circle));
  const spectrum = transform(resized(mul(z, weights), axis, circle), axis, 1, scale / headroom);
  const convolved = transform(mul(spectrum, response), axis, -1, 1);
  const result = mul(resized(convolved, axis, n), mul(weights, headroom));
  for (const temporary of [spectrum, convolved]) temporary.forget();
  return result;
}

/** The sum over `j` of `scale * z[j] * exp(-direction * 2 pi i * j * k / n)`, for each `k`. */
export function transform(z: Spectrum, axis: number, direction: Direction, scale: number): Spectrum {
  const { node, dtype } = z;
  const n = node.shape[axis];
  if (n === 1) return scale === 1 ? reshape(z, node.shape) : mul(z, scale);
  if (!primeFactors(n)) return byConvolution(z, axis, direction, scale);
  return record(transformRule(axis, dtype), [node], node.shape, dtype, transformNumbers(n, direction, scale));
}

// Float reductions whose state has a wider range than their dtype, so that a result that fits comes out in any order.
import { type DType, isInexact, partOf, partTypesOf } from "../../core/dtype.js";
import { clamp, formatOf } from "../maths/floats.js";
import type { Value } from "../value.js";
import { add, type Element, mul, scale } from "./complex.js";
import { exponentTypeOf, frexp, largestFloat, ldexp } from "./exponents.js";
import { arithmetic, type Reducer, type State } from "./reducers.js";
import { convert } from "./typing.js";

/** Two int32 exponents within this limit add up without wrapping. */
const EXPONENT_LIMIT = 2 ** 30 - 2 ** 10;

/** Multiplies in `dtype`. The state of floats is an exponent and then a mantissa. */
export function product(dtype: DType): Reducer {
  const plain = arithmetic("prod", dtype);
  if (!isInexact(dtype)) return plain;
  return {
    types: [exponentTypeOf(partOf(dtype)), ...plain.types],
    identity: [0, ...plain.identity],
    lift([element]): State {
      const { mantissa, exponent } = frexp(element);
      return [exponent, ...mantissa];
    },
    combine([m, ...z], [n, ...w]): State {
      const { mantissa, exponent } = frexp(mul(z, w));
      const total = m.add(n).add(exponent);
      return [total.type === "int32" ? clamp(total, -EXPONENT_LIMIT, EXPONENT_LIMIT) : total, ...mantissa];
    },
    finish: ([exponent, ...mantissa]) => ldexp({ mantissa, exponent }),
  };
}

/** No array has this many elements, so a sum of floats that are divided by it can't overflow. */
const HEADROOM = 2 ** 40;

/** Whether any number of such terms is less than a rounding error beside a sum that overflows. */
const isModest = (x: Value): Value => x.abs().lt(largestFloat(x) / HEADROOM / 2 ** formatOf(x).mantissa);

/** `count` float sums side by side. */
function sums(dtype: DType, count: number): Omit<Reducer, "lift" | "finish"> {
  const types = Array(count).fill(partOf(dtype));
  return { types, identity: types.map(() => 0), sumsFloats: true, combine: add };
}

/** The sum over `divisor`, in `dtype`. A second sum, of scaled-down elements, stands in if the first overflows. */
export function average(input: DType, dtype: DType, divisor: number): Reducer {
  const parts = partTypesOf(dtype).length;
  const factors = isInexact(input) ? [1 / HEADROOM] : [];
  return {
    ...sums(dtype, parts * (1 + factors.length)),
    divisor,
    usually: isInexact(input)
      ? {
          parts,
          suffice: (state) =>
            state
              .slice(0, parts)
              .map(isModest)
              .reduce((x, y) => x.and(y)),
        }
      : undefined,
    lift([element]): State {
      const z = convert(element, dtype);
      return [...z, ...factors.flatMap((factor) => z.map((part) => part.mul(factor)))];
    },
    finish(state, count): Element {
      const means = state.slice(0, parts).map((sum, part) => {
        const [by, scaled] = [(count as Value).cast(sum.type), state[parts + part]];
        if (!scaled) return sum.div(by);
        const mean = sum.isFinite().select(sum, scaled).div(by);
        // Rounding must not take a mean of finite numbers past the largest one.
        const rescued = clamp(mean.mul(HEADROOM), -largestFloat(sum), largestFloat(sum));
        return sum.isFinite().or(scaled.isFinite().not()).select(mean, rescued);
      });
      // As in NumPy's complex division, a part that is not finite makes the other NaN.
      return parts === 1 ? means : add(means, scale(means.toReversed(), 0));
    },
  };
}

/**
 * `stretch` brings the square of any huge or tiny number into range. Below `floor`, a scaled-down square would be
 * subnormal, which is slow on CPUs. A sum below `tiny` may have lost digits to underflow.
 */
const SQUARES = {
  float32: { stretch: 2 ** 84, floor: 2 ** 21, tiny: 2 ** -86 },
  float64: { stretch: 2 ** 600, floor: 2 ** 89, tiny: 2 ** -900 },
};

/**
 * The sum of squared magnitudes over `divisor`, or its `root`. As in Blue's norm (1978), there are three sums: of the
 * elements as they are, scaled down, and scaled up. Here each takes every element, and the first says which to use.
 * Only a root needs the third.
 */
export function squares(dtype: DType, root: boolean, divisor?: number): Reducer {
  const { stretch, floor, tiny } = SQUARES[partOf(dtype) as keyof typeof SQUARES];
  const squared = (z: Element): Value => z.map((part) => part.mul(part)).reduce((x, y) => x.add(y));
  return {
    ...sums(dtype, root ? 3 : 2),
    divisor,
    usually: { parts: 1, suffice: ([sum]) => (root ? isModest(sum).and(sum.ge(tiny)) : isModest(sum)) },
    lift([element]): State {
      const z = convert(element, dtype);
      const down = z.map((part) =>
        part
          .abs()
          .max(floor)
          .mul(1 / stretch),
      );
      return (root ? [z, down, z.map((part) => part.mul(stretch))] : [z, down]).map(squared);
    },
    finish([plain, down, up], count): Element {
      const overflowed = plain.eq(Infinity);
      const pick = (ifHuge: Value, ifTiny: Value, usually: Value): Value =>
        overflowed.select(ifHuge, root ? plain.lt(tiny).select(ifTiny, usually) : usually);
      const sum = pick(down, up, plain);
      const mean = count ? sum.div(count.cast(sum.type)) : sum;
      const factor = pick(plain.like(stretch), plain.like(1 / stretch), plain.like(1));
      return [(root ? mean.sqrt() : mean.mul(factor)).mul(factor)];
    },
  };
}

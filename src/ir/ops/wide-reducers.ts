// Float reductions whose state has a wider range than their dtype, so that a result that fits comes out in any order.

import { type DType, isInexact, partOf, partTypesOf } from "../../core/dtype.js";
import { clamp, formatOf, smallestNormal } from "../maths/floats.js";
import { allOf, type Value } from "../value.js";
import { add, type Element, largestPart, mul, scale, squaredLength } from "./complex.js";
import { exponentTypeOf, frexp, largestFloat, ldexp } from "./exponents.js";
import { arithmetic, type Reducer, type Shortcut, type State } from "./reducers.js";
import { convert } from "./typing.js";

/** Two int32 exponents within this limit add up without wrapping. */
const EXPONENT_LIMIT = 2 ** 30 - 2 ** 10;

/** Moves as much of a state's mantissa as it can into its exponent. */
function normalised([exponent, ...z]: State): State {
  const scaled = frexp(z);
  return [exponent.add(scaled.exponent), ...scaled.mantissa];
}

function times([m, ...z]: State, [n, ...w]: State): State {
  const total = m.add(n);
  return [total.type === "int32" ? clamp(total, -EXPONENT_LIMIT, EXPONENT_LIMIT) : total, ...mul(z, w)];
}

/** Multiplies plainly, and keeps the least size on the way. An overflow shows at the end, but an underflow may not. */
function plainProduct({ types, identity }: Pick<Reducer, "types" | "identity">): Shortcut {
  return {
    types: [types[1], ...types],
    identity: [1, ...identity],
    append([least, m, ...z], [n, ...w]): State {
      const next = mul(z, w);
      return [least.min(largestPart(next)), m.add(n), ...next];
    },
    worked: ([least, , ...z]) => z.reduce((all, part) => all.and(part.isFinite()), least.gt(smallestNormal(least))),
    finish: (own) => own.slice(1),
  };
}

/** Multiplies in `dtype`. The state of floats is an exponent and then a mantissa, which may have any size. */
export function product(dtype: DType): Reducer {
  const plain = arithmetic("prod", dtype);
  if (!isInexact(dtype)) return plain;
  const state = { types: [exponentTypeOf(partOf(dtype)), ...plain.types], identity: [0, ...plain.identity] };
  return {
    ...state,
    shortcut: plainProduct(state),
    lift: ([z]) => [z[0].like(0).cast(state.types[0]), ...z],
    combine: (a, b) => times(normalised(a), normalised(b)),
    finish: ([exponent, ...mantissa]) => ldexp({ mantissa, exponent }),
  };
}

/** The same for a scan, which combines each state many times, so that it is cheaper to keep them all normalised. */
export function runningProduct(dtype: DType): Reducer {
  const reducer = product(dtype);
  if (!isInexact(dtype)) return reducer;
  return {
    ...reducer,
    lift: (args) => normalised(reducer.lift(args)),
    combine: (a, b) => normalised(times(a, b)),
    loose: {
      lift: reducer.lift,
      combine: times,
      // Any product on the way is the quotient of two of these, so each may have half the range.
      isSafe([, ...z]): Value {
        const limit = 2 ** Math.floor(formatOf(z[0]).bias / 2 - 2);
        return z.reduce((all, part) => all.and(part.abs().lt(limit)), largestPart(z).gt(1 / limit));
      },
    },
  };
}

/** No array has this many elements, so a sum of floats that are divided by it can't overflow. */
const HEADROOM = 2 ** 40;

/** Whether any number of such terms is less than a rounding error beside a sum that overflows. */
const isModest = (x: Value): Value => x.abs().lt(largestFloat(x) / HEADROOM / 2 ** formatOf(x).mantissa);

/** Where a schedule has found that it needs no fallback sum, it passes the constant 0. */
const isLeftOut = (sum: Value): boolean => sum.known === 0;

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
          suffice: (state) => allOf(state.slice(0, parts).map(isModest)),
        }
      : undefined,
    lift([element]): State {
      const z = convert(element, dtype);
      return [...z, ...factors.flatMap((factor) => z.map((part) => part.mul(factor)))];
    },
    finish(state, count): Element {
      const means = state.slice(0, parts).map((sum, part) => {
        const [by, scaled] = [(count as Value).cast(sum.type), state[parts + part]];
        if (!scaled || isLeftOut(scaled)) return sum.div(by);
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

/** Takes away what a mean other than 0 adds to a sum of squares. What is left of equal elements is only rounding. */
function aboutMean(sumOfSquares: Value, sum: Element, count: Value): Value {
  const rest = sum.reduce((left, part) => left.sub(part.mul(part.div(count))), sumOfSquares);
  const noise = sumOfSquares.mul(2 ** (3 - formatOf(rest).mantissa));
  return sumOfSquares.isFinite().select(rest.gt(noise).select(rest, 0), sumOfSquares);
}

/**
 * The sum of squared magnitudes over `divisor`, or its `root`. As in Blue's norm (1978), there are three sums: of the
 * elements as they are, scaled down, and scaled up. Here each takes every element, and the first says which to use.
 * Only a root needs the third.
 *
 * With `ddof`, the elements are `divisor + ddof` deviations from a rounded mean. Their own sums, plain and scaled down,
 * correct for its error, as in the two-pass method of Chan, Golub and LeVeque (1983).
 */
export function squares(dtype: DType, root: boolean, divisor?: number, ddof?: number): Reducer {
  const { stretch, floor, tiny } = SQUARES[partOf(dtype) as keyof typeof SQUARES];
  /** The parts for each scale: a sum of squares, and perhaps a sum. */
  const width = 1 + (ddof === undefined ? 0 : partTypesOf(dtype).length);
  return {
    ...sums(dtype, 2 * width + Number(root)),
    divisor,
    usually: { parts: width, suffice: ([sum]) => (root ? isModest(sum).and(sum.ge(tiny)) : isModest(sum)) },
    lift([element]): State {
      const z = convert(element, dtype);
      const floored = z.map((part) => part.abs().max(floor));
      const down = scale(floored, 1 / stretch);
      return [
        ...[squaredLength(z), ...z].slice(0, width),
        ...[squaredLength(down), ...scale(z, 1 / stretch)].slice(0, width),
        ...(root ? [squaredLength(scale(z, stretch))] : []),
      ];
    },
    finish(state, count): Element {
      const [plain, down] = [state.slice(0, width), state.slice(width, 2 * width)];
      const up = [state[2 * width], ...scale(plain.slice(1), stretch)];
      const pick = (ifHuge: Value, ifTiny: Value, usually: Value): Value =>
        isLeftOut(down[0])
          ? usually
          : plain[0].eq(Infinity).select(ifHuge, root ? plain[0].lt(tiny).select(ifTiny, usually) : usually);
      const [sumOfSquares, ...sum] = plain.map((usually, part) => pick(down[part], up[part], usually));
      const by = count?.cast(sumOfSquares.type);
      const total = by && ddof !== undefined ? aboutMean(sumOfSquares, sum, by.add(ddof)) : sumOfSquares;
      const mean = by ? total.div(by) : total;
      const factor = pick(total.like(stretch), total.like(1 / stretch), total.like(1));
      return [(root ? mean.sqrt() : mean.mul(factor)).mul(factor)];
    },
  };
}

// JavaScript's -0, for numbers that are kept as integers. It shows only in a float, as in Math.atan2(-y, x), so the
// flag that tells it from 0 is built only when the integer becomes one, and only if the ranges allow it to be set.
import type { Value } from "../ir/value.js";
import type { Context } from "./context.js";
import { abs, NATURAL, POSITIVE } from "./interval.js";
import { derive, fixedRange } from "./ranges.js";
import type { Int } from "./values.js";

/** Undefined stands for false in every launch. */
type Flag = Value | undefined;

const [NOT_NEGATIVE, ABOVE_ZERO] = [fixedRange(NATURAL), fixedRange(POSITIVE)];

/** Whether an integer is -0. A dry run needs only ranges, and -0 has that of 0. */
export const isNegativeZero = (cx: Context, x: Int): Flag => (cx.flow.dryRuns > 0 ? undefined : x.negativeZero?.());

const join = (op: "or" | "xor", x: Flag, y: Flag): Flag => (x && y ? x[op](y) : (x ?? y));

/** `result`, which if it is zero has the sign that `build` gives. */
function withSign(cx: Context, result: Int, build: () => Flag): Int {
  const range = cx.flow.rangeOf(result);
  let built: { flag: Flag } | undefined;
  const negativeZero = (): Flag => {
    if (!built || built.flag?.scope.open === false) {
      const sign = build();
      built = { flag: sign && !cx.proves(derive(abs, range), ABOVE_ZERO) ? sign.and(result.value.eq(0)) : undefined };
    }
    return built.flag;
  };
  return { ...result, negativeZero };
}

/** The range is taken now, since tests that come later may not hold wherever the flag is built. */
function signOf(cx: Context, x: Int): () => Flag {
  const range = cx.flow.rangeOf(x);
  return () => join("or", cx.proves(range, NOT_NEGATIVE) ? undefined : x.value.lt(0), x.negativeZero?.());
}

function isPositiveZero(x: Int): Value {
  const flag = x.negativeZero?.();
  return flag ? x.value.eq(0).and(flag.not()) : x.value.eq(0);
}

/** The result of an operation on `x` and `y`, with the sign that JavaScript gives it if it is zero. */
export function signed(
  cx: Context,
  op: "plus" | "minus" | "times" | "quotient" | "remainder" | "min" | "max",
  result: Int,
  x: Int,
  y: Int,
): Int {
  const [p, q] = [x.negativeZero, y.negativeZero];
  const [signX, signY] = [signOf(cx, x), signOf(cx, y)];
  const [rangeX, rangeY] = [cx.flow.rangeOf(x), cx.flow.rangeOf(y)];
  const sign = (build: () => Flag): Int => withSign(cx, result, build);
  switch (op) {
    case "plus":
      return p && q ? sign(() => p() && q()?.and(p() as Value)) : result;
    case "minus":
      return p ? sign(() => p()?.and(isPositiveZero(y))) : result;
    case "times":
      if (x.id === y.id && p === q) return result;
      return sign(() => {
        if (cx.proves(rangeY, ABOVE_ZERO)) return p?.();
        return cx.proves(rangeX, ABOVE_ZERO) ? q?.() : join("xor", signX(), signY());
      });
    case "quotient":
      return sign(() => join("xor", signX(), signY()));
    case "remainder":
      return sign(signX);
    case "min":
      return p || q ? sign(() => join("or", p?.(), q?.())) : result;
    case "max":
      return p || q ? sign(() => join("or", p?.(), q?.())?.and(isPositiveZero(x).or(isPositiveZero(y)).not())) : result;
  }
}

/** `result` is `0 - x`, which differs from `-x` for zero alone. */
export const negated = (cx: Context, result: Int, x: Int): Int => withSign(cx, result, () => isPositiveZero(x));

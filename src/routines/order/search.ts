// Finds the places of values in a sorted vector by bisection.
import { type DType, is64BitInteger, isComplex, isInexact, promote } from "../../core/dtype.js";
import type { Builder } from "../../ir/builder.js";
import type { Element } from "../../ir/ops/complex.js";
import { roundingError } from "../../ir/ops/real.js";
import { convert } from "../../ir/ops/typing.js";
import type { Value } from "../../ir/value.js";
import { type Keys, keysOf, sortsAhead } from "./keys.js";

export type Side = "left" | "right";

export interface Sorted {
  readonly dtype: DType;
  readonly length: Value;
  at(position: Value): Element;
}

/** Halves the range as often for every value, so that lanes need no branch. */
export function placeIn(b: Builder, sorted: Sorted, value: Element, dtype: DType, side: Side): Element {
  const common = promote(sorted.dtype, dtype);
  const rounds = isInexact(common) && [sorted.dtype, dtype].some(is64BitInteger);
  // Where 64-bit integers meet as floats, the rounding error of the real part breaks ties.
  const exactKeysOf = (element: Element): Keys => {
    const keys = keysOf(convert(element, common));
    return rounds ? keys.toSpliced(isComplex(common) ? 2 : 1, 0, roundingError(element[0])) : keys;
  };
  const sought = exactKeysOf(value);
  const liesAhead = (position: Value): Value => {
    const element = sorted.at(position);
    if (rounds || isComplex(common) || common === "bool")
      return sortsAhead(exactKeysOf(element), sought, b.constant("bool", Number(side === "right")));
    // Plain numbers are quicker to compare than to make keys of. NaN comes last.
    const [[x], [y]] = [convert(element, common), convert(value, common)];
    return side === "right" ? x.le(y).or(y.isNaN()) : x.ge(y).or(x.isNaN()).not();
  };
  const first = b.variable(b.constant(sorted.length.type, 0, sought[0].lanes));
  const count = b.variable(sorted.length);
  b.loop((halving) => {
    const [start, left] = [b.get(first), b.get(count)];
    b.breakIf(left.le(1), halving);
    const middle = start.plus(left.shr(1));
    b.set(first, liesAhead(middle).select(middle, start));
    b.set(count, left.minus(left.shr(1)));
  });
  const found = b.get(first);
  return [found.plus(liesAhead(found).cast(found.type)).cast("int64")];
}

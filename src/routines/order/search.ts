// Finds the places of values in a sorted vector by bisection.
import { is64BitInteger, isComplex, isInexact, promote } from "../../core/dtype.js";
import type { RoutinePlan } from "../../graph/routine.js";
import type { Element } from "../../ir/ops/complex.js";
import { roundingError } from "../../ir/ops/real.js";
import { convert } from "../../ir/ops/typing.js";
import type { Value } from "../../ir/value.js";
import { type Keys, keysOf, sortsAhead } from "./keys.js";

/** Halves the range as often for every value, so that lanes need no branch. */
export function planSearch(plan: RoutinePlan, side: "left" | "right"): void {
  const [sorted, { shape, dtype }] = plan.inputs;
  const common = promote(sorted.dtype, dtype);
  const rounds = isInexact(common) && [sorted.dtype, dtype].some(is64BitInteger);
  // Where 64-bit integers meet as floats, the rounding error of the real part breaks ties.
  const exactKeysOf = (element: Element): Keys => {
    const keys = keysOf(convert(element, common));
    return rounds ? keys.toSpliced(isComplex(common) ? 2 : 1, 0, roundingError(element[0])) : keys;
  };
  const [length] = sorted.shape;
  plan.forEach("searchsorted", shape, (k, at) => {
    const { b } = k;
    const sought = exactKeysOf(k.read(1, at));
    const liesAhead = (position: Value): Value => {
      const element = k.read(0, [k.index(position, length)]);
      return sortsAhead(exactKeysOf(element), sought, b.constant("bool", Number(side === "right")));
    };
    const first = b.variable(b.constant(k.indexType, 0, sought[0].lanes));
    const count = b.variable(k.sizes(length)[0]);
    b.loop((halving) => {
      const [start, left] = [b.get(first), b.get(count)];
      b.breakIf(left.le(1), halving);
      const middle = start.plus(left.shr(1));
      b.set(first, liesAhead(middle).select(middle, start));
      b.set(count, left.minus(left.shr(1)));
    });
    const found = b.get(first);
    k.write(at, [found.plus(liesAhead(found).cast(k.indexType)).cast("int64")]);
  });
}

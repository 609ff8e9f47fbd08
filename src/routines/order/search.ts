// What follows from sorted order: distinct elements, and places found by bisection.
import { pad } from "../../array/compose.js";
import { get } from "../../array/indexing.js";
import { filled } from "../../array/make.js";
import { addMethods, type Method, NDArray, nodeOf } from "../../array/ndarray.js";
import { fromNested, type Nested } from "../../array/nested.js";
import { and, eq, ne } from "../../array/operators.js";
import { record } from "../../array/record.js";
import { flatten } from "../../array/reshape.js";
import { fitsInteger, isScalar, type Scalar } from "../../array/scalar.js";
import { sliceOf } from "../../array/selection.js";
import { upload } from "../../array/upload.js";
import { type DType, is64BitInteger, isComplex, isInexact, isInteger, promote } from "../../core/dtype.js";
import { ShapeError } from "../../core/errors.js";
import { checkChoice, checkOptions } from "../../core/options.js";
import { showShape } from "../../core/shape.js";
import type { Node } from "../../graph/node.js";
import { type Rule, ruleFor } from "../../graph/rule.js";
import type { Element } from "../../ir/ops/complex.js";
import { roundingError } from "../../ir/ops/real.js";
import { convert } from "../../ir/ops/typing.js";
import type { Value } from "../../ir/value.js";
import { type Keys, keysOf, sortsAhead } from "./keys.js";
import { sort } from "./sort.js";

/** The distinct elements in rising order, with at most one NaN. It blocks, since their number depends on the data. */
export function unique<D extends DType>(a: NDArray<D>): NDArray<D> {
  nodeOf("unique", a);
  const sorted = sort(flatten(a));
  if (sorted.size < 2) return sorted;
  const [earlier, later] = [":-1", "1:"].map((part) => sliceOf(sorted, [part]));
  return get(sorted, pad(and(ne(later, earlier), eq(earlier, earlier)), [1, 0], { value: true }));
}

/** Options of `searchsorted`. */
export interface SearchOptions {
  /** Whether a value goes ahead of the elements that equal it, which is the default, or after them. */
  side?: "left" | "right";
}

/** Halves the range as often for every value, so that lanes need no branch. */
const searchRule = (side: string): Rule =>
  ruleFor(`searchsorted ${side}`, () => ({
    kind: "routine",
    name: "searchsorted",
    readCounts: [0, 1],
    streams: true,
    plan(plan): void {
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
    },
  }));

/** A number takes the array's dtype if that can hold it. */
function soughtIn({ dtype, placement }: Node, values: unknown): NDArray {
  if (values instanceof NDArray) return values;
  const whole = typeof values === "number" || typeof values === "bigint";
  if (isScalar(values) && whole && (isInexact(dtype) || (isInteger(dtype) && fitsInteger(values, dtype))))
    return filled("searchsorted", [], values, dtype, placement);
  return upload(fromNested(values, undefined), placement);
}

/** For each value, the position at which it would have to be put into a sorted vector to keep that sorted. */
export function searchsorted(
  sorted: NDArray,
  values: NDArray | Nested<Scalar> | ArrayBufferView,
  options: SearchOptions = {},
): NDArray<"int64"> {
  checkOptions("searchsorted", options, ["side"]);
  const side = checkChoice("searchsorted", "side", options.side ?? "left", ["left", "right"]);
  const node = nodeOf("searchsorted", sorted);
  if (node.shape.length !== 1)
    throw new ShapeError(`searchsorted: the sorted array must be a vector, not of shape ${showShape(node.shape)}.`);
  const given = soughtIn(node, values);
  if (node.size === 0) return filled("searchsorted", given.shape, 0, "int64", node.placement);
  return record(searchRule(side), [node, given.node], given.shape, "int64");
}

declare module "../../array/ndarray.js" {
  interface NDArray<D> {
    unique: Method<typeof unique<D>>;
    searchsorted: Method<typeof searchsorted>;
  }
}
addMethods({ unique, searchsorted });

// What follows from sorted order: distinct elements, and places found by bisection.

import { bind } from "../array/bind.js";
import { define, sameDType } from "../array/define.js";
import { filled } from "../array/fill.js";
import { NDArray } from "../array/ndarray.js";
import { fromNested, type Nested } from "../array/nested.js";
import { fitsInteger, isScalar, type Scalar } from "../array/scalar.js";
import { sliceOf } from "../array/selection.js";
import { upload } from "../array/storage.js";
import { named } from "../core/call.js";
import { checkChoice } from "../core/check.js";
import { isInexact, isInteger } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";
import type { Node } from "../graph/node.js";
import { search } from "../ops/search.js";
import { and, eq, ne } from "./elementwise.js";
import { get } from "./indexing.js";
import { pad } from "./padding.js";
import { flatten } from "./shapes.js";
import { sort } from "./sort.js";

/** The distinct elements in rising order, with at most one NaN. It blocks, since their number depends on the data. */
export const unique = sameDType("unique", [], (a) => {
  const sorted = sort(flatten(a));
  if (sorted.size < 2) return sorted;
  const [earlier, later] = [":-1", "1:"].map((part) => sliceOf(sorted, [part]));
  return get(sorted, pad(and(ne(later, earlier), eq(earlier, earlier)), [1, 0], { value: true }));
});

/** Options of `searchsorted`. */
export interface SearchOptions {
  /** Whether a value goes ahead of the elements that equal it, which is the default, or after them. */
  side?: "left" | "right";
}

/** A number takes the array's dtype if that can hold it. */
function soughtIn({ dtype, placement }: Node, values: unknown): NDArray {
  if (values instanceof NDArray) return values;
  const whole = typeof values === "number" || typeof values === "bigint";
  if (isScalar(values) && whole && (isInexact(dtype) || (isInteger(dtype) && fitsInteger(values, dtype))))
    return filled([], values, dtype, placement);
  return upload(fromNested(values, undefined), placement);
}

/** For each value, the position at which it would have to be put into a sorted vector to keep that sorted. */
export const searchsorted = define(
  "searchsorted",
  ["array", "operand", ["side"]],
  (
    sorted: NDArray,
    values: NDArray | Nested<Scalar> | ArrayBufferView,
    options: SearchOptions = {},
  ): NDArray<"int64"> => {
    const side = checkChoice("side", options.side ?? "left", ["left", "right"]);
    const { node } = sorted;
    if (node.shape.length !== 1)
      throw new ShapeError(named(`the sorted array must be a vector, not of shape ${showShape(node.shape)}.`));
    const given = soughtIn(node, values);
    if (node.size === 0) return filled(given.shape, 0, "int64", node.placement);
    return bind(search, side, [node, given.node]);
  },
);

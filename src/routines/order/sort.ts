// Sorting along an axis, and the largest elements.
import { pad } from "../../array/compose.js";
import { type AxisOptions, takeAlongAxis } from "../../array/indexing.js";
import { filled, positions } from "../../array/make.js";
import { addMethods, type Method, type NDArray, nodeOf } from "../../array/ndarray.js";
import { add, astype, mul } from "../../array/operators.js";
import { record } from "../../array/record.js";
import { max } from "../../array/reduce.js";
import { expandDims, reshape, transpose } from "../../array/reshape.js";
import { sliceOf } from "../../array/selection.js";
import { type DType, integerRange, isComplex, isFloat, positionTypeFor } from "../../core/dtype.js";
import { ShapeError } from "../../core/errors.js";
import { checkOptions, checkWhole } from "../../core/options.js";
import { powerOfTwoBelow, roundUp } from "../../core/rounding.js";
import { checkAxis, range, sizeOf } from "../../core/shape.js";
import { type Rule, ruleFor } from "../../graph/rule.js";
import { type Ordering, planRadixSort } from "./radix.js";
import { planRankSort } from "./ranks.js";

/** Up to this length, comparing all pairs beats the passes of a radix sort. */
const SHORT_ROW = { cpu: 48, gpu: 192 };
/** And this many comparisons in all take less time than launching those passes. */
const FEW_PAIRS = 2 ** 16;
/** `topK` first narrows rows down to their best blocks, if those can be this long and there are this many elements. */
const MIN_BLOCK = 8;
const MIN_NARROWED = { cpu: 2 ** 12, gpu: 2 ** 20 };

const sortRule = (ordering: Ordering): Rule =>
  ruleFor(`sort ${ordering.origins} ${ordering.descending}`, () => ({
    kind: "routine",
    name: "sort",
    plan(plan): void {
      const [rows, length] = plan.inputs[0].shape;
      const short = length <= SHORT_ROW[plan.traits.schedule] || rows * length * length <= FEW_PAIRS;
      (short ? planRankSort : planRadixSort)(plan, ordering);
    },
  }));

function sortRows(rows: NDArray, ordering: Ordering): NDArray {
  const { node } = rows;
  const dtype = ordering.origins ? positionTypeFor(node.shape[1]) : node.dtype;
  if (node.shape[1] > 1) return record(sortRule(ordering), [node], node.shape, dtype);
  return ordering.origins ? filled("argsort", node.shape, 0, dtype, node.placement) : rows;
}

const argsortRows = (rows: NDArray, descending = false): NDArray => sortRows(rows, { origins: true, descending });

/** Applies a function of a matrix's rows to the lines along an axis, by default the last. */
function alongAxis(operation: string, a: NDArray, options: AxisOptions, onRows: (rows: NDArray) => NDArray): NDArray {
  checkOptions(operation, options, ["axis"]);
  const { shape } = nodeOf(operation, a);
  const axis = checkAxis(operation, options.axis ?? -1, shape.length);
  const last = shape.length - 1;
  const others = shape.toSpliced(axis, 1);
  const lines = axis === last ? a : transpose(a, [...range(shape.length).toSpliced(axis, 1), axis]);
  const rows = onRows(reshape(lines, [sizeOf(others), shape[axis]]));
  const result = reshape(rows, [...others, rows.shape[1]]);
  rows.forget();
  return axis === last ? result : transpose(result, range(last).toSpliced(axis, 0, last));
}

/** Sorts along an axis, by default the last. It is stable, and NaN comes last. */
export function sort<D extends DType>(a: NDArray<D>, options: AxisOptions = {}): NDArray<D> {
  return alongAxis("sort", a, options, (rows) => sortRows(rows, { origins: false, descending: false })) as NDArray<D>;
}

/** The positions that would sort the array along an axis, by default the last. Equal elements keep their order. */
export function argsort(a: NDArray, options: AxisOptions = {}): NDArray<"int64"> {
  const narrow = alongAxis("argsort", a, options, argsortRows);
  const origins = astype(narrow, "int64");
  narrow.forget();
  return origins;
}

/** The `k` largest elements of a row all lie in the `k` blocks whose own largest are the largest. */
function largestIn(rows: NDArray, k: number): NDArray {
  const { shape, dtype, placement } = rows.node;
  const [count, length] = shape;
  const firstOf = (candidates: NDArray): NDArray => sliceOf(argsortRows(candidates, true), [":", `:${k}`]);
  const block = powerOfTwoBelow(Math.sqrt(length / Math.max(1, k)));
  const few = count * length < MIN_NARROWED[placement.device.traits.schedule];
  if (few || block < MIN_BLOCK || isComplex(dtype)) return firstOf(rows);

  // Padding loses every tie, since it comes last.
  const lowest = isFloat(dtype) ? -Infinity : integerRange(dtype)[0];
  const spare = roundUp(length, block) - length;
  const padded =
    spare === 0
      ? rows
      : pad(
          rows,
          [
            [0, 0],
            [0, spare],
          ],
          { value: lowest },
        );
  const peaks = max(reshape(padded, [count, (length + spare) / block, block]), { axis: 2 });
  const blocks = astype(sort(largestIn(peaks, k)), "int64");
  const places = reshape(add(mul(expandDims(blocks, 2), block), positions([block], placement)), [count, k * block]);
  return takeAlongAxis(places, firstOf(takeAlongAxis(padded, places)));
}

/**
 * The `k` largest elements along an axis, by default the last, and their positions. The largest comes first, NaN counts
 * as the largest of all, and equal elements keep their order.
 */
export function topK<D extends DType>(
  a: NDArray<D>,
  k: number,
  options: AxisOptions = {},
): { values: NDArray<D>; indices: NDArray<"int64"> } {
  checkWhole("topK", "k", k, 0);
  const found = alongAxis("topK", a, options, (rows) => {
    if (k > rows.shape[1]) throw new ShapeError(`topK: k is ${k}, but the axis has only ${rows.shape[1]} elements.`);
    return largestIn(rows, k);
  });
  return { values: takeAlongAxis(a, found, options), indices: astype(found, "int64") };
}

declare module "../../array/ndarray.js" {
  interface NDArray<D> {
    sort: Method<typeof sort<D>>;
    argsort: Method<typeof argsort>;
    topK: Method<typeof topK<D>>;
  }
}
addMethods({ sort, argsort, topK });

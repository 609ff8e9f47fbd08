// Distinct elements, and arrays as sets. All but `isin` block, since their results' lengths depend on the data.
import { bind } from "../array/bind.js";
import { define, sameDType } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { type AxisOptions, reduced } from "../array/reduce.js";
import { tracing } from "../array/tracing.js";
import { transforming } from "../array/transforming.js";
import type { Values } from "../array/values.js";
import { checkAxis } from "../core/check.js";
import { type DType, is64BitInteger, isFloat, isInexact, isInteger, type Promote, promote } from "../core/dtype.js";
import { sizeOf } from "../core/shape.js";
import { members } from "../ops/members.js";
import { along, arrayOf } from "./arguments.js";
import { set } from "./assign.js";
import { moveaxis } from "./axes.js";
import { astype } from "./choosing.js";
import { cumsum, diff } from "./cumulative.js";
import { toArray } from "./download.js";
import { add, and, eq, minimum, ne, sub } from "./elementwise.js";
import { countBins } from "./histogram.js";
import { gatherAlong } from "./index-arrays.js";
import { get } from "./indexing.js";
import { concat, stack } from "./joining.js";
import { pad } from "./padding.js";
import { flatnonzero, lexsort } from "./places.js";
import { any } from "./reductions.js";
import { flatten, flip, reshape, transpose } from "./shapes.js";
import { argsort, searchsorted, sort } from "./sort.js";

/** Whether each element or row of a sorted array starts a run of equal ones. */
function startsOf(sorted: NDArray, differ: (later: NDArray, earlier: NDArray) => NDArray = ne): NDArray {
  const [length] = sorted.shape;
  if (length < 2) return filled([length], true, "bool", sorted.node.placement);
  return pad(differ(along(sorted, 0, "1:"), along(sorted, 0, ":-1")), [1, 0], { value: true });
}

/** From this size on, finding the range of the integers costs little beside sorting them. */
const COUNTING_SIZE = 2 ** 16;

/** Integers that span no more values than there are elements are counted, which is quicker than sorting. It blocks. */
function countedDistinct<D extends DType>(a: NDArray<D>): Pick<Distinct<D>, "values" | "counts"> | undefined {
  if (!isInteger(a.dtype) || a.size < COUNTING_SIZE) return undefined;
  const least = reduced("min", a);
  const [low, high] = toArray(stack([least, reduced("max", a)]), { bigint: true, ndim: 1 }) as bigint[];
  const span = Number(high - low) + 1;
  if (span > a.size) return undefined;
  const start = astype(least, "int64");
  const counts = countBins({ name: "unique", skips: false }, sub(astype(a, "int64"), start), span, undefined);
  const found = flatnonzero(counts);
  return { values: astype(add(found, start), a.dtype), counts: gatherAlong(counts, found, 0) as NDArray<"int64"> };
}

function uniqueSlices(a: NDArray, axis: number): NDArray {
  const rows = reshape(moveaxis(a, axis, 0), [a.shape[axis], sizeOf(a.shape.toSpliced(axis, 1))]);
  if (rows.size === 0) return along(a, axis, ":1");
  const order = lexsort(flip(transpose(rows), { axis: 0 }));
  const starts = startsOf(gatherAlong(rows, order, 0), (later, earlier) => any(ne(later, earlier), { axis: 1 }));
  return gatherAlong(a, get(order, starts), axis);
}

/**
 * The distinct elements in rising order, with at most one NaN, or the distinct slices along an axis. It blocks, since
 * their number depends on the data.
 */
export const unique = sameDType("unique", [["axis"]], (a, options: AxisOptions = {}) => {
  if (options.axis !== undefined) {
    const axis = checkAxis(options.axis, a.ndim);
    if (a.ndim > 1) return uniqueSlices(a, axis);
  }
  const counted = countedDistinct(a);
  if (counted) return counted.values;
  const sorted = sort(flatten(a));
  if (sorted.size < 2) return sorted;
  return get(
    sorted,
    startsOf(sorted, (later, earlier) => and(ne(later, earlier), eq(earlier, earlier))),
  );
});

/** What `uniqueAll` gives. */
export interface Distinct<D extends DType> {
  /** In rising order. */
  values: NDArray<D>;
  /** Where each value first is in the flattened array. */
  indices: NDArray<"int64">;
  /** For each element, which of the values it is. It has the array's shape. */
  inverseIndices: NDArray<"int64">;
  counts: NDArray<"int64">;
}

const lengthsOf = (starts: NDArray<"int64">, total: number): NDArray<"int64"> =>
  diff(pad(starts, [0, 1], { value: total }));

/** The distinct elements, where they are and how often. Each NaN counts as distinct. It blocks. */
export const uniqueAll = define("uniqueAll", ["array"], <D extends DType>(a: NDArray<D>): Distinct<D> => {
  const flat = flatten(a);
  const order = argsort(flat);
  const isStart = startsOf(gatherAlong(flat, order, 0));
  const starts = flatnonzero(isStart);
  const indices = gatherAlong(order, starts, 0);
  const inverse = filled([a.size], 0, "int64", a.node.placement);
  set(inverse, [order], sub(cumsum(isStart), 1));
  return {
    values: gatherAlong(flat, indices, 0),
    indices,
    inverseIndices: reshape(inverse, a.shape),
    counts: lengthsOf(starts, a.size),
  };
});

/** The distinct elements, and how often each occurs. Each NaN counts as distinct. It blocks. */
export const uniqueCounts = define(
  "uniqueCounts",
  ["array"],
  <D extends DType>(a: NDArray<D>): Pick<Distinct<D>, "values" | "counts"> => {
    const counted = countedDistinct(a);
    if (counted) return counted;
    const sorted = sort(flatten(a));
    const starts = flatnonzero(startsOf(sorted));
    return { values: gatherAlong(sorted, starts, 0), counts: lengthsOf(starts, a.size) };
  },
);

/** The distinct elements, and for each element which of them it is. Each NaN counts as distinct. It blocks. */
export const uniqueInverse = define(
  "uniqueInverse",
  ["array"],
  <D extends DType>(a: NDArray<D>): Pick<Distinct<D>, "values" | "inverseIndices"> => {
    const { values, inverseIndices } = uniqueAll(a);
    return { values, inverseIndices };
  },
);

/** With fewer elements or values than these, a bisection is as quick as a hash table. */
const HASHING = { elements: 2 ** 12, values: 64 };

/** The table needs a dtype that holds both arrays exactly, and has no rule for `vmap`. */
function suitsHashing(a: NDArray, values: NDArray): boolean {
  if (a.size < HASHING.elements || values.size < HASHING.values || transforming.current || tracing.current)
    return false;
  const common = promote(a.dtype, values.dtype);
  const rounds = isInexact(common) && [a.dtype, values.dtype].some(is64BitInteger);
  return a.device.traits.schedule === "cpu" && !rounds && (isInteger(common) || isFloat(common));
}

/** Whether each element equals any of `values`, or with `invert`, none. */
export const isin = define(
  "isin",
  ["array", "operand", ["invert"]],
  (a: NDArray, values: Values, options: { invert?: boolean } = {}): NDArray<"bool"> => {
    const { shape, placement } = a.node;
    const given = flatten(arrayOf(values, placement));
    if (suitsHashing(a, given)) {
      const inputs = [flatten(a), given].map((each) => astype(each, promote(a.dtype, given.dtype)).node);
      return eq(reshape(bind(members, undefined, inputs), shape), !options.invert);
    }
    const sorted = sort(given);
    if (sorted.size === 0) return filled(shape, Boolean(options.invert), "bool", placement);
    const nearest = gatherAlong(sorted, minimum(searchsorted(sorted, a), sorted.size - 1), 0);
    return options.invert ? ne(nearest, a) : eq(nearest, a);
  },
);

/** The distinct elements that are in both arrays, in rising order. It blocks. */
export const intersect1d = define(
  "intersect1d",
  ["array", "array"],
  <A extends DType, B extends DType>(a: NDArray<A>, b: NDArray<B>): NDArray<Promote<A, B>> => {
    const values = unique(astype(a, promote(a.dtype, b.dtype)));
    return get(values, isin(values, b)) as NDArray<Promote<A, B>>;
  },
);

/** The distinct elements of `a` that are not in `b`, in rising order. It blocks. */
export const setdiff1d = sameDType("setdiff1d", ["array"], (a, b: NDArray) => {
  const values = unique(a);
  return get(values, isin(values, b, { invert: true }));
});

/** The distinct elements that are in either array, in rising order. It blocks. */
export const union1d = define(
  "union1d",
  ["array", "array"],
  <A extends DType, B extends DType>(a: NDArray<A>, b: NDArray<B>): NDArray<Promote<A, B>> =>
    unique(concat<DType>([flatten(a), flatten(b)])) as NDArray<Promote<A, B>>,
);

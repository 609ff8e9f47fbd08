// Finding elements, and converting between kinds of positions.
import { bind } from "../array/bind.js";
import { define, sameDType } from "../array/define.js";
import { filled, positions } from "../array/fill.js";
import { NDArray, nodeOf } from "../array/ndarray.js";
import { type AxisOptions, REDUCE_OPTIONS, type ReduceOptions } from "../array/reduce.js";
import type { IndexArray } from "../array/selection.js";
import type { Values } from "../array/values.js";
import { named } from "../core/call.js";
import { checkAxis, checkChoice, checkShape } from "../core/check.js";
import { ShapeError } from "../core/errors.js";
import { type Shape, sameShape, showShape, sizeOf, stridesOf } from "../core/shape.js";
import { checkIndex, checkIndexParams } from "../ops/check-index.js";
import { checkList, lyingAlong, placementOf, wholeNumbers } from "./arguments.js";
import { set } from "./assign.js";
import { astype, clip } from "./choosing.js";
import { add, floorDiv, mod, mul, sub } from "./elementwise.js";
import { nonzero, takeAlongAxis } from "./indexing.js";
import { stack } from "./joining.js";
import { unstack } from "./pieces.js";
import { sum } from "./reductions.js";
import { copy } from "./shapes.js";
import { argsort } from "./sort.js";
import { truePositions } from "./true-positions.js";

/** How many elements are not zero. */
export const countNonzero = define(
  "countNonzero",
  ["array", REDUCE_OPTIONS],
  (a: NDArray, options: ReduceOptions = {}): NDArray<"int64"> => sum(astype(a, "bool"), options),
);

/** The positions of the non-zero elements in the flattened array. It blocks, since their number depends on the data. */
export const flatnonzero = define(
  "flatnonzero",
  ["array"],
  (a: NDArray): NDArray<"int64"> => astype(truePositions(a), "int64"),
);

/** A row of indices for each non-zero element. It blocks, since their number depends on the data. */
export const argwhere = define(
  "argwhere",
  ["array"],
  (a: NDArray): NDArray<"int64"> =>
    a.ndim === 0 ? filled([truePositions(a).size, 0], 0, "int64", a.node.placement) : stack(nonzero(a), { axis: 1 }),
);

/** The positions that sort by the last key, with ties settled by the one before, and so on. */
export const lexsort = define(
  "lexsort",
  ["operand", ["axis"]],
  (keys: NDArray | readonly NDArray[], options: AxisOptions = {}): NDArray<"int64"> => {
    const [first, ...others] = checkList(keys instanceof NDArray ? unstack(keys) : keys);
    return others.reduce<NDArray<"int64">>(
      (order, key) => {
        if (!sameShape(nodeOf(key).shape, first.shape))
          throw new ShapeError(named(`the keys' shapes ${showShape(first.shape)} and ${showShape(key.shape)} differ.`));
        return takeAlongAxis(order, argsort(takeAlongAxis(key, order, options), options), options);
      },
      argsort(first, options),
    );
  },
);

/** As int64. One that is negative, or `length` or more, is an `IndexError` when the result is read. */
const within = ({ node }: NDArray, length: number): NDArray =>
  bind(checkIndex, checkIndexParams(node.dtype, "int64", "strict"), [node], [length]);

/** Row-major positions in an array of this shape, as one array of indices for each axis. */
export const unravelIndex = define(
  "unravelIndex",
  ["operand", "value"],
  (indices: IndexArray | number, shape: number | Shape): NDArray<"int64">[] => {
    const lengths = checkShape(shape);
    const flat = within(wholeNumbers(indices, placementOf(indices)), sizeOf(lengths));
    let rest = flat;
    return stridesOf(lengths).map((stride) => {
      const index: NDArray = stride === 1 ? copy(rest) : floorDiv(rest, stride);
      rest = sub(rest, mul(index, stride));
      return index as NDArray<"int64">;
    });
  },
);

const MODES = ["raise", "wrap", "clip"] as const;

/** The inverse of `unravelIndex`. By default an index out of range is an `IndexError`; `mode` can wrap or clip it. */
export const ravelMultiIndex = define(
  "ravelMultiIndex",
  ["value", "value", ["mode"]],
  (
    indices: readonly (IndexArray | number)[] | NDArray,
    shape: number | Shape,
    options: { mode?: (typeof MODES)[number] } = {},
  ): NDArray<"int64"> => {
    const [lengths, mode] = [checkShape(shape), checkChoice("mode", options.mode ?? "raise", MODES)];
    const list = checkList(indices instanceof NDArray ? unstack(indices) : indices);
    if (list.length !== lengths.length)
      throw new ShapeError(named(`there are ${list.length} indices for the shape ${showShape(lengths)}.`));
    const terms = stridesOf(lengths).map((stride, axis): NDArray => {
      const [index, length] = [wholeNumbers(list[axis], placementOf(...list)), lengths[axis]];
      if (mode === "raise" || length === 0) return mul(within(index, length), stride);
      const wide = astype(index, "int64");
      return mul(mode === "wrap" ? mod(wide, length) : clip(wide, 0, length - 1), stride);
    });
    return terms.reduce((total, term) => add(total, term)) as NDArray<"int64">;
  },
);

/** A new array with `values` at each line's own indices along an axis, by default the last, as `takeAlongAxis` reads them. */
export const putAlongAxis = sameDType(
  "putAlongAxis",
  ["operand", "operand", ["axis"]],
  (a, indices: IndexArray, values: Values, options: AxisOptions = {}) => {
    const { shape, placement } = a.node;
    const axis = checkAxis(options.axis ?? -1, shape.length);
    const picks = wholeNumbers(indices, placement);
    if (picks.ndim !== shape.length)
      throw new ShapeError(
        named(`the indices, of shape ${showShape(picks.shape)}, need as many axes as ${showShape(shape)}.`),
      );
    const result = copy(a);
    set(
      result,
      shape.map((length, k) => (k === axis ? picks : lyingAlong(positions([length], placement), k, shape.length))),
      values,
    );
    return result;
  },
);

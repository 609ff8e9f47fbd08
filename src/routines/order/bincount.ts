// Counting integers by value.
import { item } from "../../array/download.js";
import { filled } from "../../array/make.js";
import { addMethods, type NDArray, nodeOf } from "../../array/ndarray.js";
import { astype } from "../../array/operators.js";
import { max } from "../../array/reduce.js";
import { flatten, reshape } from "../../array/reshape.js";
import { isInexact, promote } from "../../core/dtype.js";
import { DTypeError, IndexError, ShapeError } from "../../core/errors.js";
import { checkOptions, checkWhole } from "../../core/options.js";
import { checkShape, sameShape, showShape } from "../../core/shape.js";
import { accumulate, type Indexing } from "../index/accumulate.js";

const BINCOUNT: Indexing = {
  name: "bincount",
  negativesCountBack: false,
  explain: (value, length) =>
    new IndexError(
      value < 0
        ? `bincount: ${value} is negative, and only values from 0 on can be counted.`
        : `bincount: ${value} is out of range for a length of ${length}. Give a greater length, or none.`,
    ),
};

/** How many elements of `bins` name each bin, as int64, or the sum of their weights, in float64. */
export function countBins(indexing: Indexing, bins: NDArray, length: number, weights: NDArray | undefined): NDArray {
  const { name } = indexing;
  const { shape, size, placement } = bins.node;
  if (weights !== undefined && !sameShape(nodeOf(name, weights).shape, shape))
    throw new ShapeError(
      `${name}: the weights have the shape ${showShape(weights.shape)}, and the array ${showShape(shape)}.`,
    );
  const dtype = weights ? promote(weights.dtype, "float64") : "int64";
  if (size === 0) return filled(name, checkShape(name, length), 0, dtype, placement);
  const working = weights || size >= 2 ** 31 ? dtype : "int32";
  const values = weights
    ? reshape(astype(weights, working), [size, 1])
    : filled(name, [size, 1], 1, working, placement);
  const zeros = filled(name, checkShape(name, [length, 1]), 0, working, placement);
  return astype(flatten(accumulate(indexing, zeros, flatten(bins), values)), dtype);
}

/** Options of `bincount`. */
export interface BincountOptions {
  /** The length of the result. A value that doesn't fit is an error. Without it, the call blocks to find the greatest. */
  length?: number;
  /** One for each element, to be summed in place of ones. */
  weights?: NDArray;
}

/** How often each of the values 0, 1, 2, ... is in a vector of integers. With weights, the result is float64. */
export function bincount(a: NDArray, options?: BincountOptions & { weights?: undefined }): NDArray<"int64">;
export function bincount(a: NDArray, options: BincountOptions): NDArray<"float64">;
export function bincount(a: NDArray, options: BincountOptions = {}): NDArray {
  checkOptions("bincount", options, ["length", "weights"]);
  const { shape, dtype, size } = nodeOf("bincount", a);
  if (isInexact(dtype) && size > 0)
    throw new DTypeError(
      `bincount: the array must hold integers, not ${dtype}. Convert it with astype, or use histogram.`,
    );
  if (shape.length !== 1)
    throw new ShapeError(`bincount: expected a vector, got the shape ${showShape(shape)}. Flatten it first.`);
  const length = options.length ?? (size === 0 ? 0 : Math.max(0, Number(item(max(a), { bigint: true }))) + 1);
  return countBins(BINCOUNT, a, checkWhole("bincount", "length", length, Math.min(size, 1)), options.weights);
}

declare module "../../array/ndarray.js" {
  interface NDArray<D> {
    bincount(options?: BincountOptions & { weights?: undefined }): NDArray<"int64">;
    bincount(options: BincountOptions): NDArray<"float64">;
  }
}
addMethods({ bincount });

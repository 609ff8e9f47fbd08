// Counting integers by value.
import { bind } from "../array/bind.js";
import { define } from "../array/define.js";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { checkWhole } from "../core/check.js";
import { isInexact, positionTypeFor } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";
import { checkIndex, checkIndexParams } from "../ops/check-index.js";
import { countBins } from "./accumulating.js";
import { item } from "./download.js";
import { max } from "./reductions.js";

/** Options of `bincount`. */
export interface BincountOptions {
  /** The length of the result. A value that doesn't fit is an error. Without it, the call blocks to find the greatest. */
  length?: number;
  /** One for each element, to be summed in place of ones. */
  weights?: NDArray;
}

interface Bincount {
  (a: NDArray, options?: BincountOptions & { weights?: undefined }): NDArray<"int64">;
  (a: NDArray, options: BincountOptions): NDArray<"float64">;
  /** The type of the method. */
  method?: {
    (options?: BincountOptions & { weights?: undefined }): NDArray<"int64">;
    (options: BincountOptions): NDArray<"float64">;
  };
}

/** How often each of the values 0, 1, 2, ... is in a vector of integers. With weights, the result is float64. */
export const bincount = define(
  "bincount",
  ["array", ["length", "weights"]],
  (a: NDArray, options: BincountOptions = {}): NDArray => {
    const { shape, dtype, size } = a.node;
    if (isInexact(dtype) && size > 0)
      throw new DTypeError(
        named(`the array must hold integers, not ${dtype}. Convert it with astype, or use histogram.`),
      );
    if (shape.length !== 1)
      throw new ShapeError(named(`expected a vector, got the shape ${showShape(shape)}. Flatten it first.`));
    const length = options.length ?? (size === 0 ? 0 : Math.max(0, Number(item(max(a), { bigint: true }))) + 1);
    checkWhole("length", length, Math.min(size, 1));
    const bins = bind(checkIndex, checkIndexParams(dtype, positionTypeFor(length), true), [a.node], [length]);
    return countBins({ name: "bincount", skips: false }, bins, length, options.weights);
  },
) as Bincount;

// New arrays that take their shape from another array, and grids of indices.

import { reshaped } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled, MAKE_OPTIONS, type MakeOptions, makeOptions, strided } from "../array/fill.js";
import { NDArray } from "../array/ndarray.js";
import type { Operand } from "../array/operands.js";
import { readSizes, type Sizes } from "../array/sizes.js";
import { checkShape } from "../core/check.js";
import type { DType } from "../core/dtype.js";
import { place } from "../device/registry.js";
import { astype } from "./choosing.js";
import { stack } from "./joining.js";
import { broadcastTo } from "./shapes.js";

/** What a new array is not to take from its model. */
export interface LikeOptions<D extends DType> extends Pick<MakeOptions, "device"> {
  dtype?: D;
  shape?: Sizes;
}

const LIKE_OPTIONS = [...MAKE_OPTIONS, "shape"];

/** An array of one value, with the shape, dtype and device of `a`. */
export const fullLike = define(
  "fullLike",
  ["array", "operand", LIKE_OPTIONS],
  <D extends DType, E extends DType = D>(a: NDArray<D>, value: Operand, options: LikeOptions<E> = {}): NDArray<E> => {
    const { dtype } = makeOptions(options, a.dtype);
    const placement = options.device === undefined ? a.node.placement : place(options.device);
    const shape = checkShape(readSizes(options.shape) ?? a.shape);
    if (!(value instanceof NDArray)) return filled(shape, value, dtype, placement);
    return reshaped(broadcastTo(astype(value, dtype), shape), shape, placement);
  },
);

type Like = <D extends DType, E extends DType = D>(a: NDArray<D>, options?: LikeOptions<E>) => NDArray<E>;

/** Zeros, with the shape, dtype and device of `a`. */
export const zerosLike = define<Like>("zerosLike", ["array", LIKE_OPTIONS], (a, options) => fullLike(a, 0, options));
/** Ones, with the shape, dtype and device of `a`. */
export const onesLike = define<Like>("onesLike", ["array", LIKE_OPTIONS], (a, options) => fullLike(a, 1, options));

/** Each element's index along each axis of a shape, stacked along a new first axis. They are int64 by default. */
export const indices = define(
  "indices",
  ["value", MAKE_OPTIONS],
  <D extends DType = "int64">(shape: Sizes, options: MakeOptions<D> = {}): NDArray<D> => {
    const { dtype, placement } = makeOptions(options, "int64");
    const lengths = checkShape(readSizes(shape));
    if (lengths.length === 0) return filled([0], 0, dtype, placement);
    const still = lengths.map(() => 0);
    return astype(
      stack(lengths.map((length, axis) => strided(lengths, still.with(axis, 1), 0, length, placement))),
      dtype,
    );
  },
);

// Arrays that are a formula of their position. They take no memory until something needs them stored.
import { checkDType } from "../core/check.js";
import { type DType, positionTypeFor } from "../core/dtype.js";
import { type Shape, sizeOf, stridesOf } from "../core/shape.js";
import { type DeviceSelector, type Placement, place } from "../device/registry.js";
import { NO_INPUTS } from "../graph/node.js";
import { constant, constantParams } from "../ops/constant.js";
import { iota } from "../ops/iota.js";
import { mapAxes } from "../ops/map-axes.js";
import { bind } from "./bind.js";
import type { NDArray } from "./ndarray.js";
import { numbersOf, type Scalar } from "./scalar.js";

/** The dtype and device of a new array. */
export interface MakeOptions<D extends DType = DType> {
  /** float64 by default. */
  dtype?: D;
  device?: DeviceSelector;
}

export const MAKE_OPTIONS = ["dtype", "device"];

export function makeOptions<D extends DType>(
  options: MakeOptions<D>,
  usual: DType = "float64",
): { dtype: D; placement: Placement } {
  return { dtype: checkDType(options.dtype ?? usual) as D, placement: place(options.device) };
}

/** An array of one value, for a shape that has been checked. */
export function filled<D extends DType>(shape: Shape, value: Scalar, dtype: D, placement: Placement): NDArray<D> {
  const one: NDArray<D> = bind(constant, constantParams(dtype), NO_INPUTS, numbersOf(value, dtype), placement);
  return shape.length === 0 ? one : bind(mapAxes, { shape, follows: [] }, [one.node]);
}

/** `start` plus a stride for each step along each axis. No magnitude is above `reach`, which sets the dtype. */
export function strided(
  shape: Shape,
  strides: readonly number[],
  start: number,
  reach: number,
  placement: Placement,
): NDArray<"int32" | "int64"> {
  return bind(iota, { shape, dtype: positionTypeFor(reach), strides }, NO_INPUTS, [start], placement);
}

/** Each element's row-major position, as int32 if that is wide enough. */
export const positions = (shape: Shape, placement: Placement): NDArray<"int32" | "int64"> =>
  strided(shape, stridesOf(shape), 0, sizeOf(shape) - 1, placement);

/** For each element of a matrix, how far above the main diagonal it is. */
export const diagonals = (shape: Shape, placement: Placement): NDArray =>
  strided(shape, [-1, 1], 0, Math.max(...shape), placement);

// Applies a reduction to an array.

import { named } from "../core/call.js";
import { checkAxes, checkFinite } from "../core/check.js";
import { ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";
import { REDUCTIONS, type ReductionName, reduce } from "../ops/reduce.js";
import { bind } from "./bind.js";
import { filled } from "./fill.js";
import type { NDArray } from "./ndarray.js";
import { readSizes, type Size } from "./sizes.js";

/** The one axis that an operation works along. */
export interface AxisOptions {
  /** Negative ones count from the last. */
  axis?: number;
}

/** The axes that an operation works along. */
export interface AxesOptions {
  /** One axis or several. Negative ones count from the last. */
  axis?: number | readonly number[];
}

/** Options of every reduction. */
export interface ReduceOptions extends AxesOptions {
  /** Keeps the reduced axes, with length 1, so that the result broadcasts against the input. */
  keepDims?: boolean;
}

export const REDUCE_OPTIONS = ["axis", "keepDims"];

/** A mean of squares divides by its count less `ddof`, a whole number. */
export function reduced(name: ReductionName, a: NDArray, options: ReduceOptions = {}, ddof = 0): NDArray {
  const { node } = a;
  const axes = checkAxes(options.axis, node.shape.length);
  if (Array.isArray(options.axis)) axes.sort((x, y) => x - y);
  const params = { name, axes, keepDims: Boolean(options.keepDims), ddof };
  if (node.size > 0 || axes.every((axis) => node.shape[axis] > 0)) return bind(reduce, params, [node]);
  const { empty } = REDUCTIONS[name];
  if (empty === undefined)
    throw new ShapeError(
      named(`axes ${showShape(axes)} of the shape ${showShape(node.shape)} have no elements to choose from.`),
    );
  const { shape, dtype } = reduce.type([node], params);
  return filled(shape, empty, dtype, node.placement);
}

export function ddofOf({ ddof, correction }: { ddof?: Size; correction?: Size }): number {
  if (ddof !== undefined && correction !== undefined) throw new TypeError(named("give ddof or correction, not both."));
  return checkFinite("ddof", readSizes(ddof ?? correction ?? 0));
}

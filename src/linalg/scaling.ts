// Scales matrices by powers of two, which rounds nothing, so that no step of a factorisation overflows or underflows.
import { bind } from "../array/bind.js";
import type { NDArray } from "../array/ndarray.js";
import { abs } from "../numpy/elementwise.js";
import { max } from "../numpy/reductions.js";
import { scale, scaleParams } from "./ops/scale.js";

/** The size of the largest element along some axes, which are kept. */
export const largestOf = (matrices: NDArray, axis: number[]): NDArray => max(abs(matrices), { axis, keepDims: true });

/** The factors that bring sizes near 1. */
export const unitScales = ({ node }: NDArray): NDArray => bind(scale, scaleParams("unit", node.dtype), [node]);

/** The factors that bring huge and tiny sizes into a safe range. They are 1 for all others. */
export const safeScales = ({ node }: NDArray): NDArray => bind(scale, scaleParams("safe", node.dtype), [node]);

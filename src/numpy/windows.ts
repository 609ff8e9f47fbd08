// Windows along an axis, for pools, filters and `slidingWindowView`.
import { asOne } from "../array/as-one.js";
import { strided } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { gatherAlong } from "./index-arrays.js";

/**
 * The axis becomes two: the whole windows along it, and the elements of each. One window must fit. As a plain gather,
 * its gradient would add one element at a time.
 */
export const windowsAlong = /* @__PURE__ */ asOne(
  "windows",
  (a: NDArray, axis: number, width: number, step: number): NDArray => {
    const { shape, placement } = a.node;
    const count = Math.floor((shape[axis] - width) / step) + 1;
    return gatherAlong(a, strided([count, width], [count > 1 ? step : 0, 1], 0, shape[axis], placement), axis);
  },
);

// The median filter: a network of comparisons for small windows, and counting for large ones.

import { asOne } from "../array/as-one.js";
import { bind } from "../array/bind.js";
import { filled } from "../array/fill.js";
import { sizeOf } from "../core/shape.js";
import { defineFilter, type Image } from "./image.js";
import { countBelow, keyTypeOf, narrow, narrowParams, topBitOf } from "./ops/median-search.js";
import { networkMedian } from "./ops/network-median.js";
import { slidingMedian } from "./ops/sliding-median.js";
import { type Extent, placesOf } from "./ops/window.js";
import { checkWindow, filterWindows, WINDOW_OPTIONS, type WindowOptions, type WindowSize } from "./window.js";

/** The most pixels for a sorting network. Past it, uint8 uses a sliding histogram and other types a binary search. */
const LARGEST_NETWORK = { bytes: 7 * 7, others: 9 * 9 };
/** Keeps the count of a window's pixels within 16 bits. */
const LARGEST_MEDIAN = 255;

/** Finds the median's key bit by bit. A window with a NaN ends with all bits set, which is a NaN's key. */
const search = asOne("searchMedian", (image: Image, extent: Extent): Image => {
  const { node, dtype } = image;
  let trial: Image = filled(placesOf(node.shape, extent), topBitOf(dtype), keyTypeOf(dtype), node.placement);
  for (let bit = topBitOf(dtype); bit > 0n; bit >>= 1n) {
    const counts = bind(countBelow, extent, [node, trial.node]);
    trial = bind(narrow, narrowParams(dtype, sizeOf(extent), bit === 1n), [trial.node, counts.node], [bit]);
  }
  return trial;
});

/** The middle pixel, by value, of each window, or NaN if it has one. A window's sides are at most 255. */
export const median = defineFilter(
  "median",
  ["value", WINDOW_OPTIONS],
  (source, size: WindowSize, options: WindowOptions = {}) => {
    const extent = checkWindow(size, LARGEST_MEDIAN);
    return filterWindows(source, extent, options, (image) => {
      const isBytes = image.dtype === "uint8";
      if (sizeOf(extent) <= LARGEST_NETWORK[isBytes ? "bytes" : "others"])
        return bind(networkMedian, extent, [image.node]);
      return isBytes ? bind(slidingMedian, extent, [image.node]) : search(image, extent);
    });
  },
);

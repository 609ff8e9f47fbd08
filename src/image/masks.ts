// Measures the shapes in a mask: its connected regions, and how deep each pixel lies in them.

import { bind, bindAll } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { sliceOf } from "../array/selection.js";
import { named } from "../core/call.js";
import type { DType } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { showShape } from "../core/shape.js";
import type { Node } from "../graph/node.js";
import type { ScalarType } from "../ir/kernel.js";
import { conformed } from "../numpy/conformed.js";
import { cumsum } from "../numpy/cumulative.js";
import { checkResultType } from "./image.js";
import { packBits, WORD_BITS } from "./ops/bits.js";
import { columnDistances } from "./ops/column-distances.js";
import { blocksFor, joinRuns, paintRegions } from "./ops/regions.js";
import { rowDistances } from "./ops/row-distances.js";

function checkMask(mask: NDArray): NDArray {
  if (mask.ndim === 2) return conformed(mask, "bool");
  throw new ShapeError(named(`a mask is [height, width]; got the shape ${showShape(mask.shape)}.`));
}

const totalsOf = (counts: NDArray): NDArray => conformed(cumsum(counts), "int32");

/** Gives what `paintRegions` takes first, and then which runs are roots. */
function findRegions(mask: NDArray, joinsDiagonals: boolean, seeds?: NDArray): [Node[], NDArray[]] {
  const { shape } = mask.node;
  if (blocksFor(shape) * WORD_BITS >= 2 ** 31)
    throw new ShapeError(named(`${showShape(shape)} may have more regions than int32 can count. Work in parts.`));
  const [words, counts] = bindAll(packBits, undefined, [mask.node]);
  const runs = [words.node, totalsOf(counts).node];
  const inputs = seeds ? [...runs, bindAll(packBits, undefined, [seeds.node])[0].node] : runs;
  const [roots, ...marked] = bindAll(joinRuns, { shape, joinsDiagonals }, inputs);
  return [[...runs, roots.node], marked];
}

/** The regions of a mask that hold a seed. The seeds lie within the mask. */
export const regionsWith = (mask: NDArray, seeds: NDArray): NDArray<"bool"> =>
  bind(paintRegions, mask.node.shape, findRegions(mask, true, seeds)[0]);

/** Options of `label`. */
export interface LabelOptions {
  /** With 8, the default, pixels that touch at a corner are connected. With 4 they are not. */
  connectivity?: 4 | 8;
}

/** What `label` gives. */
export interface Regions {
  /** 0 for false pixels. Regions count from 1, in the order of their first pixels. */
  labels: NDArray<"int32">;
  /** How many regions there are, as a 0-d array. */
  count: NDArray<"int32">;
}

/**
 * Numbers the connected regions of true, or nonzero, pixels.
 *
 * @example const { labels, count } = cl.image.label(img.gt(128));
 */
export const label = define(
  "label",
  ["array", ["connectivity"]],
  (img: NDArray, { connectivity = 8 }: LabelOptions = {}): Regions => {
    const mask = checkMask(img);
    const { shape, size, placement } = mask.node;
    if (connectivity !== 4 && connectivity !== 8)
      throw new RangeError(named(`connectivity must be 4 or 8; got ${String(connectivity)}.`));
    if (size === 0) return { labels: filled(shape, 0, "int32", placement), count: filled([], 0, "int32", placement) };
    const [runs, [roots, counts]] = findRegions(mask, connectivity === 8);
    const totals = totalsOf(counts) as NDArray<"int32">;
    return { labels: bind(paintRegions, shape, [...runs, roots.node, totals.node]), count: sliceOf(totals, [-1]) };
  },
);

/** Options of `distanceTransform`. */
export interface DistanceOptions<R extends DType = DType> {
  /** float32 by default. Integers are rounded to the nearest, and saturate. */
  dtype?: R;
}

/**
 * The exact Euclidean distance from each true, or nonzero, pixel to the nearest false one. If there is none, it is Infinity.
 *
 * @example cl.image.distanceTransform(img.gt(128))
 */
export const distanceTransform = define(
  "distanceTransform",
  ["array", ["dtype"]],
  <R extends DType = "float32">(img: NDArray, options: DistanceOptions<R> = {}): NDArray<R> => {
    const mask = checkMask(img);
    checkResultType(options.dtype);
    const vertical = bind(columnDistances, undefined, [mask.node]);
    return bind(rowDistances, (options.dtype ?? "float32") as ScalarType, [vertical.node]);
  },
);

// Attention in plain operations, as a loop over blocks of queries. It serves small sizes, and the derivatives that have
// no kernels of their own. A loop's backward pass computes each step again, so these too hold only a block of scores.
import { positions } from "../array/fill.js";
import type { NDArray } from "../array/ndarray.js";
import { sliceOf } from "../array/selection.js";
import { broadcastShapes } from "../core/check.js";
import { sizeOf } from "../core/shape.js";
import { where } from "../numpy/choosing.js";
import { add, div, eq, exp, le, sub } from "../numpy/elementwise.js";
import { pad } from "../numpy/padding.js";
import { matmul } from "../numpy/products.js";
import { sum } from "../numpy/reductions.js";
import { reshape } from "../numpy/shapes.js";
import { shiftFor } from "../special/logsumexp.js";
import { loopOver } from "./loop-over.js";
import { moveAxis } from "./rule.js";

/** A block has this many scores, or this many queries if that is more. */
const BLOCK = { scores: 2 ** 18, queries: 16 };
const OVER_KEYS = { axis: -1, keepDims: true };

/** With `places`, the queries' own positions, it is causal. */
function writtenOut(q: NDArray, k: NDArray, v: NDArray, mask?: NDArray, places?: NDArray): NDArray {
  let scores: NDArray = matmul(q, moveAxis(k, k.ndim - 1, k.ndim - 2));
  if (mask) scores = mask.dtype === "bool" ? where(mask, scores, -Infinity) : add(scores, mask);
  if (places) scores = where(le(positions(scores.shape.slice(-1), q.node.placement), places), scores, -Infinity);
  const peak = shiftFor(scores, -1);
  const weights = exp(sub(scores, where(eq(peak, -Infinity), 0, peak)));
  const total = sum(weights, OVER_KEYS);
  return matmul(div(weights, where(eq(total, 0), 1, total)), v);
}

/** The queries are already scaled. All four have at least two axes. */
export function attentionLoop([q, k, v, mask]: readonly NDArray[], causal: boolean): NDArray {
  const [queries, keys] = [q.shape[q.ndim - 2], k.shape[k.ndim - 2]];
  const stack = [q, k, mask ?? q].map(({ shape }) => shape.slice(0, -2)).reduce((a, b) => [...broadcastShapes(a, b)]);
  const length = Math.ceil(queries / Math.max(BLOCK.queries, BLOCK.scores / (sizeOf(stack) * keys)));
  const places = causal ? positions([queries, 1], q.node.placement) : undefined;
  if (length === 1) return writtenOut(q, k, v, mask, places);
  const height = Math.ceil(queries / length);
  const inBlocks = (a: NDArray): NDArray => {
    const widths = a.shape.map((_, axis) => [0, axis === a.ndim - 2 ? length * height - queries : 0]);
    const whole = length * height > queries ? pad(a, widths) : a;
    return moveAxis(reshape(whole, a.shape.toSpliced(-2, 1, length, height)), a.ndim - 2, 0);
  };
  const byQuery = [q, mask, places].filter((a) => a?.shape.at(-2) === queries) as NDArray[];
  const [blocks] = loopOver({ carries: [], sequences: byQuery.map(inBlocks), length }, (_, rows) => {
    const own = (a?: NDArray): NDArray | undefined => rows[byQuery.indexOf(a as NDArray)] ?? a;
    return [writtenOut(rows[0], k, v, own(mask), own(places))];
  });
  const all = moveAxis(blocks, 0, blocks.ndim - 3);
  return sliceOf(reshape(all, all.shape.toSpliced(-3, 2, length * height)), ["...", `:${queries}`, ":"]);
}

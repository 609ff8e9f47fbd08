// Scaled dot-product attention.
import { bindAll } from "../array/bind.js";
import { define } from "../array/define.js";
import { filled } from "../array/fill.js";
import { describeValue, NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { broadcastShapes, checkFinite } from "../core/check.js";
import { type InexactOf, isFloat, type Promote, type RealDType } from "../core/dtype.js";
import { DTypeError, ShapeError } from "../core/errors.js";
import { type Shape, showShape, sizeOf } from "../core/shape.js";
import { conformed } from "../numpy/conformed.js";
import { mul } from "../numpy/elementwise.js";
import { attention as attentionOp } from "../ops/attention.js";
import { attentionLoop } from "../transforms/attention-loop.js";
import { spread } from "../transforms/rule.js";
import { inCommonFloat } from "./floats.js";

/** The options of `attention`. */
export interface AttentionOptions {
  /** Whether query `i` sees only the keys up to `i`. */
  causal?: boolean;
  /** It broadcasts to `[..., queries, keys]`. Bools are true where a query sees a key, and floats are added to the scores. */
  mask?: NDArray;
  /** What the products of queries and keys are multiplied by. By default, 1 / √depth. */
  scale?: number;
}

/** With fewer scores, or a shorter axis, plain operations do better than tiles. */
const TILED = { scores: 2 ** 16, length: 8 };

/** The leading axes of the result. */
function stackOf(q: NDArray, k: NDArray, v: NDArray): Shape {
  const shapes = [q, k, v].map(({ shape }) => shape);
  const misfit = (why: string): Error =>
    new ShapeError(named(`q, k and v of shapes ${shapes.map(showShape).join(", ")} don't fit: ${why}.`));
  if (shapes.some(({ length }) => length < 2)) throw misfit("each is [..., length, depth]");
  if (q.shape.at(-1) !== k.shape.at(-1)) throw misfit("q and k need the same last axis");
  if (k.shape.at(-2) !== v.shape.at(-2)) throw misfit("k and v need the same length, on their last axis but one");
  return shapes.map((shape): Shape => shape.slice(0, -2)).reduce((a, b) => broadcastShapes(a, b));
}

function checkMask(mask: unknown, lengths: Shape): asserts mask is NDArray {
  if (!(mask instanceof NDArray)) throw new TypeError(named(`mask must be an array; got ${describeValue(mask)}.`));
  if (mask.dtype !== "bool" && !isFloat(mask.dtype))
    throw new DTypeError(
      named(`a mask has bools, or floats to add to the scores, not ${mask.dtype}. Write mask.ne(0).`),
    );
  if (lengths.some((length, k) => ![1, length].includes(mask.shape.at(k - 2) ?? 1)))
    throw new ShapeError(
      named(`a mask of shape ${showShape(mask.shape)} doesn't fit ${lengths[0]} queries and ${lengths[1]} keys.`),
    );
}

function attend([q, k, v]: NDArray[], { causal = false, mask, scale }: AttentionOptions): NDArray {
  const own = stackOf(q, k, v);
  const [[queries, depth], [keys, width]] = [q.shape.slice(-2), v.shape.slice(-2)];
  if (mask !== undefined) checkMask(mask, [queries, keys]);
  const stack = broadcastShapes(own, mask?.shape.slice(0, -2) ?? []);
  const scaled = mul(q, checkFinite("scale", scale ?? 1 / Math.sqrt(depth || 1)));
  const scores = sizeOf(stack) * queries * keys;
  if (scores * width === 0) return filled([...stack, queries, width], 0, q.dtype, q.node.placement);
  const whole = (a: NDArray): Shape => [...Array(stack.length + 2 - a.ndim).fill(1), ...a.shape];
  const masks = mask ? [conformed(mask, mask.dtype === "bool" ? "bool" : q.dtype, whole(mask))] : [];
  if (scores <= TILED.scores || Math.min(queries, keys, depth, width) < TILED.length)
    return attentionLoop([scaled, k, v, ...masks], causal);
  const inputs = [...[scaled, k, v].map((a) => spread(a, [...stack, ...a.shape.slice(-2)])), ...masks];
  return bindAll(
    attentionOp,
    causal,
    inputs.map(({ node }) => node),
  )[0];
}

/**
 * `softmax(scale * q @ kᵀ) @ v`, for arrays of shape `[..., length, depth]` whose leading axes broadcast. Neither it nor its
 * derivatives hold more than a block of the scores. A query that sees no key gives zeros.
 *
 * @example const mixed = cl.nn.attention(q, k, v, { causal: true });
 */
export const attention = define(
  "attention",
  ["array", "array", "array", ["causal", "mask", "scale"]],
  <Q extends RealDType, K extends RealDType, V extends RealDType>(
    q: NDArray<Q>,
    k: NDArray<K>,
    v: NDArray<V>,
    options: AttentionOptions = {},
  ): NDArray<InexactOf<Promote<Promote<Q, K>, V>>> =>
    inCommonFloat([q, k, v], (floats) => attend(floats, options)) as never,
);

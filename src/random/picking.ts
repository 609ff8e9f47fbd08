// Picking elements and positions at random.
import { NDArray } from "../array/ndarray.js";
import type { AxisOptions } from "../array/reduce.js";
import type { Sizes } from "../array/sizes.js";
import { named } from "../core/call.js";
import { checkAxis, checkWhole } from "../core/check.js";
import { isFloat } from "../core/dtype.js";
import { ShapeError } from "../core/errors.js";
import { type Shape, sizeOf } from "../core/shape.js";
import type { DeviceSelector } from "../device/registry.js";
import { along, arrayOf, checkReal, checkVector } from "../numpy/arguments.js";
import { moveaxis } from "../numpy/axes.js";
import { astype, where } from "../numpy/choosing.js";
import { cummax, cumsum } from "../numpy/cumulative.js";
import { add, and, div, isFinite as finite, ge, gt, log, mul, sub } from "../numpy/elementwise.js";
import { gatherAlong, positionsIn } from "../numpy/index-arrays.js";
import { take } from "../numpy/indexing.js";
import { all, argmax, max } from "../numpy/reductions.js";
import { reshape } from "../numpy/shapes.js";
import { searchsorted, topK } from "../numpy/sort.js";
import { type Source, shapeFor, standardExponential } from "./source.js";

export function shuffled(source: Source, a: NDArray, given: number): NDArray {
  const axis = checkAxis(given, a.ndim);
  return gatherAlong(a, source.permutation(a.shape[axis]), axis);
}

/** The greatest of logits plus this noise is a draw from their softmax, and the greatest few are one without replacement. */
function withGumbelNoise(source: Source, logits: NDArray, shape: Shape): NDArray {
  const dtype = logits.dtype === "float32" ? "float32" : "float64";
  const waits = add(standardExponential(source, shape, dtype), dtype === "float32" ? 2 ** -25 : 2 ** -54);
  return sub(astype(logits, dtype), log(waits));
}

export function categorical(source: Source, logits: NDArray, axis: number, shape: Sizes | undefined): NDArray<"int64"> {
  checkReal(logits.dtype);
  const rows = moveaxis(logits, axis, -1);
  const whole = [...shapeFor(shape, rows.shape.slice(0, -1)), ...rows.shape.slice(-1)];
  // Beside a huge logit, the noise would be rounded away.
  const peak = max(rows, { axis: -1, keepDims: true });
  const centred = isFloat(rows.dtype) ? sub(rows, where(finite(peak), peak, 0)) : rows;
  return argmax(withGumbelNoise(source, centred, whole), { axis: -1 });
}

/** Options of `choice`. */
export interface ChoiceOptions extends AxisOptions {
  /** Whether an element can be picked again. True by default. */
  replace?: boolean;
  /** Each element's chance, or any weights in proportion to those. */
  p?: NDArray | readonly number[];
  device?: DeviceSelector;
}

/** Weights that allow no such draw give the position `length`, which is out of range. */
function weightedPicks(source: Source, weights: NDArray, shape: Shape, replace: boolean): NDArray {
  const w = astype(weights, weights.device.traits.float64 ? "float64" : "float32");
  const isSound = all(and(ge(w, 0), finite(w)));
  if (!replace) {
    const { values, indices } = topK(withGumbelNoise(source, log(w), w.shape), sizeOf(shape));
    return reshape(where(and(isSound, gt(values, -Infinity)), indices, w.size), shape);
  }
  // Sums are added as a tree, so one may differ by a rounding from the one before though its weight is 0.
  const upTo = cummax(where(gt(w, 0), cumsum(div(w, max(w))), 0));
  const points = mul(source.uniform(shape, w.dtype), along(upTo, 0, -1));
  return where(isSound, searchsorted(upTo, points, { side: "right" }), w.size);
}

function checkWeights(p: readonly number[], count: number): void {
  if (p.every((each) => each >= 0 && each < Infinity) && p.filter((each) => each > 0).length >= count) return;
  throw new RangeError(named(`p must hold finite numbers that are not negative, and at least ${count} above 0.`));
}

export function choice(source: Source, a: NDArray | number, shape: Shape, options: ChoiceOptions): NDArray {
  const { replace = true, p } = options;
  const axis = a instanceof NDArray ? checkAxis(options.axis ?? 0, a.ndim) : 0;
  const length = a instanceof NDArray ? a.shape[axis] : checkWhole("a", a, 0);
  const count = sizeOf(shape);
  if (count > length && (!replace || length === 0))
    throw new ShapeError(
      named(`${count} elements can't be picked from ${length}${replace ? "" : " without replacement"}.`),
    );
  if (Array.isArray(p)) checkWeights(p, replace ? Math.min(1, count) : count);
  const weights = p === undefined ? undefined : checkVector("p", arrayOf(p, source.placement), length);
  let picks: NDArray;
  if (weights && count > 0) picks = weightedPicks(source, weights, shape, replace);
  else if (replace) picks = source.below(Math.max(1, length), shape);
  else picks = reshape(along(source.permutation(length), 0, `:${count}`), shape);
  if (a instanceof NDArray) return take(a, picks, { axis });
  return weights ? astype(positionsIn(picks, length, source.placement), "int64") : picks;
}
